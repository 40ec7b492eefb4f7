/* An event source, as the host sees it. To add one, give it a file and a row in source.c. */
#ifndef TAPLINE_EVENTS_SOURCE_H
#define TAPLINE_EVENTS_SOURCE_H

#include <protobuf-c/protobuf-c.h>

#include "host-tools/cli/options.h"
#include "host-tools/events/event.h"

struct plan;

#define KIND_BIT(kind) (1ULL << (kind))

/* Only `name`, `open` and `close` are required. Those that give an int give 0 or -1. */
struct source_ops {
    const char *name; /* as in SourceData */
    uint64_t kinds;   /* of the rows that it decodes */

    /* `decode` changes only the event, for rows with no payload from FIRST_COMMON_TAG on. */
    bool decodes_on_any_thread;

    /* Whether a term of -e is meant for it. The first in the table to say so gets the term. */
    bool (*claims)(const char *term);

    /* Every source is opened for every target, live or recorded, so this does little. */
    void *(*open)(struct target *target, struct error *error);

    /*
     * Live only, and called even if it has no terms. What decoding will need, it passes to
     * target_store, so that replay takes the same path.
     */
    int (*plan)(void *self, const struct event_term *terms, size_t count, struct plan *plan,
                struct error *error);

    /* Live only: the agent has armed the plan, and nothing is captured or run yet. */
    int (*ready)(void *self, struct error *error);

    /* What its counterpart in the agent sent, or what it stored. The bytes cannot be trusted. */
    int (*receive)(void *self, ProtobufCBinaryData data, struct error *error);

    /*
     * Fills in the event, which comes empty but for its target, row, time and `brief`. False if
     * there is nothing to show. Rows from ROW_FIRST_FACT on come here even while recording.
     */
    bool (*decode)(void *self, struct event *event);

    /* Adds to any event about to be shown, from its payloads from FIRST_COMMON_TAG on. */
    void (*annotate)(void *self, struct event *event);

    /* A flight recording is about to forget what came before: write lasting facts again. */
    void (*restate)(void *self);

    /* While recording, if the target's `gathers` is set: sees each event and note first. */
    void (*gather)(void *self, const struct row *row);

    /* For `list`: offers each term that it would take. */
    int (*list)(void *self, void (*offer)(void *context, const char *term, const char *what),
                void *context, struct error *error);

    /* For `info`: prints its part on stdout. */
    void (*info)(void *self);

    void (*close)(void *self);
};

/* Sources are opened and planned in this order, and closed in reverse. */
extern const struct source_ops *const source_table[];
extern const size_t source_table_size;

const struct source_ops *source_claiming(const char *term);

#endif

/* The one ordering stage: merges every feed of rows by time, batches them, and queues the batches.
 */
#ifndef TAPLINE_AGENT_DRAIN_H
#define TAPLINE_AGENT_DRAIN_H

#include "proto/batch.h"
#include "proto/link.h"

/* With this much waiting for the host, the feeds are left to fill, and then count what they drop.
 */
#define MAX_BACKLOG (1U << 20)

struct drain {
    struct link *link;
    struct batch_writer *batch;
    struct feed **feeds;
    size_t feed_count;
    uint64_t time;        /* every row before this has been emitted */
    uint64_t events_left; /* before --max-events is reached */
    bool blocked;         /* by the backlog or by that limit */
};

/* A ring of rows in time order. Embed it in the feed's own struct. */
struct feed {
    /*
     * Looks at what the ring holds now, and sets `next_time`. Gives `until`, or an earlier time if
     * a row before `until` may still be on its way.
     */
    uint64_t (*begin)(struct feed *feed, uint64_t until);
    /* Consumes the record at `next_time`, emits what it stands for, and sets `next_time` again. */
    void (*take)(struct feed *feed, struct drain *drain);
    /* Gives the consumed space back, and reports any loss. It may emit rows at `drain->time`. */
    void (*end)(struct feed *feed, struct drain *drain);
    uint64_t next_time; /* NEVER if there is no record */
};

void drain_open(struct drain *drain, struct link *link, const Tl__Plan *plan);
void drain_close(struct drain *drain);

/* Feeds are borrowed until the drain is closed. */
void drain_add_feed(struct drain *drain, struct feed *feed);

/* Emits what the feeds hold, up to nearly now. False if it did not get that far. */
bool drain_run(struct drain *drain);

/* For feeds; and between runs, for rows whose time is `drain->time`. */
void drain_emit(struct drain *drain, const struct row *row);
void drain_emit_lost(struct drain *drain, uint64_t time, uint64_t events, uint64_t notes);

/* Queues the unfinished batch. An empty one is sent only to report progress. */
void drain_flush(struct drain *drain, bool even_if_empty);

#endif

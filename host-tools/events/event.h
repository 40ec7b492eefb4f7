/* The one model of an event: what every source fills, and every output format reads. */
#ifndef TAPLINE_EVENTS_EVENT_H
#define TAPLINE_EVENTS_EVENT_H

#include "bpf/latency.h"
#include "host-tools/events/value.h"
#include "proto/batch.h"

struct stack;
struct target;

/* It, and all that it points to, last until the next event. */
struct event {
    const struct target *target;
    const struct row *row; /* its kind, thread and raw values */
    const char *name;      /* not to be trusted */
    uint64_t time;         /* on the target's clock: a syscall's entry, otherwise the row's time */
    uint64_t first_time;   /* of the first event that was shown, on the timeline of all targets */
    bool has_duration;     /* then it is row->duration */

    /* If this is set, no output will read `args` and `result`, and a source may leave them empty.
     */
    bool brief;
    bool wants_text;      /* the output shows `text` if there is any, and then ignores `args` */
    struct values args;   /* of a map: "key", "value", "key", ... */
    struct values result; /* empty, or one nameless value: what stands after the "=" */
    struct buffer text;   /* if not empty, shown in place of the arguments in text formats */

    const struct stack *stack; /* NULL without -g */
    char made_name[32];        /* for `name` to point to, where a source has to make one up */
};

/* "syscall", "signal", ...: the `type` in JSON. */
const char *event_type_name(const struct event *event);

static inline bool event_is_note(const struct event *event)
{
    return event->row->kind >= ROW_FIRST_NOTE;
}

/* Whether it is a note with no thread, such as a loss or a gap. */
static inline bool event_is_about_target(const struct event *event)
{
    return event_is_note(event) && !event->row->thread.tid;
}

/* Whether it is a syscall that has returned. Then its result is row->values[0]. */
static inline bool event_has_return(const struct event *event)
{
    return event->row->kind == ROW_SYSCALL && !(event->row->flags & ROW_NO_RETURN);
}

static inline bool event_failed(const struct event *event)
{
    return event_has_return(event) && is_error_result((int64_t)event->row->values[0]);
}

#endif

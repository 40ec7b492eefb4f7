#include "agent/drain.h"

#include <stdlib.h>
#include <sys/param.h>

#include "proto/clock.h"

/* Covers a store that is still on its way to memory, and CPUs whose clocks differ slightly. */
#define SETTLING_TIME 200000

void drain_open(struct drain *drain, struct link *link, const Tl__Plan *plan)
{
    *drain = (struct drain){.link = link,
                            .batch = batch_writer_new(plan->format),
                            .time = now_ns(),
                            .events_left = plan->max_events ? plan->max_events : NEVER};
}

void drain_close(struct drain *drain)
{
    batch_writer_free(drain->batch);
    free((void *)drain->feeds);
    *drain = (struct drain){0};
}

void drain_add_feed(struct drain *drain, struct feed *feed)
{
    *ARRAY_PUSH(drain->feeds, drain->feed_count) = feed;
}

static void update_blocked(struct drain *drain)
{
    drain->blocked = !drain->events_left || link_backlog(drain->link) >= MAX_BACKLOG;
}

static void send_batch(struct drain *drain)
{
    Tl__Events *events = batch_finish(drain->batch);

    events->complete_until = MAX(events->complete_until, drain->time);
    link_send(drain->link, MESSAGE(EVENTS, events, events));
    /* The session finds out about a broken link when it flushes in its turn. */
    link_flush(drain->link);
    update_blocked(drain);
}

void drain_emit(struct drain *drain, const struct row *row)
{
    if (!drain->events_left)
        return;
    if (row->kind < ROW_FIRST_NOTE && !--drain->events_left)
        drain->blocked = true;
    if (batch_add(drain->batch, row))
        send_batch(drain);
}

void drain_emit_lost(struct drain *drain, uint64_t time, uint64_t events, uint64_t notes)
{
    const uint64_t values[] = {events, notes};

    if (events || notes)
        drain_emit(drain, &(struct row){
                              .kind = ROW_LOST, .time = time, .values = values, .value_count = 2});
}

void drain_flush(struct drain *drain, bool even_if_empty)
{
    if (!batch_is_empty(drain->batch) || (even_if_empty && !link_backlog(drain->link)))
        send_batch(drain);
}

/* Gives the time up to which everything has been taken. */
static uint64_t merge(struct drain *drain, uint64_t until)
{
    for (;;) {
        struct feed *first = NULL;
        uint64_t second = until;

        for (size_t i = 0; i < drain->feed_count; i++) {
            struct feed *feed = drain->feeds[i];

            if (feed->next_time > second)
                continue;
            if (first && first->next_time <= feed->next_time) {
                second = feed->next_time;
            } else {
                second = first ? first->next_time : second;
                first = feed;
            }
        }
        if (!first || drain->blocked)
            return first ? first->next_time : until;
        do
            first->take(first, drain);
        while (first->next_time <= second && !drain->blocked);
    }
}

bool drain_run(struct drain *drain)
{
    uint64_t goal = now_ns() - SETTLING_TIME;
    uint64_t until = goal;

    update_blocked(drain);
    if (drain->blocked)
        return false;
    for (size_t i = 0; i < drain->feed_count; i++) {
        uint64_t safe = drain->feeds[i]->begin(drain->feeds[i], goal);

        until = MIN(until, safe);
    }
    uint64_t reached = merge(drain, until);
    drain->time = MAX(drain->time, reached);
    for (size_t i = 0; i < drain->feed_count; i++)
        drain->feeds[i]->end(drain->feeds[i], drain);
    return reached == goal;
}

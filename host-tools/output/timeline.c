#include "host-tools/output/timeline.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host-tools/base/numbers.h"
#include "host-tools/base/put.h"
#include "host-tools/output/value_text.h"
#include "host-tools/session/target.h"

#define MAX_LANES 4096
#define KEPT_LANES 2048
#define MAX_SPANS 40000
#define MERGED_SPANS 28000 /* merging goes on until this few are left */
#define NEWEST_KEPT 5000
#define KEPT_BEFORE_GAP 500
#define MAX_PINNED 5000
#define FIRST_GRAIN 1000

_Static_assert(MAX_LANES + NEWEST_KEPT + 2 * MAX_PINNED < MERGED_SPANS, "merging must end");

void timeline_init(struct timeline *timeline)
{
    *timeline = (struct timeline){.lanes = LEDGER_OF(struct lane, SIZE_MAX),
                                  .spans = must(calloc(MAX_SPANS, sizeof(struct span))),
                                  .first = UINT64_MAX};
}

void timeline_free(struct timeline *timeline)
{
    ledger_keep(&timeline->lanes, 0);
    free(timeline->spans);
    buffer_free(&timeline->text);
}

static void copy_span(struct span *to, const struct span *from)
{
    if (to != from)
        memcpy(to, from, offsetof(struct span, text) + from->text_size);
}

static bool absorb(struct span *into, const struct span *span, uint64_t grain)
{
    uint64_t start = MIN(into->start, span->start);
    uint64_t end = MAX(into->end, span->end);
    uint64_t events = into->events + span->events;
    uint64_t errors = into->errors + span->errors;
    uint64_t busy = into->busy + span->busy;

    if (end - start > grain)
        return false;
    if (span->longest > into->longest || (into->kind == SPAN_NOTE && span->kind != SPAN_NOTE))
        copy_span(into, span);
    into->start = start;
    into->end = end;
    into->events = events;
    into->errors = errors;
    into->busy = busy;
    into->merged = true;
    return true;
}

static void merge(struct timeline *timeline)
{
    size_t kept = 0;

    for (size_t i = 0; i < timeline->lanes.count; i++)
        ((struct lane *)timeline->lanes.records[i])->open = NULL;
    for (size_t i = 0; i < timeline->count; i++) {
        const struct span *span = &timeline->spans[i];
        struct lane *lane = span->lane;
        bool stays = span->pinned || timeline->count - i <= NEWEST_KEPT;

        if (!stays && lane->open && absorb(lane->open, span, timeline->grain))
            continue;
        lane->open = stays ? NULL : &timeline->spans[kept];
        copy_span(&timeline->spans[kept++], span);
    }
    timeline->count = kept;
}

static struct span *new_span(struct timeline *timeline)
{
    if (timeline->count == MAX_SPANS) {
        timeline->grain = MAX(timeline->grain, FIRST_GRAIN);
        for (merge(timeline); timeline->count > MERGED_SPANS; merge(timeline))
            timeline->grain = timeline->grain > UINT64_MAX / 2 ? UINT64_MAX : 2 * timeline->grain;
    }
    return &timeline->spans[timeline->count++];
}

/* Of one target, or of all. */
static void end_blocked(struct timeline *timeline, const struct target *target, uint64_t time)
{
    for (size_t i = 0; i < timeline->lanes.count; i++) {
        struct lane *lane = timeline->lanes.records[i];

        if (!lane->is_blocked || (target && lane->target != target))
            continue;
        lane->is_blocked = false;
        lane->blocked.end = MAX(time, lane->blocked.start);
        lane->blocked.longest = lane->blocked.end - lane->blocked.start;
        copy_span(new_span(timeline), &lane->blocked);
    }
}

void timeline_finish(struct timeline *timeline)
{
    end_blocked(timeline, NULL, timeline->last);
}

static void pin_last(struct timeline *timeline, const struct target *target)
{
    size_t most = MIN(timeline->pinned + KEPT_BEFORE_GAP, MAX_PINNED);

    for (size_t i = timeline->count; i-- > 0 && timeline->pinned < most;) {
        struct span *span = &timeline->spans[i];

        if (span->lane->target == target) {
            span->pinned = true;
            timeline->pinned++;
        }
    }
}

/* Arguments that are too long give way to the result. */
static void describe(struct buffer *text, const struct event *event, struct span *span)
{
    text->size = 0;
    APPEND(text, "(");
    arguments_to_text(text, event);
    size_t arguments = text->size;
    APPEND(text, ")");
    if (event->result.count) {
        APPEND(text, " = ");
        values_to_text(text, &event->result);
    }
    size_t tail = MIN(text->size - arguments, SPAN_TEXT_SIZE / 2);
    size_t head = MIN(arguments, SPAN_TEXT_SIZE - tail - 2 * strlen("..."));
    char *to = mempcpy(span->text, text->data, head);

    to = mempcpy(head < arguments ? PUT(to, "...") : to, text->data + arguments, tail);
    to = arguments + tail < text->size ? PUT(to, "...") : to;
    span->text_size = (uint8_t)(to - span->text);
}

static enum span_kind kind_of(const struct event *event)
{
    switch (event->row->kind) {
    case ROW_SYSCALL:
        return SPAN_CALL;
    case ROW_UNFINISHED:
        return SPAN_BLOCKED;
    case ROW_LOST:
        return SPAN_LOSS;
    default:
        return event_is_note(event) ? SPAN_NOTE : SPAN_INSTANT;
    }
}

static int by_importance(const void *left, const void *right)
{
    const struct lane *a = *(struct lane *const *)left;
    const struct lane *b = *(struct lane *const *)right;

    return a->importance != b->importance ? b->importance - a->importance
                                          : COMPARE(b->events, a->events);
}

/* Keeps the lanes that tell of the last moments, then the busiest. The rest become one. */
static void make_room_for_lanes(struct timeline *timeline)
{
    struct ledger *lanes = &timeline->lanes;
    struct lane *shared = ledger_get(lanes, "", 0);

    for (size_t i = 0; i < lanes->count; i++) {
        struct lane *lane = lanes->records[i];

        lane->importance = lane == shared ? 4 : lane->is_loss ? 2 : lane->is_blocked;
    }
    for (size_t i = 0; i < timeline->count; i++)
        timeline->spans[i].lane->importance |=
            timeline->spans[i].pinned || timeline->count - i <= KEPT_BEFORE_GAP;
    ledger_sort(lanes, by_importance);
    for (size_t i = 0; i < timeline->count; i++)
        if (timeline->spans[i].lane->key.index >= KEPT_LANES)
            timeline->spans[i].lane = shared;
    for (size_t i = KEPT_LANES; i < lanes->count; i++) {
        const struct lane *lane = lanes->records[i];

        shared->target = lane->target;
        shared->events += lane->events;
    }
    ledger_keep(lanes, KEPT_LANES);
}

static struct lane *lane_of(struct timeline *timeline, const struct event *event)
{
    const struct row_thread *thread = &event->row->thread;
    const char *name = event->target->name;
    const uint64_t key[] = {(uintptr_t)event->target, thread->pid, thread->tid};
    bool is_loss = event->row->kind == ROW_LOST;

    if (timeline->lanes.count + 1 >= MAX_LANES)
        make_room_for_lanes(timeline);
    struct lane *lane = is_loss ? ledger_get(&timeline->lanes, name, strlen(name) + 1)
                                : ledger_get(&timeline->lanes, key, sizeof key);
    lane->target = event->target;
    lane->thread = *thread;
    lane->is_loss = is_loss;
    return lane;
}

void timeline_add(struct timeline *timeline, const struct event *event, uint32_t name)
{
    const struct row *row = event->row;
    uint64_t start = target_timeline(event->target, event->time);
    uint64_t duration = row->kind == ROW_SYSCALL ? MIN(row->duration, UINT64_MAX - start) : 0;

    timeline->first = MIN(timeline->first, start);
    timeline->last = MAX(timeline->last, MAX(start, target_timeline(event->target, row->time)));
    if (row->kind == ROW_GAP && !row->id) {
        end_blocked(timeline, event->target, start);
        pin_last(timeline, event->target);
    }
    if (row->kind == ROW_GAP)
        return;
    struct lane *lane = lane_of(timeline, event);
    /* A call that began before the trace did is shown from when it was first seen. */
    bool resumes = row->kind == ROW_SYSCALL && row->flags & ROW_NO_ENTRY && lane->is_blocked;
    if (row->kind == ROW_SYSCALL || row->kind == ROW_EXIT || row->kind == ROW_UNFINISHED)
        lane->is_blocked = row->kind == ROW_UNFINISHED;

    struct span *span = row->kind == ROW_UNFINISHED ? &lane->blocked : new_span(timeline);
    span->start = resumes ? MIN(lane->blocked.start, start) : start;
    span->end = start + duration;
    span->events = row->kind == ROW_LOST ? row->values[0] : !event_is_note(event);
    span->errors = event_failed(event);
    span->busy = span->longest = duration;
    span->lane = lane;
    span->name = name;
    span->kind = (uint8_t)kind_of(event);
    span->merged = span->pinned = false;
    describe(&timeline->text, event, span);
    lane->events += span->events;
}

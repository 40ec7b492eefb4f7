#include "host-tools/session/order.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host-tools/base/messages.h"
#include "proto/clock.h"

/* With more than this held back for a target that lags, it is no longer waited for. */
#define MAX_HELD_BYTES (32U << 20)
#define MESSAGE_OVERHEAD 256

struct order_queue {
    struct target *target;
    Tl__Message **messages;
    size_t count;
    size_t taken;
    struct batch_reader *reader;
    const struct row *row;   /* the next to show, or NULL */
    uint64_t complete_until; /* on the target's clock */
    bool has_had_events;
    bool passed_over;
    bool ended;
};

static bool is_events(const Tl__Message *message)
{
    return message->body_case == TL__MESSAGE__BODY_EVENTS;
}

static size_t weight(const Tl__Message *message)
{
    bool has_batch = is_events(message) && message->events->batch;

    return MESSAGE_OVERHEAD + (has_batch ? message->events->batch->data.len : 0);
}

static void queue_free(struct order_queue *queue)
{
    while (queue->taken < queue->count)
        message_free(queue->messages[queue->taken++]);
    free((void *)queue->messages);
    batch_reader_free(queue->reader);
}

void order_free(struct order *order)
{
    read_ahead_end(&order->ahead);
    while (order->count)
        queue_free(&order->queues[--order->count]);
    free(order->queues);
    order->queues = NULL;
}

void order_add_target(struct order *order, struct target *target)
{
    ARRAY_PUSH(order->queues, order->count)->target = target;
}

static struct order_queue *queue_of(struct order *order, const struct target *target)
{
    for (size_t i = 0; i < order->count; i++)
        if (order->queues[i].target == target)
            return &order->queues[i];
    return NULL;
}

static int open_message(struct order *order, struct order_queue *queue, const Tl__Message *message,
                        struct error *error)
{
    struct error problem;

    queue->ended = message->body_case == TL__MESSAGE__BODY_END;
    if (!is_events(message) || queue->target->recorder)
        return viewer_take(order->viewer, queue->target, message, error);
    queue->complete_until = MAX(queue->complete_until, message->events->complete_until);
    queue->reader =
        read_ahead_take(&order->ahead, order->viewer, message->events, &queue->row, &problem);
    if (!queue->reader)
        notice("%s: %s, and is left out", queue->target->name, problem.text);
    return 0;
}

/* Gets the queue's next row ready, if it has one. */
static int refill(struct order *order, struct order_queue *queue, struct error *error)
{
    while (!queue->row && !(queue->reader && (queue->row = batch_next(queue->reader)))) {
        batch_reader_free(queue->reader);
        queue->reader = NULL;
        if (queue->taken + order->held_back >= queue->count || queue->ended)
            break;
        Tl__Message *message = queue->messages[queue->taken++];
        order->held_bytes -= weight(message);
        int status = open_message(order, queue, message, error);
        message_free(message);
        if (status)
            return -1;
    }
    if (queue->taken && 2 * queue->taken >= queue->count) {
        queue->count -= queue->taken;
        memmove((void *)queue->messages, (void *)(queue->messages + queue->taken),
                queue->count * sizeof(Tl__Message *));
        queue->taken = 0;
    }
    return 0;
}

/* The earliest time at which the queue can yet have a row. */
static uint64_t earliest(const struct order *order, const struct order_queue *queue)
{
    if (queue->row)
        return MIN(target_timeline(queue->target, queue->row->time), NEVER - 1);
    if (queue->passed_over || order->held_bytes > MAX_HELD_BYTES)
        return NEVER;
    return queue->complete_until ? target_timeline(queue->target, queue->complete_until) : 0;
}

static int refill_all(struct order *order, struct error *error)
{
    for (size_t i = order->count; i-- > 0;) {
        struct order_queue *queue = &order->queues[i];

        if (refill(order, queue, error))
            return -1;
        if (!queue->ended)
            continue;
        if (order->retires)
            target_retire(queue->target);
        queue_free(queue);
        *queue = order->queues[--order->count];
    }
    return 0;
}

static int pump(struct order *order, struct error *error)
{
    while (!refill_all(order, error)) {
        struct order_queue *first = NULL;
        uint64_t limit = NEVER;

        for (struct order_queue *queue = order->queues; queue < order->queues + order->count;
             queue++)
            if (queue->row && (!first || earliest(order, queue) < earliest(order, first)))
                first = queue;
        for (struct order_queue *queue = order->queues; queue < order->queues + order->count;
             queue++)
            if (queue != first)
                limit = MIN(limit, earliest(order, queue));
        if (!first || earliest(order, first) > limit)
            return 0;
        do
            viewer_take_row(order->viewer, first->target, first->row);
        while ((first->row = batch_next(first->reader)) && earliest(order, first) <= limit);
    }
    return -1;
}

int order_take(struct order *order, struct target *target, Tl__Message *message,
               struct error *error)
{
    struct order_queue *queue = queue_of(order, target);

    /* Only a damaged recording has anything after an End. */
    if (!queue) {
        message_free(message);
        return 0;
    }
    *ARRAY_PUSH(queue->messages, queue->count) = message;
    queue->passed_over = false;
    order->held_bytes += weight(message);
    order->held_back = 0;
    if (order->reads_ahead && order->count == 1 && is_events(message)) {
        /* The first batch is shown at once: the rest take their times from its first event. */
        if (queue->has_had_events)
            read_ahead_begin(&order->ahead, order->viewer, target, message->events);
        queue->has_had_events = queue->has_had_events || message->events->events;
        order->held_back = order->ahead.depth;
    }
    return pump(order, error);
}

int order_catch_up(struct order *order, struct error *error)
{
    order->held_back = 0;
    return pump(order, error);
}

int order_pass_over(struct order *order, const struct target *target, struct error *error)
{
    struct order_queue *queue = queue_of(order, target);

    if (!queue || queue->passed_over)
        return 0;
    queue->passed_over = true;
    return pump(order, error);
}

int order_finish(struct order *order, struct error *error)
{
    for (size_t i = 0; i < order->count; i++)
        order->queues[i].passed_over = true;
    return order_catch_up(order, error);
}

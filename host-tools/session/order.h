/* Merges the streams of several targets, each in order already, onto one timeline. */
#ifndef TAPLINE_SESSION_ORDER_H
#define TAPLINE_SESSION_ORDER_H

#include "host-tools/session/read_ahead.h"
#include "host-tools/session/viewer.h"

/* Set the first three, and zero the rest. */
struct order {
    struct viewer *viewer;
    bool retires;     /* each target, once its End has been shown */
    bool reads_ahead; /* messages come without delay, as from a file */

    struct order_queue *queues;
    size_t count;
    size_t held_bytes;
    struct read_ahead ahead;
    size_t held_back; /* so many of the last messages wait, while other threads work on them */
};

void order_free(struct order *order);

/* From now until its End, the other targets' events wait for this one's. */
void order_add_target(struct order *order, struct target *target);

/* Takes the message, and gives the viewer all that can be shown by now. */
int order_take(struct order *order, struct target *target, Tl__Message *message,
               struct error *error);

/* Gives the viewer the batches that reading ahead holds back. */
int order_catch_up(struct order *order, struct error *error);

/* Stops waiting for a target until it next sends something. */
int order_pass_over(struct order *order, const struct target *target, struct error *error);

/* Gives the viewer all that is held. */
int order_finish(struct order *order, struct error *error);

#endif

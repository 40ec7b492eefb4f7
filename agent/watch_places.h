/* Decides where and when each breakpoint is armed: a variable's address may differ by process. */
#ifndef TAPLINE_AGENT_WATCH_PLACES_H
#define TAPLINE_AGENT_WATCH_PLACES_H

#include "agent/hold.h"
#include "agent/tasks.h"
#include "agent/watches.h"

struct watch_places {
    struct capture *capture;
    struct watches *watches;
    struct tasks *tasks;
    struct hold hold;     /* the owner gives it its children's statuses, and frees it */
    unsigned relocatable; /* a bit for each such watch */
};

/* From now on, a task's marks say which watches' files it has mapped. */
void watch_places_init(struct watch_places *self, struct watches *watches, struct tasks *tasks);

/* Arms all that has an address by now. The rest is armed as its files are mapped. */
int watch_places_arm(struct watch_places *self, struct error *error);

/* Call it just before the watches are enabled. */
void watch_places_start(struct watch_places *self);

#endif

/* Disarms a breakpoint that is hit so often that the device would do little else. */
#ifndef TAPLINE_AGENT_WATCH_PACE_H
#define TAPLINE_AGENT_WATCH_PACE_H

#include "agent/watches.h"

struct pace {
    uint64_t hits; /* when the current second began */
    uint64_t time;
    uint64_t hot_for;
};

struct watch_pace {
    struct watches *watches;
    uint32_t max_rate; /* hits a second; 0 for any */
    struct pace paces[MAX_WATCHES];
    int timer;
};

/* Sets the watches' credit, so call it before any is armed. */
void watch_pace_init(struct watch_pace *self, struct watches *watches, uint32_t max_rate);

/* From now on it keeps each watch's `hits` up to date too. */
void watch_pace_start(struct watch_pace *self);

void watch_pace_close(struct watch_pace *self);

#endif

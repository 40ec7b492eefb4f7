/* Hardware breakpoints as perf events: opening them where they belong, and counting their hits. */
#ifndef TAPLINE_AGENT_WATCHES_H
#define TAPLINE_AGENT_WATCHES_H

#include "agent/perf_events.h"
#include "proto/breakpoints.pb-c.h"

#define MAX_WATCHES 32 /* a bit each in a mask */

#define EACH_WATCH(watches, index) for (uint32_t(index) = 0; (index) < (watches)->count; (index)++)

struct watch {
    const Tl__Watch *plan;
    int program; /* reads the value; less than 0 if there is none */
    bool disarmed;
    uint64_t closed_hits; /* of events that are gone */
    uint64_t hits;        /* that the kernel had counted at the last look */
    uint64_t samples;     /* taken from the rings, or reported as lost */
};

/* One watch on one CPU, for one thread and its descendants or for all. */
struct armed {
    int fd;
    uint32_t watch;
    uint32_t pid; /* 0 for all */
    uint64_t id;
    uint64_t time;
    uint64_t limit; /* the count at which the kernel turns it off; 0 for none */
    bool dead;
};

struct watches {
    struct perf_rings rings;
    struct perf_event_attr sampling; /* what a sample holds */
    struct watch items[MAX_WATCHES];
    size_t count;
    struct armed *armed;
    size_t armed_count;
    int outputs; /* the BPF maps of struct value_program, or less than 0 */
    int runs;
    uint32_t credit; /* hits that a whole-CPU event may take while the agent does not run; or 0 */
    bool enabled;
};

/* Opens the rings, and with `values` tries to load the programs that read them. */
int watches_open(struct watches *watches, bool values, struct error *error);
void watches_close(struct watches *watches);

/* Whether it is to be armed for all threads at once. Only such a watch has `credit`. */
bool watch_takes_whole_cpus(const struct watches *watches, const Tl__Watch *plan);

/* For the threads of a process that are in the scope, or with 0 for all. Whole or not at all. */
int watches_arm(struct watches *watches, uint32_t watch, uint32_t pid, uint64_t address,
                struct error *error);

/* Undoes one watches_arm() that has had no hits. */
void watches_disarm(struct watches *watches, uint32_t watch, uint32_t pid);

/* Turns a watch off everywhere, for good. */
void watches_retire(struct watches *watches, uint32_t watch);

/* Tells the host that a watch is off, or misses a process. Frees `why`. */
void watches_tell_disarmed(struct watches *watches, uint32_t watch, char *why);

/* Says in words why the kernel refused a breakpoint with this errno. */
const char *watch_failure(int cause);

void watches_enable(struct watches *watches, bool enabled);

/* Updates a watch's `hits` and renews its credit. False if that had run out. */
bool watches_count(struct watches *watches, uint32_t watch);

/* Closes the events of processes that have gone. Call it after a complete drain. */
void watches_sweep(struct watches *watches);

#endif

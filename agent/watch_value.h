/*
 * A BPF program that reads a watched variable at each hit. The sample then comes from the program,
 * through the ring's own event, with a struct watch_value as its raw data.
 */
#ifndef TAPLINE_AGENT_WATCH_VALUE_H
#define TAPLINE_AGENT_WATCH_VALUE_H

#include <stdbool.h>
#include <stdint.h>

struct watch_value {
    uint64_t address;
    uint64_t value;
    int32_t error; /* 0 if the value could be read */
    uint32_t watch;
};

struct value_program {
    int rings; /* a perf event array: each CPU's BPF output event */
    int runs;  /* an array with one counter for each watch */
    uint32_t watch;
    uint32_t length;
    bool kernel;
    bool limited; /* hits must count against the limit of PERF_EVENT_IOC_REFRESH */
};

/* False on an arm64 kernel that would never step over a watchpoint with a program attached. */
bool watch_value_is_safe(void);

/* Gives a descriptor, or less than 0. */
int watch_value_load(const struct value_program *program);

#endif

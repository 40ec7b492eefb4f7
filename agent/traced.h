/* The agent's view of the slots in which the BPF programs keep the traced threads. */
#ifndef TAPLINE_AGENT_TRACED_H
#define TAPLINE_AGENT_TRACED_H

#include "agent/tracer.h"

/* Sizes the maps, before loading. */
void traced_plan(struct tracer *tracer);

/* The slot is live: its thread may be writing to it, and it may even pass to another. */
typedef void traced_visit_fn(void *context, struct thread_slot *slot, __u64 task);

/* False if some may have been missed. */
bool traced_each(const struct tracer *tracer, traced_visit_fn *visit, void *context);

bool traced_has(const struct tracer *tracer, __u64 task);

#endif

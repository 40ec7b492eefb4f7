#include "agent/traced.h"

#include <sys/param.h>
#include <sys/sysinfo.h>

#include "agent/maps.h"

/* The kernel itself allows a thread for each 128 KiB of memory. */
#define MEMORY_PER_THREAD (128U << 10)
#define MIN_THREADS 1024
#define MAX_THREADS 8192

struct walk {
    const struct tracer *tracer;
    traced_visit_fn *visit;
    void *context;
};

void traced_plan(struct tracer *tracer)
{
    struct sysinfo system = {0};

    sysinfo(&system);
    uint32_t most = (uint32_t)MIN(
        MAX(system.totalram * system.mem_unit / MEMORY_PER_THREAD, MIN_THREADS), MAX_THREADS);
    /* With a fifth to spare, the last thread fails to find one less than once in a million times.
     */
    tracer->settings->slot_count = most + most / 4;
    bpf_map__set_max_entries(tracer_map(tracer, "threads"), most);
    bpf_map__set_max_entries(tracer_map(tracer, "thread_slots"), tracer->settings->slot_count);
}

static void visit_slot(void *context, const void *key, const void *value)
{
    const struct walk *walk = context;
    struct thread_slot *slot = &walk->tracer->slots[*(const __u32 *)value];
    __u64 task = *(const __u64 *)key;

    if (__atomic_load_n(&slot->task, __ATOMIC_ACQUIRE) == task)
        walk->visit(walk->context, slot, task);
}

bool traced_each(const struct tracer *tracer, traced_visit_fn *visit, void *context)
{
    return map_each(tracer_map(tracer, "threads"), visit_slot,
                    &(struct walk){tracer, visit, context}) >= 0;
}

bool traced_has(const struct tracer *tracer, __u64 task)
{
    __u32 index;

    return bpf_map_lookup_elem(tracer_map_fd(tracer, "threads"), &task, &index) == 0;
}

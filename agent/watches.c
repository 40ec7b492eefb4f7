#include "agent/watches.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "agent/tasks.h"
#include "agent/watch_value.h"
#include "bpf/stacks.h"
#include "proto/clock.h"

#define SMALL_RING (1U << 20)
#define LARGE_RING                                                                                 \
    (16U << 20) /* a sample takes the room of a whole stack copy, however little is used */
#define SHARE_OF_MEMORY 16

static size_t ring_size(const struct watches *watches)
{
    size_t size = watches->sampling.sample_stack_user ? LARGE_RING : SMALL_RING;
    struct sysinfo memory;

    sysinfo(&memory);
    while (size > SMALL_RING / 4 && size * (size_t)libbpf_num_possible_cpus() >
                                        memory.totalram * memory.mem_unit / SHARE_OF_MEMORY)
        size /= 2;
    return size;
}

bool watch_takes_whole_cpus(const struct watches *watches, const Tl__Watch *plan)
{
    return !plan->relocatable &&
           (plan->address >> 63 || watches->rings.capture->plan->scope->everything);
}

static void load_programs(struct watches *watches)
{
    watches->outputs = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "watch_rings", sizeof(int),
                                      sizeof(int), (uint32_t)libbpf_num_possible_cpus(), NULL);
    watches->runs = bpf_map_create(BPF_MAP_TYPE_ARRAY, "watch_runs", sizeof(int),
                                   MAX_WATCHES * sizeof(uint64_t), 1, NULL);
    for (size_t i = 0; i < watches->rings.count; i++) {
        const struct perf_ring *ring = &watches->rings.items[i];
        if (bpf_map_update_elem(watches->outputs, &ring->cpu, &ring->fd, BPF_ANY))
            return;
    }
    EACH_WATCH(watches, i) {
        const Tl__Watch *plan = watches->items[i].plan;
        struct value_program program = {watches->outputs,
                                        watches->runs,
                                        i,
                                        plan->length,
                                        !plan->relocatable && plan->address >> 63,
                                        watch_takes_whole_cpus(watches, plan)};
        if (plan->access != HW_BREAKPOINT_X)
            watches->items[i].program = watch_value_load(&program);
    }
}

int watches_open(struct watches *watches, bool values, struct error *error)
{
    struct perf_event_attr output = watches->sampling;

    output.type = PERF_TYPE_SOFTWARE;
    output.config = PERF_COUNT_SW_BPF_OUTPUT;
    if (perf_rings_open(&watches->rings, output, -1, ring_size(watches)))
        return fail(error, "cannot make rings for breakpoints: %s", perf_failure(errno));
    if (values && watch_value_is_safe())
        load_programs(watches);
    return 0;
}

static uint64_t count_of(const struct armed *armed)
{
    uint64_t count = 0;

    return read(armed->fd, &count, sizeof count) == sizeof count ? count : 0;
}

static void close_armed(struct watches *watches, size_t index)
{
    struct armed *armed = &watches->armed[index];

    ioctl(armed->fd, PERF_EVENT_IOC_DISABLE, 0);
    watches->items[armed->watch].closed_hits += count_of(armed);
    close(armed->fd);
    *armed = watches->armed[--watches->armed_count];
}

void watches_close(struct watches *watches)
{
    while (watches->armed_count)
        close_armed(watches, 0);
    free(watches->armed);
    EACH_WATCH(watches, i)
        close(watches->items[i].program);
    close(watches->outputs);
    close(watches->runs);
    perf_rings_close(&watches->rings);
}

static void enable(const struct armed *armed)
{
    if (armed->limit)
        ioctl(armed->fd, PERF_EVENT_IOC_REFRESH, armed->limit);
    else
        ioctl(armed->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static int open_one(struct watches *watches, struct armed armed, const struct perf_ring *ring,
                    const struct perf_event_attr *attr, int tid)
{
    int program = watches->items[armed.watch].program;

    armed.fd = perf_ring_join(ring, attr, tid);
    if (armed.fd < 0)
        return errno == ESRCH ? 0 : -1;
    ioctl(armed.fd, (int)PERF_EVENT_IOC_ID, &armed.id);
    *ARRAY_PUSH(watches->armed, watches->armed_count) = armed;
    return program < 0 ? 0 : ioctl(armed.fd, PERF_EVENT_IOC_SET_BPF, program);
}

const char *watch_failure(int cause)
{
    if (cause == ENOSPC)
        return "no free slot: most CPUs have four, which debuggers and other sessions share";
    if (cause == ENOENT)
        return "the kernel lacks CONFIG_HAVE_HW_BREAKPOINT, or the CPU has none";
    if (cause == EINVAL)
        return "the kernel forbids this address, which its own trap handling may use";
    return perf_failure(cause);
}

static struct perf_event_attr attr_of(const struct watches *watches, const struct watch *watch,
                                      uint32_t pid, uint64_t address)
{
    /* With a program, the sample is the program's, and the event's own is empty or skipped. */
    struct perf_event_attr attr =
        watch->program < 0 ? watches->sampling : (struct perf_event_attr){0};

    attr.type = PERF_TYPE_BREAKPOINT;
    attr.bp_type = watch->plan->access;
    attr.bp_addr = address;
    attr.bp_len = watch->plan->length;
    attr.sample_period = 1;
    attr.disabled = 1;
    attr.inherit = pid != 0;
    attr.remove_on_exec = watch->plan->relocatable != 0;
    attr.exclude_kernel = watch->plan->user_only != 0;
    attr.exclude_user = watch->plan->kernel_only != 0;
    return attr;
}

int watches_arm(struct watches *watches, uint32_t watch, uint32_t pid, uint64_t address,
                struct error *error)
{
    struct perf_event_attr attr = attr_of(watches, &watches->items[watch], pid, address);
    struct armed armed = {
        .watch = watch, .pid = pid, .time = now_ns(), .limit = pid ? 0 : watches->credit};
    size_t first = watches->armed_count;
    size_t count = 1;
    uint32_t *tids = pid ? scope_threads(watches->rings.capture, pid, &count) : NULL;
    int result = 0;

    for (size_t i = 0; i < count * watches->rings.count && !result; i++)
        result = open_one(watches, armed, &watches->rings.items[i / count], &attr,
                          tids ? (int)tids[i % count] : -1);
    if (result)
        error_set(error, "%s", watch_failure(errno));
    free(tids);
    while (result && watches->armed_count > first)
        close_armed(watches, watches->armed_count - 1);
    for (size_t i = first; i < watches->armed_count && watches->enabled; i++)
        enable(&watches->armed[i]);
    return result;
}

void watches_disarm(struct watches *watches, uint32_t watch, uint32_t pid)
{
    for (size_t i = watches->armed_count; i-- > 0;)
        if (watches->armed[i].watch == watch && watches->armed[i].pid == pid)
            close_armed(watches, i);
}

void watches_retire(struct watches *watches, uint32_t watch)
{
    watches->items[watch].disarmed = true;
    for (size_t i = 0; i < watches->armed_count; i++) {
        if (watches->armed[i].watch == watch) {
            ioctl(watches->armed[i].fd, PERF_EVENT_IOC_DISABLE, 0);
            watches->armed[i].limit = 0;
        }
    }
}

void watches_tell_disarmed(struct watches *watches, uint32_t watch, char *why)
{
    struct drain *drain = &watches->rings.capture->drain;
    struct payload text = {.data = (uint8_t *)why, .size = (uint32_t)strlen(why)};

    drain_emit(drain, &(struct row){.kind = ROW_DISARMED,
                                    .id = watch,
                                    .time = drain->time,
                                    .payloads = &text,
                                    .payload_count = 1});
    free(why);
}

void watches_enable(struct watches *watches, bool enabled)
{
    watches->enabled = enabled;
    for (size_t i = 0; i < watches->armed_count; i++) {
        if (enabled)
            enable(&watches->armed[i]);
        else
            ioctl(watches->armed[i].fd, PERF_EVENT_IOC_DISABLE, 0);
    }
}

/* On x86 the program's own read of a user variable traps again, and the kernel counts that too. */
static bool counts_echoes(const struct watch *watch)
{
#ifdef __x86_64__
    return watch->program >= 0 && watch->plan->access & HW_BREAKPOINT_R &&
           (watch->plan->relocatable || !(watch->plan->address >> 63));
#else
    (void)watch;
    return false;
#endif
}

/* Renewing turns the event on again, so only a count taken afterwards shows that it never was off.
 */
static bool renew(const struct watches *watches, struct armed *armed, uint64_t count)
{
    uint64_t old_limit = armed->limit;

    if (!old_limit || !watches->enabled || count + watches->credit <= old_limit)
        return true;
    if (count >= old_limit)
        return false;
    armed->limit = count + watches->credit;
    ioctl(armed->fd, PERF_EVENT_IOC_REFRESH, armed->limit - old_limit);
    return count_of(armed) < old_limit;
}

bool watches_count(struct watches *watches, uint32_t index)
{
    struct watch *watch = &watches->items[index];
    uint64_t runs[MAX_WATCHES];
    bool in_credit = true;

    watch->hits = watch->closed_hits;
    for (size_t i = 0; i < watches->armed_count; i++) {
        struct armed *armed = &watches->armed[i];
        if (armed->watch != index)
            continue;
        uint64_t count = count_of(armed);
        watch->hits += count;
        in_credit &= renew(watches, armed, count);
    }
    if (counts_echoes(watch) && !bpf_map_lookup_elem(watches->runs, &(int){0}, runs))
        watch->hits = runs[index];
    return in_credit;
}

void watches_sweep(struct watches *watches)
{
    for (size_t i = watches->armed_count; i-- > 0;) {
        struct armed *armed = &watches->armed[i];
        struct pollfd state = {.fd = armed->fd};
        /* Its last samples are known by its ID, so it outlives its threads by one more drain. */
        if (armed->dead)
            close_armed(watches, i);
        else
            armed->dead =
                watches->items[armed->watch].disarmed || (armed->pid && poll(&state, 1, 0) > 0);
    }
}

/* The source "probes". */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/abilities.h"
#include "agent/capture.h"
#include "agent/maps.h"
#include "agent/perf_events.h"
#include "agent/probe_attach.h"
#include "agent/traced.h"
#include "bpf/probe.h"
#include "proto/clock.h"

#define MAX_AWAITED_CALLS 4096
#define TICKS_PER_SWEEP 10
#define SPARE_DESCRIPTORS 1024

extern const char __executable_start[]; /* NOLINT: the linker names it */

struct probe_source {
    struct capture *capture;
    Tl__ProbePlan *plan;
    int types[2]; /* of kprobes and uprobes; 0 if none is planned */
    bool has_cookies;
    bool has_returns;
    unsigned ticks;
    int *fds;
    size_t fd_count;
};

/* Puts a probe on a function that every kernel has, or on this very one. */
static int try_probe(bool in_program, struct error *error)
{
    static const char *const programs[] = {"probe_hit", NULL};
    Tl__ProbeSite site = TL__PROBE_SITE__INIT;
    int type = probe_event_type(in_program, error);
    struct tracer *tracer = type < 0 ? NULL : abilities_load(programs, error);

    if (!tracer)
        return -1;
    *(in_program ? &site.path : &site.symbol) = in_program ? "/proc/self/exe" : "vfs_statfs";
    site.address = in_program ? (uintptr_t)try_probe - (uintptr_t)__executable_start : 0;
    int fd = probe_attach(tracer, false, type, &site, 0);
    int status = fd < 0 ? fail(error, "%s", perf_failure(errno)) : close(fd);
    tracer_close(tracer);
    return status;
}

static void check(struct abilities *abilities)
{
    struct error error;

    abilities_add(abilities, "kernel probes", try_probe(false, &error) ? error.text : NULL);
    abilities_add(abilities, "program probes", try_probe(true, &error) ? error.text : NULL);
}

/* The kernel takes several grace periods to remove each probe. */
static void detach_until(struct probe_source *source, uint64_t deadline)
{
    while (source->fd_count && now_ns() < deadline)
        close(source->fds[--source->fd_count]);
}

static void close_source(void *self)
{
    struct probe_source *source = self;

    detach_until(source, NEVER);
    free(source->fds);
    message_free(source->plan);
    free(source);
}

static int read_plan(struct probe_source *source, ProtobufCBinaryData data, struct error *error)
{
    const Tl__ProbePlan *plan = source->plan = tl__probe_plan__unpack(NULL, data.len, data.data);

    if (!plan || !plan->n_sites || plan->n_sites > MAX_PROBE_SITES)
        return fail(error, "the plan for probes is malformed");
    for (size_t i = 0; i < plan->n_sites; i++) {
        bool in_program = *plan->sites[i]->path;

        source->has_returns |= plan->sites[i]->on_return != 0;
        if (!source->types[in_program] &&
            (source->types[in_program] = probe_event_type(in_program, error)) < 0)
            return -1;
    }
    return 0;
}

static void *open_source(struct capture *capture, ProtobufCBinaryData data, struct error *error)
{
    struct probe_source *source = must(calloc(1, sizeof *source));
    struct tracer *tracer = capture->tracer;

    source->capture = capture;
    if (read_plan(source, data, error)) {
        close_source(source);
        return NULL;
    }
    source->has_cookies = kernel_has_cookies();
    *(struct probe_settings *)tracer_constants(tracer, ".rodata.probes") =
        (struct probe_settings){source->plan->trampoline, source->has_cookies};
    bpf_map__set_max_entries(tracer_map(tracer, "probe_sites"), (uint32_t)source->plan->n_sites);
    if (source->has_returns)
        bpf_map__set_max_entries(tracer_map(tracer, "probe_calls"), MAX_AWAITED_CALLS);
    tracer_use(tracer, "probe_hit");
    return source;
}

/* Gives 0, or why the kernel refused. The order of a return probe's two halves matters to
 * probe_hit. */
static uint32_t attach_site(struct probe_source *source, uint32_t id)
{
    const struct tracer *tracer = source->capture->tracer;
    const Tl__ProbeSite *site = source->plan->sites[id];
    struct probe_site row = {.hit = site->hit,
                             .entry = site->entry,
                             .popped = (uint8_t)site->popped,
                             .in_program = *site->path != 0};

    bpf_map_update_elem(tracer_map_fd(tracer, "probe_sites"), &id, &row, BPF_ANY);
    for (uint32_t role = site->on_return ? PROBE_ENTRY : PROBE_HIT;; role++) {
        int fd = probe_attach(tracer, source->has_cookies, source->types[row.in_program], site,
                              id * PROBE_ROLES + role);
        uint32_t refusal = (uint32_t)errno;

        if (fd < 0 && role == PROBE_RETURN)
            close(source->fds[--source->fd_count]);
        if (fd < 0)
            return refusal;
        source->fds[source->fd_count++] = fd;
        if (role != PROBE_ENTRY)
            return 0;
    }
}

static int arm(void *self, struct error *error)
{
    struct probe_source *source = self;
    const struct tracer *tracer = source->capture->tracer;
    size_t count = source->plan->n_sites;
    Tl__ProbeReport report = TL__PROBE_REPORT__INIT;
    int program = tracer_program_fd(tracer, "probe_hit");
    rlim_t needed = 2 * count + SPARE_DESCRIPTORS;
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){needed, MAX(needed, limit.rlim_max)});
    if (!source->has_cookies &&
        bpf_map_update_elem(tracer_map_fd(tracer, "probe_main"), &(uint32_t){0}, &program, BPF_ANY))
        return fail(error, "cannot fill the BPF map probe_main: %m");
    source->fds = must(calloc(2 * count, sizeof *source->fds));
    report.refusals = must(calloc(count, sizeof *report.refusals));
    for (; report.n_refusals < count; report.n_refusals++)
        report.refusals[report.n_refusals] = attach_site(source, (uint32_t)report.n_refusals);
    capture_send(source->capture, "probes", &report);
    free(report.refusals);
    return 0;
}

static void forget_if_gone(void *context, const void *key, const void *value)
{
    const struct tracer *tracer = context;

    (void)value;
    if (!traced_has(tracer, ((const struct probe_call_key *)key)->task))
        bpf_map_delete_elem(tracer_map_fd(tracer, "probe_calls"), key);
}

/* A thread that ends inside a function leaves its call behind. */
static void tick(void *self)
{
    struct probe_source *source = self;
    struct tracer *tracer = source->capture->tracer;

    if (source->has_returns && ++source->ticks % TICKS_PER_SWEEP == 0)
        map_each(tracer_map(tracer, "probe_calls"), forget_if_gone, tracer);
}

static void note_missed(void *context, const void *key, const void *value)
{
    ((uint64_t *)context)[*(const uint32_t *)key] = ((const struct probe_site *)value)->missed;
}

static void finish(void *self)
{
    struct probe_source *source = self;
    Tl__ProbeReport report = TL__PROBE_REPORT__INIT;

    report.n_missed = source->plan->n_sites;
    report.missed = must(calloc(report.n_missed, sizeof *report.missed));
    map_each(tracer_map(source->capture->tracer, "probe_sites"), note_missed, report.missed);
    capture_send(source->capture, "probes", &report);
    free(report.missed);

    /* The session ends once the probes are gone, and meanwhile shows the host that it is alive. */
    drain_flush(&source->capture->drain, false);
    while (source->fd_count && link_flush(source->capture->link) == 0) {
        detach_until(source, now_ns() + SECOND);
        capture_send(source->capture, "probes", &(Tl__ProbeReport)TL__PROBE_REPORT__INIT);
    }
}

const struct source_ops probe_source = {
    .name = "probes",
    .check = check,
    .open = open_source,
    .arm = arm,
    .tick = tick,
    .finish = finish,
    .close = close_source,
};

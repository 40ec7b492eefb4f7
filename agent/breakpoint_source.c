/* The source "breakpoints": turns the hits that count into rows, and accounts for lost ones. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/abilities.h"
#include "agent/hits.h"
#include "agent/symbols_source.h"
#include "agent/watch_pace.h"
#include "agent/watch_places.h"
#include "agent/watch_value.h"

struct breakpoints {
    Tl__BreakpointPlan *plan;
    struct capture *capture;
    struct tasks *tasks;
    struct watches watches;
    struct watch_places places;
    struct watch_pace pace;
    uint64_t hits_at_tick[MAX_WATCHES];
};

static bool has_wanted_name(const Tl__Scope *scope, const char *comm)
{
    for (size_t i = 0; i < scope->n_comms; i++)
        if (strncmp(scope->comms[i], comm, COMM_SIZE - 1) == 0)
            return true;
    return !scope->n_comms;
}

static bool counts(const struct breakpoints *self, const struct hit *hit, const struct task *task)
{
    const Tl__Scope *scope = self->capture->plan->scope;
    const Tl__Watch *plan = self->plan->watches[hit->watch];

    if (hidden_has(&self->capture->scope.hidden, hit->pid) ||
        (task && (task->waiting || task->stranger)))
        return false;
    if (plan->file_id.len)
        return task && task->marks >> hit->watch & 1;
    if (plan->address >> 63)
        return task || scope->everything;
    return task && task->original;
}

static void take_sample(void *context, const struct perf_event_header *record, struct row *row)
{
    struct breakpoints *self = context;
    struct hit hit;

    hit_parse(record, &self->watches.sampling, &hit, row);
    for (size_t i = 0; hit.watch < 0 && i < self->watches.armed_count; i++)
        if (self->watches.armed[i].id == hit.event)
            hit.watch = (int)self->watches.armed[i].watch;
    if (hit.watch < 0)
        return;
    self->watches.items[hit.watch].samples++;

    const struct task *task = tasks_find(self->tasks, hit.tid);
    uint32_t cpu = row->thread.cpu;
    row->id = (uint32_t)hit.watch;
    row->thread = task ? task->names : (struct row_thread){.pid = hit.pid, .tid = hit.tid};
    row->thread.cpu = cpu;
    if (!hit.tid)
        strcpy(row->thread.comm, "swapper");
    if (counts(self, &hit, task) && has_wanted_name(self->capture->plan->scope, row->thread.comm))
        drain_emit(&self->capture->drain, row);
}

/* Of the first `hits`, those that never came out of a ring were dropped or skipped. */
static void report_lost(struct breakpoints *self, uint32_t index, uint64_t hits)
{
    struct watch *watch = &self->watches.items[index];

    if (hits <= watch->samples)
        return;
    drain_emit_lost(&self->capture->drain, self->capture->drain.time, hits - watch->samples, 0);
    watch->samples = hits;
}

static void breakpoints_tick(void *context)
{
    struct breakpoints *self = context;

    EACH_WATCH(&self->watches, i) {
        report_lost(self, i, self->hits_at_tick[i]);
        self->hits_at_tick[i] = self->watches.items[i].hits;
    }
    watches_sweep(&self->watches);
}

static void breakpoints_finish(void *context)
{
    struct breakpoints *self = context;

    EACH_WATCH(&self->watches, i) {
        watches_count(&self->watches, i);
        report_lost(self, i, self->watches.items[i].hits);
    }
}

static void *breakpoints_open(struct capture *capture, ProtobufCBinaryData data,
                              struct error *error)
{
    Tl__BreakpointPlan *plan = tl__breakpoint_plan__unpack(NULL, data.len, data.data);
    struct symbols *symbols = symbols_of(capture);

    if (!plan || !symbols || plan->n_watches > MAX_WATCHES) {
        message_free(plan);
        error_set(error, "the plan for breakpoints is malformed");
        return NULL;
    }
    struct breakpoints *self = must(calloc(1, sizeof *self));
    self->plan = plan;
    self->capture = capture;
    self->tasks = &symbols->tasks;
    self->watches.outputs = self->watches.runs = -1;
    self->watches.rings = (struct perf_rings){
        .capture = capture, .time_of = hit_time, .take = take_sample, .context = self};
    self->watches.sampling = hit_sampling(symbols->plan);
    self->watches.count = plan->n_watches;
    EACH_WATCH(&self->watches, i)
        self->watches.items[i] = (struct watch){.plan = plan->watches[i], .program = -1};
    watch_places_init(&self->places, &self->watches, self->tasks);
    watch_pace_init(&self->pace, &self->watches, plan->max_rate);
    return self;
}

static int breakpoints_arm(void *context, struct error *error)
{
    struct breakpoints *self = context;

    if (watches_open(&self->watches, self->plan->values, error))
        return -1;
    return watch_places_arm(&self->places, error);
}

static void breakpoints_start(void *context)
{
    struct breakpoints *self = context;

    watch_places_start(&self->places);
    watch_pace_start(&self->pace);
    watches_enable(&self->watches, true);
}

static void breakpoints_child_changed(void *context, pid_t pid, int status)
{
    hold_take_status(&((struct breakpoints *)context)->places.hold, (uint32_t)pid, status);
}

static void breakpoints_stop(void *context)
{
    watches_enable(&((struct breakpoints *)context)->watches, false);
}

static void breakpoints_close(void *context)
{
    struct breakpoints *self = context;

    watch_pace_close(&self->pace);
    hold_free(&self->places.hold);
    watches_close(&self->watches);
    message_free(self->plan);
    free(self);
}

static void breakpoints_check(struct abilities *abilities)
{
    static uint32_t unused;
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                   .bp_type = HW_BREAKPOINT_W,
                                   .bp_addr = (uintptr_t)&unused,
                                   .bp_len = sizeof unused};
    int fd = perf_open(&attr, 0, -1);

    abilities_add(abilities, "breakpoints", fd < 0 ? watch_failure(errno) : NULL);
    abilities_add(abilities, "watched values",
                  watch_value_is_safe() ? NULL
                                        : "on arm64 they need Linux 6.6, or a stable update");
    close(fd);
}

const struct source_ops breakpoint_source = {
    .name = "breakpoints",
    .check = breakpoints_check,
    .open = breakpoints_open,
    .arm = breakpoints_arm,
    .start = breakpoints_start,
    .tick = breakpoints_tick,
    .child_changed = breakpoints_child_changed,
    .stop = breakpoints_stop,
    .finish = breakpoints_finish,
    .close = breakpoints_close,
};

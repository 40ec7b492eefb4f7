#include "agent/watch_places.h"

#include <stdlib.h>

#include "agent/capture.h"
#include "agent/proc.h"

/* The watches whose file this is a mapping of. */
static unsigned watches_in(const struct watch_places *self, const struct mapped_file *file)
{
    unsigned found = 0;

    EACH_WATCH(self->watches, i) {
        const Tl__Watch *plan = self->watches->items[i].plan;
        struct file_id id = file_id_from_bytes(plan->file_id.data, plan->file_id.len);
        if (file_id_equal(&id, &file->id) &&
            plan->code_offset - file->offset < file->end - file->start)
            found |= 1U << i;
    }
    return found;
}

struct arming {
    struct watch_places *self;
    uint32_t pid;
    unsigned wanted;
    struct error *error; /* before the start, when a failure ends the session; else NULL */
    bool failed;
};

static void arm_in_mapping(const struct mapped_file *file, void *context)
{
    struct arming *arming = context;
    struct watch_places *self = arming->self;
    unsigned due = watches_in(self, file) & arming->wanted;
    struct error cause;

    arming->wanted &= ~due;
    EACH_WATCH(self->watches, i) {
        const Tl__Watch *plan = self->watches->items[i].plan;
        uint64_t address = file->start - file->offset + plan->code_offset + plan->address;
        if (!(due >> i & 1) || self->watches->items[i].disarmed ||
            !watches_arm(self->watches, i, arming->pid, address, &cause))
            continue;
        arming->failed = true;
        if (arming->error)
            error_set(arming->error, "cannot arm %s in process %u: %s", plan->name, arming->pid,
                      cause.text);
        else
            watches_tell_disarmed(self->watches, i,
                                  format_string("in process %u: %s", arming->pid, cause.text));
    }
}

static unsigned arm_held(void *context, uint32_t tid, unsigned wanted)
{
    struct arming arming = {.self = context, .wanted = wanted};
    struct proc_status status;
    size_t count;

    if (!proc_status(tid, &status) || !arming.self->watches->enabled)
        return 0;
    arming.pid = status.pid;
    for_each_mapping(tid, arm_in_mapping, &arming);
    unsigned armed = wanted & ~arming.wanted;
    uint32_t *tids = armed ? proc_list(status.pid, &count) : NULL;
    for (size_t i = 0; tids && i < count; i++)
        hold_mark_armed(&arming.self->hold, tids[i], armed);
    free(tids);
    return armed;
}

/* A process that is not held runs on, and is armed as soon as its mapping is seen. */
static unsigned file_mapped(void *context, const struct mapped_file *file, uint64_t time)
{
    struct watch_places *self = context;
    const struct task *task = tasks_find(self->tasks, file->pid);
    unsigned marks = watches_in(self, file);
    struct arming arming = {.self = self, .pid = file->pid, .wanted = marks & self->relocatable};

    if (!arming.wanted || !time || !self->watches->enabled || (task && task->launched))
        return marks;
    arming.wanted &= ~(task ? task->marks : 0);
    for (size_t i = 0; i < self->watches->armed_count; i++) {
        const struct armed *armed = &self->watches->armed[i];
        if (armed->pid == file->pid && armed->time > time)
            arming.wanted &= ~(1U << armed->watch);
    }
    arm_in_mapping(file, &arming);
    return marks;
}

void watch_places_init(struct watch_places *self, struct watches *watches, struct tasks *tasks)
{
    *self = (struct watch_places){.capture = watches->rings.capture,
                                  .watches = watches,
                                  .tasks = tasks,
                                  .hold = {.arm = arm_held, .context = self}};
    EACH_WATCH(watches, i) {
        self->relocatable |= (unsigned)!!watches->items[i].plan->relocatable << i;
        self->hold.in_library |= (unsigned)!!watches->items[i].plan->library << i;
    }
    self->hold.after_exec = self->relocatable;
    tasks->mapped = file_mapped;
    tasks->context = self;
    tasks->rings.eager = self->relocatable;
}

static uint32_t command_pid(const struct watch_places *self)
{
    return self->capture->command ? (uint32_t)self->capture->command->pid : 0;
}

/* A kernel address is armed on whole CPUs: arm64 requires it, and only that has a hit limit. */
static int arm_fixed(struct watch_places *self, uint32_t index, const uint32_t *pids, size_t count,
                     struct error *error)
{
    const Tl__Watch *plan = self->watches->items[index].plan;
    int result = 0;

    if (plan->relocatable) {
        /* A stand-in until the start, to find out now whether there is a slot. */
        if (command_pid(self))
            result = watches_arm(self->watches, index, command_pid(self), 0, error);
    } else if (watch_takes_whole_cpus(self->watches, plan)) {
        result = watches_arm(self->watches, index, 0, plan->address, error);
    } else {
        for (size_t i = 0; i < count && !result; i++)
            result = watches_arm(self->watches, index, pids[i], plan->address, error);
    }
    if (result)
        error_prefix(error, "cannot arm %s", plan->name);
    return result;
}

int watch_places_arm(struct watch_places *self, struct error *error)
{
    size_t count;
    uint32_t *pids = scope_pids(self->capture, &count);
    int result = 0;

    EACH_WATCH(self->watches, i)
        result = result ? result : arm_fixed(self, i, pids, count, error);
    for (size_t i = 0; i < count && self->relocatable && !result; i++) {
        struct arming arming = {self, pids[i], self->relocatable, error, false};
        if (pids[i] != command_pid(self))
            for_each_mapping(pids[i], arm_in_mapping, &arming);
        result = -arming.failed;
    }
    free(pids);
    if (!result && self->relocatable && command_pid(self) &&
        hold_start(&self->hold, command_pid(self)))
        return fail(error,
                    "cannot hold the command until its variables have addresses: ptrace: %m");
    return result;
}

void watch_places_start(struct watch_places *self)
{
    EACH_WATCH(self->watches, i)
        if (self->relocatable >> i & 1 && command_pid(self))
            watches_disarm(self->watches, i, command_pid(self));
}

#include "agent/scope.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/maps.h"
#include "agent/proc.h"
#include "agent/traced.h"

#define MAX_LISTED 512 /* pids and tids */

int scope_plan(struct tracer *tracer, const Tl__Scope *plan, struct error *error)
{
    struct settings *settings = tracer->settings;

    if (plan->n_pids + plan->n_tids > MAX_LISTED || plan->n_comms > MAX_COMM_FILTERS)
        return fail(error, "at most %d pids and tids, and %d names for --comm, can be given",
                    MAX_LISTED, MAX_COMM_FILTERS);
    settings->trace_all = plan->everything != 0;
    settings->has_tids = plan->n_tids > 0;
    settings->has_cgroup = *plan->cgroup != '\0';
    settings->comm_count = (uint32_t)plan->n_comms;
    for (size_t i = 0; i < plan->n_comms; i++)
        memcpy(settings->comms[i].text, plan->comms[i], strnlen(plan->comms[i], COMM_SIZE - 1));

    bpf_map__set_autocreate(tracer_map(tracer, "cgroup_traced"), settings->has_cgroup);
    traced_plan(tracer);
    bpf_map__set_max_entries(tracer_map(tracer, "pids_traced"),
                             (uint32_t)(plan->n_pids + plan->n_tids + 1));
    tracer_use(tracer, "process_fork");
    tracer_use(tracer, "process_exec");
    tracer_use(tracer, "process_exit");
    tracer_use(tracer, "process_free");
    return 0;
}

/* A cgroup is named by its folder, or by its path as /proc/PID/cgroup shows it. */
static int choose_cgroup(struct tracer *tracer, const char *name, struct error *error)
{
    static const char *const roots[] = {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/"};
    int status = -1;

    for (size_t i = 0; status && i < COUNT_OF(roots); i++) {
        char *path = format_string("%s%s", roots[i], name);
        int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        struct statfs system;

        if (fd >= 0 && !fstatfs(fd, &system) && system.f_type == CGROUP2_SUPER_MAGIC)
            status = bpf_map_update_elem(tracer_map_fd(tracer, "cgroup_traced"), &(uint32_t){0},
                                         &fd, BPF_ANY);
        if (fd >= 0)
            close(fd);
        free(path);
    }
    return status ? fail(error,
                         "the target has no cgroup \"%s\"; give a folder of its cgroup v2 "
                         "hierarchy",
                         name)
                  : 0;
}

static void list(const struct scope *scope, uint32_t id, uint8_t mode)
{
    bpf_map_update_elem(tracer_map_fd(scope->tracer, "pids_traced"), &id, &mode, BPF_NOEXIST);
}

static void process_exited(void *context, int fd)
{
    struct scope *scope = context;

    loop_forget(scope->loop, fd);
    for (size_t i = 0; i < scope->count; i++) {
        if (scope->processes[i].pidfd != fd)
            continue;
        bpf_map_delete_elem(tracer_map_fd(scope->tracer, "pids_traced"), &scope->processes[i].pid);
        scope->processes[i].pidfd = -1;
    }
    close(fd);
}

static int follow(struct scope *scope, uint32_t id, uint8_t mode, struct error *error)
{
    struct proc_status status;

    /* Listed first, so that the kernel takes a thread off the list even if it exits just now. */
    list(scope, id, mode);
    if (!proc_status(id, &status) || (mode == TRACE_THREAD && status.is_dead))
        return fail(error, "the target has no %s %u", mode == TRACE_THREAD ? "thread" : "process",
                    id);
    if (hidden_has(&scope->hidden, status.pid))
        return fail(error, "%u (%s) carries a Tapline session, and cannot be traced", id,
                    status.comm);
    if (mode == TRACE_THREAD)
        return 0;
    if (status.pid != id)
        return fail(error, "%u is a thread of process %u; use -t %u or -p %u", id, status.pid, id,
                    status.pid);
    int pidfd = (int)syscall(SYS_pidfd_open, id, 0);
    if (pidfd < 0)
        return fail(error, "cannot watch process %u: %m", id);
    *ARRAY_PUSH(scope->processes, scope->count) = (struct scope_process){id, pidfd};
    loop_watch(scope->loop, pidfd, process_exited, scope);
    return 0;
}

int scope_open(struct scope *scope, struct tracer *tracer, struct loop *loop, const Tl__Scope *plan,
               uint32_t command_pid, struct error *error)
{
    *scope = (struct scope){.tracer = tracer, .loop = loop};
    hidden_open(&scope->hidden, tracer);
    if (command_pid)
        list(scope, command_pid, TRACE_FROM_EXEC);
    for (size_t i = 0; i < plan->n_pids; i++)
        if (follow(scope, plan->pids[i], TRACE_PROCESS, error))
            return -1;
    for (size_t i = 0; i < plan->n_tids; i++)
        if (follow(scope, plan->tids[i], TRACE_THREAD, error))
            return -1;
    return *plan->cgroup ? choose_cgroup(tracer, plan->cgroup, error) : 0;
}

void scope_close(struct scope *scope)
{
    for (size_t i = 0; i < scope->count; i++)
        if (scope->processes[i].pidfd >= 0)
            process_exited(scope, scope->processes[i].pidfd);
    hidden_close(&scope->hidden);
    free(scope->processes);
    *scope = (struct scope){0};
}

static void note_if_alive(void *context, struct thread_slot *slot, __u64 task)
{
    (void)task;
    if (!slot->thread.exited)
        *(bool *)context = true;
}

bool scope_is_over(const struct scope *scope)
{
    bool alive = scope->tracer->settings->trace_all ||
                 !map_is_empty(tracer_map(scope->tracer, "pids_traced"));

    /* A walk can miss both a parent that exits and the child it has just made; so walk twice. */
    for (int walk = 0; !alive && walk < 2; walk++)
        traced_each(scope->tracer, note_if_alive, &alive);
    return !alive;
}

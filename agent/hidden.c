#include "agent/hidden.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/proc.h"
#include "agent/traced.h"

#define MAX_CARRIERS 16
#define LOW_DESCRIPTORS 64
#define INIT_PID 1

bool hidden_has(const struct hidden *hidden, uint32_t pid)
{
    for (size_t i = 0; i < hidden->count; i++)
        if (hidden->pids[i] == pid)
            return true;
    return false;
}

static void hide(struct hidden *hidden, uint32_t pid, const struct proc_status *before)
{
    int map = tracer_map_fd(hidden->tracer, "pids_filtered");
    struct proc_status after;

    bpf_map_update_elem(map, &pid, &(uint8_t){1}, BPF_ANY);
    /* From here on the kernel removes it at exec and exit; but either may have happened already. */
    if (proc_status(pid, &after) && !after.is_dead && strcmp(after.comm, before->comm) == 0)
        *ARRAY_PUSH(hidden->pids, hidden->count) = pid;
    else
        bpf_map_delete_elem(map, &pid);
}

static bool uses_stdio(uint32_t pid)
{
    struct buffer arguments = {0};
    bool found = !proc_read(pid, "cmdline", &arguments) &&
                 memmem(arguments.data, arguments.size, "\0--stdio", sizeof "--stdio");

    buffer_free(&arguments);
    return found;
}

static bool has_tcp_socket(uint32_t pid)
{
    for (int fd = 0; fd < LOW_DESCRIPTORS; fd++) {
        char path[48];
        char protocol[32] = "";

        snprintf(path, sizeof path, "/proc/%u/fd/%d", pid, fd);
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
        if (strncmp(protocol, "TCP", strlen("TCP")) == 0)
            return true;
    }
    return false;
}

/*
 * The carriers are the ancestors, such as a shell or sudo, up to the one that has the connection
 * (dropbear) or the first one outside the agent's session (sshd, adbd, a terminal).
 */
static void hide_carriers(struct hidden *hidden, const struct proc_status *agent)
{
    struct proc_status status = *agent;

    *ARRAY_PUSH(hidden->carried, hidden->carried_count) = agent->pid;
    for (int i = 0; i < MAX_CARRIERS && status.session == agent->session; i++) {
        if (status.parent <= INIT_PID || !proc_status(status.parent, &status))
            return;
        hide(hidden, status.pid, &status);
        if (has_tcp_socket(status.pid))
            return;
    }
}

/* A carrier may have been traced before it was known for one. */
static void untrace_if_hidden(void *hidden, struct thread_slot *slot, __u64 task)
{
    if (hidden_has(hidden, slot->thread.pid))
        __sync_bool_compare_and_swap(&slot->task, task, task | SLOT_REVOKED);
}

static void scan(struct hidden *hidden)
{
    struct hidden old = *hidden;
    size_t count;
    uint32_t *pids = proc_list(0, &count);
    struct buffer comm = {0};

    *hidden = (struct hidden){.tracer = old.tracer};
    for (size_t i = 0; i < count; i++) {
        struct proc_status status;

        if (proc_read(pids[i], "comm", &comm) || strcmp((char *)comm.data, AGENT_COMM "\n") != 0 ||
            !proc_status(pids[i], &status) || (!status.is_root && pids[i] != (uint32_t)getpid()))
            continue;
        hide(hidden, pids[i], &status);
        if (uses_stdio(pids[i]))
            hide_carriers(hidden, &status);
    }
    for (size_t i = 0; i < old.count; i++)
        if (!hidden_has(hidden, old.pids[i]))
            bpf_map_delete_elem(tracer_map_fd(hidden->tracer, "pids_filtered"), &old.pids[i]);
    traced_each(hidden->tracer, untrace_if_hidden, hidden);
    hidden_close(&old);
    buffer_free(&comm);
    free(pids);
}

void hidden_open(struct hidden *hidden, struct tracer *tracer)
{
    *hidden = (struct hidden){.tracer = tracer};
    scan(hidden);
}

void hidden_close(struct hidden *hidden)
{
    free(hidden->pids);
    free(hidden->carried);
    *hidden = (struct hidden){0};
}

void hidden_update(struct hidden *hidden)
{
    bool changed = hidden->tracer->shared->agent_seen;

    for (size_t i = 0; i < hidden->carried_count; i++)
        changed = changed || kill((pid_t)hidden->carried[i], 0);
    if (changed) {
        hidden->tracer->shared->agent_seen = false;
        scan(hidden);
    }
}

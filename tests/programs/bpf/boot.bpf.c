/* Reports each new program from a tracepoint and from a kernel function, both found by name. */
#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

struct step {
    char place[12];
    int pid;
};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 16);
    __type(value, struct step);
} steps SEC(".maps");

static __always_inline int report(struct step step)
{
    struct task_struct *task = (struct task_struct *)bpf_get_current_task();

    step.pid = BPF_CORE_READ(task, tgid);
    bpf_ringbuf_output(&steps, &step, sizeof step, 0);
    return 1;
}

SEC("kprobe/begin_new_exec")
int at_function(void *context)
{
    return report((struct step){"function"});
}

SEC("tracepoint/sched/sched_process_exec")
int at_tracepoint(void *context)
{
    return report((struct step){"tracepoint"});
}

char licence[] SEC("license") = "Dual MIT/GPL";

/* Follows threads through fork, exec, signals and exit. */
#ifndef TAPLINE_BPF_PROCESSES_BPF_H
#define TAPLINE_BPF_PROCESSES_BPF_H

#include "bpf/syscalls.bpf.h"

#define SIGINFO_SIZE 48 /* all that the kernel keeps of a siginfo_t */

MACHINE_INLINE bool is_kernel_thread(void)
{
    struct task_struct *task = current_task();

    return settings.has_types && BPF_CORE_READ(task, flags) & PF_KTHREAD;
}

SEC("raw_tp/sched_process_fork")
int process_fork(struct bpf_raw_tracepoint_args *context)
{
    __u64 child = context->args[1];
    bool no_room = false;
    const struct thread *parent = is_kernel_thread() ? NULL : thread_find(false, &no_room);

    if (!no_room && (!parent || parent->alone)) {
        /* The kernel may have skipped process_free for the task that had this address before. */
        thread_remove(child);
        return 0;
    }
    struct thread *thread = thread_in(thread_add(child));
    if (thread)
        thread->newborn = true;
    else if (!settings.trace_all) /* otherwise each of its calls will be counted as lost */
        __sync_fetch_and_add(&shared.untracked, 1);
    return 0;
}

SEC("raw_tp/sched_process_exec")
int process_exec(void *context __attribute__((unused)))
{
    __u32 pid = (__u32)bpf_get_current_pid_tgid();
    bool no_room;

    bpf_map_delete_elem(&pids_filtered, &pid);
    struct thread *thread = thread_find(true, &no_room);
    if (thread) {
        /* A second thread that execs takes over the first one's tid. */
        thread->tid = 0;
        thread->newborn = true;
    }
    return 0;
}

/* Begins a note about the current thread. If it gives a record, the lane is claimed. */
MACHINE_INLINE struct record *note_begin(struct writer *writer, struct thread *thread, __u8 kind,
                                         __u32 id, __u8 value_count)
{
    __u64 time = writer_claim(writer, thread);

    if (time)
        return record_begin(writer, thread->tid, time, kind, id, value_count);
    count_lost(kind);
    return NULL;
}

SEC("raw_tp/signal_deliver")
int signal_delivered(struct bpf_raw_tracepoint_args *context)
{
    __u64 siginfo = context->args[1];
    struct writer writer;
    bool no_room;

    /* With no siginfo, it is the SIGKILL by which the kernel ends the threads of any process. */
    if (!siginfo || !shared.live || is_kernel_thread())
        return 0;
    struct thread *thread = thread_find(false, &no_room);
    if (!thread || !thread_selected() || !thread_refresh(thread))
        return 0;
    struct record *record = note_begin(&writer, thread, ROW_SIGNAL, (__u32)context->args[0], 0);
    if (!record)
        return 0;
    struct payload_head *head = (struct payload_head *)record->values;
    writer.lane->machine.phase = PHASE_ENTRY;
    if (machine_read(head + 1, SIGINFO_SIZE, siginfo, true) == 0)
        machine_add_payload(&writer.lane->machine, head, 0, PAYLOAD_WHOLE, SIGINFO_SIZE);
    record_commit(&writer, record);
    lane_release(writer.lane);
    return 0;
}

MACHINE_INLINE void report_exit(struct thread *thread)
{
    struct task_struct *task = current_task();
    struct writer writer;

    if (!thread_refresh(thread))
        return;
    if (thread->start) {
        thread->call_flags |= ROW_NO_RETURN;
        finish_call(thread, 0, 0);
    }
    if (settings.summarize || !thread_selected())
        return;
    struct record *record = note_begin(&writer, thread, ROW_EXIT, 0, settings.has_types);
    if (!record)
        return;
    if (settings.has_types)
        record->values[0] = (__u32)BPF_CORE_READ(task, exit_code);
    record_commit(&writer, record);
    lane_release(writer.lane);
}

SEC("raw_tp/sched_process_exit")
int process_exit(void *context __attribute__((unused)))
{
    __u32 tid = (__u32)bpf_get_current_pid_tgid();
    bool no_room;
    struct thread *thread = thread_find(false, &no_room);
    const __u8 *mode = bpf_map_lookup_elem(&pids_traced, &tid);

    if (thread) {
        if (settings.has_syscalls && shared.live && !is_kernel_thread())
            report_exit(thread);
        thread->exited = true;
        thread->announced = false;
        thread->known_tid = 0;
        thread->start = 0;
        shared.thread_gone = 1;
    }
    /* The number is about to be free for another process. */
    bpf_map_delete_elem(&pids_filtered, &tid);
    if (mode && *mode != TRACE_PROCESS)
        bpf_map_delete_elem(&pids_traced, &tid);
    return 0;
}

SEC("raw_tp/sched_process_free")
int process_free(struct bpf_raw_tracepoint_args *context)
{
    thread_remove(context->args[0]);
    return 0;
}

#endif

/* Which threads are traced. A thread is traced exactly if it has a slot. */
#ifndef TAPLINE_BPF_THREADS_BPF_H
#define TAPLINE_BPF_THREADS_BPF_H

#include "bpf/kernel.bpf.h"
#include "bpf/slots.bpf.h"

DEFINE_MAP(pids_traced, BPF_MAP_TYPE_HASH, __u32, __u8, SIZED_BY_AGENT);
DEFINE_MAP(pids_filtered, BPF_MAP_TYPE_HASH, __u32, __u8, 1024);

struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
    __uint(max_entries, 1);
} cgroup_traced SEC(".maps");

MACHINE_INLINE union comm current_comm(void)
{
    union comm comm = {0};

    /* Every kernel that has direct reads pads the name with NULs. */
    if (settings.word_type) {
        struct task_struct *task = current_task();
        const volatile __u64 *words = kernel_words((__u64)task + bpf_core_field_offset(task->comm));

        comm.words[0] = words[0];
        comm.words[1] = words[1];
    } else {
        bpf_get_current_comm(&comm, sizeof comm);
    }
    return comm;
}

MACHINE_INLINE bool same_comm(const volatile union comm *a, const union comm *b)
{
    return ((a->words[0] ^ b->words[0]) | (a->words[1] ^ b->words[1])) == 0;
}

/* Sessions that begin later are known by name until the agent has listed them in pids_filtered. */
MACHINE_INLINE bool is_agent(const union comm *comm)
{
    const union comm agent = {AGENT_COMM};

    if (!same_comm(&agent, comm) || (__u32)bpf_get_current_uid_gid() != 0)
        return false;
    shared.agent_seen = 1;
    return true;
}

/* The process's pid as it sees it; 0 if that is the same, or unknown. */
MACHINE_INLINE __u32 current_ns_pid(void)
{
    __u32 number = 0;

    if (!settings.has_types)
        return 0;
    struct task_struct *task = current_task();
    struct pid *pid = BPF_CORE_READ(task, group_leader, thread_pid);
    __u64 level = BPF_CORE_READ(pid, level);
    if (level)
        machine_read(&number, sizeof number,
                     (__u64)pid + bpf_core_field_offset(pid->numbers) +
                         level * bpf_core_type_size(struct upid),
                     true);
    return number;
}

/* Decides about the current thread, which has no slot yet. Gives an index as slot_take does. */
VERIFIED_ONCE __u32 thread_admit(int in_exec)
{
    __u64 task = bpf_get_current_task();
    __u64 ids = bpf_get_current_pid_tgid();
    __u32 pid = (__u32)(ids >> 32);
    __u32 tid = (__u32)ids;
    const __u8 *listed = bpf_map_lookup_elem(&pids_traced, &pid);
    __u8 mode = listed && *listed != TRACE_THREAD ? *listed : 0;

    if (!mode && settings.has_tids && bpf_map_lookup_elem(&pids_traced, &tid))
        mode = TRACE_THREAD;
    if (mode == TRACE_FROM_EXEC ? !in_exec : !mode && !settings.trace_all)
        return NO_SLOT;

    union comm comm = current_comm();
    if (bpf_map_lookup_elem(&pids_filtered, &pid) || is_agent(&comm))
        return NO_SLOT;
    __u32 index = thread_add(task);
    struct thread *thread = thread_in(index);
    if (!thread)
        return NO_ROOM;
    thread->comm = comm;
    thread->pid = pid;
    thread->tid = tid;
    thread->alone = mode == TRACE_THREAD;
    return index;
}

/* The current thread. NULL if it is not traced, or, with *no_room set, cannot be. */
MACHINE_INLINE struct thread *thread_find(bool in_exec, bool *no_room)
{
    __u32 index = slot_of(bpf_get_current_task());

    if (index == NO_SLOT)
        index = thread_admit(in_exec);
    *no_room = index == NO_ROOM;
    return thread_in(index);
}

/* Brings the current thread's names up to date. False if it has become an agent, and is gone. */
MACHINE_INLINE bool thread_refresh(struct thread *thread)
{
    union comm comm = current_comm();

    if (thread->tid && same_comm(&thread->comm, &comm))
        return true;
    if (is_agent(&comm)) {
        thread_remove(bpf_get_current_task());
        return false;
    }
    __u64 ids = bpf_get_current_pid_tgid();
    thread->pid = (__u32)(ids >> 32);
    thread->tid = (__u32)ids;
    thread->comm = comm;
    thread->announced = false;
    thread->generation++;
    return true;
}

/* Whether the current thread passes --comm and --cgroup at this moment. */
MACHINE_INLINE bool thread_selected(void)
{
    if (settings.has_cgroup && bpf_current_task_under_cgroup(&cgroup_traced, 0) != 1)
        return false;
    if (!settings.comm_count)
        return true;
    union comm comm = current_comm();
    for (__u32 i = 0; i < MAX_COMM_FILTERS && i < settings.comm_count; i++)
        if (same_comm(&settings.comms[i], &comm))
            return true;
    return false;
}

#endif

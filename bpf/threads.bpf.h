/* Which threads are traced. A thread is traced exactly if it has a slot. */
#ifndef TAPLINE_BPF_THREADS_BPF_H
#define TAPLINE_BPF_THREADS_BPF_H

#include "bpf/kernel.bpf.h"

#define SLOT_TRIES 64

/* In place of a slot's index. */
#define NO_SLOT (~0U)
#define NO_ROOM (~1U) /* the thread should have one */

DEFINE_SHARED_ARRAY(thread_slots, struct thread_slot);
DEFINE_MAP(threads, BPF_MAP_TYPE_HASH, __u64, __u32, SIZED_BY_AGENT);
DEFINE_MAP(slot_locks, BPF_MAP_TYPE_HASH, __u32, __u32, 64); /* held while one is being taken */
DEFINE_MAP(pids_traced, BPF_MAP_TYPE_HASH, __u32, __u8, SIZED_BY_AGENT);
DEFINE_MAP(pids_filtered, BPF_MAP_TYPE_HASH, __u32, __u8, 1024);

struct {
    __uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
    __uint(max_entries, 1);
} cgroup_traced SEC(".maps");

MACHINE_INLINE __u32 slot_to_try(__u64 task, __u64 attempt)
{
    return (__u32)((scramble(scramble(task + attempt)) >> 32) * settings.slot_count >> 32);
}

MACHINE_INLINE __u32 slot_listed(__u64 task)
{
    const __u32 *index = bpf_map_lookup_elem(&threads, &task);

    return index ? *index : NO_SLOT;
}

/* `index` if the task has that slot, and else NO_SLOT. */
MACHINE_INLINE __u32 slot_if_its(__u32 index, __u64 task)
{
    const struct thread_slot *slot = bpf_map_lookup_elem(&thread_slots, &index);

    return slot && slot->task == task ? index : NO_SLOT;
}

MACHINE_INLINE __u32 slot_of(__u64 task)
{
    __u32 index = slot_if_its(slot_to_try(task, 0), task);

    return index != NO_SLOT ? index : slot_if_its(slot_listed(task), task);
}

/* Pass indexes around, not pointers: what follows a pointer with two origins is verified twice. */
MACHINE_INLINE struct thread *thread_in(__u32 index)
{
    struct thread_slot *slot = bpf_map_lookup_elem(&thread_slots, &index);

    return slot ? &slot->thread : NULL;
}

MACHINE_INLINE void thread_remove(__u64 task)
{
    __u32 index = slot_listed(task);
    struct thread_slot *slot = bpf_map_lookup_elem(&thread_slots, &index);

    if (slot && bpf_map_delete_elem(&threads, &task) == 0)
        slot->task = 0;
}

/* Gives NO_SLOT if another task has the slot that it tried. */
VERIFIED_ONCE __u32 slot_take(__u64 task, __u64 attempt)
{
    __u32 index = slot_to_try(task, attempt);
    struct thread_slot *slot = bpf_map_lookup_elem(&thread_slots, &index);
    __u32 taken = NO_SLOT;

    if (!slot || slot->task || bpf_map_update_elem(&slot_locks, &index, &index, BPF_NOEXIST))
        return NO_SLOT;
    if (!*(volatile __u64 *)&slot->task) {
        slot->thread = (struct thread){0};
        /* First, or a program that interrupts this one would find the slot listed and not its own.
         */
        slot->task = task;
        taken = bpf_map_update_elem(&threads, &task, &index, BPF_NOEXIST) ? NO_ROOM : index;
        if (taken == NO_ROOM)
            slot->task = 0;
    }
    bpf_map_delete_elem(&slot_locks, &index);
    return taken;
}

/* Gives the task a slot whose thread is all zero, or gives NO_ROOM. */
MACHINE_INLINE __u32 thread_add(__u64 task)
{
    /* It may have a revoked slot, or that of a task at this address whose end went unseen. */
    thread_remove(task);
#pragma nounroll
    for (__u64 attempt = 0; attempt < SLOT_TRIES; attempt++) {
        __u32 index = slot_take(task, attempt);

        if (index != NO_SLOT)
            return index;
    }
    return NO_ROOM;
}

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

/* Where each traced thread is kept. See struct thread_slot. */
#ifndef TAPLINE_BPF_SLOTS_BPF_H
#define TAPLINE_BPF_SLOTS_BPF_H

#include "bpf/base.bpf.h"

#define SLOT_TRIES 64

/* In place of a slot's index. */
#define NO_SLOT (~0U)
#define NO_ROOM (~1U) /* the thread should have one */

DEFINE_SHARED_ARRAY(thread_slots, struct thread_slot);
DEFINE_MAP(threads, BPF_MAP_TYPE_HASH, __u64, __u32, SIZED_BY_AGENT);
DEFINE_MAP(slot_locks, BPF_MAP_TYPE_HASH, __u32, __u32, 64); /* held while one is being taken */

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
        /* First, or a program that interrupts this one could find it listed but free. */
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

#endif

/*
 * Writing records. A program claims a lane, begins a record, runs capture programs that add
 * payloads to it, commits it, and releases the lane. It never waits: what has no room is counted.
 */
#ifndef TAPLINE_BPF_RING_BPF_H
#define TAPLINE_BPF_RING_BPF_H

#include "bpf/threads.bpf.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, SIZED_BY_AGENT);
    __uint(max_entries, SIZED_BY_AGENT);
} areas SEC(".maps");

/* Carries no data: it wakes the agent when a lane is filling up. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} doorbell SEC(".maps");

struct writer {
    struct area *area;
    struct lane *lane;
};

MACHINE_INLINE bool writer_find(struct writer *writer, __u32 lane_id)
{
    __u32 cpu = lane_id / 2;
    __u64 offset = (lane_id & 1) * sizeof(struct lane);

    writer->area = bpf_map_lookup_elem(&areas, &cpu);
    OPAQUE(offset);
    if (!writer->area || offset > sizeof(struct lane))
        return false;
    writer->lane = (struct lane *)((char *)writer->area + offset);
    return true;
}

/* An address in the area with room for a whole record behind it. */
MACHINE_INLINE void *writer_at(const struct writer *writer, __u64 offset)
{
    __u64 last = settings.data_size - settings.record_max - RECORD_MARGIN;

    OPAQUE(offset);
    if (offset > last)
        offset = last;
    return writer->area->data + offset;
}

MACHINE_INLINE __u32 lane_size(const struct lane *lane)
{
    return settings.lane_size[lane->id & 1];
}

MACHINE_INLINE void count_lost(__u32 kind)
{
    struct writer writer;

    if (writer_find(&writer, 2 * bpf_get_smp_processor_id()))
        __sync_fetch_and_add(&writer.lane->lost[kind >= ROW_FIRST_NOTE], 1);
}

/* Only the lane's holder does this, so it need not be atomic, and wait for the record's stores. */
MACHINE_INLINE void lane_release(struct lane *lane)
{
    __asm__ volatile("" ::: "memory");
    *(volatile __u32 *)&lane->releases = lane->releases + 1;
}

/* Linux 5.10 has no atomic exchange. Of two that add 1 and then look, at most one is alone. */
MACHINE_INLINE bool lane_take(struct lane *lane)
{
    __sync_fetch_and_add(&lane->claims, 1);
    __u32 claims = *(volatile __u32 *)&lane->claims;
    if (claims - *(volatile __u32 *)&lane->releases == 1)
        return true;
    __sync_fetch_and_add(&lane->claims, ~0U);
    return false;
}

/* Starts a record at the lane's head. Unless it is committed, the next one overwrites it. */
MACHINE_INLINE struct record *record_begin(const struct writer *writer, __u32 tid, __u64 time,
                                           __u8 kind, __u32 id, __u8 value_count)
{
    struct lane *lane = writer->lane;
    __u32 offset = lane_base(&settings, lane->id & 1) + ((__u32)lane->head & (lane_size(lane) - 1));
    struct record *record = writer_at(writer, offset);

    *record = (struct record){.tid = tid,
                              .time = time,
                              .start = time,
                              .id = id,
                              .kind = kind,
                              .value_count = value_count};
    lane->record = offset;
    lane->machine.cursor = offset + (__u32)(sizeof *record + value_count * sizeof(__u64));
    lane->machine.limit = offset + settings.record_max - RECORD_MARGIN;
    return record;
}

MACHINE_INLINE bool record_has_payloads(const struct writer *writer, const struct record *record)
{
    return writer->lane->machine.cursor - writer->lane->record >
           sizeof *record + record->value_count * sizeof(__u64);
}

MACHINE_INLINE void record_commit(const struct writer *writer, struct record *record)
{
    struct lane *lane = writer->lane;

    record->size = lane->machine.cursor - lane->record;
    __asm__ volatile("" ::: "memory");
    *(volatile __u64 *)&lane->head = lane->head + ((record->size + 7) & ~7U);
    *(volatile __u64 *)&lane->last_time = record->time;
}

/* Writes what the agent must know before the current thread's next record. */
VERIFIED_ONCE int lane_catch_up(__u32 lane_id, __u64 time)
{
    struct writer writer;

    if (!writer_find(&writer, lane_id))
        return 0;
    struct lane *lane = writer.lane;
    if (lane->lost[0] + lane->lost[1] != lane->lost_told) {
        struct record *record = record_begin(&writer, 0, time, ROW_LOST, 0, 2);

        record->values[0] = lane->lost[0];
        record->values[1] = lane->lost[1];
        lane->lost_told = record->values[0] + record->values[1];
        record_commit(&writer, record);
    }
    struct thread *thread = thread_in(slot_of(bpf_get_current_task()));
    if (thread && !thread->announced) {
        struct record *record = record_begin(&writer, thread->tid, time, RECORD_THREAD,
                                             thread->known_tid, sizeof(struct thread_names) / 8);

        *(struct thread_names *)record->values =
            (struct thread_names){thread->comm, thread->pid, current_ns_pid()};
        thread->announced = true;
        thread->known_tid = thread->tid;
        record_commit(&writer, record);
    }
    return 0;
}

/*
 * Takes one of this CPU's lanes with room for a record, and gives the time for that record; or
 * gives 0. Taking the time last is what keeps a lane in order.
 */
MACHINE_INLINE __u64 writer_claim(struct writer *writer, const struct thread *thread)
{
    if (!writer_find(writer, 2 * bpf_get_smp_processor_id()))
        return 0;
    if (!lane_take(writer->lane) && !lane_take(++writer->lane))
        return 0;

    struct lane *lane = writer->lane;
    __u64 used = lane->head - *(volatile __u64 *)&lane->tail;
    if (used > lane_size(lane) / 4 && !lane->rang) {
        lane->rang = 1;
        bpf_ringbuf_output(&doorbell, &used, sizeof used, BPF_RB_FORCE_WAKEUP);
    }
    if (used + settings.record_max + RECORD_MARGIN > lane_size(lane)) {
        lane_release(lane);
        return 0;
    }
    __u64 time = bpf_ktime_get_ns();
    if (!thread->announced || lane->lost[0] + lane->lost[1] != lane->lost_told)
        lane_catch_up(lane->id, time);
    return time;
}

/* The agent runs this on a CPU to have that CPU's earlier stores become visible to it. */
SEC("raw_tp")
int memory_barrier(void *context __attribute__((unused)))
{
    return 0;
}

#endif

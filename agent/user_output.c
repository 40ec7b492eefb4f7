#include "agent/user_output.h"

#include <stdlib.h>
#include <sys/param.h>

#include "agent/maps.h"
#include "agent/perf_events.h"
#include "agent/proc.h"
#include "proto/clock.h"

#define PERF_RING_SIZE (512U << 10)
#define MAX_RECORD_SIZE (1U << 20) /* longer ones are cut */

struct user_output {
    struct feed feed;
    struct capture *capture;
    uint32_t id;
    int fd;

    struct map_ring ring; /* of a ring buffer */
    unsigned long end;
    struct perf_rings rings; /* of a perf event array */
};

/* The two records of a perf ring, as its attributes below shape them. */
struct sample {
    struct perf_event_header header;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
    uint32_t size;
    uint8_t data[];
};

struct lost_samples {
    struct perf_event_header header;
    uint64_t id;
    uint64_t count;
    uint32_t pid;
    uint32_t tid;
    uint64_t time;
};

bool map_carries_records(const struct bpf_map *map)
{
    return bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ||
           bpf_map__type(map) == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

static void emit(const struct user_output *output, struct row *row, const void *data, uint32_t size)
{
    const struct payload payload = {.data = data,
                                    .size = MIN(size, MAX_RECORD_SIZE),
                                    .status = size > MAX_RECORD_SIZE ? PAYLOAD_CUT : PAYLOAD_WHOLE};
    struct row whole = *row;

    whole.kind = ROW_USER_BPF;
    whole.id = output->id;
    whole.payloads = &payload;
    whole.payload_count = 1;
    drain_emit(&output->capture->drain, &whole);
}

static uint64_t time_of(const struct perf_event_header *record)
{
    if (record->type == PERF_RECORD_LOST)
        return ((const struct lost_samples *)record)->time;
    return record->type == PERF_RECORD_SAMPLE ? ((const struct sample *)record)->time : 0;
}

static void take_sample(void *context, const struct perf_event_header *record, struct row *row)
{
    const struct user_output *output = context;
    const struct sample *sample = (const struct sample *)record;
    struct proc_status status;

    if (record->type == PERF_RECORD_LOST) {
        drain_emit_lost(&output->capture->drain, row->time,
                        ((const struct lost_samples *)record)->count, 0);
        return;
    }
    struct row_thread *names = &threads_get(&output->capture->threads, sample->tid)->names;
    if (!names->pid && sample->pid && proc_status(sample->tid, &status))
        memcpy(names->comm, status.comm, COMM_SIZE);
    names->pid = sample->pid;
    names->cpu = row->thread.cpu;
    row->thread = *names;
    emit(output, row, sample->data, sample->size);
}

static int open_perf_rings(struct user_output *output, const struct bpf_map *map,
                           struct error *error)
{
    const struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_BPF_OUTPUT,
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
        .sample_id_all = 1,
    };

    output->rings = (struct perf_rings){
        .capture = output->capture, .time_of = time_of, .take = take_sample, .context = output};
    int status = perf_rings_open(&output->rings, attr, -1, PERF_RING_SIZE);
    for (size_t i = 0; !status && i < output->rings.count; i++) {
        const struct perf_ring *ring = &output->rings.items[i];

        if ((uint32_t)ring->cpu < bpf_map__max_entries(map))
            status = bpf_map_update_elem(output->fd, &ring->cpu, &ring->fd, 0);
    }
    return status ? fail(error, "cannot read the map %s: %m", bpf_map__name(map)) : 0;
}

/* Its length and flags; or BPF_RINGBUF_BUSY_BIT if there is no finished record. */
static uint32_t next_header(const struct user_output *output, const uint32_t **header)
{
    *header =
        (const uint32_t *)(output->ring.data + (*output->ring.consumer & (output->ring.size - 1)));
    return *output->ring.consumer < output->end ? __atomic_load_n(*header, __ATOMIC_ACQUIRE)
                                                : BPF_RINGBUF_BUSY_BIT;
}

/* Its records carry no time, so they get that of the drain which finds them. */
static uint64_t ring_begin(struct feed *feed, uint64_t until)
{
    struct user_output *output = (struct user_output *)feed;
    const uint32_t *header;

    output->end = __atomic_load_n(output->ring.producer, __ATOMIC_ACQUIRE);
    feed->next_time = next_header(output, &header) & BPF_RINGBUF_BUSY_BIT ? NEVER : until;
    return until;
}

static void ring_take(struct feed *feed, struct drain *drain)
{
    struct user_output *output = (struct user_output *)feed;
    const uint32_t *header;
    uint32_t word = next_header(output, &header);
    uint32_t size = word & ~(uint32_t)BPF_RINGBUF_DISCARD_BIT;

    (void)drain;
    if (!(word & BPF_RINGBUF_DISCARD_BIT))
        emit(output, &(struct row){.time = feed->next_time}, header + 2, size);
    __atomic_store_n(output->ring.consumer,
                     *output->ring.consumer + roundup(size + BPF_RINGBUF_HDR_SZ, 8),
                     __ATOMIC_RELEASE);
    if (next_header(output, &header) & BPF_RINGBUF_BUSY_BIT)
        feed->next_time = NEVER;
}

static void ring_end(struct feed *feed, struct drain *drain)
{
    struct user_output *output = (struct user_output *)feed;

    loop_mute(output->capture->loop, output->fd, drain->blocked);
}

static void ring_has_records(void *context, int fd)
{
    struct capture *capture = context;

    /* It stays readable until the drain gets to it, and that may have to wait for the host. */
    loop_mute(capture->loop, fd, true);
    capture->hurry = true;
}

static int open_ring_buffer(struct user_output *output, const struct bpf_map *map,
                            struct error *error)
{
    if (map_ring_open(&output->ring, map, error))
        return -1;
    output->feed = (struct feed){ring_begin, ring_take, ring_end, NEVER};
    drain_add_feed(&output->capture->drain, &output->feed);
    loop_watch(output->capture->loop, output->fd, ring_has_records, output->capture);
    return 0;
}

struct user_output *user_output_open(struct capture *capture, const struct bpf_map *map,
                                     uint32_t id, struct error *error)
{
    struct user_output *output = must(calloc(1, sizeof *output));

    output->capture = capture;
    output->id = id;
    output->fd = bpf_map__fd(map);
    if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF ? open_ring_buffer(output, map, error)
                                                   : open_perf_rings(output, map, error)) {
        user_output_close(output);
        return NULL;
    }
    return output;
}

void user_output_close(struct user_output *output)
{
    if (output->ring.data)
        loop_forget(output->capture->loop, output->fd);
    map_ring_close(&output->ring);
    perf_rings_close(&output->rings);
    free(output);
}

#include "agent/lanes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/file_names.h"
#include "agent/maps.h"
#include "proto/clock.h"

#define MIN_RECORD_MAX 4096
#define MAX_RECORD_MAX (256U << 10)
#define SMALL_LANE_SIZE (2U << 20)
#define MAX_LANE_SIZE (256U << 20) /* the verifier allows offsets up to twice this */
#define TAIL_STRIDE (32U << 10)    /* giving space back more often only bounces its cache line */

/* x86 keeps stores in order. Elsewhere the reader supplies the barrier that BPF cannot. */
#ifdef __x86_64__
#define NEEDS_BARRIER false
#else
#define NEEDS_BARRIER true
#endif

struct lane_reader {
    struct feed feed;
    struct lanes *lanes;
    struct lane *lane;
    const uint8_t *ring;
    uint64_t mask;
    const struct record *next;  /* the one at `tail`, or the one after `entry` */
    const struct record *entry; /* at `tail`, if `next` completes it; else NULL */
    uint64_t after_next;        /* what `tail` becomes once `next` is taken */
    uint64_t head;
    uint64_t tail;
    uint64_t given_back;
    uint64_t lost_told[2];
    uint32_t cpu;
    struct file_names files;
};

struct lanes {
    struct threads *threads;
    struct lane_reader *readers;
    size_t count;
    const struct bpf_map *map;
    uint8_t *areas;
    int barrier;
    int doorbell_fd;
    struct map_ring doorbell;
    struct payload payloads[MAX_ROW_PAYLOADS];
};

static uint32_t power_of_two_up_to(uint64_t size)
{
    return 1U << (63 - __builtin_clzll(size | 1));
}

/* Older kernels limit a map's value, and so each CPU's area, to 4 MiB. */
static uint32_t largest_lane(uint32_t wanted)
{
    int map = wanted <= SMALL_LANE_SIZE
                  ? -1
                  : bpf_map_create(BPF_MAP_TYPE_ARRAY, "", 4, 2 * SMALL_LANE_SIZE + 8, 1, NULL);

    if (map >= 0)
        close(map);
    return MIN(wanted, map == -E2BIG ? SMALL_LANE_SIZE : MAX_LANE_SIZE);
}

int lanes_plan(struct tracer *tracer, uint32_t buffer_bytes, uint32_t record_max,
               struct error *error)
{
    struct settings *settings = tracer->settings;
    struct bpf_map *areas = tracer_map(tracer, "areas");
    int cpus = libbpf_num_possible_cpus();

    if (cpus <= 0)
        return fail(error, "cannot count the CPUs; run `mount -t sysfs sys /sys` (CONFIG_SYSFS)");
    if (record_max < MIN_RECORD_MAX || record_max > MAX_RECORD_MAX)
        return fail(error, "an event may take from %u to %u bytes, not %u", MIN_RECORD_MAX,
                    MAX_RECORD_MAX, record_max);
    uint32_t slack = roundup(record_max, 8) + RECORD_MARGIN;
    uint32_t least = power_of_two_up_to(3ULL * slack);

    settings->record_max = slack - RECORD_MARGIN;
    settings->lane_size[0] =
        MAX(2 * least, largest_lane(power_of_two_up_to(buffer_bytes / (uint32_t)cpus)));
    settings->lane_size[1] = MAX(least, settings->lane_size[0] / 16);
    settings->data_size = lane_base(settings, 1) + settings->lane_size[1] + 2 * slack;
    bpf_map__set_value_size(areas,
                            roundup((uint32_t)sizeof(struct area) + settings->data_size, 64));
    bpf_map__set_max_entries(areas, (uint32_t)cpus);
    if (NEEDS_BARRIER)
        tracer_use(tracer, "memory_barrier");
    return 0;
}

static const struct record *record_at(const struct lane_reader *reader, uint64_t position)
{
    return position == reader->head
               ? NULL
               : (const struct record *)(reader->ring + (position & reader->mask));
}

/* Most calls end before anything else happens on their CPU, and their entries need not be held. */
static void peek(struct lane_reader *reader)
{
    const struct record *first = record_at(reader, reader->tail);
    uint64_t after_first = reader->tail + (first ? roundup(first->size, 8) : 0);
    const struct record *second =
        first && first->flags & RECORD_HELD ? record_at(reader, after_first) : NULL;
    bool pair = second && second->flags & RECORD_JOINED && second->tid == first->tid &&
                second->start == first->time;

    reader->entry = pair ? first : NULL;
    reader->next = pair ? second : first;
    reader->after_next = after_first + (pair ? roundup(second->size, 8) : 0);
    reader->feed.next_time = reader->next ? reader->next->time : NEVER;
}

static uint64_t lane_begin(struct feed *feed, uint64_t until)
{
    struct lane_reader *reader = (struct lane_reader *)feed;
    struct lane *lane = reader->lane;

    __atomic_store_n(&lane->rang, 0, __ATOMIC_RELAXED);
    /* A writer that is at work may have taken its time already, but not before its last record. */
    uint32_t releases = __atomic_load_n(&lane->releases, __ATOMIC_ACQUIRE);
    if (__atomic_load_n(&lane->claims, __ATOMIC_ACQUIRE) != releases) {
        uint64_t last_time = __atomic_load_n(&lane->last_time, __ATOMIC_ACQUIRE);

        until = MIN(until, last_time);
    }
    uint64_t head = __atomic_load_n(&lane->head, __ATOMIC_ACQUIRE);
    if (NEEDS_BARRIER && head != reader->head) {
        LIBBPF_OPTS(bpf_test_run_opts, run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = reader->cpu);

        bpf_prog_test_run_opts(reader->lanes->barrier, &run);
    }
    reader->head = head;
    peek(reader);
    return until;
}

/* The lane's counts only grow; what is new in them is reported. */
static void report_lost(struct lane_reader *reader, struct drain *drain, uint64_t time,
                        uint64_t events, uint64_t notes)
{
    events = MAX(events, reader->lost_told[0]);
    notes = MAX(notes, reader->lost_told[1]);
    drain_emit_lost(drain, time, events - reader->lost_told[0], notes - reader->lost_told[1]);
    reader->lost_told[0] = events;
    reader->lost_told[1] = notes;
}

static uint32_t list_payloads(struct lane_reader *reader, const struct record *record,
                              struct payload *out)
{
    const uint8_t *at = (const uint8_t *)(record->values + record->value_count);
    uint32_t count = 0;

    while (at < (const uint8_t *)record + record->size) {
        out[count] = payload_after((const struct payload_head *)at);
        at = out[count].data + out[count].size;
        if (out[count].status != PAYLOAD_FILE || file_names_resolve(&reader->files, &out[count]))
            count++;
    }
    return count;
}

static void hold(struct lane_reader *reader, const struct record *record)
{
    struct known_thread *thread = threads_get(reader->lanes->threads, record->tid);
    struct buffer *held = thread_hold(thread, record->time);
    struct payload *payloads = reader->lanes->payloads;
    uint32_t count = list_payloads(reader, record, payloads);

    thread->names.cpu = reader->cpu;
    for (const struct payload *payload = payloads; payload < payloads + count; payload++) {
        struct payload_head head = {(__u16)payload->size, payload->tag,
                                    (__u8)(payload->status | payload->phase << 4)};

        buffer_append(held, &head, sizeof head);
        buffer_append(held, payload->data, payload->size);
    }
}

static void emit(struct lane_reader *reader, const struct record *record, struct drain *drain)
{
    struct known_thread *thread = threads_get(reader->lanes->threads, record->tid);
    struct payload *payloads = reader->lanes->payloads;
    struct row row = {
        .kind = record->kind,
        .flags = record->flags & (__u8)~RECORD_JOINED,
        .id = record->id,
        .thread = thread->names,
        .time = record->time,
        .duration = record->time > record->start ? record->time - record->start : 0,
        .values = (const uint64_t *)record->values,
        .value_count = record->value_count,
        .payloads = payloads,
    };

    row.thread.cpu = thread->names.cpu = reader->cpu;
    if (reader->entry)
        row.payload_count = list_payloads(reader, reader->entry, payloads);
    else if (record->flags & RECORD_JOINED)
        row.payload_count = held_list(thread_held(thread, record->start), payloads);
    row.payload_count += list_payloads(reader, record, payloads + row.payload_count);
    drain_emit(drain, &row);
    if (record->kind == ROW_EXIT)
        threads_forget(reader->lanes->threads, record->tid);
}

static void give_back(struct lane_reader *reader)
{
    reader->given_back = reader->tail;
    __atomic_store_n(&reader->lane->tail, reader->tail, __ATOMIC_RELEASE);
}

static void lane_take(struct feed *feed, struct drain *drain)
{
    struct lane_reader *reader = (struct lane_reader *)feed;
    const struct record *record = reader->next;

    __builtin_prefetch((const uint8_t *)record + 1024);
    if (record->kind == RECORD_THREAD)
        threads_announce(reader->lanes->threads, record->tid, record->id,
                         (const struct thread_names *)record->values);
    else if (record->kind == ROW_LOST)
        report_lost(reader, drain, record->time, record->values[0], record->values[1]);
    else if (record->flags & RECORD_HELD)
        hold(reader, record);
    else
        emit(reader, record, drain);
    if (reader->files.replaced_count)
        file_names_release(&reader->files);

    reader->tail = reader->after_next;
    if (reader->tail - reader->given_back >= TAIL_STRIDE)
        give_back(reader);
    peek(reader);
}

static void lane_end(struct feed *feed, struct drain *drain)
{
    struct lane_reader *reader = (struct lane_reader *)feed;
    uint64_t events = __atomic_load_n(&reader->lane->lost[0], __ATOMIC_ACQUIRE);
    uint64_t notes = __atomic_load_n(&reader->lane->lost[1], __ATOMIC_ACQUIRE);

    give_back(reader);
    /* A later record would have carried the counts, and put the loss in its right place. */
    if (reader->tail == __atomic_load_n(&reader->lane->head, __ATOMIC_ACQUIRE))
        report_lost(reader, drain, drain->time, events, notes);
}

struct lanes *lanes_open(struct tracer *tracer, struct threads *threads, struct drain *drain,
                         struct error *error)
{
    struct lanes *lanes = must(calloc(1, sizeof *lanes));
    const struct bpf_map *areas = tracer_map(tracer, "areas");
    size_t stride = bpf_map__value_size(areas);
    size_t cpus = bpf_map__max_entries(areas);

    lanes->threads = threads;
    lanes->barrier = tracer_program_fd(tracer, "memory_barrier");
    lanes->doorbell_fd = tracer_map_fd(tracer, "doorbell");
    lanes->map = areas;
    if (!(lanes->areas = map_share(areas, error)) ||
        map_ring_open(&lanes->doorbell, tracer_map(tracer, "doorbell"), error)) {
        lanes_close(lanes);
        return NULL;
    }
    lanes->readers = must(calloc(2 * cpus, sizeof *lanes->readers));
    for (uint32_t id = 0; id < 2 * cpus; id++) {
        struct area *area = (struct area *)(lanes->areas + id / 2 * stride);
        struct lane_reader *reader = &lanes->readers[lanes->count++];

        reader->feed = (struct feed){lane_begin, lane_take, lane_end, NEVER};
        reader->lanes = lanes;
        reader->lane = &area->lanes[id % 2];
        reader->lane->id = id;
        reader->ring = area->data + lane_base(tracer->settings, id % 2);
        reader->mask = tracer->settings->lane_size[id % 2] - 1;
        reader->cpu = id / 2;
        drain_add_feed(drain, &reader->feed);
    }
    return lanes;
}

void lanes_close(struct lanes *lanes)
{
    if (!lanes)
        return;
    for (size_t i = 0; i < lanes->count; i++)
        file_names_free(&lanes->readers[i].files);
    map_unshare(lanes->map, lanes->areas);
    map_ring_close(&lanes->doorbell);
    free(lanes->readers);
    free(lanes);
}

int lanes_doorbell(const struct lanes *lanes)
{
    return lanes->doorbell_fd;
}

void lanes_answer(struct lanes *lanes)
{
    __atomic_store_n(lanes->doorbell.consumer,
                     __atomic_load_n(lanes->doorbell.producer, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
}

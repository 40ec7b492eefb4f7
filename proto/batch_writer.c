#include <stdlib.h>

#include "proto/batch.h"
#include "proto/batch_deltas.h"
#include "proto/deflate.h"
#include "proto/frame.h"
#include "proto/stack_delta.h"

/* A batch is full when it reaches MAX_ROWS, or any of these. */
#define MAX_SHAPES 512
#define MAX_THREADS 512
#define FULL_PAYLOAD_BYTES (192U << 10)
#define FULL_VALUES (MAX_ROWS * MAX_ROW_VALUES)

#define MAX_VARINT_SIZE 10
#define MAX_FIELD_OVERHEAD 8

/* Open-addressed, and never more than half full. Files may collide: one is then named twice. */
#define INDEX_BITS 10
#define INDEX_SIZE (1U << INDEX_BITS)

struct file_span {
    uint32_t start;
    uint32_t size;
};

/* What starts afresh with each batch. */
struct batch_state {
    uint32_t rows;
    uint32_t shape_count;
    uint32_t thread_count;
    uint32_t value_count;
    uint32_t change_count;
    uint32_t last_thread;
    uint32_t events;
    uint64_t lost;
    uint64_t kinds;
    uint64_t base_time;
    uint64_t last_time;
    uint16_t shape_index[INDEX_SIZE]; /* each holds a position plus 1, or 0 */
    uint16_t thread_index[INDEX_SIZE];
    uint32_t file_index[INDEX_SIZE];
};

struct batch_writer {
    bool lists_every_word;
    struct batch_state now;
    uint64_t shape_keys[MAX_SHAPES];
    struct last_row last[MAX_SHAPES];
    struct row_thread threads[MAX_THREADS];
    uint32_t row_shapes[MAX_ROWS];
    uint32_t row_threads[MAX_ROWS];
    int64_t gaps[MAX_ROWS];
    int64_t durations[MAX_ROWS];
    int64_t values[FULL_VALUES + MAX_ROW_VALUES + DELTA_PAYLOADS * DELTA_WORDS];
    uint32_t changes[MAX_ROWS * (1 + DELTA_PAYLOADS)];
    struct buffer last_payloads; /* of struct last_payload */
    struct buffer payload_kinds; /* of uint32_t */
    struct buffer payload_sizes; /* of uint32_t */
    struct buffer payload_data;
    struct buffer files; /* of struct file_span */
    struct buffer file_names;
    struct stack_deltas stacks;
    struct buffer packed;
    struct buffer compressed;
    Tl__Deflated deflated;
    Tl__Events events;
};

struct batch_writer *batch_writer_new(uint32_t format)
{
    struct batch_writer *writer = must(calloc(1, sizeof *writer));

    writer->lists_every_word = format < 2;
    return writer;
}

void batch_writer_free(struct batch_writer *writer)
{
    if (!writer)
        return;
    buffer_free(&writer->last_payloads);
    buffer_free(&writer->payload_kinds);
    buffer_free(&writer->payload_sizes);
    buffer_free(&writer->payload_data);
    buffer_free(&writer->files);
    buffer_free(&writer->file_names);
    stack_deltas_free(&writer->stacks);
    buffer_free(&writer->packed);
    buffer_free(&writer->compressed);
    free(writer);
}

static uint32_t index_slot(uint64_t key)
{
    return (uint32_t)(key * 0x9e3779b97f4a7c15ULL >> (64 - INDEX_BITS));
}

static uint64_t shape_key(const struct row *row)
{
    return (uint64_t)row->id << 32 | row->payload_count << 18 | row->value_count << 12 |
           (uint32_t)row->flags << 6 | row->kind;
}

static Tl__Shape shape_from_key(uint64_t key)
{
    Tl__Shape shape = TL__SHAPE__INIT;

    shape.id = (uint32_t)(key >> 32);
    shape.payloads = (uint32_t)key >> 18;
    shape.values = key >> 12 & 63;
    shape.flags = key >> 6 & 63;
    shape.kind = key & 63;
    return shape;
}

static struct last_row first_of_shape(struct batch_writer *writer, const struct row *row)
{
    struct buffer *list = &writer->last_payloads;
    struct last_row last = {.payloads = (uint32_t)(list->size / sizeof(struct last_payload))};
    size_t size = last_payload_count(row->payload_count) * sizeof(struct last_payload);

    memset(buffer_reserve(list, size), 0, size);
    list->size += size;
    return last;
}

static uint32_t intern_shape(struct batch_writer *writer, const struct row *row)
{
    struct batch_state *now = &writer->now;
    uint64_t key = shape_key(row);
    uint32_t slot = index_slot(key);

    for (; now->shape_index[slot]; slot = (slot + 1) % INDEX_SIZE)
        if (writer->shape_keys[now->shape_index[slot] - 1] == key)
            return now->shape_index[slot] - 1U;
    writer->shape_keys[now->shape_count] = key;
    writer->last[now->shape_count] = first_of_shape(writer, row);
    now->shape_index[slot] = (uint16_t)++now->shape_count;
    now->kinds |= 1ULL << row->kind;
    return now->shape_count - 1;
}

static bool same_thread(const struct row_thread *a, const struct row_thread *b)
{
    return __builtin_memcmp(a, b, sizeof *a) == 0;
}

static uint32_t intern_thread(struct batch_writer *writer, const struct row_thread *thread)
{
    struct batch_state *now = &writer->now;
    uint32_t slot = index_slot((uint64_t)thread->cpu << 32 | thread->tid);

    for (; now->thread_index[slot]; slot = (slot + 1) % INDEX_SIZE)
        if (same_thread(&writer->threads[now->thread_index[slot] - 1], thread))
            return now->thread_index[slot] - 1U;
    writer->threads[now->thread_count] = *thread;
    now->thread_index[slot] = (uint16_t)++now->thread_count;
    return now->thread_count - 1;
}

/* Compares a word at a time; the agent's C library goes byte by byte. */
static bool same_name(const uint8_t *a, const uint8_t *b, size_t size)
{
    for (; size >= 8; a += 8, b += 8, size -= 8)
        if (__builtin_memcmp(a, b, 8) != 0)
            return false;
    return memcmp(a, b, size) == 0;
}

static uint32_t intern_file(struct batch_writer *writer, const struct payload *name)
{
    const struct file_span *files = (const struct file_span *)writer->files.data;
    uint64_t ending = 0;

    /* Names differ most at their ends. */
    if (name->size >= sizeof ending)
        memcpy(&ending, name->data + name->size - sizeof ending, sizeof ending);
    uint32_t *known = &writer->now.file_index[index_slot(ending + name->size)];
    if (*known && files[*known - 1].size == name->size &&
        same_name(writer->file_names.data + files[*known - 1].start, name->data, name->size))
        return *known - 1;

    struct file_span span = {(uint32_t)writer->file_names.size, name->size};
    buffer_append(&writer->files, &span, sizeof span);
    buffer_append(&writer->file_names, name->data, name->size);
    *known = (uint32_t)(writer->files.size / sizeof span);
    return *known - 1;
}

/* The words of a row's values or of a payload, on their way into the columns. */
struct run {
    int64_t *next;
    uint32_t changes;
};

static struct run run_begin(struct batch_writer *writer)
{
    return (struct run){writer->values + writer->now.value_count, 0};
}

static void run_add(struct run *run, uint32_t index, int64_t delta, bool even_if_zero)
{
    *run->next = delta;
    run->next += delta || even_if_zero;
    run->changes |= (uint32_t)(delta != 0) << index;
}

static void run_keep(struct batch_writer *writer, struct run run)
{
    writer->now.value_count = (uint32_t)(run.next - writer->values);
    if (!writer->lists_every_word)
        writer->changes[writer->now.change_count++] = run.changes;
}

static void add_values(struct batch_writer *writer, const struct row *row, struct last_row *last)
{
    struct run run = run_begin(writer);

    for (uint32_t i = 0; i < row->value_count; i++)
        run_add(&run, i, encode_delta(&last->values[i], row->values[i]), writer->lists_every_word);
    if (row->value_count)
        run_keep(writer, run);
}

static uint64_t word_of(const struct payload *payload, uint32_t index)
{
    uint64_t word = 0;

    if (8 * index + 8 <= payload->size)
        __builtin_memcpy(&word, payload->data + 8 * (size_t)index, sizeof word);
    else
        for (uint32_t at = payload->size; at > 8 * index; at--)
            word = word << 8 | payload->data[at - 1];
    return word;
}

/* False if that would not halve it: text is better left for deflate to match. */
static bool add_as_words(struct batch_writer *writer, const struct payload *payload,
                         struct last_payload *last)
{
    struct run run = run_begin(writer);
    uint32_t bytes = 0;

    for (uint32_t i = 0; i < word_count(payload->size); i++) {
        int64_t delta = encode_delta(&last->words[i], word_of(payload, i));

        run_add(&run, i, delta, false);
        bytes += delta ? (uint32_t)(70 - __builtin_clrsbll(delta)) / 7 : 0;
    }
    if (2 * bytes > payload->size)
        return false;
    run_keep(writer, run);
    return true;
}

static void add_payload(struct batch_writer *writer, const struct row *row, uint32_t place,
                        const struct last_row *last)
{
    struct last_payload *earlier =
        (struct last_payload *)writer->last_payloads.data + last->payloads;
    struct payload payload = row->payloads[place];

    if (payload.tag >= FIRST_COMMON_TAG)
        stack_delta_encode(&writer->stacks, row->thread.tid, &payload);
    uint32_t kind = (uint32_t)(payload.tag << 4 | payload.phase << 2 | payload.status);
    uint32_t size = payload.size;
    if (payload.status == PAYLOAD_FILE)
        size = intern_file(writer, &payload);
    else if (!writer->lists_every_word && fits_last_payload(place, payload.status, size) &&
             add_as_words(writer, &payload, &earlier[place]))
        kind |= KIND_AS_WORDS;
    else if (size)
        buffer_append(&writer->payload_data, payload.data, size);
    buffer_append(&writer->payload_kinds, &kind, sizeof kind);
    buffer_append(&writer->payload_sizes, &size, sizeof size);
}

bool batch_add(struct batch_writer *writer, const struct row *row)
{
    struct batch_state *now = &writer->now;
    uint32_t shape = intern_shape(writer, row);
    struct last_row *last = &writer->last[shape];
    uint64_t start = row->time - row->duration;

    if (!now->rows)
        now->base_time = now->last_time = start;
    if (!now->rows || !same_thread(&writer->threads[now->last_thread], &row->thread))
        now->last_thread = intern_thread(writer, &row->thread);
    writer->row_shapes[now->rows] = shape;
    writer->row_threads[now->rows] = now->last_thread;
    writer->gaps[now->rows] = encode_delta(&last->gap, start - now->last_time);
    writer->durations[now->rows] = encode_delta(&last->duration, row->duration);
    now->last_time = row->time;
    add_values(writer, row, last);
    for (uint32_t i = 0; i < row->payload_count; i++)
        add_payload(writer, row, i, last);

    if (row->kind < ROW_FIRST_NOTE)
        now->events++;
    else if (row->kind == ROW_LOST && row->value_count)
        now->lost += row->values[0];
    return ++now->rows == MAX_ROWS || now->shape_count == MAX_SHAPES ||
           now->thread_count == MAX_THREADS || now->value_count >= FULL_VALUES ||
           writer->payload_data.size + writer->file_names.size + writer->payload_kinds.size >=
               FULL_PAYLOAD_BYTES;
}

bool batch_is_empty(const struct batch_writer *writer)
{
    return !writer->now.rows;
}

/* Messages that follow each other read as one, so a batch can be packed a few fields at a time. */
static void pack_tables(struct batch_writer *writer)
{
    const struct file_span *files = (const struct file_span *)writer->files.data;
    Tl__Batch part = TL__BATCH__INIT;

    part.base_time = writer->now.base_time;
    part.n_files = writer->files.size / sizeof *files;
    part.files = must(calloc(part.n_files + 1, sizeof *part.files));
    for (size_t i = 0; i < part.n_files; i++)
        part.files[i] =
            (ProtobufCBinaryData){files[i].size, writer->file_names.data + files[i].start};
    part.payload_data = (ProtobufCBinaryData){writer->payload_data.size, writer->payload_data.data};
    message_append(&writer->packed, &part);
    free(part.files);

    for (uint32_t i = 0; i < writer->now.thread_count; i++) {
        struct row_thread *from = &writer->threads[i];
        Tl__Thread thread = {PROTOBUF_C_MESSAGE_INIT(&tl__thread__descriptor),
                             from->pid,
                             from->tid,
                             from->ns_pid,
                             from->cpu,
                             {strnlen(from->comm, COMM_SIZE - 1), (uint8_t *)from->comm}};
        Tl__Thread *list = &thread;

        tl__batch__init(&part);
        part.n_threads = 1;
        part.threads = &list;
        message_append(&writer->packed, &part);
    }
    for (uint32_t i = 0; i < writer->now.shape_count; i++) {
        Tl__Shape shape = shape_from_key(writer->shape_keys[i]);
        Tl__Shape *list = &shape;

        tl__batch__init(&part);
        part.n_shapes = 1;
        part.shapes = &list;
        message_append(&writer->packed, &part);
    }
}

static void pack_columns(struct batch_writer *writer)
{
    const struct batch_state *now = &writer->now;
    Tl__Batch part = TL__BATCH__INIT;

    part.n_row_shapes = part.n_row_threads = part.n_gaps = part.n_durations = now->rows;
    part.row_shapes = writer->row_shapes;
    part.row_threads = writer->row_threads;
    part.gaps = writer->gaps;
    part.durations = writer->durations;
    part.n_values = now->value_count;
    part.values = writer->values;
    part.n_changes = now->change_count;
    part.changes = writer->changes;
    part.n_payload_kinds = part.n_payload_sizes = writer->payload_kinds.size / sizeof(uint32_t);
    part.payload_kinds = (uint32_t *)writer->payload_kinds.data;
    part.payload_sizes = (uint32_t *)writer->payload_sizes.data;

    /* Asking for the exact size would take as long again as packing does. */
    size_t numbers = 4 * part.n_gaps + part.n_values + part.n_changes + 2 * part.n_payload_kinds;
    size_t most =
        numbers * MAX_VARINT_SIZE + (size_t)tl__batch__descriptor.n_fields * MAX_FIELD_OVERHEAD;
    writer->packed.size += tl__batch__pack(&part, buffer_reserve(&writer->packed, most));
}

Tl__Events *batch_finish(struct batch_writer *writer)
{
    tl__events__init(&writer->events);
    if (!writer->now.rows)
        return &writer->events;
    writer->packed.size = 0;
    pack_tables(writer);
    pack_columns(writer);
    writer->deflated = deflate_bytes(writer->packed.data, writer->packed.size, &writer->compressed);
    writer->events.batch = &writer->deflated;
    writer->events.events = writer->now.events;
    writer->events.lost = writer->now.lost;
    writer->events.kinds = writer->now.kinds;
    writer->events.complete_until = writer->now.last_time;

    memset(&writer->now, 0, sizeof writer->now);
    stack_deltas_reset(&writer->stacks);
    writer->payload_kinds.size = writer->payload_sizes.size = writer->payload_data.size = 0;
    writer->files.size = writer->file_names.size = writer->last_payloads.size = 0;
    return &writer->events;
}

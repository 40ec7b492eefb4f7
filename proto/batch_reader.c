#include <stdlib.h>

#include "proto/batch.h"
#include "proto/batch_deltas.h"
#include "proto/deflate.h"
#include "proto/frame.h"
#include "proto/stack_delta.h"

struct batch_reader {
    Tl__Batch *batch;
    struct row_thread *threads;
    struct last_row *last;
    struct last_payload *last_payloads;
    struct payload *payloads;
    struct stack_deltas stacks;
    struct row row;
    size_t next_row;
    size_t next_value;
    size_t next_change;
    size_t next_payload;
    size_t next_byte;
};

static bool shapes_are_valid(const Tl__Batch *batch, uint32_t *most_payloads)
{
    for (size_t i = 0; i < batch->n_shapes; i++) {
        const Tl__Shape *shape = batch->shapes[i];

        if (shape->kind >= ROW_KINDS || shape->flags > 63 || shape->values > MAX_ROW_VALUES ||
            shape->payloads > MAX_ROW_PAYLOADS)
            return false;
        if (shape->payloads > *most_payloads)
            *most_payloads = shape->payloads;
    }
    return batch->n_shapes <= MAX_ROWS && batch->n_threads <= MAX_ROWS;
}

/* How much of each column the rows checked so far take. */
struct usage {
    size_t values;
    size_t changes;
    size_t payloads;
    size_t bytes;
};

/* Which of the next run's words are listed. It has 1 to 32. */
static uint32_t listed_words(const Tl__Batch *batch, size_t *next_change, uint32_t count)
{
    return batch->n_changes ? batch->changes[(*next_change)++] : UINT32_MAX >> (32 - count);
}

static bool run_is_valid(const Tl__Batch *batch, struct usage *used, uint32_t count)
{
    if (batch->n_changes && used->changes == batch->n_changes)
        return false;
    uint32_t listed = listed_words(batch, &used->changes, count);
    used->values += (size_t)__builtin_popcount(listed);
    return listed >> (count - 1) <= 1;
}

static bool payload_is_valid(const Tl__Batch *batch, struct usage *used, uint32_t place)
{
    if (used->payloads == batch->n_payload_kinds)
        return false;
    uint32_t kind = batch->payload_kinds[used->payloads];
    uint32_t size = batch->payload_sizes[used->payloads++];
    if ((kind >> 2 & 3) >= PHASE_COUNT)
        return false;
    if (kind & KIND_AS_WORDS)
        return fits_last_payload(place, kind & 3, size) &&
               run_is_valid(batch, used, word_count(size));
    if ((kind & 3) == PAYLOAD_FILE)
        return size < batch->n_files;
    used->bytes += size;
    return true;
}

static bool columns_are_valid(const Tl__Batch *batch)
{
    size_t rows = batch->n_row_shapes;
    struct usage used = {0};

    if (batch->n_row_threads != rows || batch->n_gaps != rows || batch->n_durations != rows ||
        batch->n_payload_sizes != batch->n_payload_kinds)
        return false;
    for (size_t i = 0; i < rows; i++) {
        if (batch->row_shapes[i] >= batch->n_shapes || batch->row_threads[i] >= batch->n_threads)
            return false;
        const Tl__Shape *shape = batch->shapes[batch->row_shapes[i]];
        if (shape->values && !run_is_valid(batch, &used, shape->values))
            return false;
        for (uint32_t place = 0; place < shape->payloads; place++)
            if (!payload_is_valid(batch, &used, place))
                return false;
    }
    return used.values == batch->n_values && used.changes == batch->n_changes &&
           used.payloads == batch->n_payload_kinds && used.bytes == batch->payload_data.len;
}

static void make_last_rows(struct batch_reader *reader)
{
    const Tl__Batch *batch = reader->batch;
    uint32_t payloads = 0;

    reader->last = must(calloc(batch->n_shapes + 1, sizeof *reader->last));
    for (size_t i = 0; i < batch->n_shapes; i++) {
        reader->last[i].payloads = payloads;
        payloads += last_payload_count(batch->shapes[i]->payloads);
    }
    reader->last_payloads = must(calloc(payloads + 1, sizeof *reader->last_payloads));
}

static struct row_thread *unpack_threads(const Tl__Batch *batch)
{
    struct row_thread *threads = must(calloc(batch->n_threads + 1, sizeof *threads));

    for (size_t i = 0; i < batch->n_threads; i++) {
        const Tl__Thread *from = batch->threads[i];

        threads[i] = (struct row_thread){from->pid, from->tid, from->ns_pid, from->cpu, ""};
        if (from->comm.len)
            memcpy(threads[i].comm, from->comm.data,
                   from->comm.len < COMM_SIZE ? from->comm.len : COMM_SIZE - 1);
    }
    return threads;
}

struct batch_reader *batch_reader_new(const Tl__Events *events, struct error *error)
{
    struct buffer packed = {0};
    uint32_t most_payloads = 0;

    if (inflate_bytes(events->batch, &packed, error)) {
        buffer_free(&packed);
        return NULL;
    }
    Tl__Batch *batch =
        tl__batch__unpack(NULL, packed.size, buffer_reserve(&packed, 0) - packed.size);
    buffer_free(&packed);
    if (!batch || !shapes_are_valid(batch, &most_payloads) || !columns_are_valid(batch)) {
        message_free(batch);
        error_set(error, "a batch of events is malformed");
        return NULL;
    }

    struct batch_reader *reader = must(calloc(1, sizeof *reader));
    reader->batch = batch;
    reader->threads = unpack_threads(batch);
    make_last_rows(reader);
    reader->payloads = must(calloc(most_payloads + 1, sizeof *reader->payloads));
    reader->row.payloads = reader->payloads;
    reader->row.time = batch->base_time;
    return reader;
}

void batch_reader_free(struct batch_reader *reader)
{
    if (!reader)
        return;
    message_free(reader->batch);
    stack_deltas_free(&reader->stacks);
    free(reader->threads);
    free(reader->last);
    free(reader->last_payloads);
    free(reader->payloads);
    free(reader);
}

static void next_run(struct batch_reader *reader, uint64_t *words, uint32_t count)
{
    for (uint32_t listed = listed_words(reader->batch, &reader->next_change, count); listed;
         listed &= listed - 1)
        decode_delta(&words[__builtin_ctz(listed)], reader->batch->values[reader->next_value++]);
}

static struct payload next_payload(struct batch_reader *reader, const struct last_row *last,
                                   uint32_t place)
{
    const Tl__Batch *batch = reader->batch;
    struct last_payload *earlier = reader->last_payloads + last->payloads;
    uint32_t kind = batch->payload_kinds[reader->next_payload];
    uint32_t size = batch->payload_sizes[reader->next_payload++];
    struct payload payload = {(const uint8_t *)"", 0, (uint8_t)(kind >> 4), kind >> 2 & 3,
                              kind & 3};

    if (kind & KIND_AS_WORDS) {
        next_run(reader, earlier[place].words, word_count(size));
        payload.data = (const uint8_t *)earlier[place].words;
        payload.size = size;
    } else if (payload.status == PAYLOAD_FILE && batch->files[size].len) {
        payload.data = batch->files[size].data;
        payload.size = (uint32_t)batch->files[size].len;
    } else if (payload.status != PAYLOAD_FILE && size) {
        payload.data = batch->payload_data.data + reader->next_byte;
        payload.size = size;
        reader->next_byte += size;
        if (fits_last_payload(place, payload.status, size)) {
            earlier[place].words[word_count(size) - 1] = 0;
            memcpy(earlier[place].words, payload.data, size);
        }
    }
    return payload;
}

const struct row *batch_next(struct batch_reader *reader)
{
    const Tl__Batch *batch = reader->batch;
    struct row *row = &reader->row;
    size_t index = reader->next_row;

    if (index == batch->n_row_shapes)
        return NULL;
    reader->next_row++;
    const Tl__Shape *shape = batch->shapes[batch->row_shapes[index]];
    struct last_row *last = &reader->last[batch->row_shapes[index]];
    row->kind = (uint8_t)shape->kind;
    row->flags = (uint8_t)shape->flags;
    row->id = shape->id;
    row->thread = reader->threads[batch->row_threads[index]];
    row->duration = decode_delta(&last->duration, batch->durations[index]);
    row->time += decode_delta(&last->gap, batch->gaps[index]) + row->duration;
    if (shape->values)
        next_run(reader, last->values, shape->values);
    row->values = last->values;
    row->value_count = shape->values;
    for (uint32_t i = 0; i < shape->payloads; i++) {
        reader->payloads[i] = next_payload(reader, last, i);
        if (reader->payloads[i].tag >= FIRST_COMMON_TAG)
            stack_delta_decode(&reader->stacks, row->thread.tid, &reader->payloads[i]);
    }
    row->payload_count = shape->payloads;
    return row;
}

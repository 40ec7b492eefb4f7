#include "proto/batch.h"
#include "proto/deflate.h"
#include "proto/frame.h"

#include "tests/unit/unit.h"

#define MOST_PAYLOADS 10
#define RECORD_SIZE 300
#define MOST_ROWS 5000

struct sample {
    struct row row;
    uint64_t values[MAX_ROW_VALUES];
    struct payload payloads[MOST_PAYLOADS];
    uint8_t record[RECORD_SIZE];
};

static struct sample samples[MOST_ROWS];

/* Of any width, so that differences wrap and take either sign. */
static uint64_t any_number(void)
{
    uint64_t number = random_word() >> random_below(64);

    return random_below(2) ? number : -number;
}

static struct payload any_payload(void)
{
    static const char text[] = "/usr/lib/libc.so.6\0\xff/etc/passwd/usr/bin/libc.so.6";

    return (struct payload){(const uint8_t *)text + random_below(20), random_below(29),
                            (uint8_t)random_below(FIRST_COMMON_TAG),
                            (uint8_t)random_below(PHASE_COUNT), (uint8_t)random_below(4)};
}

/* Like a struct from the kernel, it is much like the one before. */
static struct payload next_record(uint8_t *copy)
{
    static uint8_t record[RECORD_SIZE];
    static const uint32_t sizes[] = {1, 4, 8, 13, 144, 255, 256, 257, RECORD_SIZE};

    record[random_below(random_below(2) ? 8 : RECORD_SIZE)] = (uint8_t)random_word();
    memcpy(copy, record, RECORD_SIZE);
    return (struct payload){copy, sizes[random_below(COUNT_OF(sizes))], 1, PHASE_EXIT,
                            (uint8_t)random_below(2)};
}

/* `variety` is how many ids and threads there are to choose from. */
static void fill(struct sample *sample, uint32_t variety)
{
    uint32_t id = random_below(variety), tid = random_below(variety);

    sample->row = (struct row){
        .kind = (uint8_t)(id * 5 % ROW_KINDS),
        .flags = (uint8_t)(id % 8),
        .id = id * 0x01010101U,
        .thread = {tid / 2, tid, tid % 3, random_below(2), "fifteen letters"},
        .time = any_number(),
        .duration = any_number(),
        .values = sample->values,
        .value_count = id % (MAX_ROW_VALUES + 1),
        .payloads = sample->payloads,
        .payload_count = random_below(MOST_PAYLOADS + 1),
    };
    memset(sample->row.thread.comm + tid % COMM_SIZE, 0, COMM_SIZE - tid % COMM_SIZE);
    for (size_t i = 0; i < MAX_ROW_VALUES; i++)
        sample->values[i] = i < sample->row.value_count && random_below(3) ? any_number() : 0;
    for (size_t i = 0; i < MOST_PAYLOADS; i++)
        sample->payloads[i] = any_payload();
    sample->payloads[id % MOST_PAYLOADS] = next_record(sample->record);
}

static void assert_same_row(const struct row *got, const struct row *sent)
{
    assert_int_equal(got->kind, sent->kind);
    assert_int_equal(got->flags, sent->flags);
    assert_int_equal(got->id, sent->id);
    assert_memory_equal(&got->thread, &sent->thread, sizeof got->thread);
    assert_int_equal(got->time, sent->time);
    assert_int_equal(got->duration, sent->duration);
    assert_int_equal(got->value_count, sent->value_count);
    assert_memory_equal(got->values, sent->values, MAX_ROW_VALUES * sizeof(uint64_t));
    assert_int_equal(got->payload_count, sent->payload_count);
    for (size_t i = 0; i < sent->payload_count; i++) {
        const struct payload *a = &got->payloads[i], *b = &sent->payloads[i];

        assert_true(a->tag == b->tag && a->phase == b->phase && a->status == b->status);
        assert_int_equal(a->size, b->size);
        assert_memory_equal(a->data, b->data, b->size);
    }
}

static size_t add_rows(struct batch_writer *writer, size_t most, uint32_t variety)
{
    size_t count = 0;

    do
        fill(&samples[count], variety);
    while (!batch_add(writer, &samples[count++].row) && count < most);
    return count;
}

static void assert_round_trips(uint32_t format)
{
    struct batch_writer *writer = batch_writer_new(format);
    struct error error;

    for (uint32_t round = 0; round < 40; round++) {
        size_t count = add_rows(writer, round % 3 ? MOST_ROWS : round, 1U << round % 13);
        uint64_t events = 0, lost = 0, kinds = 0;

        assert_true(count < MOST_ROWS);
        const Tl__Events *batch = batch_finish(writer);
        struct batch_reader *reader = batch_reader_new(batch, &error);
        assert_non_null(reader);
        for (const struct sample *sent = samples; sent < samples + count; sent++) {
            assert_same_row(must((void *)batch_next(reader)), &sent->row);
            events += sent->row.kind < ROW_FIRST_NOTE;
            lost += sent->row.kind == ROW_LOST ? sent->values[0] : 0;
            kinds |= 1ULL << sent->row.kind;
        }
        assert_null(batch_next(reader));
        assert_true(batch->events == events && batch->lost == lost && batch->kinds == kinds);
        assert_true(batch_is_empty(writer));
        batch_reader_free(reader);
    }
    batch_writer_free(writer);
}

TEST(rows_come_back_as_they_went_in)
{
    for (uint32_t format = 1; format <= RECORDING_VERSION; format++)
        assert_round_trips(format);
}

/* The columns of 100 rows that differ only in a payload's counter. The caller frees them. */
static Tl__Batch *counting_batch(uint32_t format)
{
    struct batch_writer *writer = batch_writer_new(format);
    const uint64_t values[] = {7, 0};
    struct buffer packed = {0};

    for (uint64_t counter = 0; counter < 100; counter++)
        batch_add(writer, &(struct row){.values = values,
                                        .value_count = 2,
                                        .payload_count = 1,
                                        .payloads = &(struct payload){(const uint8_t *)&counter,
                                                                      sizeof counter, 0, 0, 0}});
    assert_int_equal(inflate_bytes(batch_finish(writer)->batch, &packed, &(struct error){0}), 0);
    Tl__Batch *batch = must(tl__batch__unpack(NULL, packed.size, packed.data));
    buffer_free(&packed);
    batch_writer_free(writer);
    return batch;
}

TEST(only_what_changes_is_sent_unless_the_format_is_the_first)
{
    Tl__Batch *first = counting_batch(1);
    Tl__Batch *latest = counting_batch(RECORDING_VERSION);

    assert_true(first->n_values == 200 && first->n_changes == 0 && first->payload_data.len == 800);
    assert_true(latest->n_values == 1 + 99 && latest->payload_data.len == 0);
    message_free(first);
    message_free(latest);
}

TEST(rows_that_change_in_every_word_fill_a_batch_early)
{
    struct batch_writer *writer = batch_writer_new(RECORDING_VERSION);
    uint64_t words[32];
    struct payload payloads[8];
    uint64_t rows = 0;

    for (size_t i = 0; i < COUNT_OF(payloads); i++)
        payloads[i] = (struct payload){(const uint8_t *)words, sizeof words, 0, 0, 0};
    const struct row row = {.values = words,
                            .value_count = MAX_ROW_VALUES,
                            .payloads = payloads,
                            .payload_count = COUNT_OF(payloads)};
    do {
        rows++;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = rows;
    } while (!batch_add(writer, &row));
    struct batch_reader *reader = must(batch_reader_new(batch_finish(writer), &(struct error){0}));
    for (uint64_t i = 1; i < rows; i++)
        assert_non_null(batch_next(reader));
    assert_same_row(must((void *)batch_next(reader)), &row);
    batch_reader_free(reader);
    batch_writer_free(writer);
}

TEST(an_empty_batch_has_no_rows)
{
    struct batch_writer *writer = batch_writer_new(RECORDING_VERSION);
    struct batch_reader *reader = batch_reader_new(batch_finish(writer), &(struct error){0});

    assert_non_null(reader);
    assert_null(batch_next(reader));
    batch_reader_free(reader);
    batch_writer_free(writer);
}

/* Copies all that the rows point to, for the sanitizer to check. False if the batch is refused. */
static bool read_through(Tl__Deflated deflated)
{
    Tl__Events events = TL__EVENTS__INIT;
    struct buffer copy = {0};
    struct error error = {0};

    events.batch = &deflated;
    struct batch_reader *reader = batch_reader_new(&events, &error);
    if (!reader) {
        assert_string_not_equal(error.text, "");
        return false;
    }
    for (const struct row *row; (row = batch_next(reader));) {
        assert_int_equal(row->thread.comm[COMM_SIZE - 1], 0);
        buffer_append(&copy, row->values, row->value_count * sizeof *row->values);
        for (size_t i = 0; i < row->payload_count; i++)
            buffer_append(&copy, row->payloads[i].data, row->payloads[i].size);
    }
    buffer_free(&copy);
    batch_reader_free(reader);
    return true;
}

TEST(damaged_columns_are_refused_or_read_safely)
{
    struct batch_writer *writer = batch_writer_new(RECORDING_VERSION);
    struct buffer packed = {0}, storage = {0};
    int accepted = 0;

    add_rows(writer, 12, 4);
    assert_int_equal(inflate_bytes(batch_finish(writer)->batch, &packed, &(struct error){0}), 0);
    for (int round = 0; round < 3000; round++) {
        uint8_t *byte = packed.data + random_below(packed.size), was = *byte;
        size_t size = round % 8 ? packed.size : random_below(packed.size);

        *byte = (uint8_t)random_word();
        accepted += read_through(deflate_bytes(packed.data, size, &storage));
        *byte = was;
    }
    assert_in_range(accepted, 100, 2900);
    buffer_free(&packed);
    buffer_free(&storage);
    batch_writer_free(writer);
}

TEST(a_wrong_inflated_size_is_refused)
{
    struct batch_writer *writer = batch_writer_new(RECORDING_VERSION);

    add_rows(writer, 12, 4);
    Tl__Deflated deflated = *batch_finish(writer)->batch;
    const uint32_t sizes[] = {deflated.size - 1, deflated.size + 1, UINT32_MAX};
    assert_true(read_through(deflated));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        deflated.size = sizes[i];
        assert_false(read_through(deflated));
    }
    batch_writer_free(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_as_they_went_in),
        cmocka_unit_test(only_what_changes_is_sent_unless_the_format_is_the_first),
        cmocka_unit_test(rows_that_change_in_every_word_fill_a_batch_early),
        cmocka_unit_test(an_empty_batch_has_no_rows),
        cmocka_unit_test(damaged_columns_are_refused_or_read_safely),
        cmocka_unit_test(a_wrong_inflated_size_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

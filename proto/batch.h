/* The batch codec: rows to columns and back. */
#ifndef TAPLINE_PROTO_BATCH_H
#define TAPLINE_PROTO_BATCH_H

#include <stdbool.h>

#include "bpf/rows.h"
#include "proto/batch.pb-c.h"
#include "proto/error.h"
#include "proto/payload.h"
#include "proto/version.h"

#define MAX_ROW_PAYLOADS (3 * MAX_STEPS_RUN + 64)

struct row_thread {
    uint32_t pid;
    uint32_t tid;
    uint32_t ns_pid;
    uint32_t cpu;
    char comm[COMM_SIZE]; /* padded with NULs, and always ending in one */
};

/* One event, note or fact. It borrows all that it points to. */
struct row {
    uint8_t kind;  /* enum row_kind */
    uint8_t flags; /* enum row_flag */
    uint32_t id;
    struct row_thread thread;
    uint64_t time; /* when it completed */
    uint64_t duration;
    const uint64_t *values;
    uint32_t value_count; /* up to MAX_ROW_VALUES */
    uint32_t payload_count;
    const struct payload *payloads;
};

struct batch_writer;

/* `format` is that of the recording that the batches may go into. */
struct batch_writer *batch_writer_new(uint32_t format);
void batch_writer_free(struct batch_writer *writer);

/* Returns true if the batch is now full, and has to be finished before the next row. */
bool batch_add(struct batch_writer *writer, const struct row *row);
bool batch_is_empty(const struct batch_writer *writer);

/* Gives the rows added so far, and starts a new batch. The result lasts until the next call. */
Tl__Events *batch_finish(struct batch_writer *writer);

struct batch_reader;

/* Checks the whole batch. NULL if it is malformed. It keeps nothing of `events`. */
struct batch_reader *batch_reader_new(const Tl__Events *events, struct error *error);
void batch_reader_free(struct batch_reader *reader);

/* NULL after the last row. A row lasts until the next call. Values past its count are 0. */
const struct row *batch_next(struct batch_reader *reader);

#endif

/* What the writer and the reader of a batch must do alike. */
#ifndef TAPLINE_PROTO_BATCH_DELTAS_H
#define TAPLINE_PROTO_BATCH_DELTAS_H

#include "proto/batch.h"

#define MAX_ROWS 4096

/* So many of a row's first payloads, of up to so many words, may be coded as words. */
#define DELTA_PAYLOADS 8
#define DELTA_WORDS 32
#define KIND_AS_WORDS (1U << 12) /* in payload_kinds */

struct last_payload {
    uint64_t words[DELTA_WORDS];
};

/* The last row of a shape: what the next one is coded against. */
struct last_row {
    uint64_t gap;
    uint64_t duration;
    uint64_t values[MAX_ROW_VALUES];
    uint32_t payloads; /* where its own start, in the batch's list of struct last_payload */
};

static inline uint32_t last_payload_count(uint32_t row_payloads)
{
    return row_payloads < DELTA_PAYLOADS ? row_payloads : DELTA_PAYLOADS;
}

static inline bool fits_last_payload(uint32_t place, uint32_t status, uint32_t size)
{
    return place < DELTA_PAYLOADS && status != PAYLOAD_FILE &&
           size - 1 < sizeof(struct last_payload);
}

static inline uint32_t word_count(uint32_t size)
{
    return (size + 7) / 8;
}

static inline int64_t encode_delta(uint64_t *last, uint64_t value)
{
    uint64_t delta = value - *last;

    *last = value;
    return (int64_t)delta;
}

static inline uint64_t decode_delta(uint64_t *last, int64_t delta)
{
    return *last += (uint64_t)delta;
}

#endif

/* Records found by a key of any bytes, with a limit on their number. */
#ifndef TAPLINE_OUTPUT_LEDGER_H
#define TAPLINE_OUTPUT_LEDGER_H

#include <stdbool.h>

#include "host-tools/base/table.h"

/* The first member of every record. */
struct ledger_key {
    const void *data; /* followed by a NUL; empty in the record that takes the overflow */
    size_t size;
    uint64_t hash;
    uint32_t index; /* among the ledger's records */
};

struct ledger {
    size_t record_size;
    size_t limit;
    void **records; /* in the order they were made, until sorted */
    size_t count;
    struct table index;
    struct ledger_key *recent[2]; /* the last ones asked for, newest first, or NULL */
};

/* An empty one. */
#define LEDGER_OF(type, most) ((struct ledger){.record_size = sizeof(type), .limit = (most)})

/* Makes the record, zeroed, if it is new. Past the limit, all new keys share one more record. */
void *ledger_get(struct ledger *ledger, const void *key, size_t size);

/* `order` gets two pointers to items of `records`. */
void ledger_sort(struct ledger *ledger, int (*order)(const void *, const void *));

/* Frees all but the first `count` records. With 0 it frees everything, and can be used again. */
void ledger_keep(struct ledger *ledger, size_t count);

static inline bool ledger_is_full(const struct ledger *ledger)
{
    return ledger->count >= ledger->limit;
}

#endif

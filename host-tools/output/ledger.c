#include "host-tools/output/ledger.h"

#include <stdlib.h>
#include <xxhash.h>

#include "proto/memory.h"

static void enter(struct ledger *ledger, struct ledger_key *record, size_t index)
{
    uint64_t slot = record->hash;

    while (table_get(&ledger->index, slot))
        slot++;
    table_put(&ledger->index, slot, record);
    record->index = (uint32_t)index;
}

static bool has_key(const struct ledger_key *record, const void *key, size_t size)
{
    return record && record->size == size && memcmp(record->data, key, size) == 0;
}

static void *find(const struct ledger *ledger, const struct ledger_key *key)
{
    struct ledger_key *record;

    for (uint64_t slot = key->hash; (record = table_get(&ledger->index, slot)); slot++)
        if (has_key(record, key->data, key->size))
            break;
    return record;
}

static void *find_or_make(struct ledger *ledger, const void *key, size_t size)
{
    struct ledger_key wanted = {key, size, XXH3_64bits(key, size), 0};
    struct ledger_key *record = find(ledger, &wanted);

    if (!record && ledger_is_full(ledger)) {
        wanted = (struct ledger_key){"", 0, XXH3_64bits("", 0), 0};
        record = find(ledger, &wanted);
    }
    if (record)
        return record;
    record = must(calloc(1, ledger->record_size + wanted.size + 1));
    *record = wanted;
    record->data = memcpy((char *)record + ledger->record_size, wanted.data, wanted.size);
    enter(ledger, record, ledger->count);
    *ARRAY_PUSH(ledger->records, ledger->count) = record;
    return record;
}

void *ledger_get(struct ledger *ledger, const void *key, size_t size)
{
    struct ledger_key **recent = ledger->recent;

    if (!has_key(recent[0], key, size)) {
        struct ledger_key *before = recent[1];

        recent[1] = recent[0];
        recent[0] = has_key(before, key, size) ? before : find_or_make(ledger, key, size);
    }
    return recent[0];
}

void ledger_sort(struct ledger *ledger, int (*order)(const void *, const void *))
{
    if (ledger->count)
        qsort((void *)ledger->records, ledger->count, sizeof *ledger->records, order);
    for (size_t i = 0; i < ledger->count; i++)
        ((struct ledger_key *)ledger->records[i])->index = (uint32_t)i;
}

void ledger_keep(struct ledger *ledger, size_t count)
{
    while (ledger->count > count)
        free(ledger->records[--ledger->count]);
    ledger->recent[0] = ledger->recent[1] = NULL;
    table_free(&ledger->index, NULL);
    for (size_t i = 0; i < ledger->count; i++)
        enter(ledger, ledger->records[i], i);
    if (!ledger->count) {
        free((void *)ledger->records);
        ledger->records = NULL;
    }
}

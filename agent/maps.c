#include "agent/maps.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/memory.h"

#define BYTES_PER_CALL (32U << 10)
#define MIN_ENTRIES_PER_CALL 32 /* a call must have room for a whole bucket of a hash map */

int map_fill(const struct bpf_map *map, const void *values, size_t count, struct error *error)
{
    __u32 *keys = must(calloc(count + 1, sizeof *keys));
    __u32 done = (__u32)count;

    for (__u32 i = 0; i < done; i++)
        keys[i] = i;
    int status = bpf_map_update_batch(bpf_map__fd(map), keys, values, &done, NULL);
    if (status)
        error_set(error, "cannot fill the BPF map %s: %m", bpf_map__name(map));
    free(keys);
    return status ? -1 : 0;
}

static size_t array_size(const struct bpf_map *map)
{
    return (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
}

static void *map_part(const struct bpf_map *map, size_t offset, size_t size, int protection,
                      struct error *error)
{
    void *memory = mmap(NULL, size, protection, MAP_SHARED, bpf_map__fd(map), (off_t)offset);

    if (memory != MAP_FAILED)
        return memory;
    error_set(error, "cannot map the BPF map %s: %m", bpf_map__name(map));
    return NULL;
}

void *map_share(const struct bpf_map *map, struct error *error)
{
    return map_part(map, 0, array_size(map), PROT_READ | PROT_WRITE, error);
}

void map_unshare(const struct bpf_map *map, void *values)
{
    if (values)
        munmap(values, array_size(map));
}

int map_fill_shared(const struct bpf_map *map, const void *values, size_t count,
                    struct error *error)
{
    void *shared = map_share(map, error);

    if (shared && count)
        memcpy(shared, values, count * bpf_map__value_size(map));
    map_unshare(map, shared);
    return shared ? 0 : -1;
}

int map_ring_open(struct map_ring *ring, const struct bpf_map *map, struct error *error)
{
    size_t page = (size_t)getpagesize();

    /* The kernel maps the data twice over, so that no record wraps. */
    ring->size = bpf_map__max_entries(map);
    if (!(ring->consumer = map_part(map, 0, page, PROT_READ | PROT_WRITE, error)) ||
        !(ring->producer = map_part(map, page, page + 2 * ring->size, PROT_READ, error)))
        return -1;
    ring->data = (const uint8_t *)ring->producer + page;
    return 0;
}

void map_ring_close(struct map_ring *ring)
{
    size_t page = (size_t)getpagesize();

    if (ring->consumer)
        munmap(ring->consumer, page);
    if (ring->producer)
        munmap((void *)ring->producer, page + 2 * ring->size);
}

uint32_t map_cpus(const struct bpf_map *map)
{
    enum bpf_map_type type = bpf_map__type(map);
    bool per_cpu = type == BPF_MAP_TYPE_PERCPU_ARRAY || type == BPF_MAP_TYPE_PERCPU_HASH ||
                   type == BPF_MAP_TYPE_LRU_PERCPU_HASH;

    return per_cpu ? (uint32_t)libbpf_num_possible_cpus() : 0;
}

size_t map_values_size(const struct bpf_map *map)
{
    size_t size = bpf_map__value_size(map);

    return map_cpus(map) ? map_cpus(map) * roundup(size, 8) : size;
}

/* For the kinds of map that a kernel cannot read in batches. `keys` has room for two. */
static long each_singly(const struct bpf_map *map, uint8_t *keys, void *value, map_visit_fn *visit,
                        void *context)
{
    size_t key_size = bpf_map__key_size(map);
    long total = 0;

    for (uint32_t i = 0; i < bpf_map__max_entries(map); i++) {
        if (bpf_map_get_next_key(bpf_map__fd(map), i ? keys + key_size : NULL, keys))
            break;
        memcpy(keys + key_size, keys, key_size);
        if (bpf_map_lookup_elem(bpf_map__fd(map), keys, value) == 0) {
            visit(context, keys, value);
            total++;
        }
    }
    return total;
}

long map_each(const struct bpf_map *map, map_visit_fn *visit, void *context)
{
    size_t key_size = bpf_map__key_size(map);
    size_t value_size = map_values_size(map);
    __u32 most = (__u32)MAX(BYTES_PER_CALL / (key_size + value_size), MIN_ENTRIES_PER_CALL);
    uint8_t *keys = must(calloc(most, key_size));
    uint8_t *values = must(reallocarray(NULL, most, value_size));
    void *position = must(calloc(1, key_size + sizeof(__u64)));
    long total = 0;
    int status = 0;

    for (void *from = NULL; !status; from = position) {
        __u32 count = most;

        status = bpf_map_lookup_batch(bpf_map__fd(map), from, position, keys, values, &count, NULL);
        for (size_t i = 0; i < count && (!status || status == -ENOENT); i++, total++)
            visit(context, keys + i * key_size, values + i * value_size);
    }
    if (status != -ENOENT)
        total = total ? -1 : each_singly(map, keys, values, visit, context);
    free(position);
    free(keys);
    free(values);
    return total;
}

bool map_is_empty(const struct bpf_map *map)
{
    void *key = must(malloc(bpf_map__key_size(map)));
    bool empty = bpf_map_get_next_key(bpf_map__fd(map), NULL, key) == -ENOENT;

    free(key);
    return empty;
}

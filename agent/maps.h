/* Reading and writing whole BPF maps, many entries to a call. */
#ifndef TAPLINE_AGENT_MAPS_H
#define TAPLINE_AGENT_MAPS_H

#include <bpf/libbpf.h>

#include "proto/error.h"

/* Sets the first `count` entries of an array. */
int map_fill(const struct bpf_map *map, const void *values, size_t count, struct error *error);

/* The values of an array that is BPF_F_MMAPABLE, or NULL. map_unshare takes NULL too. */
void *map_share(const struct bpf_map *map, struct error *error);
void map_unshare(const struct bpf_map *map, void *values);

/* As map_fill, and faster, for such an array whose values are a multiple of 8 bytes. */
int map_fill_shared(const struct bpf_map *map, const void *values, size_t count,
                    struct error *error);

/* A BPF ring buffer. libbpf's reader would need CONFIG_EPOLL, and cannot pause. */
struct map_ring {
    unsigned long *consumer;
    const unsigned long *producer;
    const uint8_t *data;
    size_t size;
};

/* It starts as all zero, and is closed even if it fails to open. */
int map_ring_open(struct map_ring *ring, const struct bpf_map *map, struct error *error);
void map_ring_close(struct map_ring *ring);

/* How many values each key of a per-CPU map has; 0 for any other map. */
uint32_t map_cpus(const struct bpf_map *map);

/* Of all the values of one key, with their padding. */
size_t map_values_size(const struct bpf_map *map);

typedef void map_visit_fn(void *context, const void *key, const void *value);

/* Visits a copy of each entry, which may be torn or gone by then. Gives the count, or -1. */
long map_each(const struct bpf_map *map, map_visit_fn *visit, void *context);

bool map_is_empty(const struct bpf_map *map);

#endif

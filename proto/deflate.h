/* The Deflated message. */
#ifndef TAPLINE_PROTO_DEFLATE_H
#define TAPLINE_PROTO_DEFLATE_H

#include "proto/batch.pb-c.h"
#include "proto/error.h"
#include "proto/memory.h"

#define MAX_INFLATED_SIZE (4U << 20)

/* The result points into `storage`, which is overwritten. Only one thread may call it. */
Tl__Deflated deflate_bytes(const void *data, size_t size, struct buffer *storage);

/* Appends to `out`. NULL counts as empty. */
int inflate_bytes(const Tl__Deflated *deflated, struct buffer *out, struct error *error);

#endif

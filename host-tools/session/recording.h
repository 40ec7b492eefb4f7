/* A recording is this header, then frames. docs/protocol.md has the rest. */
#ifndef TAPLINE_SESSION_RECORDING_H
#define TAPLINE_SESSION_RECORDING_H

#include <stdint.h>

#include "proto/version.h"

#define RECORDING_MAGIC "\x89TAPLINE"

struct recording_header {
    char magic[8];
    uint32_t version;
    uint32_t version_check; /* its complement, which tells damage from a later version */
};

#define RECORDING_HEADER                                                                           \
    {                                                                                              \
        RECORDING_MAGIC, RECORDING_VERSION, ~(uint32_t)RECORDING_VERSION                           \
    }

/*
 * A flight recording is instead a ring of equal segments, each this header and then frames that
 * need no other segment.
 */
#define SEGMENT_MAGIC "\x89TAPRING"
#define SEGMENT_COUNT 8

struct segment_header {
    char magic[8];
    uint32_t version;
    uint32_t serial; /* counts from 0; it lies in place serial % SEGMENT_COUNT */
    uint32_t size;   /* of every segment, with its header */
    uint32_t used;   /* bytes of frames */
};

#endif

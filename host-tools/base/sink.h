/* Buffered output to stdout or a file. A failure is remembered, and reported by the next flush. */
#ifndef TAPLINE_BASE_SINK_H
#define TAPLINE_BASE_SINK_H

#include <stdbool.h>

#include "proto/error.h"
#include "proto/memory.h"

struct sink {
    struct buffer pending; /* append to this, then call sink_spill */
    const char *name;      /* without one, it only gathers pending bytes */
    int fd;
    int cause; /* errno of the first failed write */
    uint64_t written;
};

/* NULL and "-" are stdout. A new file is readable by its owner alone. `path` is borrowed. */
int sink_open(struct sink *sink, const char *path, struct error *error);

/* Flushes it too. All zero counts as closed. */
int sink_close(struct sink *sink, struct error *error);

int sink_flush(struct sink *sink, struct error *error);
void sink_write_pending(struct sink *sink);

/* Writes what is pending and then `bytes`, which it empties. */
void sink_write_after(struct sink *sink, struct buffer *bytes);

static inline void sink_spill(struct sink *sink)
{
    if (sink->pending.size >= (64U << 10))
        sink_write_pending(sink);
}

/* Whether it is a terminal that obeys escape sequences. */
bool sink_is_screen(const struct sink *sink);

/* The same, if its user has not set NO_COLOR. */
bool sink_wants_colour(const struct sink *sink);

#endif

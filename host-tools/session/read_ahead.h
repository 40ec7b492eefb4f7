/* Opens and prints a recording's next batches on other threads, and hands them back in order. */
#ifndef TAPLINE_SESSION_READ_AHEAD_H
#define TAPLINE_SESSION_READ_AHEAD_H

#include "host-tools/session/viewer.h"

/* All zero is idle. */
struct read_ahead {
    struct job *jobs; /* a ring of depth + 1 */
    size_t depth;     /* how many batches are worth holding back; 0 until one is begun */
    size_t begun;
    size_t taken;
};

/*
 * Starts on the batch if it is worth a thread. Until it is taken, the batch must stay where it is,
 * and nothing but rows may change the target.
 */
void read_ahead_begin(struct read_ahead *ahead, const struct viewer *viewer,
                      const struct target *target, const Tl__Events *events);

/*
 * As batch_reader_new, for each batch in turn, begun or not. The viewer gets the rows that are
 * printed already. `*row` is the first of the rest, and the reader has those after it.
 */
struct batch_reader *read_ahead_take(struct read_ahead *ahead, struct viewer *viewer,
                                     const Tl__Events *events, const struct row **row,
                                     struct error *error);

/* Drops what was begun. */
void read_ahead_end(struct read_ahead *ahead);

#endif

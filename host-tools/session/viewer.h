/* Turns batches into events, and gives those that the user wants to the outputs. */
#ifndef TAPLINE_SESSION_VIEWER_H
#define TAPLINE_SESSION_VIEWER_H

#include "host-tools/base/sink.h"
#include "host-tools/output/output.h"
#include "host-tools/session/target.h"

#define MAX_OUTPUTS 2

#define NEW_CPU_WARNING                                                                            \
    "%s: CPU %u came online without its perf events, so breakpoint hits, BPF output and the "      \
    "names in stacks may be missing, uncounted"

/* Set `options`, and leave the rest zero. */
struct viewer {
    const struct options *options;
    uint64_t events; /* delivered */
    uint64_t lost;
    bool triggered; /* by --stop-on */

    const struct output_ops *formats[MAX_OUTPUTS];
    void *outputs[MAX_OUTPUTS];
    size_t output_count;
    unsigned needs; /* of all the formats */
    struct sink sink;
    struct event event;
    bool has_shown; /* an event with a time, so `event.first_time` is set */
    bool has_origin;
    uint64_t origin; /* the time of a recording's first event */
    struct batch_writer *rewriter;
};

void viewer_add_format(struct viewer *viewer, const struct output_ops *format);

/* Creates the output file, and opens the formats. */
int viewer_open(struct viewer *viewer, struct error *error);

/* In place of that, for a viewer whose text stays in its sink's pending bytes. */
int viewer_open_formats(struct viewer *viewer, struct error *error);

/* Takes the messages of one target in their order, and ignores the kinds that are not its business.
 */
int viewer_take(struct viewer *viewer, struct target *target, const Tl__Message *message,
                struct error *error);

/* Shows one row of a target that is not being recorded. */
void viewer_take_row(struct viewer *viewer, const struct target *target, const struct row *row);

/* Whether --max-events has been reached. */
bool viewer_is_full(const struct viewer *viewer);

int viewer_flush(struct viewer *viewer, struct error *error);

/* Lets the formats finish. Call it while the targets still exist. */
int viewer_close(struct viewer *viewer, struct error *error);

/* Prints the error if there is one, then the totals. Gives the exit status. */
int viewer_conclude(const struct viewer *viewer, int status, const struct error *error);

#endif

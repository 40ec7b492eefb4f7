/* An output format. To add one, give it a file and a row in output.c. */
#ifndef TAPLINE_OUTPUT_OUTPUT_H
#define TAPLINE_OUTPUT_OUTPUT_H

#include "host-tools/base/sink.h"
#include "host-tools/cli/options.h"
#include "host-tools/events/event.h"

/* What a format reads beyond an event's name, time and row. The rest is not worked out. */
enum output_needs {
    READS_VALUES = 1, /* `args` and `result` */
    READS_TEXT = 2,
    READS_STACKS = 4,
    READS_COUNTS = 8, /* it is given ROW_SUMMARY rows too */
    READS_EVENTS = READS_VALUES | READS_TEXT | READS_STACKS,

    /* It writes only in `event`, and only of that event, so several copies can share the work. */
    WRITES_AT_ONCE = 16,
};

struct output_ops {
    const char *name; /* for --format */
    unsigned needs;   /* enum output_needs */

    /* Gives `self`, or NULL. It borrows both, and appends to the sink's pending bytes. */
    void *(*open)(const struct options *options, struct sink *sink, struct error *error);
    void (*event)(void *self, const struct event *event);
    /* Writes whatever comes last, and frees `self`. */
    void (*close)(void *self);
};

extern const struct output_ops text_output, json_output, perfetto_output, folded_output;

/* These are not chosen by --format. */
extern const struct output_ops summary_output, report_output, top_output;

/* The one that --format names, or the default. */
const struct output_ops *output_find(const struct options *options, struct error *error);

#endif

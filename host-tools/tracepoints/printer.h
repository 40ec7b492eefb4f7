/* Prints records by their format's own "print fmt", as perf and the kernel's trace file do. */
#ifndef TAPLINE_TRACEPOINTS_PRINTER_H
#define TAPLINE_TRACEPOINTS_PRINTER_H

#include <traceevent/event-parse.h>

#include "host-tools/session/target.h"

struct printer {
    struct tep_handle *tep;
    struct trace_seq text;
    struct target *target;
    struct printed *printed; /* recent records with their texts, by hash */
};

void printer_open(struct printer *printer, struct target *target);
void printer_close(struct printer *printer);

/* If a format shows addresses by name, reads the names now, so that a recording has them. */
void printer_prepare(struct printer *printer, const struct tep_event *format);

/* Takes tracefs's printk_formats: the strings that `const char *` fields point to. */
void printer_add_strings(struct printer *printer, const void *text, size_t size);

/* Appends nothing if the format has something that only the kernel can evaluate. */
void printer_print(struct printer *printer, struct tep_event *format, uint8_t *record, size_t size,
                   struct buffer *out);

#endif

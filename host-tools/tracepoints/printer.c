#include "host-tools/tracepoints/printer.h"

#include <stdlib.h>
#include <xxhash.h>

#include "host-tools/events/symbols_source.h"

#define REMEMBERED 2048

/* libtraceevent takes microseconds for a record, and many records come again. */
struct printed {
    uint16_t record_size, text_size;
    uint8_t bytes[508]; /* the record, which starts with its format's ID, then its text */
};

static struct symtab *kernel_symbols(const struct target *target)
{
    return kernel_kallsyms(boot_kernel(target_boot(target)));
}

static char *name_address(void *target, unsigned long long *address, char **module)
{
    const struct symbol *symbol = symtab_at(kernel_symbols(target), *address);

    if (!symbol)
        return NULL;
    *address = symbol->address;
    *module = (char *)symbol->file;
    return (char *)symbol->name;
}

void printer_open(struct printer *printer, struct target *target)
{
    *printer = (struct printer){.tep = must(tep_alloc()), .target = target};
    printer->printed = must(calloc(REMEMBERED, sizeof *printer->printed));
    tep_set_loglevel(TEP_LOG_NONE);
    tep_set_long_size(printer->tep, 8);
    tep_set_file_bigendian(printer->tep, TEP_LITTLE_ENDIAN);
    tep_set_function_resolver(printer->tep, name_address, target);
    trace_seq_init(&printer->text);
}

void printer_close(struct printer *printer)
{
    if (!printer->tep)
        return;
    tep_free(printer->tep);
    trace_seq_destroy(&printer->text);
    free(printer->printed);
}

void printer_prepare(struct printer *printer, const struct tep_event *format)
{
    for (const char *at = format->print_fmt.format; at && (at = strstr(at, "%p")); at++)
        if (at[2] && strchr("sSfF", at[2]))
            kernel_symbols(printer->target);
}

void printer_add_strings(struct printer *printer, const void *text, size_t size)
{
    char *copy = must(strndup(size ? text : "", size));

    tep_parse_printk_formats(printer->tep, copy);
    free(copy);
}

/* Gives the length of the text, which is left in `printer->text`. */
static size_t print_anew(struct printer *printer, struct tep_record *record)
{
    trace_seq_reset(&printer->text);
    tep_print_event(printer->tep, &printer->text, record, "%s", TEP_PRINT_INFO);
    size_t length = printer->text.len;
    while (length && strchr(" \n", printer->text.buffer[length - 1]))
        length--;
    return length;
}

void printer_print(struct printer *printer, struct tep_event *format, uint8_t *record, size_t size,
                   struct buffer *out)
{
    uint16_t id = (uint16_t)format->id;

    if ((unsigned)format->flags & TEP_EVENT_FL_FAILED)
        return;
    memcpy(record, &id, sizeof id);
    struct printed *printed = &printer->printed[XXH3_64bits(record, size) % REMEMBERED];
    if (printed->record_size == size && memcmp(printed->bytes, record, size) == 0) {
        buffer_append(out, printed->bytes + size, printed->text_size);
        return;
    }
    size_t length = print_anew(printer, &(struct tep_record){.data = record, .size = (int)size});
    buffer_append(out, printer->text.buffer, length);
    if (size + length > sizeof printed->bytes)
        return;
    printed->record_size = (uint16_t)size;
    printed->text_size = (uint16_t)length;
    memcpy(mempcpy(printed->bytes, record, size), printer->text.buffer, length);
}

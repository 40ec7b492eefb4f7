/* The source "tracepoints". */
#include <fnmatch.h>
#include <stdlib.h>

#include "host-tools/base/escape.h"
#include "host-tools/base/nearest.h"
#include "host-tools/session/plan.h"
#include "host-tools/tracepoints/format.h"
#include "host-tools/tracepoints/printer.h"
#include "proto/files.h"
#include "proto/tracepoints.pb-c.h"
#include "proto/version.h"

#define NAME "tracepoints"
#define MAX_TRACEPOINTS 4096

/* libtraceevent trusts a record: a 16-bit offset and size in it must not lead out of our memory. */
#define RECORD_ROOM (2 * 65536 + 2 * MAX_TRACEPOINT_RECORD)

struct tracepoint_source {
    struct target *target;
    struct printer printer;
    Tl__Tracepoints *stored;
    struct tep_event **formats; /* NULL where one is not understood */
    uint8_t *record;
};

/* The names in tracefs's available_events. */
struct names {
    struct buffer text;
    const char **items;
    size_t count;
};

static bool claims(const char *term)
{
    return strchr(term, ':') != NULL;
}

static void *open_source(struct target *target, struct error *error)
{
    struct tracepoint_source *source = must(calloc(1, sizeof *source));

    (void)error;
    source->target = target;
    return source;
}

static void close_source(void *self)
{
    struct tracepoint_source *source = self;

    printer_close(&source->printer);
    message_free(source->stored);
    free((void *)source->formats);
    free(source->record);
    free(source);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int names_read(struct names *names, struct target *target, struct error *error)
{
    if (target_fetch_file(target, TRACEFS_PREFIX "available_events", &names->text, error)) {
        error_prefix(error, "tracepoints need CONFIG_FTRACE and an agent that is root");
        return -1;
    }
    char *cursor = (char *)names->text.data;
    for (const char *line; (line = text_next_line(&cursor));)
        if (strchr(line, ':'))
            *ARRAY_PUSH(names->items, names->count) = line;
    if (names->count)
        qsort((void *)names->items, names->count, sizeof *names->items, by_text);
    return 0;
}

static void names_free(struct names *names)
{
    buffer_free(&names->text);
    free((void *)names->items);
}

static bool matches(const char *term, const char *name)
{
    return fnmatch(term + (*term == '!'), name, 0) == 0;
}

static int check_term(const struct names *names, const char *term, struct error *error)
{
    struct nearest nearest = {.typed = term + (*term == '!')};

    for (size_t i = 0; i < names->count; i++) {
        if (matches(term, names->items[i]))
            return 0;
        nearest_offer(&nearest, names->items[i]);
    }
    if (nearest.best)
        return fail(error, "the target has no tracepoint \"%s\"; did you mean \"%s\"?", term,
                    printable(nearest.best).text);
    return fail(error,
                "the target has no tracepoint \"%s\"; see `host-decode list`, and load its "
                "module first if it has one",
                term);
}

/* The last term that matches decides. */
static const struct event_term *term_for(const struct event_term *terms, size_t count,
                                         const char *name)
{
    while (count--)
        if (matches(terms[count].text, name))
            return *terms[count].text == '!' ? NULL : &terms[count];
    return NULL;
}

static int add_format(struct target *target, const char *name, Tl__Tracepoints *all,
                      struct error *error)
{
    size_t system = strcspn(name, ":");
    char *path =
        format_string(TRACEFS_PREFIX "events/%.*s/%s/format", (int)system, name, name + system + 1);
    Tl__Tracepoint *tracepoint = must(malloc(sizeof *tracepoint));
    struct buffer text = {0};
    int status = target_fetch_file(target, path, &text, error);

    tl__tracepoint__init(tracepoint);
    tracepoint->name = must(strdup(name));
    tracepoint->format = (ProtobufCBinaryData){text.size, text.data};
    *ARRAY_PUSH(all->tracepoints, all->n_tracepoints) = tracepoint;
    if (!status && !all->kernel_strings.data && strstr((char *)text.data, "char *")) {
        text = (struct buffer){0};
        status = target_fetch_file(target, TRACEFS_PREFIX "printk_formats", &text, error);
        all->kernel_strings = (ProtobufCBinaryData){text.size, text.data};
    }
    free(path);
    return status;
}

static int store_formats(struct target *target, const struct event_term *terms, size_t count,
                         struct error *error)
{
    Tl__Tracepoints *all = must(malloc(sizeof *all));
    struct names names = {0};
    int status = names_read(&names, target, error);

    tl__tracepoints__init(all);
    for (size_t i = 0; !status && i < count; i++)
        status = check_term(&names, terms[i].text, error);
    for (size_t i = 0; !status && i < names.count; i++)
        if (term_for(terms, count, names.items[i]))
            status = add_format(target, names.items[i], all, error);
    if (!status && !all->n_tracepoints)
        status = fail(error, "\"%s\" leaves no tracepoint to trace", terms[count - 1].text);
    if (!status)
        status = target_store(target, NAME, all, error);
    message_free(all);
    names_free(&names);
    return status;
}

static int plan_tracepoints(void *self, const struct event_term *terms, size_t count,
                            struct plan *plan, struct error *error)
{
    struct tracepoint_source *source = self;

    if (!count)
        return 0;
    if (store_formats(source->target, terms, count, error))
        return -1;
    Tl__Tracepoints *message = source->stored;
    for (size_t i = 0; i < message->n_tracepoints; i++) {
        Tl__Tracepoint *tracepoint = message->tracepoints[i];

        if (!source->formats[i])
            return fail(error, "cannot understand the format of %s; leave it out with -e '!%s'",
                        tracepoint->name, tracepoint->name);
        int start =
            format_plan(source->formats[i], term_for(terms, count, tracepoint->name)->filter,
                        &plan->programs, error);
        if (start < 0)
            return -1;
        printer_prepare(&source->printer, source->formats[i]);
        tracepoint->id = (uint32_t)source->formats[i]->id;
        tracepoint->program = (uint32_t)start;
    }
    return plan_add_source(plan, NAME, message, error);
}

static int receive(void *self, ProtobufCBinaryData data, struct error *error)
{
    struct tracepoint_source *source = self;
    Tl__Tracepoints *stored =
        source->stored ? NULL : tl__tracepoints__unpack(NULL, data.len, data.data);

    if (!stored || stored->n_tracepoints > MAX_TRACEPOINTS) {
        message_free(stored);
        return fail(error, "the list of tracepoints is malformed, or has over %d", MAX_TRACEPOINTS);
    }
    source->stored = stored;
    source->formats = must(calloc(stored->n_tracepoints + 1, sizeof(struct tep_event *)));
    source->record = must(calloc(1, RECORD_ROOM));
    printer_open(&source->printer, source->target);
    printer_add_strings(&source->printer, stored->kernel_strings.data, stored->kernel_strings.len);
    for (size_t i = 0; i < stored->n_tracepoints; i++) {
        Tl__Tracepoint *tracepoint = stored->tracepoints[i];

        source->formats[i] = format_parse(source->printer.tep, tracepoint->name,
                                          tracepoint->format.data, tracepoint->format.len, error);
        /* The agent has no use for the text. */
        tracepoint->format.len = 0;
    }
    stored->kernel_strings.len = 0;
    return 0;
}

static bool decode(void *self, struct event *event)
{
    struct tracepoint_source *source = self;
    const struct row *row = event->row;
    bool known = source->stored && row->id < source->stored->n_tracepoints;
    struct tep_event *format = known ? source->formats[row->id] : NULL;
    const struct payload *fields = row->payload_count ? row->payloads : NULL;

    event->name = known ? source->stored->tracepoints[row->id]->name : "tracepoint";
    if (event->brief)
        return true;
    bool copied = format && fields && fields->tag == 0 && fields->size <= MAX_TRACEPOINT_RECORD;
    size_t size = copied ? COMMON_FIELDS_SIZE + fields->size : 0;
    if (copied) {
        memcpy(source->record + COMMON_FIELDS_SIZE, fields->data, fields->size);
        source->record[size] = '\0';
    }
    if (!copied || !format_fits(format, source->record, size)) {
        values_add(&event->args, VALUE_UNREADABLE, "fields", 0);
        return true;
    }
    if (event->wants_text)
        printer_print(&source->printer, format, source->record, size, &event->text);
    if (!event->text.size)
        format_describe(format, source->record, &event->args);
    return true;
}

static int list(void *self, void (*offer)(void *, const char *, const char *), void *context,
                struct error *error)
{
    const struct tracepoint_source *source = self;
    struct names names = {0};

    /* A kernel without tracefs has none to offer. */
    names_read(&names, source->target, error);
    for (size_t i = 0; i < names.count; i++)
        offer(context, names.items[i], "tracepoint");
    names_free(&names);
    return 0;
}

const struct source_ops tracepoint_source = {
    .name = NAME,
    .kinds = KIND_BIT(ROW_TRACEPOINT),
    .claims = claims,
    .open = open_source,
    .plan = plan_tracepoints,
    .receive = receive,
    .decode = decode,
    .list = list,
    .close = close_source,
};

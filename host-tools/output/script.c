#include "host-tools/output/script.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bpf/stacks.h"
#include "host-tools/base/escape.h"
#include "host-tools/base/put.h"
#include "host-tools/events/symbols_source.h"
#include "host-tools/output/stack_text.h"
#include "host-tools/output/value_text.h"
#include "proto/clock.h"

enum field {
    COMM,
    TID,
    PID,
    CPU,
    TIME,
    EVENT,
    TRACE,
    ADDR,
    IP,
    SYM,
    SYMOFF,
    DSO,
    SRCLINE,
    FIELDS
};

static const char *const field_names[FIELDS] = {"comm",   "tid",   "pid",    "cpu", "time",
                                                "event",  "trace", "addr",   "ip",  "sym",
                                                "symoff", "dso",   "srcline"};

#define BIT(field) (1U << (field))
#define USUAL_FIELDS                                                                               \
    (BIT(COMM) | BIT(TID) | BIT(CPU) | BIT(TIME) | BIT(EVENT) | BIT(TRACE) | BIT(IP) | BIT(SYM) |  \
     BIT(DSO))

struct script {
    struct buffer *out;
    unsigned fields;
    bool hide_stacks;
    struct stack_printer stacks;

    /* These rarely change from one event to the next. */
    struct row_thread thread;
    struct buffer thread_label;
    bool labelled;
};

static int refuse_field(const char *name, size_t length, struct error *error)
{
    error_set(error, "-F has no field \"%.*s\"; choose from", (int)length, name);
    for (size_t i = 0; i < FIELDS; i++) {
        struct error so_far = *error;
        error_set(error, "%s%s %s", so_far.text, i ? "," : "", field_names[i]);
    }
    return -1;
}

/* As in perf, `+name` and `-name` change the usual set. */
static int parse_fields(const char *text, unsigned *fields, struct error *error)
{
    *fields = !text || text[0] == '+' || text[0] == '-' ? USUAL_FIELDS : 0;
    for (const char *at = text; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        const char *name = at + (*at == '+' || *at == '-');
        size_t length = strcspn(name, ",");
        size_t field = 0;
        while (field < FIELDS &&
               (strncmp(field_names[field], name, length) != 0 || field_names[field][length]))
            field++;
        if (field == FIELDS)
            return refuse_field(name, length, error);
        *fields = *at == '-' ? *fields & ~BIT(field) : *fields | BIT(field);
    }
    if (*fields & BIT(SYMOFF))
        *fields |= BIT(SYM);
    if (*fields & (BIT(SYM) | BIT(DSO) | BIT(SRCLINE)) && !(*fields & BIT(ADDR)) &&
        !(text && strstr(text, "-ip")))
        *fields |= BIT(IP);
    return 0;
}

bool script_wants_lines(const struct options *options)
{
    struct error ignored;
    unsigned fields;

    return !options->no_inline || options->format || strcmp(options->subcommand, "script") != 0 ||
           parse_fields(options->fields, &fields, &ignored) || fields & BIT(SRCLINE);
}

static void *open_script(const struct options *options, struct sink *sink, struct error *error)
{
    unsigned fields;

    if (parse_fields(options->fields, &fields, error))
        return NULL;
    struct script *script = must(calloc(1, sizeof *script));
    script->out = &sink->pending;
    script->fields = fields;
    script->hide_stacks = options->hide_stacks;
    script->stacks.parts = (fields & BIT(SYM) ? SHOW_SYMBOL : 0U) |
                           (fields & BIT(SYM) && !options->no_inline ? SHOW_INLINED : 0U) |
                           (fields & BIT(SYMOFF) ? SHOW_OFFSET : 0U) |
                           (fields & BIT(DSO) ? SHOW_DSO : 0U) |
                           (fields & BIT(SRCLINE) ? SHOW_LINE | SHOW_LINE_BELOW : 0U);
    return script;
}

static void close_script(void *self)
{
    struct script *script = self;

    stack_printer_free(&script->stacks);
    buffer_free(&script->thread_label);
    free(script);
}

static void label_thread(struct script *script, const struct row_thread *thread)
{
    struct buffer *label = &script->thread_label;
    unsigned fields = script->fields;

    script->thread = *thread;
    script->labelled = true;
    label->size = 0;
    buffer_reserve(label, 0);
    if (fields & BIT(COMM) && thread->comm[0])
        escape_text(label, thread->comm, strlen(thread->comm), 0);
    else if (fields & BIT(COMM))
        append_format(label, ":%" PRIu32, thread->tid);
    if (fields & BIT(COMM))
        APPEND(label, " ");
    if (fields & BIT(PID))
        append_format(label, "%" PRIu32 "%c", thread->pid, fields & BIT(TID) ? '/' : ' ');
    if (fields & BIT(TID))
        append_format(label, "%" PRIu32 " ", thread->tid);
    if (fields & BIT(CPU))
        append_format(label, "[%03" PRIu32 "] ", thread->cpu);
}

/* Of a hit, only the value: the fields addr and ip show the rest. */
static void write_details(struct buffer *out, const struct event *event)
{
    struct values args = event->args;
    size_t before = out->size;

    if (event->row->kind == ROW_BREAKPOINT)
        args.count = event->row->value_count > 2;
    if (event->text.size)
        escape_text(out, event->text.data, event->text.size, 0);
    else
        values_to_text(out, &args);
    if (event->result.count) {
        append_text(out, out->size > before ? " = " : "= ");
        values_to_text(out, &event->result);
    }
    if (out->size > before)
        APPEND(out, " ");
}

/* Each part ends with a blank. */
static void write_header(struct script *script, const struct event *event)
{
    struct buffer *out = script->out;

    if (!script->labelled ||
        memcmp(&script->thread, &event->row->thread, sizeof script->thread) != 0)
        label_thread(script, &event->row->thread);
    buffer_append(out, script->thread_label.data, script->thread_label.size);
    if (script->fields & BIT(TIME)) {
        char *to = put_unsigned(put_begin(out, 2 * PUT_NUMBER_SIZE), event->time / SECOND);
        put_end(out, PUT(put_digits(PUT(to, "."), event->time % SECOND / 1000, 6), ": "));
    }
    if (script->fields & BIT(EVENT)) {
        escape_text(out, event->name, strlen(event->name), 0);
        APPEND(out, ": ");
    }
    if (script->fields & BIT(TRACE))
        write_details(out, event);
}

static void write_address(struct script *script, const struct event *event, uint64_t address,
                          enum lookup lookup)
{
    struct call call = {address,
                        boot_place_at(target_boot(event->target), event->row, address, lookup)};

    call_print(script->stacks.parts | (lookup == LOOKUP_DATA ? SHOW_RUNNING_ADDRESS : 0U),
               script->out, &call);
    APPEND(script->out, " ");
}

/* Comment lines, which the tools that read perf script skip. */
static void write_note(struct buffer *out, const struct event *event)
{
    if (event->row->kind == ROW_LOST) {
        append_format(out, "# LOST %" PRIu64 " events\n", event->row->values[0]);
    } else if (event->row->kind == ROW_DISARMED) {
        APPEND(out, "# ");
        escape_text(out, event->name, strlen(event->name), 0);
        APPEND(out, " ");
        values_to_text(out, &event->args);
        APPEND(out, "\n");
    }
}

static void write_event(void *self, const struct event *event)
{
    struct script *script = self;
    struct buffer *out = script->out;
    const struct row *row = event->row;
    bool with_stack = event->stack && script->fields & BIT(IP) && !script->hide_stacks;
    size_t start = out->size;

    if (event_is_note(event)) {
        write_note(out, event);
        return;
    }
    write_header(script, event);
    if (row->kind == ROW_BREAKPOINT && script->fields & BIT(ADDR))
        write_address(script, event, row->values[0], LOOKUP_DATA);
    if (row->kind == ROW_BREAKPOINT && script->fields & BIT(IP) && !with_stack)
        write_address(script, event, row->values[1], event_lookup(event->target, row));
    out->size -= out->size > start;
    APPEND(out, "\n");
    if (with_stack) {
        stack_print(&script->stacks, out, event->stack);
        APPEND(out, "\n");
    }
}

const struct output_ops script_output = {"script", READS_EVENTS | WRITES_AT_ONCE, open_script,
                                         write_event, close_script};

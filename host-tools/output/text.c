/* The format "text": a line for each event, as perf trace prints them. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "host-tools/base/escape.h"
#include "host-tools/base/put.h"
#include "host-tools/output/output.h"
#include "host-tools/output/stack_text.h"
#include "host-tools/output/value_text.h"
#include "host-tools/session/target.h"
#include "proto/clock.h"

#define TIME_WIDTH 10
#define DURATION_WIDTH 6
#define HEADER_ROOM (64 + 2 * PUT_NUMBER_SIZE)

#define BOLD "\033[1m"
#define RED "\033[31m"
#define YELLOW "\033[33m"
#define CLEAR_SCREEN "\033[H\033[2J"
#define PLAIN "\033[m"

struct text {
    struct buffer *out;
    bool colour;
    bool wall_clock;
    bool labels_maps;
    const char *clear_before; /* the map whose dump starts a fresh screen, or NULL */
    struct stack_printer stacks;

    /* These rarely change from one line to the next. */
    struct row_thread thread;
    struct buffer thread_label;
    uint64_t second;
    char time_of_day[sizeof "00:00:00."];
};

static void *open_text(const struct options *options, struct sink *sink, struct error *error)
{
    struct text *text = must(calloc(1, sizeof *text));

    (void)error;
    text->out = &sink->pending;
    text->colour = sink_wants_colour(sink);
    text->wall_clock = options->wall_clock;
    text->labels_maps =
        options->map_dumps.count != 1 || options->interval_print || target_count(options) > 1;
    if (options->interval_clear && options->map_dumps.count && isatty(sink->fd))
        text->clear_before = options->map_dumps.items[0];
    text->second = UINT64_MAX;
    text->stacks.parts = SHOW_SYMBOL | SHOW_DSO | SHOW_INLINED | SHOW_LINE;
    return text;
}

static void close_text(void *self)
{
    struct text *text = self;

    buffer_free(&text->thread_label);
    stack_printer_free(&text->stacks);
    free(text);
}

static void paint(const struct text *text, const char *colour)
{
    if (text->colour)
        append_text(text->out, colour);
}

/* With three decimals, right-aligned. */
static inline char *put_milliseconds(char *to, int64_t nanoseconds, int width)
{
    uint64_t microseconds =
        (nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds) / 1000;
    int digits = decimal_digits(microseconds / 1000);
    int padding = width - 4 - digits - (nanoseconds < 0);

    memset(to, ' ', TIME_WIDTH);
    to += padding > 0 ? padding : 0;
    *to = '-';
    to = put_unsigned(to + (nanoseconds < 0), microseconds / 1000);
    return put_few_digits(PUT(to, "."), microseconds % 1000, 3);
}

static char *put_time_of_day(struct text *text, char *to, uint64_t realtime)
{
    if (text->second != realtime / SECOND) {
        struct tm parts = {0};

        text->second = realtime / SECOND;
        localtime_r(&(time_t){(time_t)text->second}, &parts);
        strftime(text->time_of_day, sizeof text->time_of_day, "%T.", &parts);
    }
    return put_digits(stpcpy(to, text->time_of_day), realtime % SECOND / 1000, 6);
}

static void write_times(struct text *text, const struct event *event)
{
    char *to = put_begin(text->out, HEADER_ROOM);
    uint64_t time = target_timeline(event->target, event->time);

    if (text->wall_clock)
        to = put_time_of_day(text, to, target_realtime(event->target, event->time));
    else
        to = put_milliseconds(to, (int64_t)(time - event->first_time), TIME_WIDTH);
    if (event->has_duration)
        to = PUT(put_milliseconds(PUT(to, " ("), (int64_t)event->row->duration, DURATION_WIDTH),
                 " ms): ");
    else
        to = PUT(to, " (         ): ");
    put_end(text->out, to);
}

static void write_thread(struct text *text, const struct row_thread *thread)
{
    struct buffer *label = &text->thread_label;

    if (!label->size || memcmp(&text->thread, thread, sizeof *thread) != 0) {
        text->thread = *thread;
        label->size = 0;
        escape_text(label, thread->comm, strlen(thread->comm), 0);
        char *to = put_unsigned(PUT(put_begin(label, HEADER_ROOM), "/"), thread->tid);
        if (thread->ns_pid)
            to = PUT(put_unsigned(PUT(to, "["), thread->ns_pid), "]");
        put_end(label, PUT(to, " "));
    }
    buffer_append(text->out, label->data, label->size);
}

static void write_call(struct text *text, const struct event *event)
{
    struct buffer *out = text->out;

    paint(text, BOLD);
    escape_text(out, event->name, strlen(event->name), 0);
    paint(text, PLAIN);
    APPEND(out, "(");
    arguments_to_text(out, event);
    APPEND(out, ")");
    if (event->row->kind == ROW_UNFINISHED) {
        paint(text, YELLOW);
        APPEND(out, " <unfinished>");
    } else if (event->result.count) {
        APPEND(out, " = ");
        if (event_failed(event))
            paint(text, RED);
        values_to_text(out, &event->result);
    } else if (event->row->kind == ROW_SYSCALL) {
        APPEND(out, " = ?");
    }
}

static void write_signal(struct buffer *out, const struct event *event)
{
    append_format(out, "--- %s {", event->name);
    values_to_text(out, &event->args);
    APPEND(out, "} ---");
}

static void write_exit(struct buffer *out, const struct values *args)
{
    if (!args->count)
        APPEND(out, "+++ exited +++");
    else if (args->items->type == VALUE_UNSIGNED)
        append_format(out, "+++ exited with %" PRIu64 " +++", args->items->number);
    else
        append_format(out, "+++ killed by %.*s%s +++", (int)args->items->size,
                      (const char *)value_text(args, args->items),
                      args->count > 1 ? " (core dumped)" : "");
}

static void write_lost(struct buffer *out, const struct row *row)
{
    append_format(out, "LOST %" PRIu64 " events", row->values[0]);
    if (row->values[1])
        append_format(out, " and %" PRIu64 " notes", row->values[1]);
}

static void write_gap(struct buffer *out, const struct event *event)
{
    append_format(out, "GAP %ss: ", event->name);
    if (event->args.count)
        escape_text(out, event->args.text.data, event->args.text.size, 0);
}

static void write_map(const struct text *text, const struct event *event)
{
    struct buffer *out = text->out;
    bool is_key = true;

    if (text->clear_before && strcmp(text->clear_before, event->name) == 0)
        APPEND(out, CLEAR_SCREEN);
    if (text->labels_maps)
        append_format(out, "# %s on %s\n", printable(event->name).text, event->target->name);
    for (size_t i = 0; i < event->args.count; is_key = !is_key) {
        struct values part = values_part(&event->args, i);

        if (is_key)
            APPEND(out, "[");
        value_to_text(out, &part);
        append_text(out, is_key ? "] = " : ",\n");
        i += part.count;
    }
}

static void write_event(void *self, const struct event *event)
{
    struct text *text = self;
    uint8_t kind = event->row->kind;

    if (kind == ROW_MAP) {
        write_map(text, event);
        return;
    }
    write_times(text, event);
    if (target_has_company(event->target)) {
        append_text(text->out, event->target->name);
        APPEND(text->out, ": ");
    }
    if (event->row->thread.tid || *event->row->thread.comm)
        write_thread(text, &event->row->thread);
    if (event_is_note(event) && kind != ROW_UNFINISHED)
        paint(text, kind == ROW_LOST || kind == ROW_GAP ? RED : YELLOW);
    if (kind == ROW_LOST)
        write_lost(text->out, event->row);
    else if (kind == ROW_GAP)
        write_gap(text->out, event);
    else if (kind == ROW_SIGNAL)
        write_signal(text->out, event);
    else if (kind == ROW_EXIT)
        write_exit(text->out, &event->args);
    else
        write_call(text, event);
    paint(text, PLAIN);
    APPEND(text->out, "\n");
    if (event->stack)
        stack_print(&text->stacks, text->out, event->stack);
}

const struct output_ops text_output = {"text", READS_EVENTS | WRITES_AT_ONCE, open_text,
                                       write_event, close_text};

/* The format "json": one object a line. */
#include "host-tools/output/json.h"

#include <stdlib.h>

#include "host-tools/base/escape.h"
#include "host-tools/output/output.h"
#include "host-tools/output/stack_text.h"
#include "host-tools/output/value_json.h"
#include "host-tools/session/target.h"

struct json {
    struct buffer *out;
    bool wall_clock;
    struct json_extras extras;
    struct stack_printer stacks;

    /* The keys that stay the same from one event of a thread to the next. */
    const struct target *target;
    struct row_thread thread;
    struct buffer origin;
};

static void *open_json(const struct options *options, struct sink *sink, struct error *error)
{
    struct json *json = must(calloc(1, sizeof *json));

    (void)error;
    json->out = &sink->pending;
    json->wall_clock = options->wall_clock;
    json->stacks.parts = SHOW_AS_JSON | SHOW_INLINED;
    return json;
}

static void close_json(void *self)
{
    struct json *json = self;

    json_extras_free(&json->extras);
    buffer_free(&json->origin);
    stack_printer_free(&json->stacks);
    free(json);
}

void json_thread(struct buffer *out, const struct row_thread *thread)
{
    JSON_NUMBER(out, "pid", thread->pid);
    JSON_NUMBER(out, "tid", thread->tid);
    if (thread->ns_pid)
        JSON_NUMBER(out, "ns_pid", thread->ns_pid);
    APPEND(out, ",\"comm\":");
    escape_json(out, thread->comm, strlen(thread->comm));
}

static void write_origin(struct json *json, const struct event *event)
{
    const struct row_thread *thread = &event->row->thread;

    if (json->target != event->target || memcmp(&json->thread, thread, sizeof *thread) != 0) {
        json->target = event->target;
        json->thread = *thread;
        json->origin.size = 0;
        APPEND(&json->origin, ",\"target\":");
        escape_json(&json->origin, event->target->name, strlen(event->target->name));
        if (*thread->comm || thread->tid) {
            json_thread(&json->origin, thread);
            JSON_NUMBER(&json->origin, "cpu", thread->cpu);
        }
    }
    buffer_append(json->out, json->origin.data, json->origin.size);
}

static void write_return(struct json *json, const struct event *event)
{
    const struct value *result = event->result.count ? event->result.items : NULL;
    struct buffer *out = json->out;
    /* A 32-bit call's result comes sign-extended, which a high address must not be. */
    uint64_t ret = result && result->type == VALUE_ADDRESS ? result->number : event->row->values[0];

    put_end(out, put_signed(PUT(put_begin(out, 8 + PUT_NUMBER_SIZE), ",\"ret\":"), (int64_t)ret));
    if (result && result->type == VALUE_FD && result->size)
        json_extras_add_fd(&json->extras, "ret", value_text(&event->result, result), result->size);
    if (result && result->type == VALUE_ADDRESS)
        put_end(out, PUT(put_hex(PUT(put_begin(out, 16 + PUT_NUMBER_SIZE), ",\"ret_text\":\""),
                                 result->number),
                         "\""));
    if (result && result->type == VALUE_WORDS) {
        APPEND(out, ",\"ret_text\":");
        escape_json(out, value_text(&event->result, result), result->size);
    }
}

static void write_details(struct json *json, const struct event *event)
{
    const struct row *row = event->row;
    struct buffer *out = json->out;

    APPEND(out, ",\"name\":");
    escape_json(out, event->name, strlen(event->name));
    if (row->flags & ROW_COMPAT)
        append_text(out, event->target->facts->arch == TL__ARCH__ARCH_ARM64 ? ",\"abi\":\"arm32\""
                                                                            : ",\"abi\":\"i386\"");
    APPEND(out, ",\"args\":{");
    values_to_json(out, &event->args, &json->extras);
    APPEND(out, "}");
    if (event_has_return(event))
        write_return(json, event);
    if (event->has_duration)
        JSON_NUMBER(out, "duration_ns", row->duration);
    json_extras_flush(out, &json->extras);
    if (event->stack)
        stack_print(&json->stacks, out, event->stack);
}

static void write_map(struct json *json, const struct event *event)
{
    struct buffer *out = json->out;

    APPEND(out, ",\"name\":");
    escape_json(out, event->name, strlen(event->name));
    APPEND(out, ",\"entries\":[");
    for (size_t i = 0; i < event->args.count;) {
        struct values entry = values_part(&event->args, i);

        entry.count += values_span(&event->args, i + entry.count);
        append_text(out, i ? ",{" : "{");
        values_to_json(out, &entry, &json->extras);
        json_extras_flush(out, &json->extras);
        APPEND(out, "}");
        i += entry.count;
    }
    APPEND(out, "]");
}

static void write_event(void *self, const struct event *event)
{
    struct json *json = self;
    struct buffer *out = json->out;

    APPEND(out, "{\"type\":\"");
    append_text(out, event_type_name(event));
    APPEND(out, "\"");
    JSON_NUMBER(out, "time_ns", event->time);
    if (json->wall_clock)
        JSON_NUMBER(out, "realtime_ns", target_realtime(event->target, event->time));
    if (event->target->checkpoint->alignment->error_ns) {
        JSON_NUMBER(out, "timeline_ns", target_timeline(event->target, event->time));
        JSON_NUMBER(out, "timeline_error_ns", event->target->checkpoint->alignment->error_ns);
    }
    write_origin(json, event);
    if (event->row->kind == ROW_MAP) {
        write_map(json, event);
    } else if (event->row->kind != ROW_LOST) {
        write_details(json, event);
    } else {
        JSON_NUMBER(out, "count", event->row->values[0]);
        JSON_NUMBER(out, "notes", event->row->values[1]);
    }
    APPEND(out, "}\n");
}

const struct output_ops json_output = {"json", READS_VALUES | READS_STACKS | WRITES_AT_ONCE,
                                       open_json, write_event, close_json};

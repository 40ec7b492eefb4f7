#include "host-tools/session/bundle.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bpf/augment.h"
#include "bpf/stacks.h"
#include "host-tools/events/symbols_source.h"
#include "host-tools/session/recorder.h"
#include "host-tools/session/replay.h"

#define KALLSYMS "/proc/kallsyms"

struct stream {
    struct target *target;
    struct recorder *recorder;
    uint16_t number;
    struct named_writer names;
    bool has_tracepoints;
};

struct bundle {
    const char *path;
    struct recorder *recorder;
    struct table streams; /* by the address of the target */
    struct buffer payloads;
    struct buffer calls;
    struct buffer hit;
};

static void stream_free(void *stream)
{
    named_writer_free(&((struct stream *)stream)->names);
    free(stream);
}

static void emit(void *context, const struct row *row)
{
    const struct stream *stream = context;

    recorder_add_row(stream->recorder, stream->number, row);
}

static struct stream *stream_of(struct bundle *bundle, struct target *target)
{
    struct stream *stream = table_get(&bundle->streams, (uintptr_t)target);

    if (!stream) {
        stream = must(malloc(sizeof *stream));
        *stream =
            (struct stream){.target = target,
                            .recorder = bundle->recorder,
                            .number = recorder_add_stream(bundle->recorder, target->checkpoint),
                            .names = {.emit = emit, .context = stream}};
        table_put(&bundle->streams, (uintptr_t)target, stream);
    }
    return stream;
}

static void add_payload(struct bundle *bundle, uint8_t tag, const void *data, size_t size)
{
    struct payload payload = {.data = size ? data : "", .size = (uint32_t)size, .tag = tag};

    buffer_append(&bundle->payloads, &payload, sizeof payload);
}

static void name_stack(struct bundle *bundle, struct stream *stream, const struct row *row)
{
    struct event event = {.target = stream->target, .row = row};

    symbols_source.annotate(stream->target->decoders[ROW_MAPPING]->self, &event);
    if (!event.stack)
        return;
    bundle->calls.size = 0;
    for (size_t i = 0; i < event.stack->count; i++)
        named_add_call(&stream->names, &event.stack->calls[i], row->time, &bundle->calls);
    add_payload(bundle, TAG_NAMED_CALLS, bundle->calls.data, bundle->calls.size);
    if (event.stack->cut)
        add_payload(bundle, TAG_STACK_CUT, event.stack->cut, strlen(event.stack->cut));
}

static void name_hit(struct bundle *bundle, struct stream *stream, const struct row *row)
{
    const enum lookup lookups[] = {LOOKUP_DATA, event_lookup(stream->target, row)};

    bundle->hit.size = 0;
    for (size_t i = 0; i < COUNT_OF(lookups); i++) {
        struct call call = {row->values[i], boot_place_at(target_boot(stream->target), row,
                                                          row->values[i], lookups[i])};

        named_add_call(&stream->names, &call, row->time, &bundle->hit);
    }
    add_payload(bundle, TAG_NAMED_HIT, bundle->hit.data, bundle->hit.size);
}

static void copy_payloads(struct bundle *bundle, const struct row *row, int first_tag, int last_tag)
{
    for (size_t i = 0; i < row->payload_count; i++)
        if (row->payloads[i].tag >= first_tag && row->payloads[i].tag <= last_tag)
            buffer_append(&bundle->payloads, &row->payloads[i], sizeof *row->payloads);
}

/* Names take the place of the registers and the copy of the stack. */
static void rewrite_row(struct bundle *bundle, struct stream *stream, const struct row *row)
{
    struct row named = *row;

    bundle->payloads.size = 0;
    copy_payloads(bundle, row, 0, FIRST_COMMON_TAG - 1);
    name_stack(bundle, stream, row);
    if (row->kind == ROW_BREAKPOINT)
        name_hit(bundle, stream, row);
    copy_payloads(bundle, row, TAG_AUGMENT, TAG_AUGMENT);
    named.payloads = (const struct payload *)bundle->payloads.data;
    named.payload_count = (uint32_t)(bundle->payloads.size / sizeof *named.payloads);
    emit(stream, &named);
}

/* A tracepoint's own format prints a function by "%ps" and its like. */
static bool prints_functions(const Tl__Checkpoint *checkpoint)
{
    static const char *const conversions[] = {"%ps", "%pS", "%pf", "%pF"};

    for (size_t i = 0; i < checkpoint->n_state * COUNT_OF(conversions); i++) {
        ProtobufCBinaryData state = checkpoint->state[i / COUNT_OF(conversions)]->data;

        if (state.len && memmem(state.data, state.len, conversions[i % COUNT_OF(conversions)], 3))
            return true;
    }
    return false;
}

static void keep_kallsyms(const struct stream *stream)
{
    const struct target *target = stream->target;

    for (size_t i = 0; i < target->file_count && prints_functions(target->checkpoint); i++)
        if (strcmp(target->files[i]->file->path, KALLSYMS) == 0)
            recorder_write(stream->recorder, stream->number, target->files[i]);
}

static int rewrite_events(struct bundle *bundle, struct stream *stream, const Tl__Events *events,
                          struct error *error)
{
    struct batch_reader *reader = batch_reader_new(events, error);

    if (!reader)
        return -1;
    if (events->kinds & KIND_BIT(ROW_TRACEPOINT) && !stream->has_tracepoints) {
        stream->has_tracepoints = true;
        keep_kallsyms(stream);
    }
    for (const struct row *row; (row = batch_next(reader));)
        if (row->kind >= ROW_FIRST_FACT)
            boot_take_fact(target_boot(stream->target), row);
        else
            rewrite_row(bundle, stream, row);
    recorder_end_rows(bundle->recorder, stream->number, events->complete_until);
    batch_reader_free(reader);
    return 0;
}

static int take(void *context, struct target *target, const Tl__Message *message, uint32_t missing,
                struct error *error)
{
    struct bundle *bundle = context;

    if (!bundle->streams.count && recorder_open(bundle->recorder, bundle->path, error))
        return -1;
    struct stream *stream = stream_of(bundle, target);
    recorder_skip(bundle->recorder, stream->number, missing);
    if (message->body_case == TL__MESSAGE__BODY_ALIGNMENT)
        target_align(target, message->alignment);
    if (message->body_case == TL__MESSAGE__BODY_CHECKPOINT)
        recorder_checkpoint_soon(bundle->recorder, stream->number);
    else if (message->body_case != TL__MESSAGE__BODY_EVENTS)
        recorder_write(bundle->recorder, stream->number, message);
    else if (rewrite_events(bundle, stream, message->events, error))
        return -1;
    return recorder_flush(bundle->recorder, error);
}

static int write_bundle(const struct options *options, const char *from, const char *to,
                        struct error *error)
{
    struct bundle bundle = {.path = to, .recorder = recorder_new(0)};
    int status = replay_messages(options, from, take, &bundle, error);
    struct error later;

    if (!status && !bundle.streams.count)
        status = fail(error, "%s has nothing to bundle", from);
    if (recorder_close(bundle.recorder, status ? &later : error))
        status = -1;
    table_free(&bundle.streams, stream_free);
    buffer_free(&bundle.payloads);
    buffer_free(&bundle.calls);
    buffer_free(&bundle.hit);
    return status;
}

int bundle_convert(const struct options *options, const char *path, struct error *error)
{
    if (!options->bundle)
        return fail(error, "`record` takes -i only with --bundle");
    if (options->term_count || options->pids.count || options->tids.count || options->comms.count ||
        options->paths.count || options->failures_only || options->min_duration ||
        options->max_events || options->keep)
        return fail(error, "a bundle holds all of the recording; choose a part when you read it");
    return write_bundle(options, options->input, path, error);
}

int bundle_in_place(const struct options *options, const char *path, struct error *error)
{
    char *draft = format_string("%s.%d", path, getpid());
    int status = write_bundle(options, path, draft, error);

    if (!status && rename(draft, path))
        status = fail(error, "cannot rename %s: %m", draft);
    if (status) {
        unlink(draft);
        error_prefix(error, "%s is left as a plain recording", path);
    }
    free(draft);
    return status;
}

#include "host-tools/session/viewer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "host-tools/base/messages.h"
#include "host-tools/session/choice.h"
#include "host-tools/session/recorder.h"
#include "host-tools/session/triggers.h"

#define FACT_KINDS (~0ULL << ROW_FIRST_FACT)

void viewer_add_format(struct viewer *viewer, const struct output_ops *format)
{
    viewer->formats[viewer->formats[0] ? 1 : 0] = format;
}

int viewer_open_formats(struct viewer *viewer, struct error *error)
{
    for (size_t i = 0; i < MAX_OUTPUTS && viewer->formats[i]; i++) {
        viewer->outputs[i] = viewer->formats[i]->open(viewer->options, &viewer->sink, error);
        if (!viewer->outputs[i])
            return -1;
        viewer->output_count++;
        viewer->needs |= viewer->formats[i]->needs;
    }
    viewer->event.brief = !(viewer->needs & READS_VALUES);
    viewer->event.wants_text = viewer->needs & READS_TEXT;
    return 0;
}

int viewer_open(struct viewer *viewer, struct error *error)
{
    if (viewer->formats[0] && sink_open(&viewer->sink, viewer->options->output, error))
        return -1;
    return viewer_open_formats(viewer, error);
}

bool viewer_is_full(const struct viewer *viewer)
{
    return viewer->options->max_events && viewer->events >= viewer->options->max_events;
}

static bool is_in_time_range(struct viewer *viewer, const struct event *event)
{
    if (!viewer->has_origin)
        viewer->origin = target_timeline(event->target, event->time);
    viewer->has_origin = true;
    return choice_covers_time(viewer->options, viewer->origin, event);
}

static void decode_gap(struct event *event)
{
    const struct row *row = event->row;

    event->name = row->id ? "end" : "begin";
    if (row->payload_count)
        values_add_string(&event->args, "reason", row->payloads->data, row->payloads->size, false);
}

static bool decode(struct viewer *viewer, const struct target *target, const struct row *row)
{
    const struct source *source = target->decoders[row->kind];
    struct event *event = &viewer->event;

    event->target = target;
    event->row = row;
    event->name = "";
    event->time = row->time;
    event->has_duration = false;
    event->stack = NULL;
    event->text.size = 0;
    values_clear(&event->args);
    values_clear(&event->result);
    if (row->kind == ROW_GAP)
        decode_gap(event);
    else if (row->kind != ROW_LOST && (!source || !source->ops->decode(source->self, event)))
        return false;
    if (row->kind >= ROW_FIRST_FACT || (!target->connection && !is_in_time_range(viewer, event)))
        return false;
    if (row->kind == ROW_LOST)
        viewer->lost += row->values[0];
    if (viewer->options->stop_on.count && triggers_match(viewer->options, event))
        viewer->triggered = true;
    return target->connection || event_is_about_target(event) ||
           choice_includes(viewer->options, event);
}

static void show(struct viewer *viewer, const struct target *target)
{
    struct event *event = &viewer->event;
    bool counts_only = event->row->kind == ROW_SUMMARY;

    if (!viewer->has_shown && !counts_only && event->row->kind != ROW_MAP) {
        viewer->has_shown = true;
        event->first_time = target_timeline(target, event->time);
    }
    for (size_t i = 0; viewer->needs & READS_STACKS && i < target->source_count; i++)
        if (target->sources[i].ops->annotate)
            target->sources[i].ops->annotate(target->sources[i].self, event);
    for (size_t i = 0; i < viewer->output_count; i++)
        if (!counts_only || viewer->formats[i]->needs & READS_COUNTS)
            viewer->formats[i]->event(viewer->outputs[i], event);
    if (!counts_only)
        viewer->events += !event_is_note(event);
    else if (!(event->row->flags & ROW_SO_FAR))
        viewer->events += event->row->values[0];
    sink_spill(&viewer->sink);
}

void viewer_take_row(struct viewer *viewer, const struct target *target, const struct row *row)
{
    if (!viewer_is_full(viewer) && decode(viewer, target, row))
        show(viewer, target);
}

static void record_rewritten(struct viewer *viewer, const struct target *target)
{
    if (!batch_is_empty(viewer->rewriter))
        recorder_write(target->recorder, target->stream,
                       MESSAGE(EVENTS, events, batch_finish(viewer->rewriter)));
}

static void gather(const struct target *target, const struct row *row)
{
    for (size_t i = 0; target->gathers && i < target->source_count; i++)
        if (target->sources[i].ops->gather)
            target->sources[i].ops->gather(target->sources[i].self, row);
}

/* With `rewrite`, the rows that pass the host's own filters are recorded. */
static int take_rows(struct viewer *viewer, const struct target *target, const Tl__Events *events,
                     bool rewrite, struct error *error)
{
    struct batch_reader *reader = batch_reader_new(events, error);

    if (!reader)
        return -1;
    for (const struct row *row; !viewer_is_full(viewer) && (row = batch_next(reader));) {
        bool wanted = decode(viewer, target, row);

        if (wanted)
            show(viewer, target);
        if (wanted && target->recorder && row->kind < ROW_FIRST_NOTE)
            gather(target, row);
        if (rewrite && (wanted || row->kind >= ROW_FIRST_FACT) && batch_add(viewer->rewriter, row))
            record_rewritten(viewer, target);
    }
    if (rewrite)
        record_rewritten(viewer, target);
    batch_reader_free(reader);
    return 0;
}

/* Facts are decoded before their batch is stored, so that the files they ask for come first. */
static int record_facts(struct viewer *viewer, const struct target *target,
                        const Tl__Events *events, struct error *error)
{
    struct batch_reader *reader = batch_reader_new(events, error);

    if (!reader)
        return -1;
    for (const struct row *row; (row = batch_next(reader));)
        if (row->kind >= ROW_FIRST_FACT)
            decode(viewer, target, row);
        else
            gather(target, row);
    batch_reader_free(reader);
    return 0;
}

static int take_events(struct viewer *viewer, const struct target *target,
                       const Tl__Message *message, struct error *error)
{
    const Tl__Events *events = message->events;
    bool rewrite = target->recorder && viewer->options->paths.count;

    if (rewrite && !viewer->rewriter)
        viewer->rewriter = batch_writer_new(RECORDING_VERSION);
    if (rewrite || !target->recorder)
        return take_rows(viewer, target, events, rewrite, error);
    if (viewer->options->stop_on.count) {
        int status = take_rows(viewer, target, events, false, error);

        recorder_write(target->recorder, target->stream, message);
        return status;
    }
    if ((events->kinds & FACT_KINDS || target->gathers) &&
        record_facts(viewer, target, events, error))
        return -1;
    recorder_write(target->recorder, target->stream, message);
    viewer->events += events->events;
    viewer->lost += events->lost;
    return 0;
}

static void take_end(const struct target *target, const Tl__End *end)
{
    if (end->file_full)
        notice("%s: the recording ends here, where it reached --max-size or filled the disk",
               target->name);
    if (end->untracked_threads)
        notice("%s: %" PRIu64 " new threads were not traced, because the agent's table of threads "
               "was full",
               target->name, end->untracked_threads);
    if (end->kernel_skips)
        notice("%s: the kernel skipped Tapline's BPF %" PRIu64 " times because it was already "
               "running on that CPU; so many events may be missing, uncounted",
               target->name, end->kernel_skips);
}

int viewer_take(struct viewer *viewer, struct target *target, const Tl__Message *message,
                struct error *error)
{
    if (message->body_case == TL__MESSAGE__BODY_EVENTS)
        return take_events(viewer, target, message, error);
    if (message->body_case == TL__MESSAGE__BODY_END)
        take_end(target, message->end);
    else if (message->body_case == TL__MESSAGE__BODY_CPU_ONLINE) /* a device recorded itself */
        notice(NEW_CPU_WARNING, target->name, message->cpu_online);
    else if (message->body_case == TL__MESSAGE__BODY_ALIGNMENT)
        target_align(target, message->alignment);
    else if (message->body_case != TL__MESSAGE__BODY_SOURCE)
        return 0;
    else if (target_receive(target, message->source, error))
        return -1;
    if (target->recorder)
        recorder_write(target->recorder, target->stream, message);
    return 0;
}

int viewer_flush(struct viewer *viewer, struct error *error)
{
    return sink_flush(&viewer->sink, error);
}

int viewer_close(struct viewer *viewer, struct error *error)
{
    for (size_t i = 0; i < viewer->output_count; i++)
        viewer->formats[i]->close(viewer->outputs[i]);
    viewer->output_count = 0;
    values_free(&viewer->event.args);
    values_free(&viewer->event.result);
    buffer_free(&viewer->event.text);
    batch_writer_free(viewer->rewriter);
    viewer->rewriter = NULL;
    return sink_close(&viewer->sink, error);
}

int viewer_conclude(const struct viewer *viewer, int status, const struct error *error)
{
    if (status < 0)
        notice("%s", error->text);
    if (status >= 0 && viewer->lost && viewer->options->fail_on_loss) {
        notice("events were lost; trace less, or raise --buffer-size");
        status = -1;
    }
    notice_plain("%" PRIu64 " events, %" PRIu64 " lost", viewer->events, viewer->lost);
    return status < 0 ? EXIT_TAPLINE_FAILED : status;
}

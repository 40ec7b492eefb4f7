#include "host-tools/session/recorder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host-tools/base/sink.h"
#include "host-tools/session/recording.h"
#include "proto/frame.h"

/* Checkpoints come this often, unless that would make them over 1/64 of the file. */
#define CHECKPOINT_SPACING (256U << 10)
#define CHECKPOINT_SHARE 64

#define TOO_SMALL                                                                                  \
    "the symbols and files that the events need do not fit in an eighth of --keep; raise it"

struct stream {
    const Tl__Checkpoint *checkpoint; /* NULL once it has ended */
    uint32_t sequence;
    bool has_events;
    bool has_end;
    size_t until_checkpoint; /* bytes */
    Tl__Message **lasting;   /* what each segment of a flight recording repeats */
    size_t lasting_count;
};

struct recorder {
    struct sink sink;
    struct stream *streams;
    size_t stream_count;
    struct segment_header segment; /* `size` is 0 in a plain recording */
    bool new_segment;
    size_t largest_batch;
    struct batch_writer *rows;
    const char *problem;
};

static void begin_segment(struct recorder *recorder)
{
    recorder->segment.used = 0;
    buffer_append(&recorder->sink.pending, &recorder->segment, sizeof recorder->segment);
}

struct recorder *recorder_new(uint64_t keep)
{
    static const struct recording_header header = RECORDING_HEADER;
    struct recorder *recorder = must(calloc(1, sizeof *recorder));

    recorder->segment = (struct segment_header){SEGMENT_MAGIC, RECORDING_VERSION, 0,
                                                (uint32_t)(keep / SEGMENT_COUNT), 0};
    if (keep)
        begin_segment(recorder);
    else
        buffer_append(&recorder->sink.pending, &header, sizeof header);
    return recorder;
}

bool recorder_makes_file(const char *path)
{
    struct stat file;

    return strcmp(path, "-") != 0 && strcmp(path, "/dev/stdout") != 0 &&
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) != 0 &&
           (stat(path, &file) || S_ISREG(file.st_mode));
}

/* A symbolic link is moved aside like a file. */
int keep_old_recording(const char *path, struct error *error)
{
    char *old = format_string("%s.old", path);
    struct stat file;
    int status = 0;

    if (recorder_makes_file(path) && !stat(path, &file) &&
        (file.st_size ? rename(path, old) : unlink(path)))
        status = fail(error, "cannot move %s to %s: %m; choose another file with -o", path, old);
    free(old);
    return status;
}

int recorder_open(struct recorder *recorder, const char *path, struct error *error)
{
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return fail(error, "a recording is not text; redirect it, or name a file with -o");
    if (keep_old_recording(path, error) || sink_open(&recorder->sink, path, error))
        return -1;
    if (recorder->segment.size && lseek(recorder->sink.fd, 0, SEEK_SET))
        return fail(error, "--keep writes over old events, so it needs a file and not a pipe");
    return recorder_flush(recorder, error);
}

static off_t segment_start(const struct recorder *recorder)
{
    return (off_t)(recorder->segment.serial % SEGMENT_COUNT) * recorder->segment.size;
}

/* The header counts frames only once they are written, so a crash leaves no stale ones in it. */
static void write_out(struct recorder *recorder)
{
    struct sink *sink = &recorder->sink;
    bool grows = recorder->segment.size && sink->pending.size;

    sink_write_pending(sink);
    if (grows && sink->name && !sink->cause &&
        pwrite(sink->fd, &recorder->segment, sizeof recorder->segment, segment_start(recorder)) < 0)
        sink->cause = errno;
}

static bool has_room(const struct recorder *recorder, size_t size)
{
    return sizeof recorder->segment + recorder->segment.used + size <= recorder->segment.size;
}

static bool fits(const struct recorder *recorder, const Tl__Message *message)
{
    return !recorder->segment.size ||
           has_room(recorder, FRAME_HEADER_SIZE + tl__message__get_packed_size(message));
}

/* Gives the frame's size. */
static size_t append(struct recorder *recorder, uint16_t stream, const Tl__Message *message)
{
    size_t before = recorder->sink.pending.size;

    if (!fits(recorder, message)) {
        recorder->problem = TOO_SMALL;
        return 0;
    }
    frame_append(&recorder->sink.pending, stream, recorder->streams[stream].sequence++, message);
    recorder->segment.used += (uint32_t)(recorder->sink.pending.size - before);
    return recorder->sink.pending.size - before;
}

static void next_segment(struct recorder *recorder)
{
    write_out(recorder);
    recorder->segment.serial++;
    recorder->new_segment = true;
    lseek(recorder->sink.fd, segment_start(recorder), SEEK_SET);
    begin_segment(recorder);
    for (size_t i = 0; i < recorder->stream_count; i++) {
        const struct stream *stream = &recorder->streams[i];

        /* Files come first, because reading a checkpoint's state may ask for them. */
        for (size_t j = 0; j < stream->lasting_count; j++)
            append(recorder, (uint16_t)i, stream->lasting[j]);
        if (stream->checkpoint)
            append(recorder, (uint16_t)i,
                   MESSAGE(CHECKPOINT, checkpoint, (Tl__Checkpoint *)stream->checkpoint));
    }
}

static size_t add(struct recorder *recorder, uint16_t stream, const Tl__Message *message)
{
    if (!fits(recorder, message) && recorder->sink.name && !recorder->problem)
        next_segment(recorder);
    return append(recorder, stream, message);
}

static size_t add_checkpoint(struct recorder *recorder, uint16_t stream)
{
    Tl__Checkpoint *checkpoint = (Tl__Checkpoint *)recorder->streams[stream].checkpoint;

    return add(recorder, stream, MESSAGE(CHECKPOINT, checkpoint, checkpoint));
}

uint16_t recorder_add_stream(struct recorder *recorder, const Tl__Checkpoint *checkpoint)
{
    if (recorder->stream_count == UINT16_MAX)
        recorder->problem = "a recording can hold 65535 connections; start another";
    else
        ARRAY_PUSH(recorder->streams, recorder->stream_count)->checkpoint = checkpoint;
    uint16_t stream = (uint16_t)(recorder->stream_count - 1);
    add_checkpoint(recorder, stream);
    return stream;
}

void recorder_end_stream(struct recorder *recorder, const Tl__Checkpoint *checkpoint)
{
    for (size_t i = 0; i < recorder->stream_count; i++) {
        struct stream *stream = &recorder->streams[i];

        if (stream->checkpoint != checkpoint)
            continue;
        /* A target that could not be armed must not look like one whose events were cut off. */
        if (!stream->has_events && !stream->has_end)
            add(recorder, (uint16_t)i, MESSAGE(END, end, &(Tl__End)TL__END__INIT));
        while (stream->lasting_count)
            message_free(stream->lasting[--stream->lasting_count]);
        free((void *)stream->lasting);
        *stream = (struct stream){0};
    }
}

void recorder_checkpoint_soon(struct recorder *recorder, uint16_t stream)
{
    recorder->streams[stream].until_checkpoint = 0;
}

void recorder_write(struct recorder *recorder, uint16_t number, const Tl__Message *message)
{
    struct stream *stream = &recorder->streams[number];

    if (!stream->until_checkpoint) {
        size_t size = add_checkpoint(recorder, number);

        stream->until_checkpoint = MAX(CHECKPOINT_SPACING, CHECKPOINT_SHARE * size);
    }
    size_t size = add(recorder, number, message);
    if (message->body_case == TL__MESSAGE__BODY_EVENTS) {
        stream->has_events = true;
        recorder->largest_batch = MAX(recorder->largest_batch, size);
    }
    stream->has_end = message->body_case == TL__MESSAGE__BODY_END;
    stream->until_checkpoint -= MIN(stream->until_checkpoint, size);
    if (recorder->segment.size &&
        (message->body_case == TL__MESSAGE__BODY_FILE ||
         (message->body_case == TL__MESSAGE__BODY_SOURCE && message->source->lasting)))
        *ARRAY_PUSH(stream->lasting, stream->lasting_count) = message_copy(message);
}

void recorder_add_row(struct recorder *recorder, uint16_t stream, const struct row *row)
{
    if (!recorder->rows)
        recorder->rows = batch_writer_new(RECORDING_VERSION);
    if (batch_add(recorder->rows, row))
        recorder_end_rows(recorder, stream, 0);
}

void recorder_end_rows(struct recorder *recorder, uint16_t stream, uint64_t complete_until)
{
    Tl__Events none = TL__EVENTS__INIT;
    Tl__Events *events = recorder->rows ? batch_finish(recorder->rows) : &none;

    events->complete_until = MAX(events->complete_until, complete_until);
    recorder_write(recorder, stream, MESSAGE(EVENTS, events, events));
}

void recorder_skip(struct recorder *recorder, uint16_t stream, uint32_t frames)
{
    recorder->streams[stream].sequence += frames;
}

static bool is_nearly_full(const struct recorder *recorder)
{
    return !has_room(recorder, MIN(2 * recorder->largest_batch, recorder->segment.size / 4));
}

void recorder_renew(struct recorder *recorder, void (*restate)(void *context), void *context)
{
    if (!recorder->segment.size || recorder->problem)
        return;
    if (!recorder->new_segment && is_nearly_full(recorder))
        next_segment(recorder);
    if (!recorder->new_segment)
        return;
    recorder->new_segment = false;
    restate(context);
    if (recorder->new_segment || is_nearly_full(recorder))
        recorder->problem = TOO_SMALL;
}

int recorder_flush(struct recorder *recorder, struct error *error)
{
    write_out(recorder);
    return recorder->problem ? fail(error, "%s", recorder->problem)
                             : sink_flush(&recorder->sink, error);
}

int recorder_close(struct recorder *recorder, struct error *error)
{
    write_out(recorder);
    int status = sink_close(&recorder->sink, error);

    batch_writer_free(recorder->rows);
    free(recorder->streams);
    free(recorder);
    return status;
}

/* One device in one of its boots, live or recorded: its facts, its sources, and its files. */
#ifndef TAPLINE_SESSION_TARGET_H
#define TAPLINE_SESSION_TARGET_H

#include "host-tools/debuginfo/finder.h"
#include "host-tools/events/source.h"
#include "host-tools/session/connection.h"

struct recorder;

struct source {
    const struct source_ops *ops;
    void *self;
};

struct target {
    const struct options *options; /* with its own -k and --sysroot */
    const char *name;              /* safe to print */
    const Tl__Facts *facts;        /* its clock is set, and its architecture is a known one */
    struct connection *connection; /* NULL for a recording */
    bool gathers;                  /* a recording needs the files that its events lead to */
    uint32_t command_pid;          /* live, once armed; 0 if there is no command */

    struct options own_options;
    Tl__Checkpoint *checkpoint; /* all that is kept of it in a recording, but for files */
    struct source *sources;
    size_t source_count;
    const struct source *decoders[ROW_KINDS];
    struct recorder *recorder; /* borrowed; NULL unless it is being recorded */
    uint16_t stream;
    Tl__Message **files; /* the FileData of a recording */
    size_t file_count;
    struct finder *finder;
    struct finder_options finder_options;
};

/* How to reach one of a run's targets. */
struct target_request {
    size_t index;              /* among the --target options; their count stands for --via */
    struct recorder *recorder; /* or NULL */
    bool for_good;             /* set on a failure that trying again cannot mend */
};

struct target *target_open(const struct options *options, struct target_request *request,
                           struct error *error);

/* The same for a subcommand that takes exactly one. */
struct target *target_connect(const struct options *options, struct recorder *recorder,
                              struct error *error);
struct target *target_from_checkpoint(const struct options *options,
                                      const Tl__Checkpoint *checkpoint, struct error *error);

/* One that is not running yet, to make a plan for. */
struct target *target_imagine(const struct options *options, const char *name, Tl__Facts *facts,
                              struct error *error);
void target_free(struct target *target);

/* Frees all but its name and facts, which outputs may still point to. */
void target_retire(struct target *target);

static inline size_t target_count(const struct options *options)
{
    return options->targets.count + (options->via != NULL);
}

/* The time on the timeline that all targets of the run share. */
static inline uint64_t target_timeline(const struct target *target, uint64_t time)
{
    return time + (uint64_t)target->checkpoint->alignment->offset_ns;
}

static inline bool target_has_company(const struct target *target)
{
    return target->checkpoint->targets > 1;
}

/* Nanoseconds since 1970 by the device's own clock, at a time of its monotonic one. */
static inline uint64_t target_realtime(const struct target *target, uint64_t time)
{
    return time - target->facts->clock->monotonic_ns + (uint64_t)target->facts->clock->realtime_ns;
}

/* For work with no target. The caller frees its `cache`. */
struct finder_options finder_options_from(const struct options *options);

/* For sources. */

/* Finds debug files as -k and --sysroot say. The target owns it. */
struct finder *target_finder(struct target *target);

/* Gives one of a source's own protobuf messages to its `receive`: now, and again whenever this is
 * replayed. */
int target_store(struct target *target, const char *source, const void *message,
                 struct error *error);

/*
 * Replaces `contents` with a file of the device, and puts a NUL after it. What is read while
 * recording is stored, and on replay the same call gives it again.
 */
int target_read_file(struct target *target, const char *path, struct buffer *contents,
                     struct error *error);

/* The same, live only, for a file that replay has no use for. */
int target_fetch_file(struct target *target, const char *path, struct buffer *contents,
                      struct error *error);

/* For the session. */

/* Gives SourceData to its source. */
int target_receive(struct target *target, const Tl__SourceData *data, struct error *error);

/* Keeps what a recording should say of the plan, and writes a checkpoint. */
void target_note_plan(struct target *target, const Tl__Plan *plan);

void target_restate(struct target *target);
void target_align(struct target *target, const Tl__Alignment *alignment);

/* Takes in what a later checkpoint of a recording adds. */
int target_update(struct target *target, const Tl__Checkpoint *checkpoint, struct error *error);

/* Takes the message, which holds FileData. */
void target_keep_file(struct target *target, Tl__Message *message);

/* The caller gives the result to message_free. */
Tl__SourceData *source_data_new(const char *source, const void *message);

#endif

#include "host-tools/session/target.h"

#include <stdlib.h>

#include "host-tools/base/escape.h"
#include "host-tools/base/user_folders.h"
#include "host-tools/cli/config.h"
#include "host-tools/session/recorder.h"
#include "proto/version.h"

Tl__SourceData *source_data_new(const char *source, const void *message)
{
    Tl__SourceData *data = must(malloc(sizeof *data));
    struct buffer packed = {0};

    message_append(&packed, message);
    tl__source_data__init(data);
    data->source = must(strdup(source));
    data->data = (ProtobufCBinaryData){packed.size, packed.data};
    return data;
}

static int open_sources(struct target *target, struct error *error)
{
    target->sources = must(calloc(source_table_size, sizeof *target->sources));
    for (size_t i = 0; i < source_table_size; i++) {
        struct source *source = &target->sources[i];

        source->ops = source_table[i];
        source->self = source->ops->open(target, error);
        if (!source->self)
            return -1;
        target->source_count++;
        for (int kind = 0; kind < ROW_KINDS; kind++)
            if (source->ops->kinds & KIND_BIT(kind))
                target->decoders[kind] = source;
    }
    return 0;
}

/* The state in `checkpoint` is left to the caller. */
static int describe(struct target *target, const Tl__Checkpoint *checkpoint, struct error *error)
{
    Tl__Checkpoint bare = *checkpoint;
    Tl__Alignment unaligned = TL__ALIGNMENT__INIT;
    const Tl__Facts *facts = checkpoint->facts;

    bare.n_state = 0;
    bare.alignment = bare.alignment ? bare.alignment : &unaligned;
    target->checkpoint = message_copy(&bare);
    target->name = must(strdup(printable(checkpoint->target).text));
    target->facts = target->checkpoint->facts;
    if (!facts || !facts->clock)
        return fail(error, "the facts about %s are missing", target->name);
    if (facts->arch != TL__ARCH__ARCH_X86_64 && facts->arch != TL__ARCH__ARCH_ARM64)
        return fail(error,
                    "%s has an architecture that host-decode " TAPLINE_RELEASE
                    " does not know; upgrade host-decode",
                    target->name);
    return 0;
}

static int describe_new(struct target *target, const char *name, Tl__Facts *facts,
                        struct error *error)
{
    const struct options *options = target->options;
    Tl__Checkpoint checkpoint = TL__CHECKPOINT__INIT;

    checkpoint.facts = facts;
    checkpoint.target = (char *)name;
    checkpoint.targets = (uint32_t)target_count(options);
    checkpoint.host_release = (char *)TAPLINE_RELEASE;
    for (size_t i = 0; i < options->term_count; i++)
        *ARRAY_PUSH(checkpoint.events, checkpoint.n_events) = (char *)options->terms[i].text;
    int status = describe(target, &checkpoint, error);
    free((void *)checkpoint.events);
    return status;
}

/* *way, if given, is how to reach it. `name` is NULL for --via. */
static struct target *target_new(const struct options *options, const char *name,
                                 struct connection_options *way)
{
    struct target *target = must(calloc(1, sizeof *target));
    struct target_settings settings = config_settings_of(options, name);

    target->own_options = *options;
    target->own_options.vmlinux = settings.vmlinux;
    target->own_options.sysroots = settings.sysroots;
    target->own_options.builds = settings.builds;
    target->options = &target->own_options;
    if (way)
        *way = (struct connection_options){name ? name : options->via, settings.address,
                                           settings.via, settings.accept_any_key};
    return target;
}

struct target *target_connect(const struct options *options, struct recorder *recorder,
                              struct error *error)
{
    if (target_count(options) > 1) {
        error_set(error, "`%s` takes one --target or --via", options->subcommand);
        return NULL;
    }
    return target_open(options, &(struct target_request){.recorder = recorder}, error);
}

struct target *target_open(const struct options *options, struct target_request *request,
                           struct error *error)
{
    request->for_good = true;
    if (!target_count(options)) {
        error_set(error, "name a device with --target HOST or --via CMD; see host-decode --help");
        return NULL;
    }
    const char *name =
        request->index < options->targets.count ? options->targets.items[request->index] : NULL;
    struct connection_options way;
    struct target *target = target_new(options, name, &way);
    struct recorder *recorder = request->recorder;

    target->connection = connection_open(&way, &request->for_good, error);
    if (!target->connection) {
        target_free(target);
        return NULL;
    }
    Tl__Facts *facts = target->connection->hello->hello->facts;
    int status = describe_new(target, name ? name : facts->hostname, facts, error);
    target->recorder = recorder;
    if (!status && recorder)
        target->stream = recorder_add_stream(recorder, target->checkpoint);
    if (status || open_sources(target, error)) {
        target_free(target);
        return NULL;
    }
    return target;
}

struct target *target_imagine(const struct options *options, const char *name, Tl__Facts *facts,
                              struct error *error)
{
    struct target *target = target_new(options, NULL, NULL);

    if (describe_new(target, name, facts, error) || open_sources(target, error)) {
        target_free(target);
        return NULL;
    }
    return target;
}

struct target *target_from_checkpoint(const struct options *options,
                                      const Tl__Checkpoint *checkpoint, struct error *error)
{
    struct target *target = target_new(options, checkpoint->target, NULL);

    if (describe(target, checkpoint, error) || open_sources(target, error) ||
        target_update(target, checkpoint, error)) {
        target_free(target);
        return NULL;
    }
    return target;
}

void target_retire(struct target *target)
{
    while (target->source_count) {
        const struct source *source = &target->sources[target->source_count - 1];

        source->ops->close(source->self);
        target->source_count--;
    }
    memset((void *)target->decoders, 0, sizeof target->decoders);
    finder_free(target->finder);
    target->finder = NULL;
    connection_close(target->connection);
    target->connection = NULL;
    while (target->file_count)
        message_free(target->files[--target->file_count]);
    if (target->recorder && target->checkpoint)
        recorder_end_stream(target->recorder, target->checkpoint);
    target->recorder = NULL;
}

void target_free(struct target *target)
{
    if (!target)
        return;
    target_retire(target);
    free(target->sources);
    free((void *)target->finder_options.cache);
    free((void *)target->files);
    free((void *)target->own_options.sysroots.items);
    message_free(target->checkpoint);
    free((void *)target->name);
    free(target);
}

static const struct source *find_source(const struct target *target, const char *name)
{
    for (size_t i = 0; i < target->source_count; i++)
        if (strcmp(target->sources[i].ops->name, name) == 0)
            return &target->sources[i];
    return NULL;
}

struct finder_options finder_options_from(const struct options *options)
{
    return (struct finder_options){options->vmlinux, options->sysroots.items,
                                   options->sysroots.count, cache_folder(), options->builds};
}

struct finder *target_finder(struct target *target)
{
    if (!target->finder) {
        target->finder_options = finder_options_from(target->options);
        target->finder = finder_new(&target->finder_options);
    }
    return target->finder;
}

int target_receive(struct target *target, const Tl__SourceData *data, struct error *error)
{
    const struct source *source = find_source(target, data->source);

    return source && source->ops->receive ? source->ops->receive(source->self, data->data, error)
                                          : 0;
}

/* Takes `data`. */
static int add_state(struct target *target, Tl__SourceData *data, struct error *error)
{
    *ARRAY_PUSH(target->checkpoint->state, target->checkpoint->n_state) = data;
    return target_receive(target, data, error);
}

int target_store(struct target *target, const char *source, const void *message,
                 struct error *error)
{
    if (target->recorder)
        recorder_checkpoint_soon(target->recorder, target->stream);
    return add_state(target, source_data_new(source, message), error);
}

void target_restate(struct target *target)
{
    for (size_t i = 0; i < target->source_count; i++)
        if (target->sources[i].ops->restate)
            target->sources[i].ops->restate(target->sources[i].self);
}

void target_align(struct target *target, const Tl__Alignment *alignment)
{
    target->checkpoint->alignment->offset_ns = alignment->offset_ns;
    target->checkpoint->alignment->error_ns = alignment->error_ns;
}

int target_update(struct target *target, const Tl__Checkpoint *checkpoint, struct error *error)
{
    if (checkpoint->alignment)
        target_align(target, checkpoint->alignment);
    if (checkpoint->plan && !target->checkpoint->plan)
        target->checkpoint->plan = message_copy(checkpoint->plan);
    for (size_t i = target->checkpoint->n_state; i < checkpoint->n_state; i++)
        if (add_state(target, message_copy(checkpoint->state[i]), error))
            return -1;
    return 0;
}

void target_note_plan(struct target *target, const Tl__Plan *plan)
{
    Tl__Plan bare = TL__PLAN__INIT;
    Tl__Scope scope = *plan->scope;
    Tl__Command command = TL__COMMAND__INIT;

    /* The environment often holds secrets, and decoding has no use for it. */
    if (scope.command) {
        command = *scope.command;
        command.n_env = 0;
        scope.command = &command;
    }
    bare.scope = &scope;
    bare.record_max = plan->record_max;
    bare.buffer_bytes = plan->buffer_bytes;
    bare.max_events = plan->max_events;
    target->checkpoint->plan = message_copy(&bare);
    if (target->recorder)
        recorder_checkpoint_soon(target->recorder, target->stream);
}

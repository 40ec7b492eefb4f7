#include "host-tools/session/plan.h"

#include <stdlib.h>
#include <sys/param.h>

#include "host-tools/base/escape.h"
#include "host-tools/session/kernel_types.h"
#include "host-tools/session/target.h"
#include "proto/deflate.h"

#define BASE_RECORD_SIZE (32U << 10)

/* By default the rings take 4 MiB, or this share of a small device's memory. */
#define DEFAULT_BUFFER_SIZE (4U << 20)
#define MEMORY_SHARE 32

int plan_add_source(struct plan *plan, const char *source, const void *message, struct error *error)
{
    const Tl__Hello *agent = plan->agent;
    bool offered = false;

    for (size_t i = 0; i < agent->n_sources; i++)
        offered = offered || strcmp(agent->sources[i], source) == 0;
    if (!offered)
        return fail(error, "tapline-agent %s on %s cannot capture %s; upgrade the agent",
                    printable(agent->release).text, plan->target->name, source);
    *ARRAY_PUSH(plan->message.sources, plan->message.n_sources) = source_data_new(source, message);
    return 0;
}

void plan_make_room(struct plan *plan, uint32_t bytes)
{
    plan->message.record_max += bytes;
}

static int plan_source(struct plan *plan, const struct source *source, struct error *error)
{
    const struct options *options = plan->target->options;
    struct event_term *terms = NULL;
    size_t count = 0;

    for (size_t i = 0; i < options->term_count; i++)
        if (source_claiming(options->terms[i].text) == source->ops)
            *ARRAY_PUSH(terms, count) = options->terms[i];
    int status = source->ops->plan ? source->ops->plan(source->self, terms, count, plan, error) : 0;
    free(terms);
    return status;
}

static void plan_scope(const struct options *options, Tl__Scope *scope, Tl__Command *command)
{
    tl__command__init(command);
    command->n_argv = options->arguments.count;
    command->argv = (char **)options->arguments.items;
    command->n_env = options->env.count;
    command->env = (char **)options->env.items;
    command->cwd = (char *)options->cwd;
    command->user = (char *)options->user;

    tl__scope__init(scope);
    scope->command = command->n_argv ? command : NULL;
    scope->n_pids = options->pids.count;
    scope->pids = options->pids.items;
    scope->n_tids = options->tids.count;
    scope->tids = options->tids.items;
    scope->n_comms = options->comms.count;
    scope->comms = (char **)options->comms.items;
    scope->cgroup = (char *)options->cgroup;
    scope->everything = options->everything || !(scope->command || scope->n_pids || scope->n_tids);
}

static Tl__Deflated *deflated_copy(const void *data, size_t size)
{
    struct buffer storage = {0};
    Tl__Deflated deflated = deflate_bytes(data, size, &storage);
    Tl__Deflated *copy = message_copy(&deflated);

    buffer_free(&storage);
    return copy;
}

static Tl__Plan *finish(struct plan *plan, struct error *error)
{
    struct buffer types = {0};

    if (plan->programs.count > MAX_PLAN_STEPS) {
        error_set(error,
                  "capturing these events takes %zu steps, and the limit is %d; ask for "
                  "fewer events or arguments",
                  plan->programs.count, MAX_PLAN_STEPS);
        return NULL;
    }
    Tl__Plan *whole = message_copy(&plan->message);
    whole->steps = deflated_copy(plan->programs.steps, plan->programs.count * sizeof(struct step));
    buffer_append(&plan->types, "", 1);
    kernel_types_to_send(plan->target, (char *)plan->types.data, &types);
    whole->types = types.size ? deflated_copy(types.data, types.size) : NULL;
    buffer_free(&types);
    return whole;
}

Tl__Plan *plan_make(struct target *target, const Tl__Hello *agent, struct error *error)
{
    const struct options *options = target->options;
    struct plan plan = {.target = target, .agent = agent, .message = TL__PLAN__INIT};
    Tl__Command command;
    Tl__Scope scope;
    int status = 0;

    plan_scope(options, &scope, &command);
    buffer_append(&plan.types, agent->kernel_types, strlen(agent->kernel_types));
    plan.message.scope = &scope;
    plan.message.record_max = BASE_RECORD_SIZE;
    plan.message.buffer_bytes =
        (uint32_t)(options->buffer_size
                       ? options->buffer_size
                       : MIN(DEFAULT_BUFFER_SIZE, target->facts->memory_bytes / MEMORY_SHARE));
    plan.message.max_events = options->paths.count ? 0 : options->max_events;
    plan.message.report_progress = target_has_company(target);
    plan.message.format = RECORDING_VERSION;
    for (size_t i = 0; !status && i < target->source_count; i++)
        status = plan_source(&plan, &target->sources[i], error);
    Tl__Plan *whole = status ? NULL : finish(&plan, error);

    for (size_t i = 0; i < plan.message.n_sources; i++)
        message_free(plan.message.sources[i]);
    free((void *)plan.message.sources);
    programs_free(&plan.programs);
    buffer_free(&plan.types);
    return whole;
}

int plan_and_arm(struct target *target, struct error *error)
{
    Tl__Plan *plan = plan_make(target, target->connection->hello->hello, error);
    Tl__Message *ready = plan ? connection_ask(target->connection, MESSAGE(PLAN, plan, plan),
                                               TL__MESSAGE__BODY_READY, error)
                              : NULL;
    int status = ready ? 0 : -1;

    if (ready) {
        target->command_pid = ready->ready->command_pid;
        target_note_plan(target, plan);
    }
    for (size_t i = 0; !status && i < target->source_count; i++)
        if (target->sources[i].ops->ready)
            status = target->sources[i].ops->ready(target->sources[i].self, error);
    message_free(ready);
    message_free(plan);
    return status;
}

#include "agent/capture.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "agent/maps.h"
#include "proto/clock.h"
#include "proto/deflate.h"
#include "proto/version.h"

#define TICK (50 * MILLISECOND)
#define RETRY (1 * MILLISECOND) /* when a drain has to wait for a record being written */
#define TICKS_PER_CHORES 2
#define TICKS_PER_SWEEP 20
#define COMMAND_GRACE SECOND /* from SIGTERM to SIGKILL */

/* A ring holds milliseconds of a busy program's calls, so the agent must not queue behind it. */
#define AGENT_NICE (-20)

#define EACH_SOURCE(capture, op, ...)                                                              \
    for (struct source *source = (capture)->sources;                                               \
         source < (capture)->sources + (capture)->source_count; source++)                          \
        if (source->ops->op)                                                                       \
    source->ops->op(source->self, ##__VA_ARGS__)

static int open_source(struct capture *capture, const Tl__SourceData *plan, struct error *error)
{
    for (size_t i = 0; i < source_table_size; i++) {
        if (strcmp(source_table[i]->name, plan->source) != 0)
            continue;
        void *self = source_table[i]->open(capture, plan->data, error);
        if (!self)
            return -1;
        *ARRAY_PUSH(capture->sources, capture->source_count) =
            (struct source){source_table[i], self};
        return 0;
    }
    return fail(error,
                "tapline-agent " TAPLINE_RELEASE " has no event source \"%s\"; upgrade the "
                "agent",
                plan->source);
}

/* Much of a session's start is the verifier's reading of the capture machine. */
static void plan_steps(struct tracer *tracer, const struct step *steps, size_t count)
{
    bpf_map__set_max_entries(tracer_map(tracer, "steps"), (uint32_t)count + 1);
    for (size_t i = 0; i < count; i++) {
        tracer->settings->has_steps |= steps[i].op != STEP_END;
        tracer->settings->has_file_steps |= steps[i].op == STEP_FILE;
    }
}

static int load(struct capture *capture, struct error *error)
{
    const Tl__Plan *plan = capture->plan;

    if (inflate_bytes(plan->steps, &capture->steps, error))
        return -1;
    const struct step *steps = (const struct step *)capture->steps.data;
    size_t step_count = capture->steps.size / sizeof *steps;
    if (step_count > MAX_PLAN_STEPS)
        return fail(error, "the plan has %zu steps, and the limit is %d", step_count,
                    MAX_PLAN_STEPS);
    capture->tracer = tracer_open(plan->types, error);
    if (!capture->tracer || scope_plan(capture->tracer, plan->scope, error) ||
        lanes_plan(capture->tracer, plan->buffer_bytes, plan->record_max, error))
        return -1;
    plan_steps(capture->tracer, steps, step_count);
    for (size_t i = 0; i < plan->n_sources; i++)
        if (open_source(capture, plan->sources[i], error))
            return -1;
    if (tracer_load(capture->tracer, error))
        return -1;
    return map_fill_shared(tracer_map(capture->tracer, "steps"), steps, step_count, error);
}

static void doorbell_rang(void *context, int fd)
{
    struct capture *capture = context;

    (void)fd;
    lanes_answer(capture->lanes);
    capture->hurry = true;
}

static int arm(struct capture *capture, struct error *error)
{
    capture->lanes = lanes_open(capture->tracer, &capture->threads, &capture->drain, error);
    if (!capture->lanes)
        return -1;
    loop_watch(capture->loop, lanes_doorbell(capture->lanes), doorbell_rang, capture);
    if (scope_open(&capture->scope, capture->tracer, capture->loop, capture->plan->scope,
                   capture->command ? (uint32_t)capture->command->pid : 0, error))
        return -1;
    for (size_t i = 0; i < capture->source_count; i++) {
        const struct source *source = &capture->sources[i];

        if (source->ops->arm && source->ops->arm(source->self, error))
            return -1;
    }
    return 0;
}

struct capture *capture_new(const Tl__Plan *plan, struct link *link, struct loop *loop,
                            int *exit_status, struct error *error)
{
    if (!plan->scope) {
        error_set(error, "the plan does not say what to trace");
        return NULL;
    }
    struct capture *capture = must(calloc(1, sizeof *capture));
    const Tl__Command *command = plan->scope->command;
    bool has_command = command && command->n_argv;

    capture->plan = plan;
    capture->link = link;
    capture->loop = loop;
    if (has_command)
        capture->command = command_new(command, link, loop, exit_status, error);
    drain_open(&capture->drain, link, plan);
    if ((has_command && !capture->command) || load(capture, error) || arm(capture, error)) {
        capture_free(capture);
        return NULL;
    }
    return capture;
}

void capture_free(struct capture *capture)
{
    if (!capture)
        return;
    command_free(capture->command);
    capture->command = NULL;
    while (capture->source_count--)
        capture->sources[capture->source_count].ops->close(
            capture->sources[capture->source_count].self);
    free(capture->sources);
    scope_close(&capture->scope);
    hotplug_close(&capture->hotplug);
    if (capture->lanes)
        loop_forget(capture->loop, lanes_doorbell(capture->lanes));
    lanes_close(capture->lanes);
    tracer_close(capture->tracer);
    drain_close(&capture->drain);
    threads_free(&capture->threads);
    buffer_free(&capture->steps);
    free(capture);
}

void capture_start(struct capture *capture)
{
    if (capture->state != CAPTURE_ARMED)
        return;
    capture->state = CAPTURE_RUNNING;
    capture->drain.time = now_ns();
    setpriority(PRIO_PROCESS, 0, AGENT_NICE);
    EACH_SOURCE(capture, start);
    capture->tracer->shared->live = true;
    if (capture->command)
        command_start(capture->command);
    /* The first tick comes early, so that the first events do. */
    capture->next_tick = now_ns() + TICK / 10;
}

void capture_stop(struct capture *capture)
{
    if (capture->state >= CAPTURE_STOPPING)
        return;
    capture->state = CAPTURE_STOPPING;
    capture->tracer->shared->live = false;
    EACH_SOURCE(capture, stop);
    capture->stop_time = now_ns();
    if (capture->command) {
        command_signal(capture->command, SIGTERM);
        command_signal(capture->command, SIGCONT);
    }
}

static void reap(struct capture *capture)
{
    struct command *command = capture->command;
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
        if (command && pid == command->pid && !WIFSTOPPED(status)) {
            command->ended = true;
            command->wait_status = status;
        }
        EACH_SOURCE(capture, child_changed, pid, status);
    }
    if (command && command->ended)
        capture_stop(capture);
}

static void do_chores(struct capture *capture)
{
    EACH_SOURCE(capture, tick);
    hidden_update(&capture->scope.hidden);
    if (capture->ticks % TICKS_PER_SWEEP == 0) {
        threads_sweep(&capture->threads, capture->tracer);
        hotplug_look(&capture->hotplug, capture->link);
    }
    if (!capture->command && scope_is_over(&capture->scope))
        capture_stop(capture);
}

static uint64_t work_running(struct capture *capture)
{
    uint64_t now = now_ns();
    bool tick = now >= capture->next_tick;

    if (!tick && !capture->hurry && !capture->drain.blocked)
        return capture->next_tick;
    bool complete = drain_run(&capture->drain);
    capture->hurry = !complete && !capture->drain.blocked;
    if (tick) {
        capture->next_tick = now + TICK;
        if (++capture->ticks % TICKS_PER_CHORES == 0 && !capture->drain.blocked &&
            capture->drain.time + TICK > now)
            do_chores(capture);
        if (!capture->drain.blocked)
            drain_flush(&capture->drain, capture->plan->report_progress);
    }
    if (!capture->drain.events_left)
        capture_stop(capture);
    return capture->hurry || capture->state != CAPTURE_RUNNING ? now + RETRY : capture->next_tick;
}

static void send_end(struct capture *capture)
{
    struct command *command = capture->command;
    Tl__End end = TL__END__INIT;

    hotplug_look(&capture->hotplug, capture->link);
    if (command) {
        command_finish(command);
        end.has_command = true;
        end.wait_status = command->ended ? (uint32_t)command->wait_status : SIGKILL;
        end.exec_failure = command->report->error.text;
    }
    end.cut_short = capture->cut_short;
    end.untracked_threads = capture->tracer->shared->untracked;
    end.kernel_skips = tracer_skips(capture->tracer);
    link_send(capture->link, MESSAGE(END, end, &end));
    capture->state = CAPTURE_OVER;
}

static uint64_t work_stopping(struct capture *capture)
{
    struct drain *drain = &capture->drain;
    uint64_t now = now_ns();

    if (!capture->drained) {
        /* A program that saw `live` just in time has finished by a moment after it was cleared. */
        if (drain->events_left && (!drain_run(drain) || drain->time < capture->stop_time + RETRY))
            return now + (drain->blocked ? TICK : RETRY);
        capture->drained = true;
        EACH_SOURCE(capture, finish);
        drain_flush(drain, false);
    }
    if (capture->command && !capture->command->ended) {
        if (now >= capture->stop_time + COMMAND_GRACE)
            command_signal(capture->command, SIGKILL);
        /* A process stuck in the kernel cannot hold the session open. */
        if (now < capture->stop_time + 3 * COMMAND_GRACE)
            return now + TICK;
    }
    send_end(capture);
    return now;
}

uint64_t capture_work(struct capture *capture)
{
    uint64_t deadline = NEVER;

    if (loop_took_signal(SIGCHLD))
        reap(capture);
    if (capture->state == CAPTURE_RUNNING)
        deadline = work_running(capture);
    else if (capture->state == CAPTURE_STOPPING)
        deadline = work_stopping(capture);
    if (capture->command && capture->state != CAPTURE_OVER)
        command_pace(capture->command);
    return deadline;
}

void capture_send(struct capture *capture, const char *source, const void *message)
{
    Tl__SourceData data = TL__SOURCE_DATA__INIT;
    struct buffer packed = {0};

    message_append(&packed, message);
    data.source = (char *)source;
    data.data = (ProtobufCBinaryData){packed.size, packed.data};
    link_send(capture->link, MESSAGE(SOURCE, source, &data));
    buffer_free(&packed);
}

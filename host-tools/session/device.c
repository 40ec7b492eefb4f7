#include "host-tools/session/device.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "host-tools/base/messages.h"
#include "host-tools/session/plan.h"
#include "proto/clock.h"

#define RETRY_INTERVAL (500 * MILLISECOND)
#define STOP_SILENCE (15 * SECOND)
#define LAG_LIMIT SECOND /* a silent target holds up the others' events no longer than this */

enum gap_edge {
    GAP_BEGINS,
    GAP_ENDS,
};

void device_free(struct device *device)
{
    while (device->target_count)
        target_free(device->targets[--device->target_count]);
    free((void *)device->targets);
}

struct target *device_target(const struct device *device)
{
    return device->target_count ? device->targets[device->target_count - 1] : NULL;
}

static void give_up(struct device *device, int exit_status)
{
    device->state = DEVICE_DONE;
    device->exit_status = exit_status;
}

static bool has_rebooted(const struct target *before, const struct target *now)
{
    return strcmp(before->facts->boot_id, now->facts->boot_id) != 0 ||
           now->facts->clock->monotonic_ns < before->facts->clock->monotonic_ns;
}

static int arm(struct device *device, struct target *target)
{
    const struct options *options = device->options;
    const struct target *before = device_target(device);

    /* A command is never run twice, and pids do not outlast a boot. */
    if (before)
        target->own_options.arguments.count = 0;
    if (before && (options->pids.count || options->tids.count) && has_rebooted(before, target))
        return fail(&device->error,
                    "%s has rebooted, so the processes of -p and -t are gone; "
                    "choose them with --comm instead",
                    target->name);
    if (target_has_company(target) || options->reconnect) {
        if (clock_sync_begin(&device->clock, target->connection, &device->error))
            return -1;
        target_align(target, &device->clock.best);
    }
    return plan_and_arm(target, &device->error);
}

void device_connect(struct device *device)
{
    struct target *target = target_open(device->options, &device->request, &device->error);
    bool retries = device->target_count || device->options->wait;
    int exit_status = -1;

    if (target && !arm(device, target)) {
        *ARRAY_PUSH(device->targets, device->target_count) = target;
        device->state = DEVICE_ARMED;
        device->stopping = device->rearming = false;
        if (target_has_company(target))
            notice("%s: its clock is aligned to within %.3f ms", target->name,
                   (double)device->clock.best.error_ns / MILLISECOND);
        return;
    }
    if (target) {
        device->request.for_good = !target->connection->broken;
        exit_status = target->connection->exit_status ? target->connection->exit_status : -1;
        target_free(target);
    }
    if (!retries || device->request.for_good)
        give_up(device, exit_status);
    else if (!device->next_try)
        notice("%s; waiting for it", device->error.text);
    device->next_try = now_ns() + RETRY_INTERVAL;
}

/* Puts a message of the host's own into the target's stream. */
static int insert(struct device *device, const Tl__Message *message, struct error *error)
{
    return order_take(device->order, device_target(device), message_copy(message), error);
}

static int mark_gap(struct device *device, enum gap_edge edge, uint64_t time, const char *reason,
                    struct error *error)
{
    struct batch_writer *writer = batch_writer_new(RECORDING_VERSION);
    struct payload text = {.data = (const uint8_t *)reason, .size = (uint32_t)strlen(reason)};

    batch_add(
        writer,
        &(struct row){
            .kind = ROW_GAP, .id = edge, .time = time, .payloads = &text, .payload_count = 1});
    int status = insert(device, MESSAGE(EVENTS, events, batch_finish(writer)), error);
    batch_writer_free(writer);
    return status;
}

static uint64_t last_complete(const struct device *device)
{
    return device->complete_until ? device->complete_until
                                  : device_target(device)->facts->clock->monotonic_ns;
}

/* Ends the target's stream where its last batch did. `device->error` says what happened. */
static int cut_short(struct device *device, bool may_return, struct error *error)
{
    Tl__End end = TL__END__INIT;

    if (may_return && device->options->reconnect && !device->stopping) {
        notice("%s; reconnecting", device->error.text);
        device->state = DEVICE_AWAY;
        device->next_try = now_ns();
    } else {
        give_up(device, -1);
    }
    end.cut_short = true;
    if (mark_gap(device, GAP_BEGINS, last_complete(device), device->error.text, error))
        return -1;
    return insert(device, MESSAGE(END, end, &end), error);
}

static int end_gap(struct device *device, uint64_t time, struct error *error)
{
    const struct target *target = device_target(device);
    bool rebooted = has_rebooted(device->targets[device->target_count - 2], target);

    notice("%s: tracing again%s", target->name, rebooted ? ", after a reboot" : "");
    return mark_gap(device, GAP_ENDS, time,
                    rebooted ? "the device has rebooted" : "the same boot goes on", error);
}

int device_start(struct device *device, bool confirm, struct error *error)
{
    struct target *target = device_target(device);

    device->state = DEVICE_RUNNING;
    device->last_heard = now_ns();
    device->complete_until = 0;
    order_add_target(device->order, target);
    connection_send(target->connection, EMPTY_MESSAGE(START, start));
    if (!confirm && device->target_count == 1)
        return 0;
    /* The agent answers in turn, so by this time of its clock it was capturing. */
    Tl__Message *answer = connection_ask(target->connection, EMPTY_MESSAGE(READ_CLOCK, read_clock),
                                         TL__MESSAGE__BODY_CLOCK, &device->error);
    if (!answer)
        return cut_short(device, target->connection->broken, error);
    int status = device->target_count > 1 ? end_gap(device, answer->clock->monotonic_ns, error) : 0;
    message_free(answer);
    return status;
}

bool device_interrupt(struct device *device)
{
    if (device->state != DEVICE_RUNNING || !device_target(device)->command_pid)
        return false;
    if (!device->interrupted)
        connection_send(device_target(device)->connection, MESSAGE(SIGNAL, signal, SIGINT));
    device->interrupted = true;
    return true;
}

void device_stop(struct device *device)
{
    if (device->state == DEVICE_AWAY)
        give_up(device, device->target_count ? 0 : -1);
    if (device->state != DEVICE_RUNNING || device->stopping)
        return;
    connection_send(device_target(device)->connection, EMPTY_MESSAGE(STOP, stop));
    device->stopping = true;
    device->last_heard = now_ns();
}

static void take_output(const Tl__Output *output)
{
    if (output->dropped)
        notice("%" PRIu64 " bytes of the command's output were dropped while this host was stalled",
               output->dropped);
    relay_output(output->data.data, output->data.len);
}

static void take_end(struct device *device, const Tl__End *end)
{
    int status = (int)(end->wait_status & 0xffff);

    if (*end->exec_failure)
        notice("%s", end->exec_failure);
    give_up(device, !end->has_command   ? 0
                    : WIFEXITED(status) ? WEXITSTATUS(status)
                                        : 128 + WTERMSIG(status));
}

/* Only a new plan covers that CPU again, and making one would end a command. */
static int take_new_cpu(struct device *device, uint32_t cpu, struct error *error)
{
    struct target *target = device_target(device);

    error_set(&device->error, NEW_CPU_WARNING, target->name, cpu);
    if (device->options->reconnect && !target->command_pid && !device->stopping) {
        device->rearming = true;
        connection_send(target->connection, EMPTY_MESSAGE(STOP, stop));
        return 0;
    }
    notice("%s; without a command, --reconnect arms it", device->error.text);
    return mark_gap(device, GAP_BEGINS, last_complete(device), device->error.text, error);
}

/* Takes the message. */
static int take(struct device *device, Tl__Message *message, struct error *error)
{
    struct target *target = device_target(device);
    Tl__Message__BodyCase kind = message->body_case;
    int status = 0;

    if (kind == TL__MESSAGE__BODY_EVENTS)
        device->complete_until = message->events->complete_until;
    if (kind == TL__MESSAGE__BODY_END && !message->end->cut_short &&
        (!device->rearming || device->stopping))
        take_end(device, message->end);
    if (kind == TL__MESSAGE__BODY_EVENTS || kind == TL__MESSAGE__BODY_SOURCE ||
        device->state == DEVICE_DONE)
        return order_take(device->order, target, message, error);

    if (kind == TL__MESSAGE__BODY_OUTPUT) {
        take_output(message->output);
    } else if (kind == TL__MESSAGE__BODY_CLOCK && clock_sync_take(&device->clock, message->clock)) {
        status = insert(device, MESSAGE(ALIGNMENT, alignment, &device->clock.best), error);
    } else if (kind == TL__MESSAGE__BODY_CPU_ONLINE) {
        status = take_new_cpu(device, message->cpu_online, error);
    } else if (kind == TL__MESSAGE__BODY_END) {
        if (!device->rearming)
            error_set(&device->error, "%s: the agent was told to end", target->name);
        status = cut_short(device, true, error);
    }
    message_free(message);
    return status;
}

int device_read(struct device *device, struct error *error)
{
    struct target *target = device_target(device);
    Tl__Message *message;

    if (device->state != DEVICE_RUNNING)
        return 0;
    clock_sync_poll(&device->clock, target->connection);
    const struct buffer *received = &target->connection->link.received;
    size_t before = received->size;
    int got = connection_receive(target->connection, &message, &device->error);
    /* On a slow line, one message may take many seconds to come. */
    if (received->size > before)
        device->last_heard = now_ns();
    if (got < 0)
        return cut_short(device, target->connection->broken, error) ? -1 : 1;
    if (got > 0) {
        int status = take(device, message, error);

        device->last_heard = now_ns();
        return status ? -1 : 1;
    }
    uint64_t silence = now_ns() - device->last_heard;
    if (device->stopping && silence > STOP_SILENCE) {
        error_set(&device->error,
                  "%s: the agent did not finish the session; its last events are "
                  "missing",
                  target->name);
        return cut_short(device, false, error) ? -1 : 1;
    }
    return silence > LAG_LIMIT ? order_pass_over(device->order, target, error) : 0;
}

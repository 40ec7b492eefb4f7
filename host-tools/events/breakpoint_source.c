#include "host-tools/events/breakpoint_source.h"

#include <inttypes.h>
#include <stdlib.h>

#include "bpf/stacks.h"
#include "host-tools/base/messages.h"
#include "host-tools/breakpoints/resolve.h"
#include "host-tools/events/symbols_source.h"

#define NAME "breakpoints"
#define MAX_BREAKPOINTS 32
#define DEFAULT_MAX_RATE 5000

struct breakpoints {
    struct target *target;
    Tl__BreakpointPlan *plan;
};

static const Tl__Watch *watch_of(const struct breakpoints *self, size_t index)
{
    return self->plan && index < self->plan->n_watches ? self->plan->watches[index] : NULL;
}

const Tl__Watch *target_watch(const struct target *target, size_t index)
{
    return watch_of(target->decoders[ROW_BREAKPOINT]->self, index);
}

bool breakpoint_traps_after(const struct target *target, const struct row *row)
{
    const Tl__Watch *watch = target_watch(target, row->id);

    return target->facts->arch == TL__ARCH__ARCH_X86_64 && watch && watch->access != ACCESS_EXECUTE;
}

static bool claims(const char *term)
{
    return strncmp(term, "mem:", strlen("mem:")) == 0;
}

static void *open_breakpoints(struct target *target, struct error *error)
{
    struct breakpoints *self = must(calloc(1, sizeof *self));

    (void)error;
    self->target = target;
    return self;
}

static void close_breakpoints(void *self)
{
    message_free(((struct breakpoints *)self)->plan);
    free(self);
}

static int resolve_all(const struct event_term *terms, size_t count, const struct plan *plan,
                       Tl__BreakpointPlan *message, struct error *error)
{
    struct neighbourhood around = {.plan = plan};

    for (size_t i = 0; i < count; i++) {
        Tl__Watch *watch = terms[i].filter ? NULL : watch_resolve(&around, terms[i].text, error);
        if (terms[i].filter)
            error_set(error, "%s: a breakpoint takes no --filter", terms[i].text);
        if (!watch)
            break;
        *ARRAY_PUSH(message->watches, message->n_watches) = watch;
    }
    neighbourhood_free(&around);
    return message->n_watches == count ? 0 : -1;
}

static int plan_breakpoints(void *context, const struct event_term *terms, size_t count,
                            struct plan *plan, struct error *error)
{
    struct breakpoints *self = context;
    const struct options *options = self->target->options;
    Tl__BreakpointPlan message = TL__BREAKPOINT_PLAN__INIT;

    if (!count)
        return 0;
    if (count > MAX_BREAKPOINTS)
        return fail(error, "%zu breakpoints are too many: most CPUs have four slots", count);
    if (options->cgroup)
        return fail(error, "--cgroup does not narrow breakpoints; use -p or --comm");
    message.max_rate = options->max_hit_rate ? (uint32_t)options->max_hit_rate : DEFAULT_MAX_RATE;
    message.values = !options->no_payloads;
    bool failed = resolve_all(terms, count, plan, &message, error) || plan_mappings(plan, error) ||
                  plan_add_source(plan, NAME, &message, error) ||
                  target_store(self->target, NAME, &message, error);
    for (size_t i = 0; i < message.n_watches; i++)
        message_free(message.watches[i]);
    free((void *)message.watches);
    return -failed;
}

static int say_what_is_missed(void *context, struct error *error)
{
    struct breakpoints *self = context;
    Tl__SymbolsQuestion question = TL__SYMBOLS_QUESTION__INIT;
    bool arm = self->target->facts->arch == TL__ARCH__ARCH_ARM64;
    const Tl__Watch *watch;

    for (size_t i = 0; arm && (watch = watch_of(self, i)); i++)
        if (watch->access != ACCESS_EXECUTE && !watch->user_only &&
            (watch->file_id.len || !is_kernel_address(watch->address)))
            notice("%s: arm64 does not report the kernel's own accesses, such as read() filling it",
                   watch->name);
    if (!arm || !self->plan || !self->plan->values)
        return 0;
    Tl__SymbolsAnswer *answer = target_ask_symbols(self->target, &question, error);
    if (answer && !answer->values_are_safe)
        notice("hits show no value: reading it could hang this kernel; update it to 6.1.55 or 6.6");
    message_free(answer);
    return answer ? 0 : -1;
}

static int receive(void *context, ProtobufCBinaryData data, struct error *error)
{
    struct breakpoints *self = context;

    message_free(self->plan);
    self->plan = tl__breakpoint_plan__unpack(NULL, data.len, data.data);
    return self->plan ? 0 : fail(error, "the description of the breakpoints is malformed");
}

/* It goes to stderr as well, since a recording or a pipe would hide it. */
static void announce_disarmed(void *context, const struct row *row)
{
    const Tl__Watch *watch = watch_of(context, row->id);

    if (row->kind == ROW_DISARMED && watch && row->payload_count)
        notice("%s is disarmed: %.*s", watch->name, (int)row->payloads->size,
               (const char *)row->payloads->data);
}

static void add_value(const struct breakpoints *self, const Tl__Watch *watch, struct event *event)
{
    const char *name = breakpoint_traps_after(self->target, event->row) ? "after" : "before";
    uint64_t value = event->row->values[2];
    unsigned spare = (64 - 8 * watch->length) % 64;

    if (watch->is_signed)
        values_add(&event->args, VALUE_SIGNED, name,
                   (uint64_t)((int64_t)(value << spare) >> spare));
    else
        values_add(&event->args, value >> 32 ? VALUE_HEX : VALUE_UNSIGNED, name, value);
}

static void add_location(const struct breakpoints *self, struct event *event)
{
    const struct row *row = event->row;
    const struct place *place = boot_place_at(target_boot(self->target), row, row->values[1],
                                              event_lookup(self->target, row));

    values_add(&event->args, VALUE_ADDRESS, "addr", row->values[0]);
    values_add(&event->args, VALUE_ADDRESS, "ip", row->values[1]);
    if (place->frames->symbol)
        values_add_string(&event->args, "in", place->frames->symbol, strlen(place->frames->symbol),
                          false);
}

static bool decode(void *context, struct event *event)
{
    const struct breakpoints *self = context;
    const struct row *row = event->row;
    const Tl__Watch *watch = watch_of(self, row->id);

    if (!watch)
        return false;
    event->name = watch->name;
    announce_disarmed(context, row);
    if (row->kind == ROW_DISARMED && row->payload_count)
        values_add_string(&event->args, "disarmed", row->payloads->data, row->payloads->size,
                          false);
    if (row->kind == ROW_DISARMED || event->brief)
        return true;
    if (row->value_count > 2)
        add_value(self, watch, event);
    add_location(self, event);
    return true;
}

const struct source_ops breakpoint_source = {
    .name = NAME,
    .kinds = KIND_BIT(ROW_BREAKPOINT) | KIND_BIT(ROW_DISARMED),
    .claims = claims,
    .open = open_breakpoints,
    .plan = plan_breakpoints,
    .ready = say_what_is_missed,
    .receive = receive,
    .decode = decode,
    .gather = announce_disarmed,
    .close = close_breakpoints,
};

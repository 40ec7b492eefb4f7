/* The source "syscalls", with the notes on signals and exits that go with them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "bpf/records.h"
#include "host-tools/events/source.h"
#include "host-tools/session/plan.h"
#include "host-tools/session/target.h"
#include "host-tools/syscalls/syscalls.h"
#include "host-tools/user_bpf/augment.h"
#include "proto/deflate.h"

#define PLAN_ROWS (OTHER_SYSCALLS_PLAN + 1)

struct syscall_source {
    const struct target *target;
    const struct options *options;
    enum abi native;
    struct syscall_selection selection;
    struct buffer augmented; /* of struct payload */
};

static int select_terms(struct syscall_source *source, struct error *error)
{
    const struct options *options = source->options;

    for (const struct event_term *term = options->terms;
         term < options->terms + options->term_count; term++) {
        if (strcmp(source_claiming(term->text)->name, "syscalls") != 0)
            continue;
        if (term->filter)
            return fail(error,
                        "--filter does not apply to syscalls such as \"%s\"; choose them with "
                        "--failure, --duration, --path or --comm",
                        term->text);
        if (syscall_select(&source->selection, source->native, term->text, error))
            return -1;
    }
    return options->term_count ? 0
                               : syscall_select(&source->selection, source->native, "all", error);
}

static void *open_source(struct target *target, struct error *error)
{
    struct syscall_source *source = must(calloc(1, sizeof *source));

    source->target = target;
    source->options = target->options;
    source->native = target->facts->arch == TL__ARCH__ARCH_ARM64 ? ABI_ARM64 : ABI_X86_64;
    if (select_terms(source, error)) {
        free(source);
        return NULL;
    }
    return source;
}

static void close_source(void *self)
{
    buffer_free(&((struct syscall_source *)self)->augmented);
    free(self);
}

static int plan_syscalls(void *self, const struct event_term *terms, size_t count,
                         struct plan *plan, struct error *error)
{
    const struct syscall_source *source = self;
    const struct options *options = source->options;
    /* Only the host can test a path, so the kernel must not count the calls for it. */
    bool summarize = options->summary_only && !options->paths.count;
    struct capture_options capture = {!options->no_payloads && !summarize,
                                      (uint32_t)options->string_limit};
    struct syscall_plan plans[PLAN_ROWS] = {[OTHER_SYSCALLS_PLAN].registers = 6};
    uint8_t selected[PLAN_ROWS] = {[OTHER_SYSCALLS_PLAN] = source->selection.others};
    Tl__SyscallPlan message = TL__SYSCALL_PLAN__INIT;
    struct buffer storage = {0};

    (void)terms;
    if (options->term_count && !count)
        return 0;
    for (uint32_t row = 0; row < OTHER_SYSCALLS_PLAN; row++) {
        enum abi abi = source->native + row / MAX_SYSCALL_NUMBER;

        selected[row] = source->selection.numbers[abi][row % MAX_SYSCALL_NUMBER];
        if (!selected[row])
            continue;
        struct syscall_capture call =
            syscall_plan(abi, row % MAX_SYSCALL_NUMBER, &capture, &plan->programs);
        plans[row].registers = (__u16)call.registers;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            plans[row].starts[phase] = (__u16)call.starts[phase];
    }
    Tl__Deflated deflated = deflate_bytes(plans, sizeof plans, &storage);
    message.selected = (ProtobufCBinaryData){sizeof selected, selected};
    message.plans = &deflated;
    message.min_duration_ns = options->min_duration;
    message.failures_only = options->failures_only;
    message.summarize = summarize;
    message.round_ns = options->delay;
    plan_make_room(plan, 2 * capture.string_limit);
    int status = plan_add_source(plan, "syscalls", &message, error);
    buffer_free(&storage);
    return status;
}

/* The kernel has applied all but --path to a live session; a recording may hold more. */
static bool is_wanted(const struct syscall_source *source, const struct syscall_call *call,
                      const struct row *row)
{
    const struct options *options = source->options;
    bool on_path = !options->paths.count;

    if (!(call->number < MAX_SYSCALL_NUMBER ? source->selection.numbers[call->abi][call->number]
                                            : source->selection.others))
        return false;
    if (row->kind == ROW_SUMMARY)
        return true;
    if (options->failures_only && !(call->returned && is_error_result(call->result)))
        return false;
    if (row->duration < options->min_duration && !(row->flags & ROW_NO_ENTRY))
        return false;
    for (size_t i = 0; !on_path && i < options->paths.count; i++)
        on_path = syscall_touches_path(call, options->paths.items[i]);
    return on_path;
}

static bool decode_call(struct syscall_source *source, struct event *event)
{
    const struct row *row = event->row;
    struct syscall_call call = {
        .abi = source->native + (row->flags & ROW_COMPAT),
        .number = row->id,
        .returned = !(row->flags & ROW_NO_RETURN),
        .result = (int64_t)row->values[0],
        .payloads = row->payloads,
        .payload_count = row->payload_count,
    };

    memcpy(call.args, row->values + 1, sizeof call.args);
    if (row_is_augmented(row)) {
        augments_for_printers(row, &source->augmented);
        call.payloads = (const struct payload *)source->augmented.data;
        call.payload_count = source->augmented.size / sizeof *call.payloads;
    }
    if (!is_wanted(source, &call, row))
        return false;
    event->time = row->time - row->duration;
    event->has_duration = !(row->flags & (ROW_NO_ENTRY | ROW_NO_RETURN));
    event->name = syscall_name(call.abi, call.number);
    if (!event->name) {
        snprintf(event->made_name, sizeof event->made_name, "syscall_%" PRId32,
                 (int32_t)call.number);
        event->name = event->made_name;
    }
    if (event->brief || row->kind == ROW_SUMMARY)
        return true;
    syscall_describe_args(&call, &event->args);
    if (call.returned)
        syscall_describe_result(&call, &event->result);
    return true;
}

static const char *name_signal(struct event *event, uint32_t number)
{
    const char *name = signal_name((int)number);

    snprintf(event->made_name, sizeof event->made_name, "signal %" PRIu32, number);
    return name ? name : event->made_name;
}

static void decode_exit(struct event *event)
{
    int status = (int)(event->row->values[0] & 0xffff);

    event->name = "exit";
    if (!event->row->value_count)
        return;
    if (!WIFSIGNALED(status)) {
        values_add(&event->args, VALUE_UNSIGNED, "status", (uint64_t)WEXITSTATUS(status));
        return;
    }
    values_add_words(&event->args, "signal", name_signal(event, (uint32_t)WTERMSIG(status)));
    if (WCOREDUMP(status))
        values_add(&event->args, VALUE_UNSIGNED, "core_dumped", 1);
}

static bool decode(void *self, struct event *event)
{
    struct syscall_source *source = self;
    const struct row *row = event->row;

    if (row->kind == ROW_SUMMARY && !row->value_count)
        return true;
    if (row->kind != ROW_SIGNAL && row->kind != ROW_EXIT)
        return decode_call(source, event);
    if (row->kind == ROW_EXIT) {
        decode_exit(event);
    } else {
        event->name = name_signal(event, row->id);
        if (row->payload_count)
            signal_describe(source->native, row->payloads, &event->args);
    }
    return source->selection.any_term;
}

static bool has_native(const struct syscall_source *source, const char *name)
{
    for (uint32_t number = 0; number < MAX_SYSCALL_NUMBER; number++) {
        const char *native = syscall_name(source->native, number);

        if (native && strcmp(native, name) == 0)
            return true;
    }
    return false;
}

static int list(void *self, void (*offer)(void *, const char *, const char *), void *context,
                struct error *error)
{
    const struct syscall_source *source = self;
    char text[64];

    (void)error;
    for (size_t i = 0; syscall_class_name(i); i++) {
        snprintf(text, sizeof text, "%%%s", syscall_class_name(i));
        offer(context, text, "class of syscalls");
    }
    for (uint32_t row = 0; row < OTHER_SYSCALLS_PLAN; row++) {
        enum abi abi = source->native + row / MAX_SYSCALL_NUMBER;
        const char *name = syscall_name(abi, row % MAX_SYSCALL_NUMBER);

        snprintf(text, sizeof text, "syscall %" PRIu32 " of %s", row % MAX_SYSCALL_NUMBER,
                 abi_name(abi));
        if (name && (abi == source->native || !has_native(source, name)))
            offer(context, name, text);
    }
    return 0;
}

const struct source_ops syscall_source = {
    .name = "syscalls",
    .kinds = KIND_BIT(ROW_SYSCALL) | KIND_BIT(ROW_UNFINISHED) | KIND_BIT(ROW_SIGNAL) |
             KIND_BIT(ROW_EXIT) | KIND_BIT(ROW_SUMMARY),
    .decodes_on_any_thread = true,
    .open = open_source,
    .plan = plan_syscalls,
    .decode = decode,
    .list = list,
    .close = close_source,
};

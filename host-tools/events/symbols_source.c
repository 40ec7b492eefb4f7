#include "host-tools/events/symbols_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "bpf/stacks.h"
#include "host-tools/base/messages.h"
#include "host-tools/cli/quantities.h"
#include "host-tools/debuginfo/report.h"
#include "host-tools/events/breakpoint_source.h"
#include "host-tools/output/script.h"
#include "host-tools/session/device_files.h"
#include "host-tools/session/recorder.h"

#define NAME "symbols"
#define DEFAULT_COPY_SIZE 16384
#define STACK_ROOM 3072 /* for two lists of calls, and the registers */

struct symbols {
    struct target *target;
    struct device_reader reader;
    struct boot *boot;
    Tl__SymbolsPlan *plan;
    size_t matches_seen;
    bool said_hidden;
};

static struct symbols *symbols_of(const struct target *target)
{
    return target->decoders[ROW_MAPPING]->self;
}

/* A recording needs only to know which files it takes, and reading DWARF would hold it up. */
static bool wants_lines(const struct target *target)
{
    return !target->recorder && script_wants_lines(target->options);
}

static struct boot *boot_of(struct symbols *self)
{
    if (!self->boot)
        self->boot = boot_new(target_finder(self->target), &self->reader.files, self->target->facts,
                              wants_lines(self->target));
    return self->boot;
}

struct boot *target_boot(const struct target *target)
{
    return boot_of(symbols_of(target));
}

const Tl__SymbolsPlan *target_stacks(const struct target *target)
{
    return symbols_of(target)->plan;
}

static void close_symbols(void *context)
{
    struct symbols *self = context;

    boot_free(self->boot);
    device_reader_free(&self->reader);
    message_free(self->plan);
    free(self);
}

static int check_files(struct symbols *self, struct error *error)
{
    const struct options *options = self->target->options;
    struct stat status;

    for (size_t i = 0; i < options->sysroots.count; i++)
        if (stat(options->sysroots.items[i], &status) || !S_ISDIR(status.st_mode))
            return fail(error, "--sysroot %s is not a folder", options->sysroots.items[i]);
    if (!options->vmlinux || strcmp(options->subcommand, "info") == 0)
        return 0;
    return kernel_object(boot_kernel(boot_of(self)), NULL, error) ? 0 : -1;
}

static void *open_symbols(struct target *target, struct error *error)
{
    struct symbols *self = must(calloc(1, sizeof *self));

    self->target = target;
    device_reader_init(&self->reader, target);
    if (check_files(self, error) == 0)
        return self;
    close_symbols(self);
    return NULL;
}

static int parse_call_graph(const struct options *options, Tl__SymbolsPlan *plan,
                            struct error *error)
{
    const char *mode = options->call_graph ? options->call_graph : "dwarf";
    uint64_t size = DEFAULT_COPY_SIZE;

    if (!options->stacks && !options->call_graph)
        return 0;
    plan->call_graph = TL__SYMBOLS_PLAN__CALL_GRAPH__FRAME_POINTERS;
    if (strcmp(mode, "fp") == 0)
        return 0;
    if (strcmp(mode, "dwarf") != 0 && strncmp(mode, "dwarf,", strlen("dwarf,")) != 0)
        return fail(error, "--call-graph takes dwarf, dwarf,BYTES or fp, not \"%s\"", mode);
    if (strchr(mode, ',') &&
        parse_size(strchr(mode, ',') + 1, (struct range){64, MAX_STACK_COPY}, &size, error)) {
        error_prefix(error, "--call-graph");
        return -1;
    }
    if (options->no_payloads)
        return fail(error, "-g copies the stack, which --no-payloads forbids; add --call-graph fp");
    plan->call_graph = TL__SYMBOLS_PLAN__CALL_GRAPH__STACK_COPY;
    plan->copy_bytes = (uint32_t)roundup(size, sizeof(uint64_t));
    return 0;
}

int plan_mappings(struct plan *plan, struct error *error)
{
    struct target *target = plan->target;
    Tl__SymbolsPlan message = TL__SYMBOLS_PLAN__INIT;

    if (target_stacks(target))
        return 0;
    if (parse_call_graph(target->options, &message, error))
        return -1;
    if (message.call_graph != TL__SYMBOLS_PLAN__CALL_GRAPH__NONE)
        plan_make_room(plan, message.copy_bytes + STACK_ROOM);
    /* Each event is now hundreds of times as large. */
    if (message.copy_bytes && !target->options->buffer_size)
        plan->message.buffer_bytes = (uint32_t)MAX(
            plan->message.buffer_bytes, MIN(32U << 20, target->facts->memory_bytes / 32));
    target->gathers = true;
    return plan_add_source(plan, NAME, &message, error) ||
                   target_store(target, NAME, &message, error)
               ? -1
               : 0;
}

static int plan_symbols(void *context, const struct event_term *terms, size_t count,
                        struct plan *plan, struct error *error)
{
    const struct options *options = plan->target->options;

    (void)context, (void)terms, (void)count;
    return options->stacks || options->call_graph ? plan_mappings(plan, error) : 0;
}

static int receive(void *context, ProtobufCBinaryData data, struct error *error)
{
    struct symbols *self = context;

    message_free(self->plan);
    self->plan = tl__symbols_plan__unpack(NULL, data.len, data.data);
    return self->plan ? 0 : fail(error, "the description of the call stacks is malformed");
}

Tl__SymbolsAnswer *target_ask_symbols(struct target *target, const Tl__SymbolsQuestion *question,
                                      struct error *error)
{
    Tl__SourceData *data = source_data_new(NAME, question);
    Tl__Message *reply = connection_ask(target->connection, MESSAGE(QUESTION, question, data),
                                        TL__MESSAGE__BODY_ANSWER, error);
    Tl__SymbolsAnswer *answer =
        reply ? tl__symbols_answer__unpack(NULL, reply->answer.len, reply->answer.data) : NULL;

    if (reply && !answer)
        error_set(error, "%s: the agent's list of files is malformed", target->name);
    message_free(reply);
    message_free(data);
    return answer;
}

struct kernel *target_kernel(struct target *target, struct error *error)
{
    Tl__SymbolsQuestion question = TL__SYMBOLS_QUESTION__INIT;
    struct boot *boot = target_boot(target);

    question.kernel = true;
    Tl__SymbolsAnswer *answer = target_ask_symbols(target, &question, error);
    if (!answer)
        return NULL;
    kernel_restate(boot_kernel(boot), answer->stext);
    for (size_t i = 0; i < answer->n_modules; i++)
        boot_add_module(boot, answer->modules[i]);
    message_free(answer);
    return boot_kernel(boot);
}

/* Deals with the files that have been looked for since the last call. */
static void review_matches(struct symbols *self)
{
    size_t count;
    const struct match *matches = finder_matches(target_finder(self->target), &count);

    for (; self->matches_seen < count; self->matches_seen++) {
        const struct match *match = &matches[self->matches_seen];
        if (match->refused && !(match->object && object_has_dwarf(match->object)))
            notice("%s is not used: its build ID is %s, and the target's %s has %s", match->refused,
                   file_id_text(&match->refused_id).text, match->name,
                   file_id_text(&match->id).text);
        device_reader_record(&self->reader, match);
    }
}

static void record_fact(void *context, const struct row *row)
{
    const struct target *target = context;

    recorder_add_row(target->recorder, target->stream, row);
}

static void restate(void *context)
{
    struct symbols *self = context;

    if (!self->plan)
        return;
    boot_restate(boot_of(self), record_fact, self->target);
    recorder_end_rows(self->target->recorder, self->target->stream, 0);
}

struct object *target_file(struct target *target, const Tl__TargetFile *file, bool fetch,
                           struct error *error)
{
    struct symbols *self = symbols_of(target);
    struct file_id id = file_id_from_bytes(file->id.data, file->id.len);
    struct object *object = finder_program(target_finder(target), file->path, &id,
                                           fetch ? &self->reader.files : NULL, error);

    review_matches(self);
    return object;
}

struct object *target_program(struct target *target, const char *path, struct error *error)
{
    Tl__SymbolsQuestion question = TL__SYMBOLS_QUESTION__INIT;
    struct object *object = NULL;

    question.n_paths = 1;
    question.paths = (char **)&path;
    Tl__SymbolsAnswer *answer = target_ask_symbols(target, &question, error);
    if (answer && answer->n_files)
        object = target_file(target, answer->files[0], true, error);
    else if (answer)
        error_set(error, "%s has no program or library at %s", target->name, path);
    message_free(answer);
    return object;
}

enum lookup event_lookup(const struct target *target, const struct row *row)
{
    if (row->kind == ROW_BREAKPOINT)
        return breakpoint_traps_after(target, row) ? LOOKUP_BEFORE : LOOKUP_CODE;
    return row->kind == ROW_PROBE ? LOOKUP_CODE : LOOKUP_BEFORE;
}

static bool decode(void *context, struct event *event)
{
    struct symbols *self = context;

    if (event->row->kind == ROW_KERNEL && !event->row->values[0] && !self->said_hidden) {
        self->said_hidden = true;
        notice("%s hides its kernel addresses, so they get no names; it needs CONFIG_KALLSYMS, and "
               "kernel.kptr_restrict below 2",
               self->target->name);
    }
    boot_take_fact(boot_of(self), event->row);
    return false;
}

static const struct stack *stack_of(struct symbols *self, const struct row *row)
{
    if (!self->plan)
        return NULL;
    const struct stack *stack = boot_stack(boot_of(self), row, event_lookup(self->target, row));
    review_matches(self);
    return stack;
}

static void annotate(void *context, struct event *event)
{
    event->stack = stack_of(context, event->row);
}

static void gather(void *context, const struct row *row)
{
    struct symbols *self = context;

    if (row->kind == ROW_BREAKPOINT)
        boot_place_at(boot_of(self), row, row->values[1], event_lookup(self->target, row));
    stack_of(self, row);
}

static void print_info(void *context)
{
    struct symbols *self = context;
    struct target *target = self->target;
    Tl__SymbolsQuestion question = TL__SYMBOLS_QUESTION__INIT;
    struct error ignored;

    if (boot_is_bundled(boot_of(self))) {
        puts("debug files\n  none are needed: this is a bundle");
        return;
    }
    question.all_processes = true;
    Tl__SymbolsAnswer *running = target->connection && target_kernel(target, &ignored)
                                     ? target_ask_symbols(target, &question, &ignored)
                                     : NULL;
    self->matches_seen = SIZE_MAX;
    for (size_t i = 0; running && i < running->n_files; i++)
        target_file(target, running->files[i], false, &ignored);
    message_free(running);
    boot_find_files(boot_of(self));
    report_matches(target_finder(target), boot_kernel(boot_of(self)));
}

const struct source_ops symbols_source = {
    .name = NAME,
    .kinds = KIND_BIT(ROW_MAPPING) | KIND_BIT(ROW_FORK) | KIND_BIT(ROW_EXEC) |
             KIND_BIT(ROW_PROCESS_END) | KIND_BIT(ROW_MAPPINGS_LOST) | KIND_BIT(ROW_KERNEL) |
             KIND_BIT(ROW_MODULE) | KIND_BIT(ROW_PLACE),
    .open = open_symbols,
    .plan = plan_symbols,
    .receive = receive,
    .decode = decode,
    .annotate = annotate,
    .restate = restate,
    .gather = gather,
    .info = print_info,
    .close = close_symbols,
};

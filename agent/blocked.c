#include "agent/blocked.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "agent/inspect.h"
#include "agent/proc.h"
#include "agent/symbols_source.h"
#include "agent/traced.h"
#include "proto/clock.h"

#define UNFINISHED_AFTER (200 * MILLISECOND)

struct blocked {
    struct capture *capture;
    const struct syscall_tables *tables;
};

static void emit(const struct blocked *blocked, const struct thread *call,
                 const struct row_thread *names, const struct buffer *held)
{
    struct drain *drain = &blocked->capture->drain;
    uint32_t index = syscall_plan_index(call->number, call->call_flags & ROW_COMPAT);
    struct payload *payloads = must(calloc(held ? held->size / 4 + 1 : 1, sizeof *payloads));
    uint64_t values[1 + COUNT_OF(call->args)] = {0};

    memcpy(values + 1, call->args, sizeof call->args);
    drain_emit(drain, &(struct row){
                          .kind = ROW_UNFINISHED,
                          .flags = (call->call_flags & (ROW_COMPAT | ROW_NO_ENTRY)) | ROW_NO_RETURN,
                          .id = call->number,
                          .thread = *names,
                          .time = drain->time,
                          .duration = call->start ? drain->time - call->start : 0,
                          .values = values,
                          .value_count = 1U + blocked->tables->plans[index].registers,
                          .payloads = payloads,
                          .payload_count = held_list(held, payloads),
                      });
    free(payloads);
}

static void note_if_new(void *context, struct thread_slot *slot, __u64 task)
{
    const struct blocked *blocked = context;
    struct capture *capture = blocked->capture;
    uint64_t wait = MAX(UNFINISHED_AFTER, capture->tracer->settings->min_duration);
    uint64_t start = __atomic_load_n(&slot->thread.start, __ATOMIC_ACQUIRE);

    (void)task;
    if (!start || start + wait > capture->drain.time)
        return;
    /* The copy mixes no two calls if the start is the same after it. */
    struct thread call = slot->thread;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (__atomic_load_n(&slot->thread.start, __ATOMIC_RELAXED) != start)
        return;
    struct known_thread *thread = threads_get(&capture->threads, call.tid);
    thread->absences = 0;
    if (thread->noted_start == start)
        return;
    thread->noted_start = start;
    struct row_thread names = thread->names;
    names.pid = call.pid;
    memcpy(names.comm, call.comm.text, COMM_SIZE - 1);
    emit(blocked, &call, &names, thread_held(thread, start));
}

void blocked_note_new(struct capture *capture, const struct syscall_tables *tables)
{
    traced_each(capture->tracer, note_if_new, &(struct blocked){capture, tables});
}

static bool runs_32_bit_code(uint32_t tid)
{
    uint8_t ident[EI_NIDENT] = {0};
    int program = proc_open(tid, "exe");

    if (program < 0)
        return false;
    bool narrow = read(program, ident, sizeof ident) > EI_CLASS && ident[EI_CLASS] == ELFCLASS32;
    close(program);
    return narrow;
}

/* /proc/TID/syscall holds the number, six arguments, and sp and pc; or "running"; or -1. */
static bool read_call(uint32_t tid, struct thread *call, struct machine *machine, uint64_t *pc)
{
    struct buffer text = {0};
    bool found = !proc_read(tid, "syscall", &text) && *text.data >= '0' && *text.data <= '9';
    char *at = (char *)text.data;
    bool compat = runs_32_bit_code(tid);

    call->number = (uint32_t)strtoul(at, &at, 10);
    call->call_flags = ROW_NO_ENTRY | (compat ? ROW_COMPAT : 0);
    for (size_t i = 0; i < COUNT_OF(call->args); i++)
        machine->r[i] = call->args[i] = strtoull(at, &at, 16) & (compat ? UINT32_MAX : UINT64_MAX);
    machine->r[R_STACK] = strtoull(at, &at, 16);
    *pc = strtoull(at, &at, 16);
    machine->r[R_WORD] = compat ? 4 : 8;
    buffer_free(&text);
    return found;
}

static bool comm_is_wanted(const struct settings *settings, const char *comm)
{
    for (size_t i = 0; i < settings->comm_count; i++)
        if (strcmp(settings->comms[i].text, comm) == 0)
            return true;
    return !settings->comm_count;
}

static void note_thread(const struct blocked *blocked, uint32_t tid)
{
    const struct settings *settings = blocked->capture->tracer->settings;
    struct machine machine = {0};
    struct proc_status status;
    struct thread call = {0};
    uint64_t pc;

    if (!proc_status(tid, &status) || !comm_is_wanted(settings, status.comm) ||
        !read_call(tid, &call, &machine, &pc))
        return;
    uint32_t index = syscall_plan_index(call.number, call.call_flags & ROW_COMPAT);
    if (!blocked->tables->selected[index])
        return;
    struct row_thread names = {.pid = status.pid, .tid = tid, .ns_pid = status.ns_pid};
    struct buffer payloads = {0};
    memcpy(names.comm, status.comm, COMM_SIZE);
    machine.next = blocked->tables->plans[index].starts[PHASE_ENTRY];
    inspect_thread(tid, &machine, &blocked->capture->steps, settings->record_max, &payloads);
    symbols_add_blocked_stack(blocked->capture, tid, call.call_flags & ROW_COMPAT,
                              machine.r[R_STACK], pc, &payloads);
    emit(blocked, &call, &names, &payloads);
    buffer_free(&payloads);
}

void blocked_note_at_start(struct capture *capture, const struct syscall_tables *tables)
{
    const struct blocked blocked = {capture, tables};
    const Tl__Scope *scope = capture->plan->scope;

    /* Only the kernel tests for the cgroup; such calls show when they return. */
    if (*scope->cgroup)
        return;
    for (size_t i = 0; i < scope->n_tids; i++)
        note_thread(&blocked, scope->tids[i]);
    for (size_t i = 0; i < scope->n_pids; i++) {
        size_t count;
        uint32_t *tids = proc_list(scope->pids[i], &count);

        for (size_t j = 0; j < count; j++)
            note_thread(&blocked, tids[j]);
        free(tids);
    }
}

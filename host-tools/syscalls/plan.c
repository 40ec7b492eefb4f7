/* A syscall's three capture programs. */
#include "host-tools/syscalls/kinds/kinds.h"

static const struct place arguments = {.in_registers = true, .reg = R_ARG0};

static uint32_t plan_phase(struct planner planner, const struct record *record, uint8_t moments)
{
    uint32_t start = program_here(planner.programs);

    planner.moments = moments;
    plan_record(&planner, record, arguments);
    return program_end_shared(planner.programs, start);
}

static bool replaces_memory(const struct record *record)
{
    for (size_t i = 0; i < record->field_count; i++) {
        if (record->fields[i].type->kind == &kind_program)
            return true;
    }
    return false;
}

static uint32_t plan_exec_retry(struct planner planner, const struct record *record, uint32_t entry)
{
    uint32_t start = plan_jump(&planner, STEP_IF_NE, R_RESULT, R_ZERO, 0, entry);

    planner.moments = ON_ENTRY;
    planner.after_exec = true;
    plan_record(&planner, record, arguments);
    return program_end(planner.programs, start);
}

struct syscall_capture syscall_plan(enum abi abi, uint32_t number,
                                    const struct capture_options *options,
                                    struct programs *programs)
{
    const struct syscall_row *row = syscall_row(abi, number);
    struct syscall_capture capture = {.registers = row->registers};
    struct planner planner = {
        .programs = programs, .string_limit = options->string_limit, .next_temp = R_REST + 1};

    if (!options->payloads)
        return capture;
    uint32_t entry = plan_phase(planner, row->record, ON_ENTRY);
    capture.starts[PHASE_ENTRY] = entry;
    capture.starts[PHASE_RETRY] =
        replaces_memory(row->record) ? plan_exec_retry(planner, row->record, entry) : entry;
    capture.starts[PHASE_EXIT] = plan_phase(planner, row->record, ON_EXIT);
    return capture;
}

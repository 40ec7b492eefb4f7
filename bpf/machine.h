/*
 * One step of the capture machine. The BPF programs run it on a live event; the agent runs it on a
 * thread that was already blocked when tracing began. Each supplies the functions declared here.
 */
#ifndef TAPLINE_BPF_MACHINE_H
#define TAPLINE_BPF_MACHINE_H

#include "bpf/records.h"

#define MACHINE_INLINE static inline __attribute__((always_inline))

/* Hides a value from the optimizer, so that the verifier sees the bounds check as written. */
#define OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

/* These give a negative number on failure. A string's result counts its NUL, which ends it. */
MACHINE_INLINE long machine_read(void *to, __u64 size, __u64 address, int kernel);
MACHINE_INLINE long machine_read_string(void *to, __u64 size, __u64 address, int kernel);
MACHINE_INLINE __u64 machine_fact(__u32 fact);
/* Puts the bytes of a PAYLOAD_FILE at `to`, and gives their count. */
MACHINE_INLINE long machine_file(struct machine *machine, void *to, __u32 fd);

#define MACHINE_REGISTER(machine, number) ((machine)->r[(number) & (R_COUNT - 1)])

MACHINE_INLINE void machine_add_payload(struct machine *machine, struct payload_head *head,
                                        __u8 tag, __u8 status, __u64 size)
{
    head->size = (__u16)size;
    head->tag = tag;
    head->state = (__u8)(status | machine->phase << 4);
    machine->cursor += (__u32)(sizeof *head + size);
    if (status == PAYLOAD_FAULT)
        machine->faulted = 1;
}

MACHINE_INLINE void machine_copy(struct machine *machine, const struct step *step, __u64 a, __u64 b,
                                 struct payload_head *head, __u64 record_max)
{
    int kernel = step->op & STEP_KERNEL;
    int string = (step->op & ~STEP_KERNEL) == STEP_STRING;
    __u64 room = machine->cursor < machine->limit ? machine->limit - machine->cursor : 0;
    __u64 size = step->aux < room ? step->aux : room;
    long got;

    if (!string && b < size)
        size = b;
    OPAQUE(size);
    if (!a || size > record_max)
        return;
    if (string) {
        /* One byte more than is kept tells a string that just fits from one that goes on. */
        got = machine_read_string(head + 1, size + 2, a, kernel);
        /* For an empty string in user memory, the kernel gives 0 instead of 1. */
        b = got > 0 ? (__u64)got - 1 : 0;
        size = b < size ? b : size;
    } else {
        got = machine_read(head + 1, size, a, kernel);
    }
    if (got < 0)
        machine_add_payload(machine, head, step->dst, PAYLOAD_FAULT, 0);
    else
        machine_add_payload(machine, head, step->dst, size < b ? PAYLOAD_CUT : PAYLOAD_WHOLE, size);
}

MACHINE_INLINE __u64 machine_load(struct machine *machine, __u64 address, __u64 size, int kernel)
{
    __u64 value = 0;

    OPAQUE(size);
    if (size <= sizeof value && machine_read(&value, size, address, kernel) >= 0)
        return value;
    machine->r[R_FAULTED] = 1;
    machine->faulted = 1;
    return 0;
}

MACHINE_INLINE int machine_compare(__u8 op, __u64 a, __u64 b)
{
    if (op == STEP_IF_EQ)
        return a == b;
    if (op == STEP_IF_NE)
        return a != b;
    return op == STEP_IF_LT ? (__s64)a < (__s64)b : a < b;
}

MACHINE_INLINE __u64 machine_compute(__u8 op, __u64 a, __u64 b)
{
    switch (op) {
    case STEP_ADD:
        return a + b;
    case STEP_SUB:
        return a - b;
    case STEP_MUL:
        return a * b;
    case STEP_AND:
        return a & b;
    case STEP_OR:
        return a | b;
    case STEP_XOR:
        return a ^ b;
    case STEP_SHL:
        return a << (b & 63);
    case STEP_SHR:
        return a >> (b & 63);
    case STEP_SAR:
        return (__u64)((__s64)a >> (b & 63));
    default:
        return a < b ? a : b;
    }
}

/* Runs `step` if it only computes or jumps, and gives 0 if it is any other. */
MACHINE_INLINE int machine_step_plain(struct machine *machine, const struct step *step)
{
    __u8 op = step->op;
    __u64 a = MACHINE_REGISTER(machine, step->a);
    __u64 b = MACHINE_REGISTER(machine, step->b) + (__u64)step->imm;

    if (op == STEP_END || op > STEP_IF_BELOW)
        return 0;
    if (op <= STEP_MIN)
        MACHINE_REGISTER(machine, step->dst) = machine_compute(op, a, b);
    machine->next = op > STEP_MIN && machine_compare(op, a, b) ? step->aux : machine->next + 1;
    return 1;
}

MACHINE_INLINE int machine_is_full(const struct machine *machine)
{
    return machine->cursor > machine->limit + RECORD_MARGIN / 2;
}

/* Runs a STEP_FILE. See machine_step. */
MACHINE_INLINE int machine_step_file(struct machine *machine, const struct step *step,
                                     struct payload_head *head)
{
    machine->next++;
    if (machine_is_full(machine))
        return 0;
    long size = machine_file(machine, head + 1, (__u32)MACHINE_REGISTER(machine, step->a));
    if (size > 0)
        machine_add_payload(machine, head, step->dst, PAYLOAD_FILE, (__u64)size);
    return 1;
}

/* Runs any of the other steps. See machine_step. */
MACHINE_INLINE int machine_step_other(struct machine *machine, const struct step *step,
                                      struct payload_head *head, __u64 record_max)
{
    __u8 op = step->op & (__u8)~STEP_KERNEL;
    __u64 a = MACHINE_REGISTER(machine, step->a);
    __u64 b = MACHINE_REGISTER(machine, step->b) + (__u64)step->imm;

    machine->next++;
    if (op == STEP_END || machine_is_full(machine))
        return 0;
    if (op == STEP_BYTES || op == STEP_STRING) {
        machine_copy(machine, step, a, b, head, record_max);
    } else if (op == STEP_VALUE) {
        __builtin_memcpy(head + 1, &a, sizeof a);
        machine_add_payload(machine, head, step->dst, PAYLOAD_WHOLE, step->aux < 8 ? step->aux : 8);
    } else if (op == STEP_LOAD) {
        MACHINE_REGISTER(machine, step->dst) =
            machine_load(machine, a + b, step->aux, step->op & STEP_KERNEL);
    } else if (op == STEP_REGISTER) {
        MACHINE_REGISTER(machine, step->dst) =
            machine_load(machine, machine->cpu_registers + 8ULL * step->aux, 8, 1);
    } else if (op == STEP_FACT) {
        MACHINE_REGISTER(machine, step->dst) = machine_fact(step->aux);
    } else {
        machine->rejected = 1;
        return 0;
    }
    return 1;
}

/*
 * Runs `step`, and gives 0 if the program has ended. `head` is at the machine's cursor, with room
 * for `record_max` + RECORD_MARGIN bytes.
 */
MACHINE_INLINE int machine_step(struct machine *machine, const struct step *step,
                                struct payload_head *head, __u64 record_max)
{
    if (step->op == STEP_FILE)
        return machine_step_file(machine, step, head);
    return machine_step_plain(machine, step) || machine_step_other(machine, step, head, record_max);
}

#endif

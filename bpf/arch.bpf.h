/* Syscall registers. They need no kernel types. */
#ifndef TAPLINE_BPF_ARCH_BPF_H
#define TAPLINE_BPF_ARCH_BPF_H

#include "bpf/base.bpf.h"
#include "bpf/pt_regs.h"

struct call_registers {
    __u64 args[6];
    __u64 stack;
    bool compat;      /* the call is of the 32-bit ABI */
    bool compat_code; /* the program is a 32-bit one */
};

/* `saved` is CAST_WORDS words of a struct pt_regs, from FIRST_WORD on. */
#define SAVED_WORD(saved, index) ((saved)[(index)-FIRST_WORD])

#if defined(__TARGET_ARCH_x86)

#define NATIVE_EXECVE 59
#define NUMBER_WORD ORIG_AX

/* A successful exec reports itself as the new program's execve, whichever call it was. */
MACHINE_INLINE bool may_stand_for_exec(__u32 number)
{
    return number == NATIVE_EXECVE || number == 11;
}

#define FIRST_WORD BP
_Static_assert(SP - FIRST_WORD < CAST_WORDS, "the words must be within reach");

MACHINE_INLINE void pick_call_registers(struct call_registers *out, const volatile __u64 *saved,
                                        __u64 pt_regs __attribute__((unused)))
{
    __u64 ip = SAVED_WORD(saved, IP);
    __u16 opcode = 0;

    out->stack = SAVED_WORD(saved, SP);
    out->compat_code = (__u16)SAVED_WORD(saved, CS) == X86_32_BIT_CS;
    /* 64-bit code can use `int 0x80` too. `syscall` leaves its return address in cx. */
    if (!out->compat_code && SAVED_WORD(saved, CX) != ip)
        machine_read(&opcode, sizeof opcode, ip - sizeof opcode, false);
    out->compat = out->compat_code || opcode == 0x80cd;

    const int native[] = {DI, SI, DX, R10, R8, R9};
    const int compat[] = {BX, CX, DX, SI, DI, BP};
#pragma unroll
    for (int i = 0; i < 6; i++)
        out->args[i] =
            out->compat ? (__u32)SAVED_WORD(saved, compat[i]) : SAVED_WORD(saved, native[i]);
}

#else

#define NATIVE_EXECVE 221
#define NUMBER_WORD ARM64_SYSCALL

MACHINE_INLINE bool may_stand_for_exec(__u32 number __attribute__((unused)))
{
    return false;
}

/* The words in between would not fit on the stack, so the last few take a second read. */
#define FIRST_WORD 0

MACHINE_INLINE void pick_call_registers(struct call_registers *out, const volatile __u64 *saved,
                                        __u64 pt_regs)
{
    __u64 copy[ARM64_ORIG_X0 + 1 - ARM64_SP];
    __u64 address = pt_regs + ARM64_SP * sizeof(__u64);
    const volatile __u64 *last = copy;

    if (settings.word_type)
        last = kernel_words(address);
    else
        machine_read(copy, sizeof copy, address, true);
    out->compat = out->compat_code = last[ARM64_PSTATE - ARM64_SP] & ARM_32_BIT_PSTATE;

    __u64 mask = out->compat ? 0xffffffff : ~0ULL;
    out->stack = out->compat ? SAVED_WORD(saved, ARM32_SP) & mask : last[0];
    out->args[0] = last[ARM64_ORIG_X0 - ARM64_SP] & mask;
#pragma unroll
    for (__u64 i = 1; i < 6; i++)
        out->args[i] = SAVED_WORD(saved, i) & mask;
}

#endif

OWN_FRAME void copy_call_registers(struct call_registers *out, __u64 pt_regs)
{
    __u64 copy[CAST_WORDS];

    machine_read(copy, sizeof copy, pt_regs + FIRST_WORD * sizeof(__u64), true);
    pick_call_registers(out, copy, pt_regs);
}

MACHINE_INLINE void read_call_registers(struct call_registers *out, __u64 pt_regs)
{
    if (settings.word_type)
        pick_call_registers(out, kernel_words(pt_regs + FIRST_WORD * sizeof(__u64)), pt_regs);
    else
        copy_call_registers(out, pt_regs);
}

/* All ones after sigreturn, which forgets it. */
MACHINE_INLINE __u32 read_call_number(__u64 pt_regs)
{
    return (__u32)read_kernel(pt_regs + NUMBER_WORD * sizeof(__u64), sizeof(__u32));
}

#endif

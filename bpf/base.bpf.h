/* What every part of the BPF object starts from. */
#ifndef TAPLINE_BPF_BASE_BPF_H
#define TAPLINE_BPF_BASE_BPF_H

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/machine.h"

const volatile struct settings settings SEC(".rodata.settings") = {0};
volatile struct shared shared SEC(".data.shared") = {0};

#define DEFINE_MAP(name, map_type, key_type, value_type, entries)                                  \
    struct {                                                                                       \
        __uint(type, map_type);                                                                    \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
        __uint(max_entries, entries);                                                              \
    } name SEC(".maps")

/* An array that the agent sizes, and maps into its memory. */
#define DEFINE_SHARED_ARRAY(name, value_type)                                                      \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_ARRAY);                                                          \
        __uint(map_flags, BPF_F_MMAPABLE);                                                         \
        __type(key, __u32);                                                                        \
        __type(value, value_type);                                                                 \
        __uint(max_entries, SIZED_BY_AGENT);                                                       \
    } name SEC(".maps")

/* For `entries`: the agent decides. */
#define SIZED_BY_AGENT 1

/*
 * The verifier checks a global function once, however often it is called, which is what makes long
 * loops affordable. On Linux 5.10 such a function takes only numbers.
 */
#define VERIFIED_ONCE __attribute__((noinline))

/* A whole chain of calls shares 512 bytes of stack. This keeps large locals off the long ones. */
#define OWN_FRAME static __attribute__((noinline))

MACHINE_INLINE __u64 scramble(__u64 word)
{
    __u64 mixed = word * 0x9e3779b97f4a7c15ULL;

    return mixed ^ mixed >> 32;
}

/*
 * Only if `settings.word_type` is set, as it is from Linux 6.2 on. Plain loads can then read
 * CAST_WORDS words from the address; the helper costs twenty times as much where returns are
 * mitigated.
 */
MACHINE_INLINE const volatile __u64 *kernel_words(__u64 address)
{
    __u64 *(*const cast)(__u64 address, __u32 type) = (void *)CAST_PLACEHOLDER;

    return cast(address, settings.word_type);
}

/* Reads 8 or 4 bytes of the kernel's memory, giving 0 on a fault. */
MACHINE_INLINE __u64 read_kernel(__u64 address, __u64 size)
{
    __u64 value = 0;

    if (settings.word_type)
        return size == sizeof(__u32) ? *(const volatile __u32 *)kernel_words(address)
                                     : *kernel_words(address);
    machine_read(&value, size, address, true);
    return value;
}

/* `KERNEL_READ(task->files)`, for a field of 8 or 4 bytes. */
#define KERNEL_READ(field)                                                                         \
    ((__typeof__(field))read_kernel((__u64) & (field), sizeof(__typeof__(field))))

#endif

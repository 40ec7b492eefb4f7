#include "agent/watch_value.h"

#include <elf.h>
#include <linux/bpf_perf_event.h>
#include <linux/version.h>
#include <stddef.h>

#include "agent/instructions.h"
#include "agent/mapped_files.h"

/* The vDSO's note has the true patch level, which distributions leave out of `uname -r`. */
static uint32_t kernel_version(void)
{
    static const struct {
        Elf64_Nhdr header;
        char name[8];
    } note = {{sizeof "Linux", sizeof(uint32_t), 0}, "Linux"};
    uint32_t version = 0;
    size_t size;
    const uint8_t *vdso = own_vdso(&size);
    const uint8_t *found = vdso ? memmem(vdso, size, &note, sizeof note) : NULL;

    if (found)
        memcpy(&version, found + sizeof note, sizeof version);
    return version;
}

/* This goes by version, because trying it on a kernel without the fix hangs the CPU. */
bool watch_value_is_safe(void)
{
    static const uint32_t fixed_from[] = {KERNEL_VERSION(5, 10, 200), KERNEL_VERSION(5, 15, 140),
                                          KERNEL_VERSION(6, 1, 55)};
    uint32_t version = kernel_version();
    bool safe = version >= KERNEL_VERSION(6, 6, 0);

    for (size_t i = 0; i < COUNT_OF(fixed_from); i++)
        safe |= version >> 8 == fixed_from[i] >> 8 && version >= fixed_from[i];
#ifdef __x86_64__
    safe |= true;
#endif
    return safe;
}

#define FIELD(name)                                                                                \
    ((int16_t)((int)offsetof(struct watch_value, name) - (int)sizeof(struct watch_value)))

int watch_value_load(const struct value_program *program)
{
    const struct bpf_insn code[] = {
        INSN_COPY(6, 1),
        INSN_SET_32(0, program->watch),
        INSN_STORE_ON_STACK(BPF_W, FIELD(watch), 0),
        INSN_SET_32(0, 0),
        INSN_STORE_ON_STACK(BPF_DW, FIELD(value), 0),

        INSN_STACK_ADDRESS(1, FIELD(value)),
        INSN_SET_32(2, program->length),
        INSN_LOAD(3, 6, offsetof(struct bpf_perf_event_data, addr)),
        INSN_STORE_ON_STACK(BPF_DW, FIELD(address), 3),
        INSN_CALL(program->kernel ? BPF_FUNC_probe_read_kernel : BPF_FUNC_probe_read_user),
        INSN_STORE_ON_STACK(BPF_W, FIELD(error), 0),

        INSN_COPY(1, 6),
        INSN_MAP(2, program->rings),
        INSN_SET_32(3, BPF_F_CURRENT_CPU),
        INSN_STACK_ADDRESS(4, FIELD(address)),
        INSN_SET_32(5, sizeof(struct watch_value)),
        INSN_CALL(BPF_FUNC_perf_event_output),

        INSN_SET_32(0, 1),
        INSN_MAP_VALUE(1, program->runs, (int32_t)(program->watch * sizeof(uint64_t))),
        INSN_ADD_ATOMICALLY(1, 0),
        /* 0 spares the event its own sample, but then the hit does not count against a limit. */
        INSN_SET_32(0, program->limited),
        INSN_EXIT,
    };

    return LOAD_INSTRUCTIONS(BPF_PROG_TYPE_PERF_EVENT, "watch_value", code);
}

#include "agent/kernel_types.h"

#include <unistd.h>

#include "agent/instructions.h"
#include "bpf/records.h"
#include "proto/btf_subset.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

bool kernel_has_types(void)
{
    return access(KERNEL_BTF, R_OK) == 0;
}

static bool accepts_cast(const struct kernel_types *types)
{
    const struct bpf_insn program[] = {
        INSN_SET(1, 0), INSN_SET(2, types->word_type), INSN_CALL_KERNEL(types->cast),
        INSN_LOAD(0, 0, (CAST_WORDS - 1) * sizeof(__u64)), INSN_EXIT};
    int fd = LOAD_INSTRUCTIONS(BPF_PROG_TYPE_RAW_TRACEPOINT, "", program);

    return fd >= 0 && close(fd) == 0;
}

const struct kernel_types *kernel_types(void)
{
    static struct kernel_types types;
    struct btf *whole =
        types.subset.size || !kernel_has_types() ? NULL : btf__parse_raw(KERNEL_BTF);

    if (whole) {
        btf_subset(whole, KERNEL_TYPES, &types.subset);
        int words = btf__find_by_name_kind(whole, "__kernel_fd_set", BTF_KIND_TYPEDEF);
        types.word_type = words > 0 ? btf__resolve_type(whole, (__u32)words) : 0;
        types.cast = btf__find_by_name_kind(whole, "bpf_rdonly_cast", BTF_KIND_FUNC);
        btf__free(whole);
        if (types.word_type <= 0 || types.cast <= 0 || !accepts_cast(&types))
            types.word_type = 0;
    }
    return types.subset.size ? &types : NULL;
}

void kernel_types_patch(const struct kernel_types *types, void *image, size_t size)
{
    const struct bpf_insn placeholder = INSN_CALL(CAST_PLACEHOLDER);
    const struct bpf_insn cast = INSN_CALL_KERNEL(types->cast);

    for (char *at = image, *end = at + size;
         (at = memmem(at, (size_t)(end - at), &placeholder, sizeof placeholder));)
        memcpy(at, &cast, sizeof cast);
}

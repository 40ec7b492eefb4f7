/*
 * Counts syscalls by process.
 *
 *     host-decode --target board -e examples/count_by_process.bpf.c --map-dump counts \
 *         --stop-after 5s
 */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

struct process {
    __u32 pid;
    char comm[16];
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_PERCPU_HASH);
    __type(key, struct process);
    __type(value, __u64);
    __uint(max_entries, 4096);
} counts SEC(".maps");

/* Declaring it shares Tapline's own: the processes that carry the session. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __type(key, __u32);
    __type(value, __u8);
    __uint(max_entries, 1);
} pids_filtered SEC(".maps");

SEC("raw_tp/sys_enter")
int count(void *context __attribute__((unused)))
{
    struct process process = {.pid = (__u32)(bpf_get_current_pid_tgid() >> 32)};
    const __u64 none = 0;

    if (bpf_map_lookup_elem(&pids_filtered, &process.pid))
        return 0;
    bpf_get_current_comm(process.comm, sizeof process.comm);
    __u64 *calls = bpf_map_lookup_elem(&counts, &process);
    if (!calls) {
        bpf_map_update_elem(&counts, &process, &none, BPF_NOEXIST);
        calls = bpf_map_lookup_elem(&counts, &process);
    }
    if (calls)
        ++*calls;
    return 0;
}

char licence[] SEC("license") = "Dual MIT/GPL";

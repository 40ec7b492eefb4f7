/* The settings, maps and ring records that the BPF programs share with the agent they are in. */
#ifndef TAPLINE_BPF_RECORDS_H
#define TAPLINE_BPF_RECORDS_H

#include "bpf/latency.h"
#include "bpf/rows.h"
#include "bpf/steps.h"

#define AGENT_COMM "tapline-agent"
#define MAX_COMM_FILTERS 8

/* No helper has this number. The agent turns calls of it into calls of bpf_rdonly_cast. */
#define CAST_PLACEHOLDER 0x7a9c457
#define CAST_WORDS 16

/* Every struct that the programs have CO-RE look up. See Hello in proto/tapline.proto. */
#define KERNEL_TYPES                                                                               \
    "task_struct,pid,upid,files_struct,fdtable,file,path,dentry,inode,super_block,mount,vfsmount," \
    "pt_regs,?uprobe_task"

union comm {
    char text[COMM_SIZE];
    __u64 words[2];
};

/* Fixed before loading, so the verifier removes whatever a session does not use. */
struct settings {
    __u32 lane_size[2]; /* powers of two */
    __u32 record_max;
    __u32 data_size; /* of an area's `data` */
    __u32 word_type; /* BTF ID of a struct of CAST_WORDS words; 0 for no direct reads */
    __u32 slot_count;
    __u32 comm_count;
    __u8 trace_all;
    __u8 has_tids;
    __u8 has_cgroup;
    __u8 has_types;
    __u8 has_steps;
    __u8 has_file_steps;
    union comm comms[MAX_COMM_FILTERS];

    __u64 min_duration;
    __u8 has_syscalls;
    __u8 failures_only;
    __u8 summarize;
    __u8 augmented;      /* by a program of the user's */
    __u8 other_syscalls; /* those from MAX_SYSCALL_NUMBER on are selected */
};

/* Read and written by both sides while the session runs. */
struct shared {
    __u64 untracked;  /* new threads that the `threads` map had no room for */
    __u8 live;        /* events are captured only while this is set */
    __u8 agent_seen;  /* an agent process that `pids_filtered` lacks has run */
    __u8 thread_gone; /* a thread has exited */
};

/* Values of `pids_traced`. */
enum trace_mode {
    TRACE_PROCESS = 1,
    TRACE_THREAD,
    TRACE_FROM_EXEC,
};

/* A traced thread. It is known by its task's address: that needs no types, and outlasts exec. */
struct thread {
    __u64 start; /* of the syscall that it is in; 0 if none */
    __u64 args[6];
    union comm comm;
    __u32 pid;
    __u32 tid;
    __u32 known_tid; /* under which the agent knows it; 0 before it is announced */
    __u32 number;
    __u32 generation; /* starts a new summary */
    __u8 call_flags;  /* enum row_flag and enum record_flag */
    __u8 faulted;
    __u8 entry_lost;
    __u8 announced;
    __u8 alone;   /* its children are not traced */
    __u8 exited;  /* it may yet cause events, so the entry stays until its task is freed */
    __u8 newborn; /* it has yet to return from the fork or exec that made it */
};

/*
 * Values of `thread_slots`. The hash map `threads` gives each task's index, but most have the first
 * slot that they tried, and are found there far sooner.
 */
struct thread_slot {
    __u64 task; /* 0 if it is free */
    struct thread thread;
};

/* The agent adds this to `task` to stop the tracing. Only the BPF programs free a slot. */
#define SLOT_REVOKED 1ULL

/* Values of `syscall_plans`: native numbers, then 32-bit ones, then one for all the others. */
struct syscall_plan {
    __u16 starts[PHASE_COUNT];
    __u16 registers;
};

#define OTHER_SYSCALLS_PLAN (2 * MAX_SYSCALL_NUMBER)

static inline __attribute__((always_inline)) __u32 syscall_plan_index(__u32 number, int compat)
{
    if (number >= MAX_SYSCALL_NUMBER)
        return OTHER_SYSCALLS_PLAN;
    return compat ? MAX_SYSCALL_NUMBER + number : number;
}

struct summary_key {
    __u32 tid;
    __u32 generation;
    __u32 number;
    __u32 flags;
};

struct summary {
    struct latency latency;
    union comm comm;
    __u32 pid;
    __u32 ns_pid;
    __u32 buckets[LATENCY_BUCKETS];
};

/* Records that the agent consumes itself. */
enum record_kind {
    RECORD_THREAD = ROW_KINDS, /* id: the tid it had before; values: struct thread_names */
};

enum record_flag {
    RECORD_HELD = 0x40,   /* its payloads wait for a RECORD_JOINED one */
    RECORD_JOINED = 0x80, /* completes the held record that its thread made at `start` */
};

/* A record is this, its values, then its payloads. The next starts at a multiple of 8. */
struct record {
    __u32 size;
    __u32 tid;
    __u64 time;
    __u64 start; /* of what it reports; `time` if that is an instant */
    __u32 id;
    __u8 kind;
    __u8 flags;
    __u8 value_count;
    __u8 unused;
    __u64 values[];
};

struct thread_names {
    union comm comm;
    __u32 pid;
    __u32 ns_pid;
};

/* Its bytes follow, unpadded. */
struct payload_head {
    __u16 size;
    __u8 tag;
    __u8 state; /* the status, and the phase shifted left by 4 */
} __attribute__((packed));

/*
 * A PAYLOAD_FILE in a ring is just `slot` if the lane has sent that file's name before. Otherwise
 * it is all of this, then the path's components from last to first, each ending in a NUL.
 */
struct file_head {
    __u8 slot;
    __u8 deleted;
    __u8 pseudo; /* it is in no directory: a pipe, a socket, ... */
    __u32 magic; /* of its file system */
    __u64 inode;
} __attribute__((packed));

#define FILE_SLOTS 256

struct machine {
    __u64 r[R_COUNT];
    __u64 cpu_registers; /* address of the event's struct pt_regs */
    __u32 next;          /* step */
    __u32 cursor;        /* where the next payload goes */
    __u32 limit;         /* where the record is full */
    __u8 phase;
    __u8 faulted;
    __u8 rejected;
};

struct path_place {
    __u64 dentry;
    __u64 mount; /* its struct vfsmount */
    __u64 root;  /* of that mount */
};

struct path_walk {
    struct path_place at;
    __u64 identity;
    __u32 cursor;
};

/*
 * A ring with one writer at a time. Each CPU has two: the second serves a program that interrupts
 * or preempts another. A record is never split: it runs on into slack behind the ring.
 */
struct lane {
    __u64 head;
    __u64 last_time;
    __u64 lost[2]; /* events, notes */
    __u64 lost_told;
    __u32 claims; /* less `releases`, how many are writing or trying to */
    __u32 releases;
    __u32 id;     /* twice the CPU, plus the level */
    __u32 record; /* where the open record starts */
    struct machine machine;
    struct path_place file;
    struct path_walk walk;
    __u64 files[FILE_SLOTS]; /* identities of the files whose names it has sent */

    __u64 tail __attribute__((aligned(64)));
    __u8 rang; /* the doorbell, since the agent last read this lane */
};

/* Room for the records that may precede an event's own, and for the heads of cut payloads. */
#define RECORD_MARGIN 512

/* Values of `areas`, one for each CPU. `data` is each lane's ring and slack, then more slack. */
struct area {
    struct lane lanes[2];
    __u8 data[];
};

static inline __attribute__((always_inline)) __u32 lane_base(const volatile struct settings *sizes,
                                                             __u32 level)
{
    return level ? sizes->lane_size[0] + sizes->record_max + RECORD_MARGIN : 0;
}

#endif

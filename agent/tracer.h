/* A session's BPF object. Only file descriptors hold it, so it goes when the process does. */
#ifndef TAPLINE_AGENT_TRACER_H
#define TAPLINE_AGENT_TRACER_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "agent/kernel_types.h"
#include "bpf/records.h"
#include "proto/error.h"
#include "proto/tapline.pb-c.h"

struct held_fd {
    int fd;
    const struct bpf_program *links; /* the program that it keeps attached, or NULL */
    bool is_program;
};

struct tracer {
    struct bpf_object *object;
    struct settings *settings;      /* to be filled in before tracer_load */
    volatile struct shared *shared; /* valid after it */
    struct thread_slot *slots;      /* likewise; see agent/traced.h */
    int types;                      /* a file of the BTF that CO-RE needs */
    struct held_fd *held;
    size_t held_count;
};

/* `types`, unless NULL, is BTF for a kernel that has none. No program is in use yet. */
struct tracer *tracer_open(const Tl__Deflated *types, struct error *error);
void tracer_close(struct tracer *tracer);

/* Before loading. */
void tracer_use(struct tracer *tracer, const char *program);
void *tracer_constants(struct tracer *tracer, const char *section);
struct bpf_map *tracer_map(const struct tracer *tracer, const char *name);

/* Loads the programs in use, and attaches those of the sections "raw_tp/NAME". */
int tracer_load(struct tracer *tracer, struct error *error);

/* Attaches a raw tracepoint's program anew, if it is in use, so that it runs after all others. */
int tracer_attach_last(struct tracer *tracer, const char *program, struct error *error);

/* Keeps a descriptor open until the tracer is closed, unless it is negative. Gives it back. */
int tracer_hold(struct tracer *tracer, int fd, bool is_program);

/* With the kernel's own types, or else those that the host sent. NULL with errno. */
struct bpf_object *tracer_open_user_object(const struct tracer *tracer, const void *image,
                                           size_t size);

/* What libbpf has complained of since the last call: of a verifier's log, the last lines. */
const char *tracer_complaint(void);

int tracer_map_fd(const struct tracer *tracer, const char *name);
int tracer_program_fd(const struct tracer *tracer, const char *name);

/* How often the kernel has skipped one of the programs because it was already running. */
uint64_t tracer_skips(const struct tracer *tracer);

#endif

/* Runs the plan's capture programs on a live event. */
#ifndef TAPLINE_BPF_CAPTURE_BPF_H
#define TAPLINE_BPF_CAPTURE_BPF_H

#include "bpf/files.bpf.h"

DEFINE_SHARED_ARRAY(steps, struct step);

#define PLAIN_STEPS_PER_CALL 8
#define SHORT_PROGRAM 4
#define STEPS_PER_LOOP 64 /* two such loops, nested, make MAX_STEPS_RUN */

MACHINE_INLINE long machine_read(void *to, __u64 size, __u64 address, int kernel)
{
    return kernel ? bpf_probe_read_kernel(to, (__u32)size, (void *)address)
                  : bpf_probe_read_user(to, (__u32)size, (void *)address);
}

MACHINE_INLINE long machine_read_string(void *to, __u64 size, __u64 address, int kernel)
{
    return kernel ? bpf_probe_read_kernel_str(to, (__u32)size, (void *)address)
                  : bpf_probe_read_user_str(to, (__u32)size, (void *)address);
}

MACHINE_INLINE __u64 machine_fact(__u32 fact)
{
    switch (fact) {
    case FACT_PID:
        return bpf_get_current_pid_tgid() >> 32;
    case FACT_TID:
        return (__u32)bpf_get_current_pid_tgid();
    case FACT_CPU:
        return bpf_get_smp_processor_id();
    case FACT_COMM_LOW:
        return current_comm().words[0];
    default:
        return current_comm().words[1];
    }
}

/* A record that holds a file's name must be committed: the lane takes the name as sent. */
MACHINE_INLINE long machine_file(struct machine *machine, void *to, __u32 fd)
{
    struct lane *lane = container_of(machine, struct lane, machine);
    int known = (int)fd < 0 ? 0 : file_identify(lane, to, fd);

    return known < 0 ? file_send_name(lane->id) : known;
}

MACHINE_INLINE const struct step *next_step(const struct machine *machine)
{
    __u32 number = machine->next;

    return bpf_map_lookup_elem(&steps, &number);
}

/*
 * Runs one step that reads or copies, with the plain steps that lead up to it. A call costs more
 * than most steps do, but each step in one call costs the verifier time at every load. With
 * `go_on`, a descriptor and the step after it count as one: that is the whole of most programs.
 */
VERIFIED_ONCE int run_step(__u32 lane_id, int go_on)
{
    struct writer writer;

    if (!settings.has_steps || !writer_find(&writer, lane_id))
        return 0;
    struct machine *machine = &writer.lane->machine;
    const struct step *step = next_step(machine);
#pragma nounroll
    for (int i = 0; step && machine_step_plain(machine, step); step = next_step(machine))
        if (++i == PLAIN_STEPS_PER_CALL)
            return 1;
    if (step && step->op == STEP_FILE) {
        if (!machine_step_file(machine, step, writer_at(&writer, machine->cursor)))
            return 0;
        step = next_step(machine);
        if (step && (!go_on || (step->op != STEP_BYTES && step->op != STEP_STRING)))
            return step->op != STEP_END;
    }
    if (!step || !machine_step_other(machine, step, writer_at(&writer, machine->cursor),
                                     settings.record_max))
        return 0;
    /* Looking ahead saves the call that would only find the end. */
    step = next_step(machine);
    return step && step->op != STEP_END;
}

#define DEFINE_LOOP(name, body)                                                                    \
    VERIFIED_ONCE int name(__u32 lane_id)                                                          \
    {                                                                                              \
        _Pragma("nounroll") for (int i = 0; i < STEPS_PER_LOOP; i++) if (!(body)) return 0;        \
        return 1;                                                                                  \
    }

DEFINE_LOOP(run_some_steps, run_step(lane_id, false))
DEFINE_LOOP(run_all_steps, run_some_steps(lane_id))

/* Adds the payloads of the program at `start` to the open record. The caller sets the registers. */
MACHINE_INLINE void capture(struct lane *lane, __u32 start, __u8 phase)
{
    struct machine *machine = &lane->machine;

    machine->faulted = 0;
    machine->rejected = 0;
    if (!settings.has_steps || !start)
        return;
    machine->r[R_ZERO] = 0;
    machine->next = start;
    machine->phase = phase;
    /* Most programs are this short, and are spared the calls of the loops. */
    for (int i = 0; i < SHORT_PROGRAM; i++)
        if (!run_step(lane->id, true))
            return;
    run_all_steps(lane->id);
}

#endif

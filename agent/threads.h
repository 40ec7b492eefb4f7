/* What the agent remembers of traced threads: their names, and payloads that wait for an exit. */
#ifndef TAPLINE_AGENT_THREADS_H
#define TAPLINE_AGENT_THREADS_H

#include "agent/tracer.h"
#include "proto/batch.h"
#include "proto/memory.h"

#define THREAD_BUCKETS 1024

struct known_thread {
    struct known_thread *next;
    struct row_thread names; /* `cpu` is where it was last seen */
    uint64_t noted_start;    /* of the call last shown as unfinished */
    uint64_t held_start;     /* of the call whose payloads are held */
    struct buffer held;      /* each a struct payload_head and its bytes, files by name */
    uint8_t absences;        /* sweeps in a row that did not find it in the kernel */
};

/* All zero is empty. */
struct threads {
    struct known_thread *buckets[THREAD_BUCKETS];
};

void threads_free(struct threads *threads);

/* Adds a nameless thread if there is none. */
struct known_thread *threads_get(struct threads *threads, uint32_t tid);

/* `former_tid` is what it was called until now, or 0 for a new thread. */
void threads_announce(struct threads *threads, uint32_t tid, uint32_t former_tid,
                      const struct thread_names *names);
void threads_forget(struct threads *threads, uint32_t tid);

/* Forgets threads that are no longer traced. Call it only after a complete drain. */
void threads_sweep(struct threads *threads, const struct tracer *tracer);

/* Gives the emptied buffer for the payloads of a call that starts now. */
struct buffer *thread_hold(struct known_thread *thread, uint64_t start);

/* NULL if there are none for the call that began at `start`. */
const struct buffer *thread_held(const struct known_thread *thread, uint64_t start);

/* Lists payloads laid out as in a thread's `held`, which may be NULL, and gives their count. */
uint32_t held_list(const struct buffer *held, struct payload *out);

static inline struct payload payload_after(const struct payload_head *head)
{
    return (struct payload){(const uint8_t *)(head + 1), head->size, head->tag, head->state >> 4,
                            head->state & 15};
}

#endif

#include "agent/threads.h"

#include <stdlib.h>

#include "agent/traced.h"

/* A thread that once made a large call does not keep the memory. */
#define KEPT_CAPACITY 1024

static struct known_thread **find(struct threads *threads, uint32_t tid)
{
    struct known_thread **link = &threads->buckets[tid % THREAD_BUCKETS];

    while (*link && (*link)->names.tid != tid)
        link = &(*link)->next;
    return link;
}

static void unlink_and_free(struct known_thread **link)
{
    struct known_thread *thread = *link;

    *link = thread->next;
    buffer_free(&thread->held);
    free(thread);
}

void threads_free(struct threads *threads)
{
    for (size_t i = 0; i < THREAD_BUCKETS; i++)
        while (threads->buckets[i])
            unlink_and_free(&threads->buckets[i]);
}

struct known_thread *threads_get(struct threads *threads, uint32_t tid)
{
    struct known_thread **link = find(threads, tid);

    if (!*link) {
        *link = must(calloc(1, sizeof **link));
        (*link)->names.tid = tid;
    }
    return *link;
}

void threads_forget(struct threads *threads, uint32_t tid)
{
    struct known_thread **link = find(threads, tid);

    if (*link)
        unlink_and_free(link);
}

void threads_announce(struct threads *threads, uint32_t tid, uint32_t former_tid,
                      const struct thread_names *names)
{
    struct known_thread *thread = threads_get(threads, tid);

    if (former_tid && former_tid != tid) {
        struct known_thread *former = threads_get(threads, former_tid);

        buffer_free(&thread->held);
        thread->held = former->held;
        thread->held_start = former->held_start;
        former->held = (struct buffer){0};
        threads_forget(threads, former_tid);
    }
    thread->names.pid = names->pid;
    thread->names.ns_pid = names->ns_pid;
    memcpy(thread->names.comm, names->comm.text, COMM_SIZE - 1);
    thread->absences = 0;
}

static void mark_present(void *context, struct thread_slot *slot, __u64 task)
{
    struct known_thread *thread = *find(context, slot->thread.known_tid);

    (void)task;
    if (thread)
        thread->absences = 0;
}

void threads_sweep(struct threads *threads, const struct tracer *tracer)
{
    if (!traced_each(tracer, mark_present, threads))
        return;
    /* At its first absence, a thread's last records may still be in the rings. */
    for (size_t i = 0; i < THREAD_BUCKETS; i++) {
        for (struct known_thread **link = &threads->buckets[i]; *link;) {
            if ((*link)->absences++ >= 2)
                unlink_and_free(link);
            else
                link = &(*link)->next;
        }
    }
}

struct buffer *thread_hold(struct known_thread *thread, uint64_t start)
{
    thread->held_start = start;
    thread->held.size = 0;
    if (thread->held.capacity > KEPT_CAPACITY)
        buffer_free(&thread->held);
    return &thread->held;
}

const struct buffer *thread_held(const struct known_thread *thread, uint64_t start)
{
    return thread->held_start == start ? &thread->held : NULL;
}

uint32_t held_list(const struct buffer *held, struct payload *out)
{
    uint32_t count = 0;

    for (size_t at = 0; held && at < held->size;
         at += sizeof(struct payload_head) + out[count++].size)
        out[count] = payload_after((const struct payload_head *)(held->data + at));
    return count;
}

#include "host-tools/session/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#define FEWEST_EVENTS 512
#define MAX_DEPTH 6

/* The viewer itself prints what a batch has beyond this, since it can write as it goes. */
#define MAX_PRINTED_BYTES (2U << 20)

struct job {
    const struct target *target;
    const Tl__Events *events;
    pthread_t thread;
    struct viewer helper;
    bool prints;
    struct batch_reader *reader;
    const struct row *row;
    struct error error;
};

static void *work(void *context)
{
    struct job *job = context;
    struct batch_reader *reader = batch_reader_new(job->events, &job->error);
    const struct row *row = reader ? batch_next(reader) : NULL;

    while (job->prints && row && job->helper.sink.pending.size < MAX_PRINTED_BYTES &&
           viewer_row_stands_alone(job->target, row)) {
        viewer_take_row(&job->helper, job->target, row);
        row = batch_next(reader);
    }
    job->reader = reader;
    job->row = row;
    return NULL;
}

static struct job *job_at(const struct read_ahead *ahead, size_t turn)
{
    return &ahead->jobs[turn % (ahead->depth + 1)];
}

void read_ahead_begin(struct read_ahead *ahead, const struct viewer *viewer,
                      const struct target *target, const Tl__Events *events)
{
    if (events->events < FEWEST_EVENTS || ahead->begun - ahead->taken > ahead->depth)
        return;
    if (!ahead->jobs) {
        size_t cpus = (size_t)get_nprocs();

        ahead->depth = MIN(cpus + 1, MAX_DEPTH);
        ahead->jobs = must(calloc(ahead->depth + 1, sizeof *ahead->jobs));
    }
    struct job *job = job_at(ahead, ahead->begun);
    job->target = target;
    job->events = events;
    job->prints = job->prints || viewer_open_helper(&job->helper, viewer);
    ahead->begun += pthread_create(&job->thread, NULL, work, job) == 0;
}

static struct job *finish_oldest(struct read_ahead *ahead)
{
    struct job *job = job_at(ahead, ahead->taken++);

    pthread_join(job->thread, NULL);
    return job;
}

struct batch_reader *read_ahead_take(struct read_ahead *ahead, struct viewer *viewer,
                                     const Tl__Events *events, const struct row **row,
                                     struct error *error)
{
    struct job unbegun = {.events = events};
    struct job *job = &unbegun;

    if (ahead->taken < ahead->begun && job_at(ahead, ahead->taken)->events == events)
        job = finish_oldest(ahead);
    else
        work(job);
    if (job->prints)
        viewer_collect(viewer, &job->helper);
    if (!job->reader)
        *error = job->error;
    *row = job->row;
    return job->reader;
}

void read_ahead_end(struct read_ahead *ahead)
{
    struct error ignored;

    while (ahead->taken < ahead->begun)
        batch_reader_free(finish_oldest(ahead)->reader);
    for (size_t i = 0; ahead->jobs && i <= ahead->depth; i++)
        viewer_close(&ahead->jobs[i].helper, &ignored);
    free(ahead->jobs);
    *ahead = (struct read_ahead){0};
}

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
    struct viewer helper; /* a second viewer, whose text is collected when its turn comes */
    bool prints;          /* the helper is open */
    struct batch_reader *reader;
    const struct row *row;
    struct error error;
};

/* False if the viewer cannot have a helper, or not yet. */
static bool open_helper(struct viewer *helper, const struct viewer *viewer)
{
    const struct options *options = viewer->options;
    struct error ignored; /* the viewer has opened the same format */

    if (viewer->output_count != 1 || !(viewer->needs & WRITES_AT_ONCE) || !viewer->has_shown ||
        options->max_events || options->stop_on.count)
        return false;
    *helper = (struct viewer){.options = options,
                              .formats = {viewer->formats[0]},
                              .sink.fd = viewer->sink.fd,
                              .event.first_time = viewer->event.first_time,
                              .has_shown = true,
                              .has_origin = viewer->has_origin,
                              .origin = viewer->origin};
    if (viewer_open_formats(helper, &ignored))
        return false;
    helper->needs &= ~(unsigned)READS_STACKS;
    return true;
}

/* Whether its text depends on no row before it, and changes none after. */
static bool stands_alone(const struct target *target, const struct row *row)
{
    const struct source *source = target->decoders[row->kind];

    for (size_t i = 0; i < row->payload_count; i++)
        if (row->payloads[i].tag >= FIRST_COMMON_TAG)
            return false;
    return source && source->ops->decodes_on_any_thread;
}

static void collect(struct viewer *viewer, struct viewer *helper)
{
    sink_write_after(&viewer->sink, &helper->sink.pending);
    viewer->events += helper->events;
    helper->events = 0;
}

static void *work(void *context)
{
    struct job *job = context;
    struct batch_reader *reader = batch_reader_new(job->events, &job->error);
    const struct row *row = reader ? batch_next(reader) : NULL;

    while (job->prints && row && job->helper.sink.pending.size < MAX_PRINTED_BYTES &&
           stands_alone(job->target, row)) {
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
    job->prints = job->prints || open_helper(&job->helper, viewer);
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
        collect(viewer, &job->helper);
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

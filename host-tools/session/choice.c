#include "host-tools/session/choice.h"

#include <fnmatch.h>

#include "host-tools/session/target.h"

static bool has_id(const struct ids *ids, uint32_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return true;
    return false;
}

static bool thread_is_wanted(const struct options *options, const struct row_thread *thread)
{
    bool named = !options->comms.count;

    for (size_t i = 0; !named && i < options->comms.count; i++)
        named = strncmp(options->comms.items[i], thread->comm, COMM_SIZE - 1) == 0;
    return named && (!(options->pids.count + options->tids.count) ||
                     has_id(&options->pids, thread->pid) || has_id(&options->tids, thread->tid));
}

bool choice_includes(const struct options *options, const struct event *event)
{
    uint8_t kind = event->row->kind;
    bool named = !options->term_count || kind == ROW_SYSCALL || kind >= ROW_FIRST_NOTE;

    for (size_t i = 0; !named && i < options->term_count; i++)
        named = strcmp(options->terms[i].text, event->name) == 0 ||
                fnmatch(options->terms[i].text, event->name, 0) == 0;
    return named && thread_is_wanted(options, &event->row->thread);
}

bool choice_covers_time(const struct options *options, uint64_t origin, const struct event *event)
{
    const struct time_bound *range = options->time_range;
    uint64_t timeline = target_timeline(event->target, event->time);

    for (int end = 0; end < 2; end++) {
        uint64_t time = range[end].kind == ABSOLUTE_TIME ? event->time : timeline - origin;
        int64_t past = (int64_t)(time - range[end].time);

        if (range[end].kind != UNBOUNDED_TIME && (end ? past > 0 : past < 0))
            return false;
    }
    return true;
}

#include "host-tools/base/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/files.h"

int sink_open(struct sink *sink, const char *path, struct error *error)
{
    bool standard = !path || strcmp(path, "-") == 0;

    sink->fd =
        standard ? STDOUT_FILENO : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (sink->fd < 0)
        return fail(error, "cannot create %s: %m; choose another file with -o", path);
    sink->name = standard ? "standard output" : path;
    return 0;
}

static void write_out(struct sink *sink, struct buffer *bytes)
{
    if (!sink->name)
        return;
    if (!sink->cause && write_all(sink->fd, bytes->data, bytes->size))
        sink->cause = errno;
    sink->written += bytes->size;
    bytes->size = 0;
}

void sink_write_pending(struct sink *sink)
{
    write_out(sink, &sink->pending);
}

void sink_write_after(struct sink *sink, struct buffer *bytes)
{
    write_out(sink, &sink->pending);
    write_out(sink, bytes);
}

static int report(const struct sink *sink, struct error *error)
{
    errno = sink->cause;
    if (sink->cause == EPIPE)
        return fail(error, "stopped, because the reader of %s closed the pipe", sink->name);
    if (sink->cause == ENOSPC || sink->cause == EDQUOT || sink->cause == EFBIG)
        return fail(error, "cannot write to %s: %m; free some space, or write elsewhere with -o",
                    sink->name);
    return sink->cause ? fail(error, "cannot write to %s: %m", sink->name) : 0;
}

int sink_flush(struct sink *sink, struct error *error)
{
    sink_write_pending(sink);
    return report(sink, error);
}

int sink_close(struct sink *sink, struct error *error)
{
    sink_write_pending(sink);
    if (sink->name && sink->fd != STDOUT_FILENO && close(sink->fd) && !sink->cause)
        sink->cause = errno;
    int status = report(sink, error);
    buffer_free(&sink->pending);
    *sink = (struct sink){0};
    return status;
}

bool sink_is_screen(const struct sink *sink)
{
    const char *terminal = getenv("TERM");

    return isatty(sink->fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool sink_wants_colour(const struct sink *sink)
{
    const char *no_colour = getenv("NO_COLOR");

    return sink_is_screen(sink) && !(no_colour && *no_colour);
}

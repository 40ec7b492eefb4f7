/* Listens on a serial line, which has one peer at a time. */
#include <sys/param.h>
#include <unistd.h>

#include "agent/transport.h"
#include "proto/serial.h"

static struct serial line;

static const char *open_line(const char *text, const struct address *address, struct error *error)
{
    return serial_open(&line, address, false, error) ? NULL : text;
}

static int wait_for_call(struct loop *loop, uint64_t deadline)
{
    struct pollfd fds[SERIAL_POLL_FDS];
    uint64_t due = serial_poll_fds(&line, fds);

    loop_wait(loop, fds, SERIAL_POLL_FDS, MIN(deadline, due));
    return serial_work(&line);
}

static const char *name_caller(int peer)
{
    (void)peer;
    return "serial line";
}

static void leave_line(void)
{
    close(line.tty);
    close(line.call.socket);
}

const struct transport serial_transport = {open_line, wait_for_call, name_caller, leave_line};

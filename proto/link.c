#include "proto/link.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/clock.h"

#define READ_SIZE (64U << 10) /* more than a TLS record, so that none is left half read */
#define KEEPALIVE_SECONDS 3

void link_open(struct link *link, int in, int out, struct tls *tls)
{
    *link = (struct link){.in = in, .out = out, .tls = tls};
    fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
    fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
}

void link_close(struct link *link)
{
    tls_free(link->tls);
    if (link->in >= 0)
        close(link->in);
    if (link->out != link->in)
        close(link->out);
    buffer_free(&link->received);
    buffer_free(&link->queued);
    *link = (struct link){.in = -1, .out = -1};
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

void link_tune_socket(int socket)
{
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
    set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, DEAD_PEER_SECONDS / KEEPALIVE_SECONDS - 1);
}

/*
 * Keepalive covers only an idle socket. TCP_USER_TIMEOUT would cover the rest, but it also ends a
 * session whose reader is merely paused; so look for data or probes that go unanswered.
 */
static bool peer_is_dead(const struct link *link)
{
    struct tcp_info info;
    socklen_t size = sizeof info;

    return link->tls && getsockopt(link->in, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_last_ack_recv >= DEAD_PEER_SECONDS * 1000 &&
           (info.tcpi_retransmits >= 2 || info.tcpi_probes >= 2);
}

static int wait_for(struct pollfd *fds, nfds_t count, uint64_t deadline)
{
    uint64_t now = now_ns();

    if (now >= deadline) {
        errno = ETIMEDOUT;
        return -1;
    }
    struct timespec timeout = time_until(MIN(deadline, now + SECOND));
    ppoll(fds, count, &timeout, NULL);
    return 0;
}

int link_handshake(struct link *link, uint64_t deadline)
{
    while (tls_handshake(link->tls))
        if (errno != EAGAIN ||
            wait_for(&(struct pollfd){link->in, tls_waits_for(link->tls), 0}, 1, deadline))
            return -1;
    return 0;
}

void link_send(struct link *link, const Tl__Message *message)
{
    /* Moving the backlog down only after an eighth of it has gone bounds both time and memory. */
    if (link->flushed >= link_backlog(link) / 8) {
        buffer_consume(&link->queued, link->flushed);
        link->flushed = 0;
    }
    frame_append(&link->queued, 0, link->sent_frames++, message);
}

int link_flush(struct link *link)
{
    while (link_backlog(link)) {
        const uint8_t *data = link->queued.data + link->flushed;
        ssize_t written = link->tls ? tls_write(link->tls, data, link_backlog(link))
                                    : write(link->out, data, link_backlog(link));

        if (written < 0)
            return errno == EAGAIN ? 0 : -1;
        link->flushed += (size_t)written;
    }
    return 0;
}

static int read_more(struct link *link)
{
    buffer_consume(&link->received, link->parsed);
    link->parsed = 0;
    uint8_t *room = buffer_reserve(&link->received, READ_SIZE);
    ssize_t got =
        link->tls ? tls_read(link->tls, room, READ_SIZE) : read(link->in, room, READ_SIZE);

    if (got > 0)
        link->received.size += (size_t)got;
    else if (got == 0)
        errno = EPIPE;
    else if (errno == EAGAIN)
        errno = peer_is_dead(link) ? ETIMEDOUT : EAGAIN;
    return got > 0 ? 0 : -1;
}

Tl__Message *link_receive(struct link *link)
{
    struct frame frame;
    enum frame_status status;

    buffer_reserve(&link->received, 0);
    while ((status = frame_parse(link->received.data + link->parsed,
                                 link->received.size - link->parsed, &frame)) == FRAME_PARTIAL)
        if (read_more(link))
            return NULL;
    if (status == FRAME_DAMAGED || frame.sequence != link->received_frames) {
        message_free(frame.message);
        errno = EBADMSG;
        return NULL;
    }
    link->parsed += frame.size;
    link->received_frames++;
    return frame.message;
}

void link_poll_fds(const struct link *link, struct pollfd fds[LINK_POLL_FDS])
{
    fds[0] = (struct pollfd){link->in, POLLIN, 0};
    fds[1] = (struct pollfd){link_backlog(link) ? link->out : -1, POLLOUT, 0};
}

int link_wait(struct link *link, uint64_t deadline)
{
    struct pollfd fds[LINK_POLL_FDS];

    link_poll_fds(link, fds);
    return wait_for(fds, LINK_POLL_FDS, deadline);
}

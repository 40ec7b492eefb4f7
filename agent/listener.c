#include "agent/listener.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/authorized.h"
#include "agent/kernel_types.h"
#include "agent/log.h"
#include "agent/loop.h"
#include "agent/obstacles.h"
#include "agent/session.h"
#include "agent/transport.h"
#include "proto/clock.h"

#define MAX_SESSIONS 16
#define MAX_STRANGERS 16 /* in their handshake; one more displaces the oldest */
#define MAX_SILENT 256   /* connected but yet to speak, which costs only a descriptor */
#define HANDSHAKE_TIME (20 * SECOND)

/* Shared with the children, so that the listener sees them authenticate. */
struct child {
    pid_t pid; /* 0 in a free slot */
    uint64_t since;
    enum {
        STRANGER,
        AUTHORIZED,
        DISPLACED
    } state;
};

#define MAX_CHILDREN (MAX_SESSIONS + MAX_STRANGERS + 1)

struct silent {
    int fd; /* -1 in a free slot */
    uint64_t since;
};

struct listener {
    const struct listener_options *options;
    struct tls_identity *identity;
    struct loop loop;
    const struct transport *transport;
    struct child *children;
    struct silent silent[MAX_SILENT];
};

/* Any key may finish the handshake, so that a refusal can be put in words. */
static bool note_key(void *context, const struct public_key *key)
{
    *(struct public_key *)context = *key;
    return true;
}

static size_t count_children(const struct listener *listener, unsigned state)
{
    size_t count = 0;

    for (size_t i = 0; i < MAX_CHILDREN; i++)
        count += listener->children[i].pid && listener->children[i].state == state;
    return count;
}

/* The listener may be about to displace this child; exactly one of the two gets its way. */
static bool leave_strangers(struct child *child, unsigned state)
{
    return __sync_bool_compare_and_swap(&child->state, STRANGER, state);
}

static int serve(struct listener *listener, struct child *self, int fd)
{
    const char *peer = listener->transport->name_peer(fd);
    struct public_key key = {0};
    struct link link;

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    listener->transport->leave();
    for (size_t i = 0; i < MAX_SILENT; i++)
        if (listener->silent[i].fd >= 0)
            close(listener->silent[i].fd);
    link_tune_socket(fd);
    link_open(&link, fd, fd, tls_new(listener->identity, TLS_SERVER, fd, note_key, &key));
    if (link_handshake(&link, now_ns() + HANDSHAKE_TIME))
        return EXIT_TAPLINE_FAILED;
    if (!authorized_has(listener->options->authorized_keys, &key)) {
        LOG("%s: refused: its key is not in %s", peer, listener->options->authorized_keys);
        return session_refuse(&link, "the device does not accept your key; add the line that "
                                     "`host-decode key` prints to its authorized_keys");
    }
    if (count_children(listener, AUTHORIZED) >= MAX_SESSIONS)
        return session_refuse(&link,
                              "the agent is serving its limit of 16 sessions; end one first");
    if (!leave_strangers(self, AUTHORIZED))
        return EXIT_TAPLINE_FAILED;
    LOG("%s: session begins", peer);
    int status = session_serve(&link);
    LOG("%s: session ends", peer);
    return status;
}

static void reap(struct listener *listener, pid_t which, int flags)
{
    for (pid_t pid; (pid = waitpid(which, NULL, flags)) > 0;)
        for (size_t i = 0; i < MAX_CHILDREN; i++)
            if (listener->children[i].pid == pid)
                listener->children[i].pid = 0;
}

static struct child *make_room(struct listener *listener)
{
    struct child *oldest = NULL;

    for (struct child *child = listener->children; child < listener->children + MAX_CHILDREN;
         child++)
        if (child->pid && child->state == STRANGER && (!oldest || child->since < oldest->since))
            oldest = child;
    if (oldest && count_children(listener, STRANGER) >= MAX_STRANGERS &&
        leave_strangers(oldest, DISPLACED)) {
        kill(oldest->pid, SIGKILL);
        reap(listener, oldest->pid, 0);
    }
    for (size_t i = 0; i < MAX_CHILDREN; i++)
        if (!listener->children[i].pid)
            return &listener->children[i];
    return NULL;
}

static void drop_silent(struct listener *listener, struct silent *silent)
{
    if (silent->fd < 0)
        return;
    loop_forget(&listener->loop, silent->fd);
    close(silent->fd);
    silent->fd = -1;
}

static void peer_spoke(void *context, int fd)
{
    const uint8_t tls_handshake_record = 0x16;
    struct listener *listener = context;
    struct silent *silent = listener->silent;
    uint8_t first = 0;

    while (silent->fd != fd)
        silent++;
    if (recv(fd, &first, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN)
        return;
    struct child *child = first == tls_handshake_record ? make_room(listener) : NULL;
    if (child) {
        *child = (struct child){.since = now_ns(), .state = STRANGER};
        pid_t pid = fork();
        if (pid == 0) {
            silent->fd = -1;
            _exit(serve(listener, child, fd));
        }
        child->pid = pid > 0 ? pid : 0;
    }
    drop_silent(listener, silent);
}

static void admit(struct listener *listener, int fd)
{
    struct silent *slot = listener->silent;

    if (fd < 0)
        return;
    for (struct silent *other = slot; slot->fd >= 0 && other < listener->silent + MAX_SILENT;
         other++)
        if (other->fd < 0 || other->since < slot->since)
            slot = other;
    drop_silent(listener, slot);
    *slot = (struct silent){fd, now_ns()};
    loop_watch(&listener->loop, fd, peer_spoke, listener);
}

/* Gives the time at which the next one is due. */
static uint64_t expire_silent(struct listener *listener)
{
    uint64_t now = now_ns();
    uint64_t due = now + 3600 * SECOND;

    for (struct silent *silent = listener->silent; silent < listener->silent + MAX_SILENT;
         silent++) {
        if (silent->since + HANDSHAKE_TIME <= now)
            drop_silent(listener, silent);
        else if (silent->fd >= 0 && silent->since + HANDSHAKE_TIME < due)
            due = silent->since + HANDSHAKE_TIME;
    }
    return due;
}

static int load_identity(struct listener *listener, mbedtls_pk_context *key, struct error *error)
{
    enum key_origin origin = key_load(key, listener->options->key, error);

    if (origin == KEY_UNSAVED)
        LOG("%s; this device will have a new key at each start, so hosts need --accept-any-key",
            error->text);
    listener->identity = origin == KEY_FAILED ? NULL : tls_identity_new(key, error);
    return listener->identity ? 0 : -1;
}

/* Gives the name of the place, or NULL. */
static const char *open_transport(struct listener *listener, struct error *error)
{
    const char *text = listener->options->address;
    struct address address;

    if (address_parse(text, &address, error))
        return NULL;
    listener->transport = address_is_serial(&address) ? &serial_transport : &tcp_transport;
    return listener->transport->open(text, &address, error);
}

int listener_run(const struct listener_options *options, struct error *error)
{
    static struct listener listener;
    static mbedtls_pk_context key;
    struct public_key public;

    listener.options = options;
    /* Any other problem is better told to the host, which can still ask what is missing. */
    if ((geteuid() != 0 && check_obstacles(error)) ||
        authorized_check_file(options->authorized_keys, error) ||
        load_identity(&listener, &key, error))
        return -1;
    const char *place = open_transport(&listener, error);
    if (!place)
        return -1;
    void *shared = mmap(NULL, MAX_CHILDREN * sizeof(struct child), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    listener.children = must(shared == MAP_FAILED ? NULL : shared);
    for (size_t i = 0; i < MAX_SILENT; i++)
        listener.silent[i].fd = -1;
    key_public(&key, &public);
    LOG("listening on %s with the key %s", place, key_text(&public).text);

    kernel_types();
    while (!loop_took_signal(SIGTERM)) {
        admit(&listener, listener.transport->wait(&listener.loop, expire_silent(&listener)));
        if (loop_took_signal(SIGCHLD))
            reap(&listener, -1, WNOHANG);
    }
    return 0;
}

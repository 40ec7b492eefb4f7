/* A way for peers to reach the listener. Each peer comes as a socket of its own. */
#ifndef TAPLINE_AGENT_TRANSPORT_H
#define TAPLINE_AGENT_TRANSPORT_H

#include "agent/loop.h"
#include "proto/address.h"

/* A process has one listener, so a transport keeps its own state. Names last until the next call.
 */
struct transport {
    /* `text` is the address as it was typed. Gives the name of the place, or NULL. */
    const char *(*open)(const char *text, const struct address *address, struct error *error);

    /* Waits as loop_wait does. Gives the socket of a new peer, or -1. */
    int (*wait)(struct loop *loop, uint64_t deadline);

    const char *(*name_peer)(int peer);

    /* For a child: closes its copies of the transport's descriptors, and disturbs no peer. */
    void (*leave)(void);
};

extern const struct transport tcp_transport;
extern const struct transport serial_transport;

#endif

/* Admits the hosts that come over a transport, and gives each a process of its own. */
#ifndef TAPLINE_AGENT_LISTENER_H
#define TAPLINE_AGENT_LISTENER_H

#include "proto/error.h"

struct listener_options {
    const char *address;
    const char *authorized_keys;
    const char *key;
};

/* Returns 0 when told to end, or -1 if it cannot listen. */
int listener_run(const struct listener_options *options, struct error *error);

#endif

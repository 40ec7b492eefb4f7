/* Listens on a TCP port. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/transport.h"

#define BACKLOG 256

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static int listening;

static const char *describe(int fd, int (*get_name)(int, struct sockaddr *, socklen_t *))
{
    static char text[INET6_ADDRSTRLEN + sizeof "[]:65535"];
    union socket_address address = {0};
    char host[INET6_ADDRSTRLEN] = "?";

    get_name(fd, &address.any, &(socklen_t){sizeof address});
    bool v6 = address.any.sa_family == AF_INET6;
    inet_ntop(address.any.sa_family, v6 ? (void *)&address.v6.sin6_addr : &address.v4.sin_addr,
              host, sizeof host);
    snprintf(text, sizeof text, v6 ? "[%s]:%u" : "%s:%u", host, ntohs(address.v4.sin_port));
    return text;
}

static int open_socket(const char *text, const struct address *address, struct error *error)
{
    union socket_address where = {0};
    int family = !*address->host || strchr(address->host, ':') ? AF_INET6 : AF_INET;
    const char *host = strcmp(address->host, "localhost") == 0 ? "127.0.0.1" : address->host;
    if (*host &&
        inet_pton(family, host,
                  family == AF_INET ? (void *)&where.v4.sin_addr : &where.v6.sin6_addr) != 1)
        return fail(error, "--listen takes ADDR[:PORT] or :PORT with a numeric address, not \"%s\"",
                    text);
    int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 && !*host)
        fd = socket(family = AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    where.v4.sin_family = (sa_family_t)family;
    where.v4.sin_port = htons((uint16_t)strtoul(address->port, NULL, 10));
    if (fd >= 0) {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    }
    if (fd < 0 || bind(fd, &where.any, sizeof where) || listen(fd, BACKLOG))
        return fail(error, "cannot listen on %s:%s: %m; choose another place with --listen",
                    address->host, address->port);
    return fd;
}

static const char *open_port(const char *text, const struct address *address, struct error *error)
{
    listening = open_socket(text, address, error);
    return listening < 0 ? NULL : describe(listening, getsockname);
}

static int wait_for_connection(struct loop *loop, uint64_t deadline)
{
    loop_wait(loop, &(struct pollfd){listening, POLLIN, 0}, 1, deadline);
    return accept4(listening, NULL, NULL, SOCK_CLOEXEC);
}

static const char *name_peer(int peer)
{
    return describe(peer, getpeername);
}

static void leave_port(void)
{
    close(listening);
}

const struct transport tcp_transport = {open_port, wait_for_connection, name_peer, leave_port};

/* The subcommand `deploy`. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "host-tools/base/escape.h"
#include "host-tools/base/messages.h"
#include "host-tools/cli/config.h"
#include "host-tools/cli/key.h"
#include "host-tools/cli/subcommands.h"
#include "host-tools/deploy/install.h"
#include "host-tools/session/connection.h"
#include "host-tools/session/trust.h"
#include "proto/version.h"

struct deployment {
    struct ssh_login login;
    struct install_request request;
    struct install_result result;
    char *target;        /* what the user is to give to --target */
    const char *address; /* what that stands for */
    struct address place;
};

static int check_options(const struct options *options, struct error *error)
{
    if (options->arguments.count != 1 || options->targets.count > 1)
        return fail(error, "name one device, as in `host-decode deploy root@board`");
    if (options->deploy_folder && *options->deploy_folder != '/')
        return fail(error, "--dir takes a whole path on the device, such as /data");
    if (options->deploy_agent && access(options->deploy_agent, R_OK))
        return fail(error, "--agent: cannot read %s: %m", options->deploy_agent);
    return 0;
}

static char *target_behind_login(const struct ssh_login *login, const char *port)
{
    char *real = ssh_real_host(login);
    const char *host = strcasecmp(real, login->host) == 0 ? login->host : real;
    char *target = strcmp(port, DEFAULT_PORT) == 0 ? must(strdup(host))
                   : strchr(host, ':')             ? format_string("[%s]:%s", host, port)
                                                   : format_string("%s:%s", host, port);

    free(real);
    return target;
}

/* The device has no say in this, or it could have its key pinned for another. */
static int choose_target(struct deployment *self, const struct options *options,
                         struct error *error)
{
    const char *name = options->targets.count ? options->targets.items[0] : self->login.host;
    const char *address = config_address_of(options, name);
    bool configured = address != name;
    struct address listen;

    if (address_parse(self->request.listen, &listen, error))
        return -1;
    self->target = options->targets.count || configured
                       ? must(strdup(name))
                       : target_behind_login(&self->login, listen.port);
    self->address = configured ? address : self->target;
    return address_parse(self->address, &self->place, error);
}

static int try_connecting(const struct deployment *self, struct error *error)
{
    const struct connection_options options = {.name = self->target, .address = self->address};
    bool for_good;
    struct connection *connection = connection_open(&options, &for_good, error);
    int status = connection ? 0 : -1;

    connection_close(connection);
    return status;
}

static int use_other_agent(const struct deployment *self, struct error *error)
{
    if (try_connecting(self, error)) {
        error_prefix(error, "something that deploy did not start has that port; stop it, or choose "
                            "another with --listen. It was tried as an agent");
        return -1;
    }
    notice("an agent that deploy did not start is listening; it stays, and accepts your key");
    return 0;
}

/* Whether it can stand in a command that the user may paste. */
static bool is_plain(const char *path)
{
    while (isalnum((unsigned char)*path) || (*path && strchr("/._-", *path)))
        path++;
    return !*path;
}

/* ssh has vouched for the key. An older pin gives way only if the address leads to that key. */
static int use_own_agent(const struct deployment *self, struct error *error)
{
    const struct printable path = printable(self->result.path);
    struct public_key before;
    struct error ignored;
    int known = pinned_key_find(&self->place, &before, error);

    notice(self->result.outcome == AGENT_KEPT ? "%s is already running" : "started %s", path.text);
    if (known < 0 || pinned_key_set(&self->place, &self->result.key, error) < 0)
        return -1;
    if (try_connecting(self, error)) {
        if (known)
            pinned_key_set(&self->place, &before, &ignored);
        notice("%s", error->text);
        return fail(error,
                    "the agent runs, but not at that address; name the right one with --target, "
                    "or trace with --via \"%s %s --stdio\"",
                    self->login.command, is_plain(path.text) ? path.text : "tapline-agent");
    }
    if (known && !key_equal(&before, &self->result.key))
        notice("the key pinned for %s is now the one that came over ssh", self->target);
    return 0;
}

static int deploy(struct deployment *self, const struct options *options, struct error *error)
{
    const char *device = options->arguments.items[0];

    if (ssh_login_make(&self->login, options->deploy_ssh, device, error) ||
        choose_target(self, options, error))
        return -1;
    if (install_agent(&self->login, &self->request, &self->result, error)) {
        error_prefix(error, "%s", device);
        return -1;
    }
    if ((self->result.outcome == PORT_TAKEN ? use_other_agent : use_own_agent)(self, error))
        return -1;
    notice("trace it with: host-decode --target %s", self->target);
    return 0;
}

int run_deploy(const struct options *options, struct error *error)
{
    char *key_line = check_options(options, error) ? NULL : own_key_line(error);
    struct deployment self = {
        .request = {.agent = options->deploy_agent,
                    .folder = options->deploy_folder,
                    .listen = options->deploy_listen ? options->deploy_listen : ":" DEFAULT_PORT,
                    .key_line = key_line},
    };
    int status = key_line ? deploy(&self, options, error) : -1;

    ssh_login_free(&self.login);
    free(self.target);
    free(key_line);
    return status;
}

/* The subcommand `key`. */
#include "host-tools/cli/key.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host-tools/cli/config.h"
#include "host-tools/cli/subcommands.h"
#include "host-tools/session/trust.h"
#include "proto/memory.h"

static int forget(const struct options *options, struct error *error)
{
    const char *device = options->forget;
    struct address address;

    if (address_parse(config_address_of(options, device), &address, error))
        return -1;
    int forgotten = pinned_key_set(&address, NULL, error);
    if (forgotten == 0)
        return fail(error, "no key is pinned for %s; name it as you do with --target", device);
    return forgotten < 0 ? -1 : 0;
}

char *own_key_line(struct error *error)
{
    const struct passwd *user = getpwuid(getuid());
    struct utsname machine = {0};
    struct public_key public;
    mbedtls_pk_context key;
    char *line = NULL;

    mbedtls_pk_init(&key);
    uname(&machine);
    if (!own_key_load(&key, error) && !key_public(&key, &public))
        line = format_string("%s %s@%s", key_text(&public).text, user ? user->pw_name : "",
                             machine.nodename);
    mbedtls_pk_free(&key);
    return line;
}

int run_key(const struct options *options, struct error *error)
{
    if (options->forget)
        return forget(options, error);
    char *line = own_key_line(error);
    if (!line)
        return -1;
    puts(line);
    free(line);
    return 0;
}

/* $XDG_CONFIG_HOME/tapline/config. docs/configuration.md lists its keys. */
#ifndef TAPLINE_CLI_CONFIG_H
#define TAPLINE_CLI_CONFIG_H

#include "host-tools/cli/options.h"

/* Adds what the file says to the options. Having no such file is fine. */
int config_apply(struct options *options, struct error *error);

/*
 * Everything that applies to one target: the options after its --target first, then those before
 * any, then the config. `name` is NULL for --via. The caller frees the list of sysroots.
 */
struct target_settings config_settings_of(const struct options *options, const char *name);

/* The address that the config gives a target, or else `name` itself. */
const char *config_address_of(const struct options *options, const char *name);

#endif

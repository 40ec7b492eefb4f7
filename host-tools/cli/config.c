#include "host-tools/cli/config.h"

#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "host-tools/base/nearest.h"
#include "host-tools/base/user_folders.h"
#include "proto/files.h"

#define MAX_CONFIG_SIZE (1U << 20)
#define MAX_LINE 8192
#define MAX_SECTION 48 /* the INI library cuts longer names short */

extern int ini_max_line __attribute__((weak)); /* NOLINT(readability-redundant-declaration) */

enum key_type {
    KEY_TEXT,
    KEY_PATH,
    KEY_PATHS,
    KEY_BOOLEAN,
    KEY_EVENTS,
};

struct key {
    const char *section;
    const char *name;
    enum key_type type;
    size_t offset; /* in struct target_settings for "target", otherwise in struct options */
};

static const struct key keys[] = {
    {"trace", "add_events", KEY_EVENTS, 0},
    {"llvm", "clang-path", KEY_TEXT, offsetof(struct options, clang)},
    {"llvm", "clang-opt", KEY_TEXT, offsetof(struct options, clang_options)},
    {"llvm", "dump-obj", KEY_BOOLEAN, offsetof(struct options, dump_object)},
    {"target", "address", KEY_TEXT, offsetof(struct target_settings, address)},
    {"target", "via", KEY_TEXT, offsetof(struct target_settings, via)},
    {"target", "vmlinux", KEY_PATH, offsetof(struct target_settings, vmlinux)},
    {"target", "sysroot", KEY_PATHS, offsetof(struct target_settings, sysroots)},
    {"target", "buildroot", KEY_PATH, offsetof(struct target_settings, builds.buildroot)},
    {"target", "yocto", KEY_PATH, offsetof(struct target_settings, builds.yocto)},
    {"target", "accept-any-key", KEY_BOOLEAN, offsetof(struct target_settings, accept_any_key)},
};

struct reading {
    struct options *options;
    size_t first_settings; /* those before came from the command line */
    struct error *error;
    bool failed;
    struct typed_file file;
};

/* Without the blanks and the pair of quotes around it. */
static const char *unquote(struct options *options, const char *text)
{
    text += strspn(text, " \t");
    size_t size = strlen(text);

    while (size && strchr(" \t", text[size - 1]))
        size--;
    bool quoted = size >= 2 && strchr("\"'", *text) && strchr(text + 1, *text) == text + size - 1;
    return options_keep(options, quoted ? strndup(text + 1, size - 2) : strndup(text, size));
}

/* "~/" is the home folder, and a relative path starts at the config's own. */
static const char *resolve_path(struct options *options, const char *path)
{
    const char *home = getenv("HOME");

    if (home && strncmp(path, "~/", 2) == 0)
        return options_keep(options, format_string("%s%s", home, path + 1));
    return *path == '/' ? path : options_keep(options, config_path(path));
}

static int parse_boolean(const char *text, bool *out, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return 0;
    }
    return fail(error, "\"%s\" is neither true nor false", text);
}

static int set_key(struct options *options, const struct key *key, void *field, const char *value,
                   struct error *error)
{
    struct texts *texts = field;
    bool is_live = !options->input && (strcmp(options->subcommand, "trace") == 0 ||
                                       strcmp(options->subcommand, "record") == 0);

    if (key->type == KEY_BOOLEAN)
        return parse_boolean(value, field, error);
    if (!*value)
        return 0;
    if (key->type == KEY_EVENTS)
        return is_live ? options_add_events(options, value, error) : 0;
    if (key->type == KEY_PATHS)
        *ARRAY_PUSH(texts->items, texts->count) = resolve_path(options, value);
    else
        *(const char **)field = key->type == KEY_PATH ? resolve_path(options, value) : value;
    return 0;
}

static struct target_settings *named_settings(struct reading *reading, const char *name)
{
    struct options *options = reading->options;

    for (size_t i = reading->first_settings; i < options->settings_count; i++)
        if (strcmp(options->settings[i].name, name) == 0)
            return &options->settings[i];
    struct target_settings *settings = ARRAY_PUSH(options->settings, options->settings_count);
    settings->name = name;
    return settings;
}

/* Case does not count, and "_" is "-". */
static bool same_key(const char *a, const char *b)
{
    for (; *a && *b; a++, b++)
        if (strncasecmp(a, b, 1) != 0 && !(strchr("-_", *a) && strchr("-_", *b)))
            return false;
    return *a == *b;
}

static int take_key(struct reading *reading, const char *heading, const char *name,
                    const char *value)
{
    struct options *options = reading->options;
    const char *trimmed = unquote(options, heading);
    const char *section = options_keep(options, strndup(trimmed, strcspn(trimmed, " \t\".")));
    const char *rest = trimmed + strlen(section);
    const char *target = unquote(options, rest + (*rest == '.'));
    bool of_target = strcasecmp(section, "target") == 0;
    struct nearest nearest = {.typed = name};
    bool section_is_known = false;

    if (strlen(heading) > MAX_SECTION)
        return fail(reading->error, "a section's name may have %d characters", MAX_SECTION);
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (strcasecmp(key->section, section) != 0 || of_target != (*target != '\0'))
            continue;
        char *base = of_target ? (char *)named_settings(reading, target) : (char *)options;
        if (same_key(key->name, name))
            return set_key(options, key, base + key->offset, unquote(options, value),
                           reading->error);
        nearest_offer(&nearest, key->name);
        section_is_known = true;
    }
    if (!section_is_known)
        return fail(reading->error,
                    "%s is under [%s]; the sections are [trace], [llvm] and "
                    "[target \"NAME\"]",
                    name, heading);
    if (nearest.best)
        return fail(reading->error, "[%s] has no key \"%s\"; did you mean %s?", section, name,
                    nearest.best);
    return fail(reading->error, "[%s] has no key \"%s\"", section, name);
}

static int on_key(void *context, const char *heading, const char *name, const char *value)
{
    struct reading *reading = context;

    reading->failed = take_key(reading, heading, name, value) != 0;
    return !reading->failed;
}

/*
 * Only Debian's inih can be set up at run time, so indents (perfconfig has them) and comments that
 * start with "#" are taken off here. It ends the text at the first fault.
 */
static char *next_line(char *out, int room, void *context)
{
    struct reading *reading = context;
    const char *line = reading->failed ? NULL : typed_file_next_line(&reading->file);
    int size = 0;

    if (!line)
        return NULL;
    while (line[size] && !(line[size] == '#' && (!size || strchr(" \t", line[size - 1]))))
        size++;
    reading->failed = snprintf(out, (size_t)room, "%.*s\n", size, line) >= room;
    if (reading->failed)
        error_set(reading->error, "a line may have %d characters", room - 2);
    return reading->failed ? NULL : out;
}

static int parse(struct reading *reading, const char *path)
{
    if (&ini_max_line)
        ini_max_line = MAX_LINE;
    int line = ini_parse_stream(next_line, reading, on_key, reading);
    if (line && !(reading->failed && line == reading->file.line))
        error_set(reading->error, "this is neither [SECTION] nor KEY = VALUE");
    else if (reading->failed)
        line = reading->file.line;
    if (line)
        error_prefix(reading->error, "%s:%d", path, line);
    return line ? -1 : 0;
}

static void take_over(struct target_settings *into, const struct target_settings *from)
{
    into->address = into->address ? into->address : from->address;
    into->via = into->via ? into->via : from->via;
    into->vmlinux = into->vmlinux ? into->vmlinux : from->vmlinux;
    into->builds = into->builds.buildroot || into->builds.yocto ? into->builds : from->builds;
    into->accept_any_key = into->accept_any_key || from->accept_any_key;
    for (size_t i = 0; i < from->sysroots.count; i++) {
        bool known = false;

        for (size_t j = 0; j < into->sysroots.count; j++)
            known = known || into->sysroots.items[j] == from->sysroots.items[i];
        if (!known)
            *ARRAY_PUSH(into->sysroots.items, into->sysroots.count) = from->sysroots.items[i];
    }
}

struct target_settings config_settings_of(const struct options *options, const char *name)
{
    const struct target_settings common = {.via = name ? NULL : options->via,
                                           .vmlinux = options->vmlinux,
                                           .sysroots = options->sysroots,
                                           .builds = options->builds,
                                           .accept_any_key = options->accept_any_key};
    struct target_settings settings = {.name = name};

    for (size_t i = 0; i <= options->settings_count; i++) {
        if (i == options->targets.count)
            take_over(&settings, &common);
        if (name && i < options->settings_count && strcmp(options->settings[i].name, name) == 0)
            take_over(&settings, &options->settings[i]);
    }
    settings.address = settings.address ? settings.address : name;
    return settings;
}

const char *config_address_of(const struct options *options, const char *name)
{
    struct target_settings settings = config_settings_of(options, name);

    free((void *)settings.sysroots.items);
    return settings.address;
}

static int check_builds(const struct options *options, struct error *error)
{
    int status = builds_check(&options->builds, error);

    for (size_t i = 0; i < options->targets.count && !status; i++) {
        struct target_settings settings = config_settings_of(options, options->targets.items[i]);

        status = builds_check(&settings.builds, error);
        free((void *)settings.sysroots.items);
    }
    return status;
}

int config_apply(struct options *options, struct error *error)
{
    char *path = config_path("config");
    struct reading reading = {
        .options = options, .first_settings = options->settings_count, .error = error};
    int status = typed_file_read(&reading.file, path, MAX_CONFIG_SIZE, error);

    if (!status)
        status = parse(&reading, path);
    buffer_free(&reading.file.text);
    free(path);

    /* With one target, its debug files are the run's. */
    if (!status && options->targets.count == 1 && !options->via) {
        struct target_settings only = config_settings_of(options, options->targets.items[0]);

        free((void *)options->sysroots.items);
        options->sysroots = only.sysroots;
        options->vmlinux = only.vmlinux;
        options->builds = only.builds;
    }
    return status ? status : check_builds(options, error);
}

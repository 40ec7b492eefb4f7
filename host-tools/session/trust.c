#include "host-tools/session/trust.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

#include "host-tools/base/put.h"
#include "host-tools/base/user_folders.h"
#include "proto/files.h"

/* Lines of `HOST:PORT tapline-p256 BASE64`. */
#define PINS_FILE "known_targets"
#define MAX_PINS_SIZE (16U << 20)
#define BLANKS " \t"

int own_key_load(mbedtls_pk_context *key, struct error *error)
{
    char *path = config_path("host.key");
    enum key_origin origin = key_load(key, path, error);

    free(path);
    return origin == KEY_STORED ? 0 : -1;
}

/* The key's text if the line is about this device; otherwise NULL. */
static const char *key_of_line(const char *line, const struct address *device)
{
    size_t size = strcspn(line, BLANKS);
    char *name = must(strndup(line, size));
    struct address address;
    struct error ignored;
    bool same = !address_parse(name, &address, &ignored) &&
                strcasecmp(address.host, device->host) == 0 &&
                strcmp(address.port, device->port) == 0;

    free(name);
    return same ? line + size + strspn(line + size, BLANKS) : NULL;
}

int pinned_key_find(const struct address *device, struct public_key *key, struct error *error)
{
    char *path = config_path(PINS_FILE);
    struct typed_file file;
    int found = typed_file_read(&file, path, MAX_PINS_SIZE, error);

    for (const char *line; !found && (line = typed_file_next_line(&file));) {
        const char *key_text = key_of_line(line, device);

        if (key_text && key_parse(key_text, key))
            found = fail(error,
                         "%s:%d is damaged; correct that line, or remove it to pin the "
                         "device's key anew",
                         path, file.line);
        else if (key_text)
            found = 1;
    }
    buffer_free(&file.text);
    free(path);
    return found;
}

static int rewrite_pins(const char *path, const struct address *device,
                        const struct public_key *key, struct error *error)
{
    struct typed_file file;
    struct buffer kept = {0};
    int replaced = typed_file_read(&file, path, MAX_PINS_SIZE, error);

    for (const char *line; replaced >= 0 && (line = typed_file_next_line(&file));) {
        if (key_of_line(line, device))
            replaced++;
        else if (*line)
            append_format(&kept, "%s\n", line);
    }
    if (key)
        append_format(&kept,
                      address_is_serial(device)   ? "%s,%s %s\n"
                      : strchr(device->host, ':') ? "[%s]:%s %s\n"
                                                  : "%s:%s %s\n",
                      device->host, device->port, key_text(key).text);
    if (replaced >= 0 && file_write(path, kept.data, kept.size, true))
        replaced = fail(error, "cannot write %s: %m", path);
    buffer_free(&file.text);
    buffer_free(&kept);
    return replaced;
}

int pinned_key_set(const struct address *device, const struct public_key *key, struct error *error)
{
    char *folder = config_path("");
    char *path = config_path(PINS_FILE);
    int lock = make_parent_folders(path) ? -1 : open(folder, O_RDONLY | O_CLOEXEC);
    int replaced = lock < 0 || flock(lock, LOCK_EX) ? fail(error, "cannot use %s: %m", folder)
                                                    : rewrite_pins(path, device, key, error);

    if (lock >= 0)
        close(lock);
    free(folder);
    free(path);
    return replaced;
}

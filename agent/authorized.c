#include "agent/authorized.h"

#include "agent/log.h"
#include "proto/files.h"

/* Counts the keys equal to `wanted`; or, if that is NULL, all. -1 if a fault leaves none. */
static int count_keys(const char *path, const struct public_key *wanted, struct error *error)
{
    struct typed_file file;
    int status = typed_file_read(&file, path, MAX_KEY_FILE_SIZE, error);
    int count = 0;

    for (const char *line; (line = typed_file_next_line(&file));) {
        struct public_key key;

        if (!*line || *line == '#')
            continue;
        if (!key_parse(line, &key))
            count += !wanted || key_equal(&key, wanted);
        else if (!wanted)
            LOG("%s:%d is ignored: it is not a line printed by `host-decode key`", path, file.line);
    }
    buffer_free(&file.text);
    return count ? count : status;
}

int authorized_check_file(const char *path, struct error *error)
{
    int count = count_keys(path, NULL, error);

    if (!count)
        return fail(error,
                    "no host is authorized; run `host-decode key` on the workstation and put "
                    "its line in %s",
                    path);
    return count < 0 ? -1 : 0;
}

bool authorized_has(const char *path, const struct public_key *key)
{
    struct error ignored;

    return count_keys(path, key, &ignored) > 0;
}

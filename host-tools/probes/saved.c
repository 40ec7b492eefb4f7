/* The file has a line for each probe: the members of struct saved_probe, with tabs between them. */
#include "host-tools/probes/saved.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "host-tools/base/user_folders.h"
#include "proto/files.h"

#define FILE_NAME "probes"
#define MAX_FILE_SIZE (64 << 20)
#define FIELDS(probe)                                                                              \
    {                                                                                              \
        &(probe)->kernel, &(probe)->name, &(probe)->where, &(probe)->module, &(probe)->program,    \
            &(probe)->source_folder, &(probe)->text                                                \
    }

static bool parse_line(char *line, struct saved_probe *probe)
{
    const char **fields[] = FIELDS(probe);

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = strsep(&line, "\t");
    return probe->text && !line && strchr(probe->name, ':');
}

int saved_load(struct saved_probes *saved, struct error *error)
{
    const char *path = arena_keep(&saved->arena, config_path(FILE_NAME));
    struct typed_file file;
    int result = typed_file_read(&file, path, MAX_FILE_SIZE, error);

    arena_keep(&saved->arena, file.text.data);
    for (char *line; !result && (line = typed_file_next_line(&file));)
        if (*line && !parse_line(line, ARRAY_PUSH(saved->items, saved->count)))
            result = fail(error, "%s:%d is not a saved probe: remove that line", path, file.line);
    return result;
}

int saved_store(struct saved_probes *saved, struct error *error)
{
    const char *path = arena_keep(&saved->arena, config_path(FILE_NAME));
    struct buffer file = {0};
    int result = 0;

    for (struct saved_probe *probe = saved->items; probe < saved->items + saved->count; probe++) {
        const char **fields[] = FIELDS(probe);

        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            for (const char *at = *fields[i]; *at; at++)
                buffer_append(&file, strchr("\t\r\n", *at) ? " " : at, 1);
            buffer_append(&file, i + 1 < COUNT_OF(fields) ? "\t" : "\n", 1);
        }
    }
    if (make_parent_folders(path) < 0 || file_write(path, file.data, file.size, true) < 0)
        result = fail(error, "cannot write %s: %m; set XDG_CONFIG_HOME to a writable folder", path);
    buffer_free(&file);
    return result;
}

void saved_free(struct saved_probes *saved)
{
    free(saved->items);
    arena_free(&saved->arena);
    *saved = (struct saved_probes){0};
}

void saved_add(struct saved_probes *saved, const char *kernel, const struct probe *probe,
               const char *source_folder)
{
    const struct image *image = probe->image;
    struct saved_probe *item = ARRAY_PUSH(saved->items, saved->count);
    const char **fields[] = FIELDS(item);

    *item = (struct saved_probe){.kernel = kernel,
                                 .name = probe->name,
                                 .where = probe->where,
                                 .module = image->kind == IMAGE_MODULE ? image->name : "",
                                 .program = image->kind == IMAGE_PROGRAM ? image->name : "",
                                 .source_folder = source_folder ? source_folder : "",
                                 .text = probe->text};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = arena_copy(&saved->arena, *fields[i]);
}

bool saved_matches(const struct saved_probe *probe, const char *kernel, const char *pattern)
{
    const char *name = strchr(pattern, ':') ? probe->name : strchr(probe->name, ':') + 1;

    return fnmatch(pattern, name, 0) == 0 &&
           (strcmp(kernel, ANY_KERNEL) == 0 || strcmp(probe->kernel, ANY_KERNEL) == 0 ||
            strcmp(probe->kernel, kernel) == 0);
}

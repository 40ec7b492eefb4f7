#include "proto/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE 4096
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int file_read(const char *path, size_t limit, struct buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd;

    out->size = 0;
    while (got >= 0 && out->size <= limit) {
        uint8_t *room = buffer_reserve(out, READ_SIZE);

        got = read(fd, room, out->capacity - out->size - 1);
        if (got <= 0)
            break;
        out->size += (size_t)got;
    }
    int cause = got > 0 ? EFBIG : errno;
    *buffer_reserve(out, 0) = '\0';
    if (fd >= 0)
        close(fd);
    errno = cause;
    return got ? -1 : 0;
}

int write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);

        if (written < 0 && errno != EINTR)
            return -1;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

int make_parent_folders(const char *path)
{
    char *copy = must(strdup(path));
    int status = 0;

    for (char *slash = copy; !status && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        status = mkdir(copy, 0700) && errno != EEXIST ? -1 : 0;
        *slash = '/';
    }
    free(copy);
    return status;
}

int file_write(const char *path, const void *data, size_t size, int replace)
{
    char *temporary = format_string("%s.XXXXXX", path);
    int fd = make_parent_folders(path) ? -1 : mkostemp(temporary, O_CLOEXEC);
    int failed = fd < 0 || write_all(fd, data, size) || fsync(fd) ||
                 (replace ? rename(temporary, path) : link(temporary, path));
    int cause = errno;

    if (fd >= 0) {
        close(fd);
        unlink(temporary);
    }
    free(temporary);
    errno = cause;
    return failed ? -1 : 0;
}

char *text_next_line(char **cursor)
{
    char *line = strsep(cursor, "\n");

    if (!line)
        return NULL;
    while (isspace((unsigned char)*line))
        line++;
    for (char *end = line + strlen(line); end > line && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return line;
}

int typed_file_read(struct typed_file *file, const char *path, size_t limit, struct error *error)
{
    *file = (struct typed_file){0};
    if (file_read(path, limit, &file->text))
        return errno == ENOENT || errno == ENOTDIR ? 0 : fail(error, "cannot read %s: %m", path);
    file->rest = (char *)file->text.data;
    for (char *end = file->rest; (end = strchr(end, '\r')); end++)
        *end = end[1] == '\n' ? ' ' : '\n';
    if (strlen(file->rest) < file->text.size)
        return fail(error, "%s is not plain text; save it as UTF-8", path);
    return 0;
}

char *typed_file_next_line(struct typed_file *file)
{
    if (!file->rest)
        return NULL;
    if (strncmp(file->rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        file->rest += strlen(BYTE_ORDER_MARK);
    file->line++;
    return text_next_line(&file->rest);
}

/* Whole small files, and their lines. */
#ifndef TAPLINE_PROTO_FILES_H
#define TAPLINE_PROTO_FILES_H

#include <sys/types.h>

#include "proto/error.h"
#include "proto/memory.h"

/* These four give 0, or -1 with errno set. */

/* Replaces `out` with the file, and puts a NUL after it. EFBIG if it has over `limit` bytes. */
int file_read(const char *path, size_t limit, struct buffer *out);

int write_all(int fd, const void *data, size_t size);

/* Makes the folders that lead to `path`, for their owner alone. */
int make_parent_folders(const char *path);

/* Readers see the old file or the new, never part of one. Without `replace`, EEXIST is possible. */
int file_write(const char *path, const void *data, size_t size, int replace);

/* Cuts the next line from the text at *cursor, without surrounding blanks. NULL at the end. */
char *text_next_line(char **cursor);

/* A file that a person may have edited: it may have byte order marks, and any kind of line end. */
struct typed_file {
    struct buffer text; /* which the lines point into; the caller frees it, even after a failure */
    char *rest;
    int line; /* the number of the last one given */
};

/* A missing file has no lines. One with a NUL fails, but has the lines before that. */
int typed_file_read(struct typed_file *file, const char *path, size_t limit, struct error *error);

/* As text_next_line. */
char *typed_file_next_line(struct typed_file *file);

#endif

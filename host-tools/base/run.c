#include "host-tools/base/run.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/files.h"

const char run_output_file[] = "OUTPUT";

int run_program(const char *const *argv)
{
    int status;
    pid_t pid;

    errno = posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ);
    return errno || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? -1 : status;
}

int run_for_output(const char *const *argv, struct buffer *output)
{
    int memory = memfd_create("output", 0);

    if (memory < 0)
        return -1;
    char *path = format_string("/proc/self/fd/%d", memory);
    const char **words = NULL;
    size_t count = 0;
    do
        *ARRAY_PUSH(words, count) = *argv == run_output_file ? path : *argv;
    while (*++argv);
    *ARRAY_PUSH(words, count) = NULL;
    int status = run_program(words);
    if (!status)
        status = file_read(path, SIZE_MAX, output);
    free((void *)words);
    free(path);
    close(memory);
    return status;
}

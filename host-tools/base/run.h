/* Other programs on the host, such as the compiler. */
#ifndef TAPLINE_BASE_RUN_H
#define TAPLINE_BASE_RUN_H

#include "proto/memory.h"

/*
 * Runs one from PATH, with no shell, and waits for it. Its messages go straight to stderr. Gives
 * its wait status, or -1 with errno if it could not be started.
 */
int run_program(const char *const *argv);

/* Stands in `argv` for the name of the file that the program is to write. */
extern const char run_output_file[];

/* As run_program. If the program succeeds, that file's contents replace `output`. */
int run_for_output(const char *const *argv, struct buffer *output);

#endif

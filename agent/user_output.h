/* Turns what a user's program writes to a ring buffer or a perf event array into rows. */
#ifndef TAPLINE_AGENT_USER_OUTPUT_H
#define TAPLINE_AGENT_USER_OUTPUT_H

#include "agent/capture.h"

struct user_output;

bool map_carries_records(const struct bpf_map *map);

/* `id` is that of the rows. */
struct user_output *user_output_open(struct capture *capture, const struct bpf_map *map,
                                     uint32_t id, struct error *error);
void user_output_close(struct user_output *output);

#endif

/* Assembles the programs of a plan, in the instruction set of bpf/steps.h. */
#ifndef TAPLINE_EVENTS_PROGRAM_H
#define TAPLINE_EVENTS_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#include "bpf/steps.h"
#include "host-tools/base/table.h"

/* All programs of one plan. All zero is empty; it owns its memory. */
struct programs {
    struct step *steps;
    size_t count;
    struct table shared; /* the starts of programs that others may use, by a hash of their steps */
};

void programs_free(struct programs *programs);

/* The number that the next step will have: a program's start, or a target to jump back to. */
uint32_t program_here(struct programs *programs);

/* Adds a step and returns its number. */
uint32_t program_add(struct programs *programs, struct step step);

/* Makes the step `jump` lead to the next step that is added. */
void program_land(struct programs *programs, uint32_t jump);

/* Ends the program begun at `start`. Returns its entry point: 0 if it has no steps. */
uint32_t program_end(struct programs *programs, uint32_t start);

/* The same, but takes the program back if an earlier one that was ended so has the same steps. */
uint32_t program_end_shared(struct programs *programs, uint32_t start);

#endif

#include "host-tools/events/program.h"

#include <stdbool.h>
#include <stdlib.h>
#include <xxhash.h>

#include "proto/memory.h"

void programs_free(struct programs *programs)
{
    free(programs->steps);
    table_free(&programs->shared, free);
    *programs = (struct programs){0};
}

uint32_t program_here(struct programs *programs)
{
    if (!programs->count)
        ARRAY_PUSH(programs->steps, programs->count)->op = STEP_END;
    return (uint32_t)programs->count;
}

uint32_t program_add(struct programs *programs, struct step step)
{
    uint32_t number = program_here(programs);

    *ARRAY_PUSH(programs->steps, programs->count) = step;
    return number;
}

void program_land(struct programs *programs, uint32_t jump)
{
    programs->steps[jump].aux = (uint32_t)programs->count;
}

uint32_t program_end(struct programs *programs, uint32_t start)
{
    if (program_here(programs) == start)
        return 0;
    program_add(programs, (struct step){.op = STEP_END});
    return start;
}

/* A program's step as it would be if the program started at 0. */
static struct step moved_step(const struct programs *programs, uint32_t start, uint32_t index)
{
    struct step step = programs->steps[start + index];

    if (step.op >= STEP_IF_EQ && step.op <= STEP_IF_BELOW)
        step.aux -= start;
    return step;
}

static uint64_t hash_last(const struct programs *programs, uint32_t start)
{
    uint64_t hash = 0;

    for (uint32_t i = 0; start + i < programs->count; i++) {
        struct step step = moved_step(programs, start, i);

        hash = XXH3_64bits_withSeed(&step, sizeof step, hash);
    }
    return hash;
}

static bool last_repeats(const struct programs *programs, uint32_t start, uint32_t earlier)
{
    for (uint32_t i = 0; start + i < programs->count; i++) {
        struct step a = moved_step(programs, start, i);
        struct step b = moved_step(programs, earlier, i);

        if (memcmp(&a, &b, sizeof a) != 0)
            return false;
    }
    return true;
}

uint32_t program_end_shared(struct programs *programs, uint32_t start)
{
    if (!program_end(programs, start))
        return 0;
    uint64_t hash = hash_last(programs, start);
    uint32_t *earlier = table_get(&programs->shared, hash);

    if (earlier && last_repeats(programs, start, *earlier)) {
        programs->count = start;
        return *earlier;
    }
    free(table_put(&programs->shared, hash,
                   memcpy(must(malloc(sizeof start)), &start, sizeof start)));
    return start;
}

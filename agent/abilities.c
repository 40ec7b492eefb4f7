#include "agent/abilities.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/lanes.h"
#include "agent/obstacles.h"
#include "agent/source.h"
#include "agent/traced.h"

#define SMALL_RECORD 4096

struct abilities {
    Tl__Abilities list;
    const char *obstacle; /* to every session, or NULL */
};

void abilities_add(struct abilities *abilities, const char *name, const char *problem)
{
    Tl__Ability *ability = must(malloc(sizeof *ability));

    problem = problem ? problem : abilities->obstacle;
    tl__ability__init(ability);
    ability->name = must(strdup(name));
    ability->available = !problem;
    ability->detail = must(strdup(problem ? problem : ""));
    *ARRAY_PUSH(abilities->list.abilities, abilities->list.n_abilities) = ability;
}

struct tracer *abilities_load(const char *const *programs, struct error *error)
{
    struct tracer *tracer = tracer_open(NULL, error);

    if (!tracer)
        return NULL;
    for (; *programs; programs++)
        tracer_use(tracer, *programs);
    traced_plan(tracer);
    tracer->settings->has_steps = tracer->settings->has_file_steps = true;
    if (lanes_plan(tracer, 0, SMALL_RECORD, error) || tracer_load(tracer, error)) {
        tracer_close(tracer);
        return NULL;
    }
    return tracer;
}

static const char *cgroup_problem(void)
{
    int map = bpf_map_create(BPF_MAP_TYPE_CGROUP_ARRAY, "", sizeof(int), sizeof(int), 1, NULL);

    if (map >= 0)
        close(map);
    return map == -EINVAL ? "the kernel lacks CONFIG_CGROUPS" : NULL;
}

/* The caller gives the result to message_free. */
static Tl__Abilities *try_all(void)
{
    struct abilities *abilities = must(malloc(sizeof *abilities));
    struct error error;

    tl__abilities__init(&abilities->list);
    abilities->obstacle = check_obstacles(&error) ? error.text : NULL;
    for (size_t i = 0; i < source_table_size; i++)
        if (source_table[i]->check)
            source_table[i]->check(abilities);
    abilities_add(abilities, "cgroup filter", cgroup_problem());
    abilities->obstacle = NULL;
    abilities_add(
        abilities, "kernel types",
        kernel_has_types()
            ? NULL
            : "the kernel lacks CONFIG_DEBUG_INFO_BTF; give host-decode its vmlinux with -k");
    return &abilities->list;
}

void abilities_send(struct link *link)
{
    Tl__Abilities *list = try_all();

    link_send(link, MESSAGE(ABILITIES, abilities, list));
    message_free(list);
}

bool abilities_print(void)
{
    Tl__Abilities *list = try_all();
    bool usable = false;

    for (size_t i = 0; i < list->n_abilities; i++) {
        const Tl__Ability *ability = list->abilities[i];

        usable |= ability->available && strcmp(ability->name, "syscalls") == 0;
        printf("%-22s %s%s\n", ability->name, ability->available ? "yes" : "no: ", ability->detail);
    }
    message_free(list);
    return usable;
}

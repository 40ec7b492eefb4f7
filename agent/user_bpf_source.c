/* The source "bpf": the user's own objects, and --map-dump. */
#include <bpf/btf.h>
#include <stdlib.h>

#include "agent/map_dump.h"
#include "agent/maps.h"
#include "agent/user_object.h"
#include "agent/user_output.h"
#include "proto/clock.h"
#include "proto/deflate.h"

struct known_map {
    const struct bpf_map *map;
    uint32_t object;
    struct user_output *output; /* NULL for one that is dumped */
};

struct user_bpf_source {
    struct capture *capture;
    Tl__BpfPlan *plan;
    struct user_object *objects; /* the first stands for Tapline's own, and only borrows it */
    size_t object_count;
    struct known_map *maps;
    size_t map_count;
    uint64_t next_dump;
};

static void close_source(void *self)
{
    struct user_bpf_source *source = self;

    for (size_t i = 0; i < source->map_count; i++)
        if (source->maps[i].output)
            user_output_close(source->maps[i].output);
    for (size_t i = 1; i < source->object_count; i++)
        user_object_close(&source->objects[i]);
    free(source->maps);
    free(source->objects);
    message_free(source->plan);
    free(source);
}

static void *open_source(struct capture *capture, ProtobufCBinaryData data, struct error *error)
{
    struct user_bpf_source *source = must(calloc(1, sizeof *source));

    source->capture = capture;
    source->plan = tl__bpf_plan__unpack(NULL, data.len, data.data);
    int status = source->plan ? 0 : fail(error, "the plan for BPF objects is malformed");
    ARRAY_PUSH(source->objects, source->object_count)->object = capture->tracer->object;
    for (uint32_t i = 0; !status && i < source->plan->n_objects; i++)
        status = user_object_open(ARRAY_PUSH(source->objects, source->object_count),
                                  source->plan->objects[i], i + 1, capture->tracer, error);
    if (status)
        close_source(source);
    return status ? NULL : source;
}

/* libbpf puts the object's name in front of ".bss" and its kin. */
static const char *short_name(const struct bpf_map *map)
{
    const char *dot = strchr(bpf_map__name(map), '.');

    return dot ? dot : bpf_map__name(map);
}

static int no_such_map(const struct user_bpf_source *source, const char *name, struct error *error)
{
    struct bpf_map *map;

    error_set(error, "ERROR: BPF map \"%s\" not found; the maps are", name);
    for (size_t i = source->object_count; i-- > 0;) {
        bpf_object__for_each_map(map, source->objects[i].object) {
            size_t used = strlen(error->text);

            if (map_can_be_dumped(map) && (i || *short_name(map) != '.'))
                snprintf(error->text + used, sizeof error->text - used, " %s", short_name(map));
        }
    }
    return -1;
}

/* The user's maps come before Tapline's. */
static int choose_dump(struct user_bpf_source *source, const char *name, struct error *error)
{
    struct bpf_map *map;

    for (size_t i = source->object_count; i-- > 0;) {
        bpf_object__for_each_map(map, source->objects[i].object) {
            if (strcmp(short_name(map), name) != 0 && strcmp(bpf_map__name(map), name) != 0)
                continue;
            if (!map_can_be_dumped(map))
                return fail(error, "the BPF map \"%s\" has no keys and values to dump", name);
            *ARRAY_PUSH(source->maps, source->map_count) =
                (struct known_map){map, (uint32_t)i, NULL};
            return 0;
        }
    }
    return no_such_map(source, name, error);
}

static int open_outputs(struct user_bpf_source *source, uint32_t object, struct error *error)
{
    struct bpf_map *map;

    bpf_object__for_each_map(map, source->objects[object].object) {
        if (!map_carries_records(map))
            continue;
        struct user_output *output =
            user_output_open(source->capture, map, (uint32_t)source->map_count, error);
        if (!output)
            return -1;
        *ARRAY_PUSH(source->maps, source->map_count) = (struct known_map){map, object, output};
    }
    return 0;
}

static void send_layout(const struct user_bpf_source *source)
{
    struct buffer packed = {0};
    struct buffer storage = {0};

    /* Messages that follow each other read as one. */
    for (size_t i = 0; i < source->object_count; i++) {
        const struct btf *btf = bpf_object__btf(source->objects[i].object);
        Tl__BpfLayout part = TL__BPF_LAYOUT__INIT;
        __u32 size = 0;
        const void *raw = btf ? btf__raw_data(btf, &size) : "";
        Tl__Deflated types = deflate_bytes(raw, size, &storage);

        part.n_types = 1;
        part.types = &(Tl__Deflated *){&types};
        message_append(&packed, &part);
    }
    for (const struct known_map *known = source->maps; known < source->maps + source->map_count;
         known++) {
        Tl__BpfLayout part = TL__BPF_LAYOUT__INIT;
        Tl__BpfMap map = TL__BPF_MAP__INIT;

        map.name = (char *)short_name(known->map);
        map.object = known->object;
        map.key_size = bpf_map__key_size(known->map);
        map.value_size = bpf_map__value_size(known->map);
        map.key_type = bpf_map__btf_key_type_id(known->map);
        map.value_type = bpf_map__btf_value_type_id(known->map);
        map.cpus = map_cpus(known->map);
        map.dumped = !known->output;
        part.n_maps = 1;
        part.maps = &(Tl__BpfMap *){&map};
        message_append(&packed, &part);
    }
    Tl__SourceData data = TL__SOURCE_DATA__INIT;
    data.source = (char *)"bpf";
    data.data = (ProtobufCBinaryData){packed.size, packed.data};
    data.lasting = true;
    link_send(source->capture->link, MESSAGE(SOURCE, source, &data));
    buffer_free(&packed);
    buffer_free(&storage);
}

static int arm(void *self, struct error *error)
{
    struct user_bpf_source *source = self;
    struct tracer *tracer = source->capture->tracer;

    for (uint32_t i = 1; i < source->object_count; i++)
        if (user_object_load(&source->objects[i], tracer, error) || open_outputs(source, i, error))
            return -1;
    for (size_t i = 0; i < source->plan->n_dumps; i++)
        if (choose_dump(source, source->plan->dumps[i], error))
            return -1;
    for (size_t i = 1; i < source->object_count; i++)
        if (user_object_attach(&source->objects[i], error))
            return -1;
    send_layout(source);
    /* An augmenter at a syscall's exit has to run before the call's record is written. */
    return tracer->settings->augmented ? tracer_attach_last(tracer, "syscall_exit", error) : 0;
}

static void dump_maps(struct user_bpf_source *source, uint32_t first_object)
{
    for (uint32_t i = 0; i < source->map_count; i++)
        if (!source->maps[i].output && source->maps[i].object >= first_object)
            map_dump(source->maps[i].map, i, &source->capture->drain);
}

static void start(void *self)
{
    struct user_bpf_source *source = self;

    dump_maps(source, 0);
    source->next_dump = source->plan->interval_ns ? now_ns() + source->plan->interval_ns : NEVER;
}

static void tick(void *self)
{
    struct user_bpf_source *source = self;
    uint64_t now = now_ns();

    if (now < source->next_dump)
        return;
    dump_maps(source, 0);
    source->next_dump +=
        ((now - source->next_dump) / source->plan->interval_ns + 1) * source->plan->interval_ns;
}

static void stop(void *self)
{
    const struct user_bpf_source *source = self;

    for (size_t i = 1; i < source->object_count; i++)
        user_object_detach(&source->objects[i]);
}

static void finish(void *self)
{
    dump_maps(self, 1);
}

const struct source_ops user_bpf_source = {
    .name = "bpf",
    .open = open_source,
    .arm = arm,
    .start = start,
    .tick = tick,
    .stop = stop,
    .finish = finish,
    .close = close_source,
};

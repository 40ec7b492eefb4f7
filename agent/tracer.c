#include "agent/tracer.h"

#include <bpf/btf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "agent/maps.h"
#include "agent/obstacles.h"
#include "proto/deflate.h"
#include "proto/files.h"

#define RAW_TRACEPOINT "raw_tp/"

extern const uint8_t bpf_image[];
extern const uint32_t bpf_image_size;

static char complaint[800];
static bool has_complaint;

/* Keeps the first complaint, unless a verifier's log follows it: that ends in the cause. */
static int keep_complaint(enum libbpf_print_level level, const char *format, va_list args)
{
    char *text;
    /* The build drops the line info of Tapline's own object. */
    bool matters = level == LIBBPF_WARN && !strstr(format, "missing .BTF.ext");
    int size = matters ? vasprintf(&text, format, args) : -1;

    if (size < 0)
        return 0;
    if (getenv("TAPLINE_DEBUG"))
        fputs(text, stderr);
    char *end = strstr(text, "\nprocessed ");
    if (end || (end = strstr(text, "\n-- END PROG LOAD LOG")) || !has_complaint) {
        end = end ? end : text + size - (size && text[size - 1] == '\n');
        char *start = end - text < (long)sizeof complaint ? text : end - sizeof complaint + 1;
        char *line = start > text ? memchr(start, '\n', (size_t)(end - start)) : NULL;

        *end = '\0';
        snprintf(complaint, sizeof complaint, "%s", line ? line + 1 : start);
    }
    has_complaint = true;
    free(text);
    return 0;
}

const char *tracer_complaint(void)
{
    bool had = has_complaint;

    has_complaint = false;
    return had ? complaint : "";
}

static void *inflate_image(size_t *size)
{
    uint32_t inflated_size;

    memcpy(&inflated_size, bpf_image + bpf_image_size - sizeof inflated_size, sizeof inflated_size);
    uint8_t *image = must(malloc(inflated_size));
    z_stream stream = {.next_in = bpf_image,
                       .avail_in = bpf_image_size,
                       .next_out = image,
                       .avail_out = inflated_size};
    inflateInit2(&stream, 16 + MAX_WBITS);
    inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    *size = stream.total_out;
    return image;
}

/*
 * libbpf will not load CO-RE code with no types at all, so it is then given one dummy type. Every
 * relocation fails, and `has_types` keeps the verifier away from that code.
 */
static int write_types(struct tracer *tracer, const struct kernel_types *own,
                       const Tl__Deflated *sent, struct error *error)
{
    struct btf *dummy = must(btf__new_empty());
    struct buffer inflated = {0};
    int status = inflate_bytes(own ? NULL : sent, &inflated, error);
    const struct buffer *types = own ? &own->subset : &inflated;
    __u32 size = (__u32)types->size;

    btf__add_int(dummy, "int", sizeof(int), BTF_INT_SIGNED);
    const void *data = size ? types->data : btf__raw_data(dummy, &size);
    tracer->types = memfd_create("types", MFD_CLOEXEC);
    if (tracer->types < 0 || write_all(tracer->types, data, size))
        status = fail(error, "cannot make a memory file: %m; the kernel needs CONFIG_TMPFS");
    btf__free(dummy);
    buffer_free(&inflated);
    return status;
}

static struct bpf_object *open_object(int types, const char *name, const void *image, size_t size)
{
    char path[32];
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = name,
                .btf_custom_path = types < 0 ? NULL : path);

    snprintf(path, sizeof path, "/proc/self/fd/%d", types);
    return bpf_object__open_mem(image, size, &options);
}

struct bpf_object *tracer_open_user_object(const struct tracer *tracer, const void *image,
                                           size_t size)
{
    return open_object(kernel_has_types() ? -1 : tracer->types, "user", image, size);
}

static int open_own_object(struct tracer *tracer, const Tl__Deflated *sent, struct error *error)
{
    const struct kernel_types *own = kernel_types();
    size_t size;
    void *image = inflate_image(&size);
    int status = write_types(tracer, own, sent, error);

    if (own && own->word_type)
        kernel_types_patch(own, image, size);
    if (!status && !(tracer->object = open_object(tracer->types, "tapline", image, size)))
        status = fail(error, "cannot open the BPF object: %m");
    free(image);
    if (status)
        return -1;
    tracer->settings = tracer_constants(tracer, ".rodata.settings");
    tracer->settings->has_types = own || sent;
    tracer->settings->word_type = own ? (uint32_t)own->word_type : 0;
    return 0;
}

struct tracer *tracer_open(const Tl__Deflated *types, struct error *error)
{
    struct tracer *tracer = must(calloc(1, sizeof *tracer));
    struct bpf_program *program;

    tracer->types = -1;
    libbpf_set_print(keep_complaint);
    if (check_obstacles(error) || open_own_object(tracer, types, error)) {
        tracer_close(tracer);
        return NULL;
    }
    bpf_object__for_each_program(program, tracer->object)
        bpf_program__set_autoload(program, false);
    bpf_map__set_autocreate(tracer_map(tracer, "cgroup_traced"), false);
    return tracer;
}

void tracer_close(struct tracer *tracer)
{
    if (!tracer)
        return;
    while (tracer->held_count)
        close(tracer->held[--tracer->held_count].fd);
    if (tracer->types >= 0)
        close(tracer->types);
    if (tracer->slots)
        map_unshare(tracer_map(tracer, "thread_slots"), tracer->slots);
    bpf_object__close(tracer->object);
    free(tracer->held);
    free(tracer);
}

void tracer_use(struct tracer *tracer, const char *program)
{
    bpf_program__set_autoload(bpf_object__find_program_by_name(tracer->object, program), true);
}

void *tracer_constants(struct tracer *tracer, const char *section)
{
    size_t size;

    return bpf_map__initial_value(tracer_map(tracer, section), &size);
}

struct bpf_map *tracer_map(const struct tracer *tracer, const char *name)
{
    return bpf_object__find_map_by_name(tracer->object, name);
}

int tracer_map_fd(const struct tracer *tracer, const char *name)
{
    return bpf_map__fd(tracer_map(tracer, name));
}

int tracer_program_fd(const struct tracer *tracer, const char *name)
{
    return bpf_program__fd(bpf_object__find_program_by_name(tracer->object, name));
}

int tracer_hold(struct tracer *tracer, int fd, bool is_program)
{
    if (fd >= 0)
        *ARRAY_PUSH(tracer->held, tracer->held_count) = (struct held_fd){fd, NULL, is_program};
    return fd;
}

static int attach(struct tracer *tracer, const struct bpf_program *program, struct error *error)
{
    const char *section = bpf_program__section_name(program);

    if (!bpf_program__autoload(program) ||
        strncmp(section, RAW_TRACEPOINT, strlen(RAW_TRACEPOINT)) != 0)
        return 0;
    const char *name = section + strlen(RAW_TRACEPOINT);
    if (tracer_hold(tracer, bpf_raw_tracepoint_open(name, bpf_program__fd(program)), false) < 0)
        return fail(error,
                    "cannot attach to the tracepoint %s: %m; the kernel needs "
                    "CONFIG_FTRACE and CONFIG_BPF_EVENTS",
                    name);
    tracer->held[tracer->held_count - 1].links = program;
    return 0;
}

int tracer_attach_last(struct tracer *tracer, const char *program, struct error *error)
{
    const struct bpf_program *wanted = bpf_object__find_program_by_name(tracer->object, program);

    for (size_t i = 0; i < tracer->held_count; i++) {
        if (tracer->held[i].links == wanted) {
            close(tracer->held[i].fd);
            tracer->held[i] = tracer->held[--tracer->held_count];
        }
    }
    return attach(tracer, wanted, error);
}

int tracer_load(struct tracer *tracer, struct error *error)
{
    struct bpf_program *program;

    tracer_complaint();
    if (bpf_object__load(tracer->object))
        return errno == ENOMEM
                   ? fail(error, "the target has no memory for the buffers; lower --buffer-size")
                   : fail(error,
                          "the kernel refused Tapline's BPF, which needs Linux 5.10 or "
                          "later: %m\n%s",
                          tracer_complaint());
    tracer->settings = tracer_constants(tracer, ".rodata.settings");
    tracer->shared = tracer_constants(tracer, ".data.shared");
    if (!(tracer->slots = map_share(tracer_map(tracer, "thread_slots"), error)))
        return -1;
    bpf_object__for_each_program(program, tracer->object)
        if (attach(tracer, program, error))
            return -1;
    return 0;
}

static uint64_t skips_of(int program)
{
    struct bpf_prog_info info = {0};

    bpf_prog_get_info_by_fd(program, &info, &(__u32){sizeof info});
    return info.recursion_misses;
}

uint64_t tracer_skips(const struct tracer *tracer)
{
    struct bpf_program *program;
    uint64_t skips = 0;

    bpf_object__for_each_program(program, tracer->object)
        skips += bpf_program__autoload(program) ? skips_of(bpf_program__fd(program)) : 0;
    for (size_t i = 0; i < tracer->held_count; i++)
        skips += tracer->held[i].is_program ? skips_of(tracer->held[i].fd) : 0;
    return skips;
}

#include "host-tools/session/kernel_types.h"

#include <bpf/libbpf.h>
#include <limits.h>
#include <stdlib.h>

#include "host-tools/base/escape.h"
#include "host-tools/base/messages.h"
#include "host-tools/base/put.h"
#include "host-tools/base/run.h"
#include "proto/btf_subset.h"
#include "proto/files.h"

/* pahole is what a kernel's own build makes its BTF with. */
static struct btf *convert_dwarf(const char *vmlinux, struct error *error)
{
    struct buffer raw = {0};

    notice("reading the types in %s, once for this build...", vmlinux);
    int status = run_for_output(
        (const char *[]){"pahole", "--jobs", "--lang_exclude=rust", "--skip_encoding_btf_vars",
                         "--btf_encode_detached", run_output_file, "--", vmlinux, NULL},
        &raw);
    struct btf *types = status ? NULL : btf__new(raw.data, (uint32_t)raw.size);

    if (status < 0)
        error_set(error, "cannot run pahole to read the types in %s: %m; install it", vmlinux);
    else if (!types)
        error_set(error, "pahole cannot read the types in %s; try a later release", vmlinux);
    buffer_free(&raw);
    return types;
}

static struct btf *types_in(struct object *vmlinux, struct error *error)
{
    const struct section *section = object_section_named(vmlinux, ".BTF");
    struct btf *types =
        section && section->bytes ? btf__new(section->bytes, (uint32_t)section->size) : NULL;

    if (!types && object_has_dwarf(vmlinux))
        return convert_dwarf(object_debug_path(vmlinux), error);
    if (!types)
        error_set(error, "%s has neither BTF nor DWARF; build it with CONFIG_DEBUG_INFO",
                  object_path(vmlinux));
    return types;
}

static struct file_id kernel_id(const struct target *target)
{
    return file_id_from_bytes(target->facts->kernel_build_id.data,
                              target->facts->kernel_build_id.len);
}

/* *found says whether there was a vmlinux, even if it gave no types. */
static struct btf *find_types(struct target *target, bool *found, struct error *error)
{
    struct finder *finder = target_finder(target);
    struct file_id id = kernel_id(target);
    char *path =
        format_string("%s/types/%s.btf", finder_options(finder)->cache, file_id_text(&id).text);

    libbpf_set_print(NULL);
    struct btf *types = btf__parse_raw(path);
    /* With no ID to match, only a file that the user named can be trusted. */
    struct object *vmlinux = types || (!id.size && !target->options->vmlinux)
                                 ? NULL
                                 : finder_kernel(finder, &id, target->facts->kernel_release, error);
    *found = types || vmlinux;
    if (!*found)
        error_set(error, "its kernel lacks CONFIG_DEBUG_INFO_BTF; name its vmlinux with -k");
    if (vmlinux && (types = types_in(vmlinux, error)) && id.size) {
        uint32_t size;
        const void *data = btf__raw_data(types, &size);

        file_write(path, data, size, true);
    }
    free(path);
    return types;
}

struct btf *kernel_types_on_host(struct target *target, struct error *error)
{
    return find_types(target, &(bool){false}, error);
}

static int check_defined(const struct btf *whole, const char *wanted, struct error *error)
{
    char *names = must(strdup(wanted));
    int status = 0;

    for (char *name, *rest = names; !status && (name = strsep(&rest, ","));)
        if (*name && *name != '?' && btf__find_by_name_kind(whole, name, BTF_KIND_STRUCT) < 0)
            status = fail(error,
                          "its vmlinux does not define struct %s; build it without "
                          "CONFIG_DEBUG_INFO_REDUCED and CONFIG_DEBUG_INFO_SPLIT",
                          printable(name).text);
    free(names);
    return status;
}

void kernel_types_of_object(struct buffer *names, const void *elf, size_t size)
{
    libbpf_set_print(NULL);
    struct bpf_object *object = bpf_object__open_mem(elf, size, NULL);
    const struct btf *own = object ? bpf_object__btf(object) : NULL;

    for (uint32_t id = 1; own && id < btf__type_cnt(own); id++) {
        const struct btf_type *type = btf__type_by_id(own, id);
        const char *name = btf__name_by_offset(own, type->name_off);
        const char *flavour = name && *name ? strstr(name + 1, "___") : NULL;

        if (name && btf_is_core_root(type))
            append_format(names, ",?%.*s", flavour ? (int)(flavour - name) : INT_MAX, name);
    }
    bpf_object__close(object);
}

void kernel_types_to_send(struct target *target, const char *names, struct buffer *out)
{
    struct error error;
    bool found = false;
    struct btf *whole = target->facts->has_types ? NULL : find_types(target, &found, &error);

    if (whole && !check_defined(whole, names, &error))
        btf_subset(whole, names, out);
    else if (found)
        notice("%s is traced without kernel types: %s", target->name, error.text);
    btf__free(whole);
}

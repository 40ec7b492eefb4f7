#include "host-tools/user_bpf/compile.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <wordexp.h>

#include "host-tools/base/messages.h"
#include "host-tools/base/run.h"
#include "host-tools/user_bpf/headers.h"
#include "proto/files.h"

/* <linux/bpf.h> needs an <asm/types.h>, and both architectures have the same. */
#if defined(__x86_64__)
#define ARCH_HEADERS "/usr/include/x86_64-linux-gnu"
#else
#define ARCH_HEADERS "/usr/include/aarch64-linux-gnu"
#endif

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) > strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool names_bpf_file(const char *term)
{
    return (ends_with(term, ".c") || ends_with(term, ".o")) && strncmp(term, "probe:", 6) != 0 &&
           strncmp(term, "uprobe:", 7) != 0 && strncmp(term, "mem:", 4) != 0;
}

static int run_compiler(const char **argv, const char *path, struct buffer *object,
                        struct error *error)
{
    int status = run_for_output(argv, object);

    if (status < 0)
        return fail(error,
                    "cannot run %s to compile %s: %m; install clang, or set clang-path in the "
                    "config",
                    argv[0], path);
    if (status)
        return fail(error,
                    "%s does not compile; if <bpf/bpf_helpers.h> is what is missing, install "
                    "libbpf-dev",
                    path);
    if (object->size > MAX_OBJECT_SIZE)
        return fail(error, "%s compiles to more than the limit of 16 MiB", path);
    return 0;
}

static int compile_to(const struct target *target, const char *path, const char *headers,
                      struct buffer *object, struct error *error)
{
    const struct options *options = target->options;
    const char *fixed[] = {
        options->clang ? options->clang : "clang",
        "-target",
        "bpf",
        "-O2",
        "-g",
        target->facts->arch == TL__ARCH__ARCH_ARM64 ? "-D__TARGET_ARCH_arm64"
                                                    : "-D__TARGET_ARCH_x86",
        "-I",
        headers,
        "-idirafter",
        ARCH_HEADERS,
        "-fno-temp-file",
        "-c",
        "-o",
        run_output_file,
    };
    const char **argv = NULL;
    size_t count = 0;
    wordexp_t extra;

    if (wordexp(options->clang_options ? options->clang_options : "", &extra, WRDE_NOCMD))
        return fail(error, "the config's clang-opt is not a list of words; check its quotes");
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        *ARRAY_PUSH(argv, count) = fixed[i];
    for (size_t i = 0; i < extra.we_wordc; i++)
        *ARRAY_PUSH(argv, count) = extra.we_wordv[i];
    char *not_an_option = format_string("%s%s", strchr("-@", *path) ? "./" : "", path);
    *ARRAY_PUSH(argv, count) = not_an_option;
    *ARRAY_PUSH(argv, count) = NULL;
    int status = run_compiler(argv, path, object, error);
    free(not_an_option);
    free((void *)argv);
    wordfree(&extra);
    return status;
}

static int keep_object(const char *path, const struct buffer *object, struct error *error)
{
    char *kept = format_string("%.*s.o", (int)strlen(path) - 2, path);
    int status = file_write(kept, object->data, object->size, true)
                     ? fail(error, "cannot write %s, as the config's dump-obj asks: %m", kept)
                     : 0;

    if (!status)
        notice("wrote %s", kept);
    free(kept);
    return status;
}

/* `object` comes with the source in it. */
static int compile(struct target *target, const char *path, struct buffer *object,
                   struct error *error)
{
    char *headers = bpf_headers_folder(target, strstr((char *)object->data, "vmlinux.h"), error);

    if (!headers)
        return -1;
    int status = compile_to(target, path, headers, object, error);
    if (!status && target->options->dump_object)
        status = keep_object(path, object, error);
    free(headers);
    return status;
}

int bpf_file_load(struct target *target, const char *path, struct buffer *object,
                  struct error *error)
{
    Elf64_Ehdr header = {0};

    if (file_read(path, MAX_OBJECT_SIZE, object))
        return fail(error, "cannot read %s: %m%s", path,
                    errno == EFBIG ? "; the limit is 16 MiB" : "");
    if (ends_with(path, ".c") && compile(target, path, object, error))
        return -1;
    if (object->size >= sizeof header)
        memcpy(&header, object->data, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_BPF)
        return fail(error, "%s is not a BPF object; build it with `clang -target bpf -O2 -g -c`",
                    path);
    return 0;
}

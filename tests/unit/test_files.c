#include <errno.h>
#include <sys/wait.h>

#include "host-tools/base/put.h"
#include "host-tools/base/run.h"
#include "proto/files.h"

#include "tests/unit/unit.h"

#define TYPED_FILE "build/tests/test_files.txt"
#define LIMIT 64

static struct error error;

/* `wanted` has each line that is not blank, after its number. */
static void assert_lines(const char *path, int status, const char *wanted)
{
    struct typed_file file;
    struct buffer lines = {0};

    assert_int_equal(typed_file_read(&file, path, LIMIT, &error), status);
    for (const char *line; (line = typed_file_next_line(&file));)
        if (*line)
            append_format(&lines, "%d<%s>", file.line, line);
    assert_buffer_holds(&lines, wanted);
    buffer_free(&file.text);
}

static const char *typed(const char *text, size_t size)
{
    assert_int_equal(file_write(TYPED_FILE, text, size, true), 0);
    return TYPED_FILE;
}

TEST(every_way_to_save_a_file_gives_the_same_lines)
{
    static const char *const texts[] = {
        "one\n\nt w\to\n",
        "one\n\nt w\to",
        "one\r\n\r\nt w\to\r\n",
        "one\r\rt w\to\r",
        "one\r\r\nt w\to\n\n",
        " one\t\n \n\tt w\to \n",
        "\xef\xbb\xbf one\n\n\xef\xbb\xbft w\to\n",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_lines(typed(texts[i], strlen(texts[i])), 0, "1<one>3<t w\to>");
}

TEST(a_missing_file_is_empty)
{
    assert_lines("build/tests/absent", 0, "");
    assert_lines("Makefile/absent", 0, "");
}

TEST(faults_name_the_file)
{
    assert_lines("docs", -1, "");
    assert_contains(error.text, "docs: Is a directory");
    assert_lines("Makefile", -1, "");
    assert_contains(error.text, "Makefile: File too large");
    assert_lines(typed("one\n\0two\n", 9), -1, "1<one>");
    assert_contains(error.text, TYPED_FILE " is not plain text");
}

TEST(in_the_kernels_text_a_carriage_return_is_data)
{
    char text[] = "a\rb\nc";
    char *cursor = text;

    assert_string_equal(text_next_line(&cursor), "a\rb");
    assert_string_equal(text_next_line(&cursor), "c");
    assert_null(text_next_line(&cursor));
}

TEST(a_programs_output_file_is_taken_only_if_it_succeeds)
{
    const char *argv[] = {"sh", "-c", "echo $1 >$0; exit $1", run_output_file, "0", NULL};
    struct buffer output = {0};

    assert_int_equal(run_for_output(argv, &output), 0);
    argv[4] = "3";
    assert_int_equal(run_for_output(argv, &output), W_EXITCODE(3, 0));
    argv[0] = "./absent";
    assert_int_equal(run_for_output(argv, &output), -1);
    assert_int_equal(errno, ENOENT);
    assert_buffer_holds(&output, "0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_save_a_file_gives_the_same_lines),
        cmocka_unit_test(a_missing_file_is_empty),
        cmocka_unit_test(faults_name_the_file),
        cmocka_unit_test(in_the_kernels_text_a_carriage_return_is_data),
        cmocka_unit_test(a_programs_output_file_is_taken_only_if_it_succeeds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

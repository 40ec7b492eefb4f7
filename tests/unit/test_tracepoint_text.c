/* A record's text is its own, whatever was printed before it. */
#include "host-tools/tracepoints/format.h"
#include "host-tools/tracepoints/printer.h"
#include "tests/unit/unit.h"

struct record {
    uint8_t common[COMMON_FIELDS_SIZE];
    int32_t number, width;
};

static struct tep_event *add_format(struct printer *printer, int id, const char *word)
{
    char *text =
        format_string("name: %s\nID: %d\nformat:\n"
                      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
                      "\tfield:int number;\toffset:8;\tsize:4;\tsigned:1;\n"
                      "\tfield:int width;\toffset:12;\tsize:4;\tsigned:1;\n\n"
                      "print fmt: \"%s=%%*d\", REC->width, REC->number\n",
                      word, id, word);
    struct tep_event *format =
        format_parse(printer->tep, "test:event", text, strlen(text), &(struct error){0});

    assert_non_null(format);
    free(text);
    return format;
}

static void check(struct printer *printer, struct tep_event *format, int number, int width)
{
    struct record record = {.number = number, .width = width};
    char *expected = format_string("%s=%*d", format->name, width, number);
    struct buffer text = {0};

    printer_print(printer, format, (uint8_t *)&record, sizeof record, &text);
    assert_buffer_holds(&text, expected);
    free(expected);
}

/* More records than are remembered, the same bytes in two formats, and texts too long to keep. */
TEST(records_that_come_again_print_the_same)
{
    struct printer printer;

    printer_open(&printer, NULL);
    struct tep_event *formats[] = {add_format(&printer, 1, "one"), add_format(&printer, 2, "two")};
    for (int number = 0; number < 5000; number++) {
        for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
            check(&printer, formats[i % COUNT_OF(formats)], number, number % 600);
            check(&printer, formats[i % COUNT_OF(formats)], number / 2, number / 2 % 600);
        }
    }
    printer_close(&printer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_that_come_again_print_the_same),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

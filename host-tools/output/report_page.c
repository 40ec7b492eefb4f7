/*
 * Writes a report: the files in page/, with the data as one JSON object. Its lists hold rows, whose
 * columns page/common.js names. Times are nanoseconds from the first event.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "host-tools/base/escape.h"
#include "host-tools/base/messages.h"
#include "host-tools/base/put.h"
#include "host-tools/output/report.h"
#include "host-tools/session/target.h"
#include "proto/clock.h"

#define RANKED_ROWS 200
#define MAX_FLAME_NODES 10000

#define PAGE_FILE(name) ".incbin \"host-tools/output/page/" name "\"\n"

extern const char page_before_data[], page_after_data[];
/* clang-format off */
__asm__(".pushsection .rodata\n"
        "page_before_data:\n"
        PAGE_FILE("page.html")
        ".ascii \"<style>\"\n"
        PAGE_FILE("page.css")
        ".asciz \"</style><script id=data type=application/json>\"\n"
        "page_after_data: .ascii \"</script><script>'use strict';\"\n"
        PAGE_FILE("common.js")
        PAGE_FILE("overview.js")
        PAGE_FILE("timeline.js")
        PAGE_FILE("flame.js")
        PAGE_FILE("tables.js")
        ".asciz \"</script>\\n\"\n"
        ".popsection\n");
/* clang-format on */

struct page {
    struct report *report;
    struct buffer *out;
    struct buffer shown, quoted;
};

/* Each value is followed by a comma, which the end of its list takes back. */
static void end_list(struct page *page)
{
    page->out->size -= page->out->data[page->out->size - 1] == ',';
    APPEND(page->out, "],");
}

static void begin_row(struct page *page)
{
    sink_spill(page->report->sink);
    APPEND(page->out, "[");
}

static void write_number(struct page *page, uint64_t number)
{
    put_end(page->out, PUT(put_unsigned(put_begin(page->out, PUT_NUMBER_SIZE), number), ","));
}

/* With no "<", nothing in the data can end its script element. */
static void write_escaped(struct page *page, const void *text, size_t size)
{
    if (!size || !memchr(text, '<', size)) {
        escape_json(page->out, text, size);
        APPEND(page->out, ",");
        return;
    }
    page->quoted.size = 0;
    escape_json(&page->quoted, text, size);
    char *to = put_begin(page->out, page->quoted.size * strlen("\\u003c") + 1);
    for (size_t i = 0; i < page->quoted.size; i++) {
        *to = (char)page->quoted.data[i];
        to = *to == '<' ? PUT(to, "\\u003c") : to + 1;
    }
    put_end(page->out, PUT(to, ","));
}

/* Invisible characters and bad bytes show as they do in the text format. */
static void write_text(struct page *page, const char *text)
{
    page->shown.size = 0;
    escape_text(&page->shown, text, strlen(text), 0);
    write_escaped(page, page->shown.data, page->shown.size);
}

static void write_time(struct page *page, uint64_t time)
{
    write_number(page, time - page->report->timeline.first);
}

static void write_counts(struct page *page, const struct latency *counts)
{
    write_number(page, counts->calls);
    write_number(page, counts->errors);
    write_number(page, counts->total);
}

static void write_target(struct page *page, const void *record)
{
    const struct report_target *target = record;
    const Tl__Facts *facts = target->first->facts;

    write_escaped(page, target->key.data, target->key.size);
    write_text(page, facts->arch == TL__ARCH__ARCH_ARM64 ? "arm64" : "x86_64");
    write_text(page, printable(facts->kernel_release).text);
    write_number(page, target_realtime(target->first, target->first_time) / MILLISECOND);
    write_number(page, target->first->checkpoint->alignment->error_ns);
    write_number(page, target->events);
    write_number(page, target->lost);
    write_number(page, target->lost_notes);
    write_number(page, target->gaps);
}

static void write_name(struct page *page, const void *record)
{
    const struct report_name *name = record;
    const struct distribution *counts = &name->counts;

    write_text(page, name->key.size ? name->key.data : "[other]");
    write_counts(page, &counts->latency);
    write_number(page, counts->latency.timed);
    write_number(page, distribution_percentile(counts, 50));
    write_number(page, distribution_percentile(counts, 99));
    write_number(page, counts->latency.max);
    APPEND(page->out, "[");
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        write_number(page, counts->buckets[i]);
    end_list(page);
}

static void write_lane(struct page *page, const void *record)
{
    const struct lane *lane = record;

    write_escaped(page, lane->target->name, strlen(lane->target->name));
    write_number(page, !lane->key.size);
    write_number(page, lane->is_loss);
    write_text(page, lane->thread.comm);
    write_number(page, lane->thread.pid);
    write_number(page, lane->thread.tid);
    write_number(page, lane->events);
}

static void write_ranked(struct page *page, const void *record)
{
    const struct ranked *entry = record;
    const char *key = entry->key.data;

    write_counts(page, &entry->counts);
    write_number(page, entry->read);
    write_number(page, entry->written);
    for (const char *part = key; part < key + entry->key.size; part += strlen(part) + 1)
        write_text(page, part);
}

static void write_records(struct page *page, const char *key, const struct ledger *ledger,
                          void (*write_row)(struct page *, const void *))
{
    append_format(page->out, "\"%s\":[", key);
    for (size_t i = 0; i < ledger->count; i++) {
        begin_row(page);
        write_row(page, ledger->records[i]);
        end_list(page);
    }
    end_list(page);
}

static void write_ranking(struct page *page, const char *key, struct ranking *ranking)
{
    ranking_sort(ranking);
    ledger_keep(&ranking->entries, RANKED_ROWS);
    append_format(page->out, "\"%sDoubt\":%" PRIu64 ",", key, ranking->doubt);
    write_records(page, key, &ranking->entries, write_ranked);
}

static void write_spans(struct page *page, const struct timeline *timeline)
{
    APPEND(page->out, "\"spans\":[");
    for (const struct span *span = timeline->spans; span < timeline->spans + timeline->count;
         span++) {
        const uint64_t columns[] = {span->end - span->start,
                                    span->lane->key.index,
                                    span->name,
                                    span->kind,
                                    span->merged,
                                    span->events,
                                    span->errors,
                                    span->busy,
                                    span->longest};

        begin_row(page);
        write_time(page, span->start);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            write_number(page, columns[i]);
        write_escaped(page, span->text, span->text_size);
        end_list(page);
    }
    end_list(page);
}

static void write_gaps(struct page *page, const struct report *report)
{
    APPEND(page->out, "\"gaps\":[");
    for (size_t i = 0; i < report->gap_count; i++) {
        const struct report_gap *gap = &report->gaps[i];

        begin_row(page);
        write_escaped(page, gap->target->key.data, gap->target->key.size);
        write_time(page, gap->time);
        write_number(page, gap->ends);
        write_text(page, gap->reason);
        end_list(page);
    }
    end_list(page);
}

/* Makes each node's figures include those below it. Gives the totals. */
static struct call_node add_up(const struct ledger *nodes)
{
    struct call_node all = {0};

    for (size_t i = nodes->count; i-- > 0;) {
        const struct call_node *node = nodes->records[i];
        struct call_node *parent = node->parent ? node->parent : &all;

        parent->events += node->events;
        parent->time += node->time;
    }
    return all;
}

/* Whether it has more than a part in 2^shift of either total. Then so has its parent. */
static bool is_wide(const struct call_node *node, const struct call_node *all, int shift)
{
    return node->events > all->events >> shift || node->time > all->time >> shift;
}

static size_t count_wide(const struct ledger *nodes, const struct call_node *all, int shift)
{
    size_t count = 0;

    for (size_t i = 0; i < nodes->count; i++)
        count += is_wide(nodes->records[i], all, shift);
    return count;
}

static void write_flame(struct page *page, const struct ledger *nodes)
{
    struct call_node all = add_up(nodes);
    int shift = 63;

    while (shift && count_wide(nodes, &all, shift) > MAX_FLAME_NODES)
        shift--;
    append_format(page->out, "\"framesLeftOut\":%zu,\"frames\":[",
                  nodes->count - count_wide(nodes, &all, shift));
    for (size_t i = 0; i < nodes->count; i++) {
        const struct call_node *node = nodes->records[i];

        if (!is_wide(node, &all, shift))
            continue;
        begin_row(page);
        write_number(page, i + 1);
        write_number(page, node->parent ? node->parent->key.index + 1 : 0);
        write_number(page, node->kind);
        write_number(page, node->events);
        write_number(page, node->time);
        write_text(page, node->name);
        end_list(page);
    }
    end_list(page);
}

void report_write_page(struct report *report)
{
    const struct timeline *timeline = &report->timeline;
    struct page page = {.report = report, .out = &report->sink->pending};

    append_text(page.out, page_before_data);
    APPEND(page.out, "{\"input\":");
    write_text(&page, report->input ? basename(report->input) : "");
    APPEND(page.out, "\"notices\":");
    write_escaped(&page, recent_notices(), strlen(recent_notices()));
    write_records(&page, "targets", &report->targets, write_target);
    write_records(&page, "names", &report->names, write_name);
    write_records(&page, "lanes", &timeline->lanes, write_lane);
    write_ranking(&page, "files", &report->rankings.files);
    write_ranking(&page, "errors", &report->rankings.errors);
    write_spans(&page, timeline);
    write_gaps(&page, report);
    write_flame(&page, &report->tree.nodes);
    APPEND(page.out, "\"buckets\":[");
    for (size_t i = 0; i <= LATENCY_BUCKETS; i++)
        write_number(&page, latency_bucket_start(i));
    end_list(&page);
    append_format(page.out, "\"grain\":%" PRIu64 ",\"length\":%" PRIu64 "}", timeline->grain,
                  timeline->last > timeline->first ? timeline->last - timeline->first : 0);
    append_text(page.out, page_after_data);
    buffer_free(&page.shown);
    buffer_free(&page.quoted);
}

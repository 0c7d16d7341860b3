/* Human-readable output in the compiler diagnostic format that editors and CI systems parse. */
#include "harness/report/verdict.h"

#include "common/text.h"
#include "harness/base/printable.h"
#include "harness/base/strutil.h"

#include <glib.h>

/* Characters of a long line to show on each side of the caret. */
constexpr long CONTEXT_CHARS = 70;

static void add_excerpt(Text *t, const CaretLocation *loc)
{
    const char *start = loc->caret, *end = loc->caret;
    for (long n = 0; n < CONTEXT_CHARS && start > loc->start; n++)
        start = g_utf8_find_prev_char(loc->start, start) ?: loc->start;
    for (long n = 0; n < CONTEXT_CHARS && end < loc->end; n++)
        end = g_utf8_find_next_char(end, loc->end) ?: loc->end;

    const char *ellipsis = start > loc->start ? "..." : "";
    const char *label = loc->in_file ? arena_printf(t->arena, "%zu", loc->line) : "dbt";
    text_printf(t, "%8s | %s", label, ellipsis);
    int width = (int)strlen(ellipsis) + text_add_printable(t, start, loc->caret);
    text_add_printable(t, loc->caret, end);
    text_printf(t, "%s\n%8s | %*s^\n", end < loc->end ? "..." : "", "", width, "");
}

static void add_field(Text *t, const char *label, const char *text)
{
    for (const char *line = text; line && *line; label = "") {
        const char *end = strchrnul(line, '\n');
        if (end > line)
            text_printf(t, "%8s%c ", label, *label ? ':' : ' ');
        text_add_printable(t, line, end);
        text_add_char(t, '\n');
        line = end + (*end != '\0');
    }
}

static void add_heading(Text *t, const Verdict *v, const CaretLocation *loc, const char *level, const char *message)
{
    const char *heading =
        arena_printf(t->arena, "%s:%zu:%zu: %s: %s", v->statement->file, loc->line, loc->column, level, message);
    text_add_printable(t, heading, strchrnul(heading, '\n'));
    text_add_char(t, '\n');
}

static void add_details(Text *t, const Verdict *v, const CaretLocation *loc, const char *headline)
{
    const Prediction *p = &v->prediction;
    bool rejected = p->outcome == OUTCOME_REJECT;
    add_excerpt(t, loc);
    if (rejected && p->message && !(p->unpredicted & UNPREDICTED_MESSAGE))
        add_field(t, "server", arena_printf(t->arena, "[%s] %s", p->sqlstate, p->message));
    add_field(t, "hazard", rejected ? p->known_bug : nullptr);
    add_field(t, "cause", g_strcmp0(p->diagnostic.cause, headline) ? p->diagnostic.cause : nullptr);
    add_field(t, "fix", p->diagnostic.hint);
    if (p->known_bug && !rejected)
        add_field(t, "accept", arena_printf(t->arena, "-- rwconform: accept %s", p->known_bug));
    text_add_char(t, '\n');
}

void verdict_print_text(const Verdict *v, FILE *out)
{
    static const char *const LABELS[LEVEL_COUNT] = {[LEVEL_ACCEPTED_BUG] = "note", [LEVEL_WARNING] = "warning",
                                                    [LEVEL_UNKNOWN] = "note",      [LEVEL_UNCHECKED] = "unknown",
                                                    [LEVEL_KNOWN_BUG] = "hazard",  [LEVEL_ERROR] = "error"};
    const Prediction *p = &v->prediction;
    Text t = {.arena = v->arena};
    CaretLocation loc = verdict_locate(v), top = {.line = v->statement->line, .column = v->statement->column};
    vec_each (notice, &p->notices)
        add_heading(&t, v, &top, "notice", *notice);
    vec_each (name, &v->unused_acceptances)
        add_heading(&t, v, &top, "warning",
                    arena_printf(t.arena,
                                 is_bug_detected(*name)
                                     ? "the comment accepts `%s`, which the statement does not trigger"
                                     : "the comment accepts `%s`, which is not the name of a known bug",
                                 *name));
    VerdictLevel level = verdict_get_level(v);
    const char *headline = verdict_format_headline(v);
    if (headline)
        add_heading(&t, v, &loc, LABELS[level], headline);
    if (level >= LEVEL_KNOWN_BUG || (level == LEVEL_WARNING && p->diagnostic.cause))
        add_details(&t, v, &loc, headline);
    fputs(text_str(&t), out);
}

static const char *format_flags(Arena *a, uint32_t flags)
{
    Strings names = get_sorted_flag_names(a, flags);
    return strlist_join(a, &names, ", ");
}

static const char *format_job_title(const Verdict *v)
{
    const StatementInfo *s = &v->prediction.statement;
    if (v->prediction.outcome != OUTCOME_ACCEPT || !(v->prediction.has_order || v->prediction.flags))
        return nullptr;
    /* The job of a table or source scans nothing, so it has no backfill order. */
    if (s->object == OBJECT_TABLE || s->object == OBJECT_SOURCE)
        return nullptr;
    return arena_printf(v->arena, "%s %s.%s", get_object_kind_sql(s->object), s->schema ? s->schema : "?",
                        s->name ? s->name : "?");
}

void verdict_explain_text(const Verdict *v, FILE *out)
{
    const Prediction *p = &v->prediction;
    const char *title = format_job_title(v);
    if (!title)
        return;
    Text t = {.arena = v->arena}, order = t, flags = t;
    add_heading(&t, v, &(CaretLocation){.line = v->statement->line, .column = v->statement->column}, "accepted", title);
    if (p->statement.refresh_seconds)
        add_field(&t, "refresh", arena_printf(t.arena, "every %" G_GUINT64_FORMAT " s", p->statement.refresh_seconds));

    vec_each (edge, &p->order)
        text_printf(&order, "%s -> %s\n", edge->before, edge->after);
    const char *unpredicted = arena_printf(t.arena, "not predicted: %s", p->reason ? p->reason : "outside the model");
    add_field(&t, "order",
              p->unpredicted & UNPREDICTED_ORDER ? unpredicted
              : order.len                        ? text_str(&order)
                                                 : "none: all scans start together");

    text_printf(&flags, "%s\n", format_flags(t.arena, p->flags));
    vec_each (source, &p->flag_sources)
        text_printf(&flags, "  %s%s%s sets %s\n", source->node, source->relation ? " of " : "",
                    source->relation ? source->relation : "", format_flags(t.arena, source->flags));
    add_field(&t, "flags", p->unpredicted & UNPREDICTED_FLAGS ? unpredicted : p->flags ? text_str(&flags) : nullptr);
    fprintf(out, "%s\n", text_str(&t));
}

static const char *quote_dot_string(Arena *a, const char *text)
{
    return arena_printf(a, "\"%s\"",
                        str_replace(a, str_replace(a, str_replace(a, text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"));
}

void verdict_explain_dot(const Verdict *v, FILE *out)
{
    const Prediction *p = &v->prediction;
    Arena *a = v->arena;
    const char *title = format_job_title(v);
    if (!title)
        return;
    const char *label = p->unpredicted & UNPREDICTED_ORDER ? arena_printf(a, "%s (order not predicted)", title) : title;
    fprintf(out, "digraph G {\n  label=%s;\n  rankdir=LR;\n  node [shape=box];\n", quote_dot_string(a, label));
    vec_each (source, &p->flag_sources)
        if (source->relation)
            fprintf(out, "  %s [label=%s];\n", quote_dot_string(a, source->relation),
                    quote_dot_string(a, arena_printf(a, "%s\n%s", source->relation, format_flags(a, source->flags))));
    vec_each (edge, &p->order)
        fprintf(out, "  %s -> %s;\n", quote_dot_string(a, edge->before), quote_dot_string(a, edge->after));
    fputs("}\n", out);
}

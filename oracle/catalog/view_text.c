#include "oracle/catalog/view_text.h"

#include "common/text.h"
#include "oracle/parser/cursor.h"

/* The server's rename skips names inside CASE and names that are function arguments, as in TUMBLE. */
void view_set_text(AnalysisContext *ctx, Relation *view, TokenRange range, const RelationReferences *references)
{
    Arena *a = &ctx->session->oracle->arena;
    const Token *tokens = ctx->lexed.tokens.items;
    uint32_t base = tokens[range.first].start;
    view->query = arena_strndup(a, ctx->sql + base, tokens[range.end - 1].end - base);
    const RelationReference **ending_at = arena_array(ctx->arena, const RelationReference *, ctx->lexed.tokens.len);
    vec_each (use, references)
        ending_at[use->name.end - 1] = use;
    int case_depth = 0;
    for (size_t i = range.first; i < range.end; i++) {
        case_depth += token_is(&tokens[i], "case") - (case_depth && token_is(&tokens[i], "end"));
        const RelationReference *use = ending_at[i];
        if (!use || case_depth)
            continue;
        const Token *before = &tokens[use->name.first - 1];
        if (token_is(before, "(") && token_is_any_of(before - 1, "tumble hop gap_fill"))
            continue;
        vec_push(a, &view->references,
                 (ViewReference){tokens[i].start - base, tokens[i].end - base, arena_strdup(a, tokens[i].value),
                                 .needs_alias = !use->aliased && !token_is(before - 1, "changelog")});
    }
}

static void rename_in_view(AnalysisContext *ctx, Relation *view, const char *from, const char *to)
{
    Text text = {.arena = ctx->arena};
    size_t copied = 0;
    bool changed = false;
    vec_each (use, &view->references) {
        bool renamed = strcmp(use->name, from) == 0;
        text_add_n(&text, view->query + copied, use->start - copied);
        size_t start = text.len;
        if (renamed)
            text_add_quoted(&text, to, '"');
        else
            text_add_n(&text, view->query + use->start, use->end - use->start);
        copied = use->end;
        *use = (ViewReference){start, text.len, renamed ? to : use->name, use->needs_alias};
        if (renamed && use->needs_alias) {
            text_add(&text, " AS ");
            text_add_quoted(&text, from, '"');
            use->needs_alias = false;
        }
        changed |= renamed;
    }
    text_add(&text, view->query + copied);
    if (changed)
        view->query = arena_strdup(&ctx->session->oracle->arena, text_str(&text));
}

void rename_in_dependent_views(AnalysisContext *ctx, Relation *r, const char *from, const char *to)
{
    const Dependents *dependents = get_live_dependents(r);
    vec_each (dependent, dependents)
        if (dependent->relation->query)
            rename_in_view(ctx, dependent->relation, from, to);
}

/* CREATE VIEW. */
#include "oracle/statement/job.h"

ViewSyntax parse_view(AnalysisContext *ctx, bool materialized, bool or_replace)
{
    ViewSyntax view = {.if_not_exists = accept_tokens(ctx, "if not exists")};
    view.name = parse_object_name(ctx);
    view.columns = parse_column_list(ctx);
    view.options = parse_with_options(ctx);
    expect_tokens(ctx, "as");
    view.query = parse_query_at_cursor(ctx, &view.range);
    view.emit_on_window_close = materialized && parse_emit_mode(ctx);
    if (token_is(peek_token(ctx, 0), "with"))
        set_diagnostic(ctx, peek_offset(ctx), "A view's options come before its query.",
                       "Move WITH (...) in front of AS.");
    finish_parsing(ctx, &view.options);
    if (diagnose_if(ctx, or_replace, 0, "RisingWave cannot replace a view.",
                    "Drop it and create it again, or create a new one and use ALTER ... SWAP WITH."))
        raise_not_implemented(ctx, 0, "CREATE OR REPLACE VIEW");
    return view;
}

static Columns build_view_columns(AnalysisContext *ctx, const ViewSyntax *view, const BoundQuery *query)
{
    if (view->columns.len)
        require_known_columns(ctx, query);
    if (diagnose_if(ctx, view->columns.len && view->columns.len != query->columns.len, view->name.offset,
                    "The list of columns and the query differ in length.", "Name each column once."))
        raise_error(ctx, "internal error: view has different number of columns than the query's columns");
    Columns columns = {};
    for (size_t i = 0; i < query->columns.len; i++) {
        const Column *c = &query->columns.items[i];
        vec_push(ctx->arena, &columns,
                 (Column){.name = view->columns.len ? view->columns.items[i] : c->name, .type = c->type});
    }
    return columns;
}

void handle_create_view(AnalysisContext *ctx, bool or_replace)
{
    ViewSyntax view = parse_view(ctx, false, or_replace);
    if (diagnose_if(ctx, ctx->explain, 0, "A view has no plan.", "Explain a query that reads it."))
        raise_not_supported(
            ctx, "EXPLAIN CREATE VIEW",
            "A created VIEW is just an alias. Instead, use EXPLAIN on the queries which reference the view.");
    require_writable_schema(ctx, resolve_creation_schema(ctx, &view.name), view.name.offset);
    Schema *schema = require_new_name(ctx, &view.name, view.if_not_exists);
    /* The releases that reject a bad rate limit without a panic also bind the query first. */
    if (is_bug_present(ctx, KNOWN_BUG_RATE_LIMIT))
        consume_rate_limits(ctx, &view.options);
    const BoundQuery *query = bind_query(ctx, view.query, QUERY_BATCH);
    consume_rate_limits(ctx, &view.options);
    plan_batch_query(ctx, query);
    Layout layout = {.columns = build_view_columns(ctx, &view, query), .max_rows = UNBOUNDED_ROWS};
    reject_option_references(ctx, &view.options, "create view options");
    require_read_write(ctx);
    reject_temporary_sources(ctx, &(Job){.name = view.name, .query = query}, "CreateView");
    diagnose_ignored_order(ctx, &view.options);
    record_rule_hit(ctx, RULE_CREATE_VIEW);

    Oracle *o = begin_mutation(ctx);
    Relation *r = relation_add(o, OBJECT_VIEW, schema, vec_last(&view.name.parts));
    relation_set_layout(o, r, &layout);
    add_object_dependencies(ctx, r);
    view_set_text(ctx, r, view.range, &query->references);
    vec_each (upstream, &query->dependencies) {
        relation_add_dependency(o, r, *upstream, true);
        /* The view also depends on any index that its batch plan uses. */
        vec_each (index, &(*upstream)->indexes)
            relation_add_dependency(o, r, *index, false);
    }
}

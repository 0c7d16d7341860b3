/* CREATE INDEX. It parses a backfill order and ignores it. */
#include "oracle/statement/job.h"

static void parse_index_keys(AnalysisContext *ctx, IndexDefinition *index)
{
    expect_tokens(ctx, "(");
    do {
        IndexKey key = {.expression = parse_expr_until(ctx, "asc desc nulls")};
        key.descending = !accept_tokens(ctx, "asc") && accept_tokens(ctx, "desc");
        key.nulls_first = accept_tokens(ctx, "nulls first") || (!accept_tokens(ctx, "nulls last") && key.descending);
        vec_push(ctx->arena, &index->keys, key);
    } while (accept_tokens(ctx, ","));
    expect_tokens(ctx, ")");
    if (accept_tokens(ctx, "include")) {
        expect_tokens(ctx, "(");
        do {
            parse_column_name(ctx);
            vec_push(ctx->arena, &index->include,
                     parse_expression(ctx, (TokenRange){ctx->token_index - 1, ctx->token_index}));
        } while (accept_tokens(ctx, ","));
        expect_tokens(ctx, ")");
    }
    if (accept_tokens(ctx, "distributed by")) {
        expect_tokens(ctx, "(");
        do
            vec_push(ctx->arena, &index->distributed_by, parse_expr_until(ctx, ""));
        while (accept_tokens(ctx, ","));
        expect_tokens(ctx, ")");
    }
}

static void check_indexable(AnalysisContext *ctx, const char *index_name, const Relation *table, const Name *name,
                            const char *method)
{
    require_release_support(ctx, !method || is_release_at_least(ctx, RELEASE_2_6), "USING");
    if (diagnose_if(ctx, table->kind == OBJECT_INDEX, name->offset, "An index cannot have an index.",
                    "Specify the base table."))
        raise_invalid_input(ctx, "\"%s\" is an index", table->name);
    if (ctx->behavior_flags->index_notices) {
        require_known_layout(ctx, table);
        if (!table->layout.key.len)
            add_notice(ctx, ctx_printf(ctx,
                                       "index \"%s\" will never be used by the planner: \"%s\" has no primary key and "
                                       "holds at most one row",
                                       index_name, table->name));
    }
    if (diagnose_if(ctx, method && !str_in_list(str_to_lower(ctx->arena, method), "default flat hnsw"), name->offset,
                    "The index method is invalid.", "Remove USING."))
        raise_invalid_input(ctx, "invalid index method %s", method);
    if (method && !str_in_list(str_to_lower(ctx->arena, method), "default"))
        raise_unsupported(ctx, "vector indexes are not modeled");
    require_known_layout(ctx, table);
}

/* Returns the quoted names of the storage key columns that `items` lack. A projection keeps only the stream key, so
 * an index that needs one can lack a column of a view's ORDER BY. */
static Strings find_missing_key_columns(AnalysisContext *ctx, const Relation *table, IndexItems items)
{
    Ints stored = index_get_columns(ctx->arena, items);
    Strings names = {};
    vec_each (key, &table->layout.key)
        if (!ints_has(stored, key->column))
            vec_push(ctx->arena, &names, ctx_printf(ctx, "\"%s\"", table->layout.columns.items[key->column].name));
    return names;
}

static void add_index(AnalysisContext *ctx, const Job *job, Relation *table, const Layout *layout,
                      const IndexItems *items)
{
    Oracle *o = ctx->session->oracle;
    Relation *r = add_job(ctx, job);
    relation_set_layout(o, r, layout);
    relation_add_dependency(o, r, table, true);
    r->primary_table = table;
    vec_extend(&o->arena, &r->items, items);
    if (r->creating)
        table->possible_index = r;
    else
        vec_push(&o->arena, &table->indexes, r);
}

void handle_create_index(AnalysisContext *ctx, bool unique)
{
    bool if_not_exists = accept_tokens(ctx, "if not exists");
    Job job = {.kind = OBJECT_INDEX, .name = parse_object_name(ctx)};
    expect_tokens(ctx, "on");
    Name table = parse_object_name(ctx);
    const char *method = nullptr;
    if (accept_tokens(ctx, "using")) {
        parse_identifier(ctx);
        method = copy_token_text(ctx, peek_token(ctx, 0) - 1);
    }
    IndexDefinition index = {};
    parse_index_keys(ctx, &index);
    if (ctx->behavior_flags->index_options)
        job.options = parse_with_options(ctx);
    finish_parsing(ctx, &job.options);

    if (diagnose_if(ctx, unique && !ctx->explain, 0, "RisingWave does not support unique indexes.",
                    "Remove UNIQUE, or make these columns the primary key."))
        raise_not_implemented(ctx, 0, "create unique index");
    if (ctx->behavior_flags->job_resources && !ctx->explain)
        consume_resource_options(ctx, &job);
    require_local_name(ctx, &table);
    const char *name = require_unqualified_name(ctx, &job.name, "index");
    index.table = lookup_relation(ctx, &table, STORED_KINDS, "table");
    require_creation_finished(ctx, index.table);
    job.schema = index.table->schema;
    set_statement_target(ctx, job.schema, name);
    if (!ctx->explain)
        require_unused_name(ctx, job.schema, name, job.name.offset, if_not_exists);
    consume_rate_limits(ctx, &job.options);
    check_indexable(ctx, name, index.table, &table, method);
    Layout layout;
    IndexItems items = {};
    job.plan = plan_index(ctx, &index, BACKFILL_ARRANGEMENT, &layout, &items);
    Strings missing = find_missing_key_columns(ctx, index.table, items);
    if (missing.len && ctx->behavior_flags->index_notices)
        add_notice(
            ctx, ctx_printf(ctx,
                            "index \"%s\" does not store primary key column(s) %s of \"%s\", so the planner can use it "
                            "only for queries it fully covers; include these columns to let it look up rows of \"%s\"",
                            name, strlist_join(ctx->arena, &missing, ", "), index.table->name, index.table->name));
    submit_job(ctx, &job, false);
    if (index.table->refresh_seconds)
        report_known_bug(ctx, KNOWN_BUG_INDEX_ON_REFRESH_VIEW, table.offset);
    if (missing.len)
        report_known_bug(ctx, KNOWN_BUG_INDEX_LACKS_KEY, table.offset);
    record_rule_hit(ctx, RULE_CREATE_INDEX);
    add_index(ctx, &job, index.table, &layout, &items);
}

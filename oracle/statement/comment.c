/* COMMENT ON a table, a materialized view or a column. */
#include "oracle/statement/statement.h"

/* `kind` is OBJECT_NONE for a comment on a column. */
static void check_commented_kind(AnalysisContext *ctx, const Relation *r, ObjectKind kind, uint32_t location)
{
    if (diagnose_if(ctx, kind ? r->kind != kind : r->kind == OBJECT_INDEX, location,
                    ctx_printf(ctx, "The kind of %s is %s.", r->name, get_object_kind_name(r->kind)),
                    "Write COMMENT ON TABLE for a table, and COMMENT ON MATERIALIZED VIEW for a materialized view."))
        raise_error(ctx, "Wrong object type: %s is not a %s", r->name,
                    kind ? get_object_kind_name(kind) : "table or materialized view");
}

/* TABLE | MATERIALIZED VIEW | COLUMN; returns OBJECT_NONE for a column */
static ObjectKind parse_commented_kind(AnalysisContext *ctx)
{
    bool takes_views = ctx->behavior_flags->comment_kinds;
    if (takes_views && accept_tokens(ctx, "materialized")) {
        expect_tokens(ctx, "view");
        return OBJECT_MVIEW;
    }
    if (accept_tokens(ctx, "table"))
        return OBJECT_TABLE;
    if (diagnose_if(ctx, !accept_tokens(ctx, "column"), peek_offset(ctx),
                    "Only tables, materialized views and their columns support comments.",
                    takes_views ? "Remove the statement."
                                : "In this release, write COMMENT ON TABLE for a materialized view too."))
        raise_expected(ctx, "comment object_type");
    return OBJECT_NONE;
}

/* ON kind name IS (string | NULL) */
void handle_comment(AnalysisContext *ctx)
{
    expect_tokens(ctx, "on");
    ObjectKind kind = parse_commented_kind(ctx);
    Name name = parse_object_name(ctx);
    expect_tokens(ctx, "is");
    if (!accept_tokens(ctx, "null"))
        parse_string_literal(ctx);
    finish_parsing(ctx, nullptr);
    bool checks_kind = ctx->behavior_flags->comment_kinds;
    const char *column = kind ? nullptr : name.parts.items[--name.parts.len];
    if (diagnose_if(ctx, checks_kind && !name.parts.len, name.offset, "The column's relation is missing.",
                    "Write relation.column."))
        raise_error(ctx, "Bind error: Invalid column: %s", column);
    if (column && (!name.parts.len || name.parts.len > (checks_kind ? 3 : 2)))
        raise_unsupported(ctx, "this form of a column's name is not modeled");
    if (column && name.parts.len == 3 && strcmp(name.parts.items[0], ctx->session->database->name) != 0)
        raise_unsupported(ctx, "a comment on a column in another database is not modeled");
    const Schema *first_schema =
        checks_kind ? nullptr : require_writable_schema(ctx, resolve_creation_schema(ctx, &name), name.offset);
    const Relation *r = lookup_relation(ctx, &name, STORED_KINDS, "table");
    require_known_layout(ctx, r);
    int index = column ? find_column_index(&r->layout.columns, column) : 0;
    if (checks_kind)
        check_commented_kind(ctx, r, kind, name.offset);
    if (diagnose_if(ctx, checks_kind && index < 0 && strcmp(column, "ctid") != 0, name.offset,
                    ctx_printf(ctx, "%s has no column %s.", r->name, column), "Correct its name."))
        raise_error(ctx, "Item not found: Invalid column: %s", column);
    if ((first_schema && r->schema != first_schema) || r->kind == OBJECT_INDEX || index < 0
        || (column && r->layout.columns.items[index].hidden))
        raise_unsupported(ctx, "a comment on an index, on an unknown column or across the search path is not modeled");
    require_read_write(ctx);
}

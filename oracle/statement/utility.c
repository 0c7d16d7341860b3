/* WAIT, CANCEL, REFRESH, VACUUM, GRANT, SHOW and DESCRIBE. */
#include "oracle/statement/variables.h"

static void finish_job(Oracle *o, Relation *r)
{
    if (r->creating && !r->dropped && !r->unknown_reason && r->primary_table) {
        vec_push(&o->arena, &r->primary_table->indexes, r);
        if (r->primary_table->possible_index == r)
            r->primary_table->possible_index = nullptr;
    }
    r->creating = false;
}

void handle_wait(AnalysisContext *ctx)
{
    bool has_target =
        ctx->behavior_flags->wait_for_one && token_is_any_of(peek_token(ctx, 0), "table materialized sink index");
    ObjectKind kind = has_target ? parse_object_kind(ctx) : OBJECT_NONE;
    if (has_target && !kind)
        expect_tokens(ctx, "materialized view");
    Name name = has_target ? parse_object_name(ctx) : (Name){};
    finish_parsing(ctx, nullptr);
    require_read_write(ctx);
    if (has_target) {
        Relation *r = lookup_job(ctx, &name, kind);
        if (r->kind != kind)
            raise_wrong_kind(ctx, r, name.offset);
        Oracle *o = begin_mutation(ctx);
        finish_job(o, r);
        while (o->background_jobs.len && !vec_last(&o->background_jobs)->creating)
            o->background_jobs.len--;
        return;
    }
    Oracle *o = begin_mutation(ctx);
    vec_each (r, &o->background_jobs)
        finish_job(o, *r);
    o->background_jobs.len = 0;
}

void handle_cancel(AnalysisContext *ctx)
{
    Oracle *o = ctx->session->oracle;
    vec_each (r, &o->background_jobs)
        if ((*r)->creating && !ctx->is_dry_run)
            (*r)->unknown_reason = "its job may have been canceled";
    raise_unsupported(ctx, "the ids of jobs are not modeled");
}

void handle_refresh(AnalysisContext *ctx)
{
    if (token_is(peek_token(ctx, 0), "materialized"))
        set_diagnostic(ctx, peek_offset(ctx), "A materialized view cannot be refreshed manually.",
                       "It refreshes automatically: continuously, or every refresh.interval.sec seconds.");
    expect_tokens(ctx, "table");
    Name name = parse_object_name(ctx);
    finish_parsing(ctx, nullptr);
    const Relation *r = lookup_relation(ctx, &name, STORED_KINDS, "table");
    require_known_layout(ctx, r);
    if (r->is_full_reload)
        raise_unsupported(ctx, "the outcome depends on whether a reload is already running");
    set_diagnostic(ctx, name.offset, "Only a table with refresh_mode = 'FULL_RELOAD' can be refreshed manually.",
                   "Remove the statement.");
    raise_invalid_input(
        ctx, "Table '%s.%s' is not refreshable. Only tables created with REFRESHABLE flag support manual refresh.",
        r->schema->name, name.text);
}

void handle_vacuum(AnalysisContext *ctx)
{
    require_release_support(ctx, is_release_at_least(ctx, RELEASE_2_6), "VACUUM");
    if (!accept_tokens(ctx, "full") && ctx->behavior_flags->vacuum_orphan)
        accept_tokens(ctx, "orphan");
    Name name = parse_object_name(ctx);
    finish_parsing(ctx, nullptr);
    require_local_name(ctx, &name);
    const Relation *r = find_relation(ctx, &name, STORED_KINDS);
    if (!r)
        raise_unsupported(ctx, "VACUUM of anything but a table is not modeled");
    require_known_layout(ctx, r);
    if (r->is_iceberg)
        return;
    set_diagnostic(ctx, name.offset, "RisingWave compacts Hummock storage automatically.", "Remove the statement.");
    raise_invalid_input(
        ctx, "VACUUM can only be used on Iceberg engine tables or Iceberg sinks, but table '%s' uses Hummock engine",
        r->name);
}

/* Models only the simple valid forms: (ALL | privilege) ON kind name (TO | FROM) user. Privileges are not tracked,
 * since the model's sessions belong to a superuser. */
void handle_grant_or_revoke(AnalysisContext *ctx)
{
    bool grant = token_is(peek_token(ctx, 0) - 1, "grant");
    const Token *privilege = peek_token(ctx, 0);
    ctx->token_index += !accept_tokens(ctx, "all privileges") && privilege->kind != TOKEN_END;
    bool on = accept_tokens(ctx, "on");
    ObjectKind kind = parse_object_kind(ctx);
    kind = kind ? kind : OBJECT_TABLE;
    const char *valid = kind == OBJECT_TABLE                           ? "all select insert update delete"
                        : kind == OBJECT_SCHEMA                        ? "all create usage"
                        : kind == OBJECT_DATABASE                      ? "all create connect"
                        : kind == OBJECT_INDEX || kind == OBJECT_OTHER ? ""
                                                                       : "all select";
    Name name, user;
    if (!on || !token_is_any_of(privilege, valid) || !try_parse_object_name(ctx, &name)
        || !accept_tokens(ctx, grant ? "to" : "from") || !try_parse_object_name(ctx, &user)
        || peek_token(ctx, 0)->kind != TOKEN_END || user.parts.len > 1)
        raise_unsupported(ctx, "this form of GRANT or REVOKE is not modeled");
    require_user(ctx, user.parts.items[0]);
    const char *last = vec_last(&name.parts);
    require_local_name(ctx, &name);
    const Relation *r = object_is_relation(kind) ? find_relation(ctx, &name, 1U << kind) : nullptr;
    bool found = kind == OBJECT_SCHEMA     ? name.parts.len == 1 && find_schema(ctx, last)
                 : kind == OBJECT_DATABASE ? name.parts.len == 1 && find_database(ctx, last)
                                           : r && r->kind == kind && !r->creating;
    if (!found || ctx->session->read_only)
        raise_unsupported(ctx, "GRANT and REVOKE errors are not modeled");
}

static void require_show_target(AnalysisContext *ctx, unsigned kinds)
{
    Name name = parse_object_name(ctx);
    finish_parsing(ctx, nullptr);
    require_local_name(ctx, &name);
    const Relation *r = find_relation(ctx, &name, kinds);
    if (!r || !(1U << r->kind & kinds) || r->creating)
        raise_unsupported(ctx, "SHOW and DESCRIBE errors are not modeled");
}

constexpr unsigned KINDS_WITH_COLUMNS = STORED_KINDS | OBJECTS(SOURCE) | OBJECTS(SINK) | OBJECTS(VIEW);

void handle_show(AnalysisContext *ctx)
{
    if (accept_tokens(ctx, "columns from")) {
        require_show_target(ctx, KINDS_WITH_COLUMNS);
    } else if (accept_tokens(ctx, "indexes from")) {
        require_show_target(ctx, OBJECTS(TABLE) | OBJECTS(MVIEW));
    } else if (accept_tokens(ctx, "create")) {
        ObjectKind kind = parse_object_kind(ctx);
        if (!object_is_relation(kind))
            raise_unsupported(ctx, "this form of SHOW CREATE is not modeled");
        require_show_target(ctx, 1U << kind);
    } else {
        const Token *t = peek_token(ctx, 0);
        bool known = accept_tokens(ctx, "materialized views") || accept_tokens(ctx, "internal tables");
        if (!known && t->kind == TOKEN_WORD) {
            known =
                is_variable(ctx, t->value)
                || token_is_any_of(t, "all tables views sources sinks subscriptions schemas databases jobs parameters "
                                      "functions connections secrets cluster processlist");
            ctx->token_index++;
        }
        if (!known || peek_token(ctx, 0)->kind != TOKEN_END)
            raise_unsupported(ctx, "this form of SHOW is not modeled");
    }
}

void handle_describe(AnalysisContext *ctx)
{
    if (token_is(peek_token(ctx, 0), "fragment"))
        raise_unsupported(ctx, "the ids of fragments are not modeled");
    require_show_target(ctx, accept_tokens(ctx, "fragments") ? STORED_KINDS | OBJECTS(SINK) : KINDS_WITH_COLUMNS);
}

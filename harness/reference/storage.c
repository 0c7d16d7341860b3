#include "harness/reference/storage.h"

#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/reference/differences.h"
#include "harness/reference/parse.h"
#include "sql/quote.h"

constexpr size_t MAX_COPIED_ROWS = 100'000;

static const char UNAVAILABLE_REASON[] = "PostgreSQL is unavailable";
static const char COPY_REASON[] = "the rows of an input cannot be derived or copied";

/* Older versions of ccache miss a change of an embedded file, hence: ccache:disable */
static const char COMPATIBILITY_SQL[] = {
#embed "compatibility.sql" suffix(, 0)
};

static const struct ScalarType {
    TypeKind kind;
    const char *name;
    unsigned oid, array_oid;
} SCALAR_TYPES[] = {
    {TYPE_BOOL, "bool", 16, 1000},
    {TYPE_INT2, "int2", 21, 1005},
    {TYPE_INT4, "int4", 23, 1007},
    {TYPE_INT8, "int8", 20, 1016},
    {TYPE_DECIMAL, "numeric", 1700, 1231},
    {TYPE_FLOAT4, "float4", 700, 1021},
    {TYPE_FLOAT8, "float8", 701, 1022},
    {TYPE_DATE, "date", 1082, 1182},
    {TYPE_TIME, "time", 1083, 1183},
    {TYPE_TIMESTAMP, "timestamp", 1114, 1115},
    {TYPE_TIMESTAMPTZ, "timestamptz", 1184, 1185},
    {TYPE_INTERVAL, "interval", 1186, 1187},
    {TYPE_JSONB, "jsonb", 3802, 3807},
    {TYPE_BYTEA, "bytea", 17, 1001},
    {TYPE_VARCHAR, "text", 25, 1009},
};

static const struct ScalarType *find_scalar_type(TypeKind kind)
{
    for (size_t i = 0; i < COUNT(SCALAR_TYPES); i++)
        if (SCALAR_TYPES[i].kind == kind)
            return &SCALAR_TYPES[i];
    return nullptr;
}

static bool has_equivalent(const Type *type)
{
    if (type->kind == TYPE_LIST)
        return type->parts.items[0]->kind != TYPE_LIST && has_equivalent(type->parts.items[0]);
    vec_each (part, &type->parts)
        if (!has_equivalent(*part))
            return false;
    return type->kind == TYPE_STRUCT || find_scalar_type(type->kind);
}

bool column_is_stored(const ColumnState *column)
{
    return column->type && has_equivalent(column->type);
}

const char *format_postgres_type(Reference *r, Arena *a, const Type *type)
{
    if (!type || !has_equivalent(type))
        return nullptr;
    if (type->kind == TYPE_LIST)
        return arena_printf(a, "%s[]", format_postgres_type(r, a, type->parts.items[0]));
    if (type->kind != TYPE_STRUCT)
        return find_scalar_type(type->kind)->name;
    /* A field's type is registered, and so created, before the struct's. */
    vec_each (field, &type->parts)
        (void)format_postgres_type(r, a, *field);
    const char *name = format_type_name(a, type);
    size_t index = 0;
    while (index < r->struct_types.len && !g_str_equal(format_type_name(a, r->struct_types.items[index].type), name))
        index++;
    if (index == r->struct_types.len)
        vec_push(r->arena, &r->struct_types, (StructType){.type = type_copy(r->arena, type)});
    return arena_printf(a, "pg_temp.struct%zu", index);
}

const Type *find_type_by_oid(const Reference *r, Arena *a, unsigned oid)
{
    static const Type RECORD = {.kind = TYPE_STRUCT, .is_record = true};
    constexpr unsigned RECORD_OID = 2249;
    constexpr unsigned RECORD_ARRAY_OID = 2287;
    for (const struct ScalarType *s = SCALAR_TYPES; s < SCALAR_TYPES + COUNT(SCALAR_TYPES); s++)
        if (oid == s->oid || oid == s->array_oid)
            return oid == s->oid ? get_scalar_type(s->kind) : make_list_type(a, get_scalar_type(s->kind));
    vec_each (s, &r->struct_types)
        if (oid == s->oid || oid == s->array_oid)
            return oid == s->oid ? s->type : make_list_type(a, s->type);
    return oid == RECORD_OID ? &RECORD : oid == RECORD_ARRAY_OID ? make_list_type(a, &RECORD) : nullptr;
}

static const char *explain_error(const Response *response)
{
    static const char *const CLASSES[][2] = {
        {"21", "a scalar subquery has several rows on PostgreSQL"},   {"22", "PostgreSQL fails on the data"},
        {"42883", "PostgreSQL has no such function or operator"},     {"0A", "PostgreSQL does not support the query"},
        {"5", "the query exceeds PostgreSQL's time or memory limit"},
    };
    if (g_str_equal(response->sqlstate, DIFFERENCE_SQLSTATE))
        return find_difference_reason(response->message);
    for (size_t i = 0; i < COUNT(CLASSES); i++)
        if (g_str_has_prefix(response->sqlstate, CLASSES[i][0]))
            return CLASSES[i][1];
    return "PostgreSQL rejects the translated statement";
}

static const char *send_statement(Reference *r, Arena *a, const char *sql, Response *response)
{
    /* An error must not abort the transaction that holds the savepoints. */
    bool is_guarded = r->savepoints.len;
    if (is_guarded)
        (void)connection_execute(r->connection, a, "SAVEPOINT statement", POSTGRES_TIMEOUT_SECONDS);
    *response = connection_try_execute(r->connection, a, sql, POSTGRES_TIMEOUT_SECONDS);
    if (is_guarded)
        (void)connection_execute(r->connection, a,
                                 response->kind == RESPONSE_OK ? "RELEASE statement"
                                                               : "ROLLBACK TO statement; RELEASE statement",
                                 POSTGRES_TIMEOUT_SECONDS);
    if (response->kind == RESPONSE_OK)
        return nullptr;
    g_debug("reference: PostgreSQL: %s: %s", response->message, sql);
    if (response->kind == RESPONSE_ERROR)
        return explain_error(response);
    r->error = "the connection to PostgreSQL was closed or timed out";
    return UNAVAILABLE_REASON;
}

static void create_struct_type(Reference *r, Arena *a, size_t index)
{
    const Type *type = r->struct_types.items[index].type;
    Strings fields = {};
    for (size_t i = 0; i < type->parts.len; i++)
        vec_push(a, &fields,
                 arena_printf(a, "%s %s", sql_quote_identifier(a, type->names.items[i]),
                              format_postgres_type(r, a, type->parts.items[i])));
    const char *sql = arena_printf(a,
                                   "CREATE TYPE pg_temp.struct%zu AS (%s);"
                                   "SELECT oid, typarray FROM pg_type WHERE oid = 'pg_temp.struct%zu'::regtype",
                                   index, strlist_join(a, &fields, ", "), index);
    Response oids;
    (void)send_statement(r, a, sql, &oids);
    r->struct_types.items[index].oid = g_ascii_strtoull(response_get_text(&oids, 0, 0), nullptr, 10);
    r->struct_types.items[index].array_oid = g_ascii_strtoull(response_get_text(&oids, 0, 1), nullptr, 10);
}

const char *storage_execute(Reference *r, Arena *a, const char *sql, Response *response)
{
    if (!r->options.postgres)
        return "there is no PostgreSQL";
    if (!r->connection && !r->error) {
        g_autoptr(GError) error = nullptr;
        if ((r->connection = postgres_acquire(r->options.postgres, COMPATIBILITY_SQL, &error)))
            (void)send_statement(r, a, "SET search_path = rw, pg_catalog", &(Response){});
        else
            r->error = str_copy(r->arena, error->message);
    }
    while (!r->error && r->state.stored_struct_count < r->struct_types.len)
        create_struct_type(r, a, r->state.stored_struct_count++);
    return r->error ? UNAVAILABLE_REASON : send_statement(r, a, sql, response ? response : &(Response){});
}

const char *format_stored_columns(Arena *a, const RelationState *relation)
{
    Strings names = {};
    vec_each (column, &relation->columns)
        if (column_is_stored(column))
            vec_push(a, &names, arena_printf(a, "c%u", column->id));
    return strlist_join(a, &names, ", ");
}

const char *format_named_columns(Arena *a, const RelationState *relation)
{
    Strings items = {};
    vec_each (column, &relation->columns) {
        /* PostgreSQL evaluates the call only for a query that uses the column. */
        bool is_missing = !column_is_stored(column) && (column->type || relation->kind == OBJECT_TABLE);
        const char *value = is_missing ? "skip('data_types')" : arena_printf(a, "c%u", column->id);
        vec_push(a, &items, arena_printf(a, "%s AS %s", value, sql_quote_identifier(a, column->output.name)));
    }
    return strlist_join(a, &items, ", ");
}

const char *storage_create_table(Reference *r, Arena *a, RelationState *relation)
{
    if (relation->is_stored)
        return nullptr;
    Strings columns = {};
    vec_each (column, &relation->columns)
        if (column_is_stored(column))
            vec_push(a, &columns, arena_printf(a, "c%u %s", column->id, format_postgres_type(r, a, column->type)));
    Text sql = {.arena = a};
    text_printf(&sql, "CREATE TEMP TABLE \"#%u rows\" (%s)", relation->id, strlist_join(a, &columns, ", "));
    const ColumnState *time =
        relation->watermark ? relation_find_column(relation, relation->watermark_column) : nullptr;
    if (time)
        text_printf(&sql, "; CREATE TEMP TABLE \"#%u watermarks\" (written_at int8, watermark %s)", relation->id,
                    format_postgres_type(r, a, time->type));
    const char *reason = storage_execute(r, a, text_str(&sql), nullptr);
    relation->is_stored = !reason;
    return reason;
}

static Response read_server(const Reference *r, const RelationState *relation, const char *sql)
{
    const ReferenceOptions *o = &r->options;
    return o->read_server ? o->read_server(o->context, relation->in_other_database, sql) : (Response){};
}

const char *storage_read_columns(Reference *r, RelationState *relation)
{
    Arena *a = r->arena;
    const char *sql = arena_printf(a,
                                   "SELECT c.name, c.data_type FROM rw_catalog.rw_columns c "
                                   "JOIN rw_catalog.rw_relations r ON r.id = c.relation_id "
                                   "JOIN rw_catalog.rw_schemas s ON s.id = r.schema_id "
                                   "WHERE NOT c.is_hidden AND r.name = %s AND s.name = %s ORDER BY c.position",
                                   sql_quote_string(a, relation->name), sql_quote_string(a, relation->schema));
    Response response = read_server(r, relation, sql);
    size_t count = response_count_rows(&response);
    if (!count || (relation->columns.len && relation->columns.len != count))
        return "the columns of an input are unknown";
    ColumnStates columns = {};
    for (size_t i = 0; i < count; i++) {
        const Type *type = parse_type_name(a, str_copy(a, response_get_text(&response, i, 1)));
        OutputColumn output = {.name = str_copy(a, response_get_text(&response, i, 0)),
                               .traits = get_type_traits(type)};
        output.traits |= output.traits & TRAIT_DECIMAL ? TRAIT_ROUNDED : 0;
        output.is_key = relation->columns.len && relation->columns.items[i].output.is_key;
        /* An unknown type is recorded as one without an equivalent. */
        vec_push(a, &columns,
                 (ColumnState){.output = output, .id = i + 1, .type = type ? type : get_scalar_type(TYPE_SERIAL)});
    }
    relation->columns = columns;
    return nullptr;
}

static const char *format_insert(Arena *a, const RelationState *relation, const Response *rows)
{
    Text sql = {.arena = a};
    text_printf(&sql, "TRUNCATE \"#%u rows\";", relation->id);
    if (rows->cells.len)
        text_printf(&sql, "INSERT INTO \"#%u rows\" (%s) VALUES (", relation->id, format_stored_columns(a, relation));
    for (size_t i = 0; i < rows->cells.len; i++) {
        text_add(&sql, !i ? "" : i % rows->column_count ? ", " : "), (");
        text_add(&sql, rows->cells.items[i] ? sql_quote_string(a, rows->cells.items[i]) : "NULL");
    }
    text_add(&sql, rows->cells.len ? ")" : "");
    return text_str(&sql);
}

static const char *copy_rows(Reference *r, Arena *a, RelationState *relation)
{
    bool has_types = relation->columns.len && relation->columns.items[0].type;
    const char *reason = has_types ? nullptr : storage_read_columns(r, relation);
    if (reason || relation->copied_at == r->state.clock || (reason = storage_create_table(r, a, relation)))
        return reason;
    Strings names = {};
    vec_each (column, &relation->columns)
        if (column_is_stored(column))
            vec_push(a, &names, sql_quote_identifier(a, column->output.name));
    const char *sql = arena_printf(a, "SELECT %s FROM %s", strlist_join(a, &names, ", "),
                                   sql_quote_name(a, relation->schema, relation->name));
    Response rows = names.len ? read_server(r, relation, sql) : (Response){};
    if (rows.kind != RESPONSE_OK || rows.column_count != names.len || response_count_rows(&rows) > MAX_COPIED_ROWS)
        return COPY_REASON;
    if ((reason = storage_execute(r, a, format_insert(a, relation, &rows), nullptr)))
        return reason;
    relation->copied_at = r->state.clock;
    relation->stale_reason = nullptr;
    return nullptr;
}

const char *relation_explain_underivable(const Reference *r, const RelationState *relation)
{
    const Translation *query = &relation->query;
    const char *reasons[] = {relation->opaque_reason, relation->copy_reason, relation->stale_reason, query->skip_reason,
                             query->nondeterminism};
    for (size_t i = 0; i < COUNT(reasons); i++)
        if (reasons[i])
            return reasons[i];
    vec_each (table, &query->lookup_inputs)
        if (relation_get_change_time(r, *table) > relation->created_at)
            return "the right side of a temporal join changed while the job ran";
    return nullptr;
}

const char *inputs_add_query(Reference *r, Inputs *inputs, const Translation *query)
{
    inputs->reads_clock |= query->reads_clock;
    inputs->merges_equal_values |= query->merges_equal_values;
    const char *reason = query->skip_reason;
    vec_each (relation, &query->inputs)
        reason = reason ? reason : inputs_add_relation(r, inputs, *relation);
    return reason;
}

static void add_definition(Inputs *inputs, RelationState *relation, const char *definition)
{
    Arena *a = inputs->arena;
    vec_push(a, &inputs->defined, relation);
    vec_push(a, &inputs->definitions, arena_printf(a, "\"#%u\" %s", relation->id, definition));
}

static const char *add_view(Reference *r, Inputs *inputs, RelationState *view)
{
    Arena *a = inputs->arena;
    const char *reason = inputs_add_query(r, inputs, &view->query);
    Strings names = {};
    vec_each (column, &view->columns)
        vec_push(a, &names, arena_printf(a, "c%u", column->id));
    vec_each (input, &view->query.inputs)
        inputs->is_eventual |= (*input)->in_other_database != view->in_other_database;
    add_definition(inputs, view,
                   arena_printf(a, "(%s) AS MATERIALIZED (%s)", strlist_join(a, &names, ", "), view->query.sql));
    return reason;
}

static const char *add_stored_rows(Reference *r, Inputs *inputs, RelationState *relation, const RelationStates *sinks)
{
    Arena *a = inputs->arena;
    const char *reason = storage_create_table(r, a, relation), *columns = format_stored_columns(a, relation);
    Text query = {.arena = a};
    text_printf(&query, "SELECT *, ctid AS \"#row\" FROM \"#%u rows\"", relation->id);
    if (sinks->len) {
        text_truncate(&query, 0);
        text_printf(&query, "SELECT %s FROM \"#%u rows\"", columns, relation->id);
    }
    vec_each (sink, sinks) {
        reason = reason ? reason : inputs_add_query(r, inputs, &(*sink)->query);
        text_printf(&query, " UNION ALL SELECT %s FROM (%s) AS sink", columns, (*sink)->query.sql);
    }
    inputs->merges_equal_values |= relation->has_key;
    add_definition(inputs, relation, arena_printf(a, "AS NOT MATERIALIZED (%s)", text_str(&query)));
    return reason;
}

const char *inputs_add_relation(Reference *r, Inputs *inputs, RelationState *relation)
{
    vec_each (defined, &inputs->defined)
        if (*defined == relation)
            return nullptr;
    if (relation->opaque_reason)
        return relation->opaque_reason;
    inputs->is_eventual |= relation->is_background;
    if (relation->kind == OBJECT_VIEW)
        return add_view(r, inputs, relation);
    const char *reason = relation_explain_underivable(r, relation);
    bool may_lag = relation->is_refresh_view && relation_get_change_time(r, relation) > relation->created_at;
    if (reason || may_lag || relation->has_failed) {
        inputs->reads_copies = true;
        reason = inputs->can_copy ? copy_rows(r, inputs->arena, relation) : COPY_REASON;
        return reason ? reason : add_stored_rows(r, inputs, relation, &(RelationStates){});
    }
    if (relation->kind == OBJECT_MVIEW)
        return add_view(r, inputs, relation);
    RelationStates sinks = catalog_list_sinks(r, inputs->arena, relation);
    return add_stored_rows(r, inputs, relation, &sinks);
}

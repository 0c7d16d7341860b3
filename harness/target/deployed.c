#include "harness/target/deployed.h"

#include "common/map.h"
#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/target/connection.h"
#include "harness/usersql/toposort.h"
#include "sql/header.h"
#include "sql/quote.h"

constexpr double CONNECT_TIMEOUT = 20;
constexpr double QUERY_TIMEOUT = 120;

#define USER_SCHEMAS "s.name NOT IN ('pg_catalog', 'rw_catalog', 'information_schema')"
#define NAMES_IN(table)                                                                                              \
    "SELECT s.name, o.name FROM rw_catalog." table " o JOIN rw_catalog.rw_schemas s ON s.id = o.schema_id ORDER BY " \
    "o.id"

enum {
    DATABASES,
    SCHEMAS,
    SECRETS,
    CONNECTIONS,
    FUNCTIONS,
    TYPES,
    RELATIONS,
    DEPENDENCIES,
    VIEW_COLUMNS,
    SETTINGS,
    QUERY_COUNT
};
enum { ID, KIND, SCHEMA, NAME, DEFINITION, SHARED };

static const char *const QUERIES[] = {
    [DATABASES] = "SELECT name, current_database() FROM rw_catalog.rw_databases ORDER BY name",
    [SCHEMAS] = ("SELECT s.name FROM rw_catalog.rw_schemas s WHERE " USER_SCHEMAS " ORDER BY s.id"),
    [SECRETS] = (NAMES_IN("rw_secrets")),
    [CONNECTIONS] = (NAMES_IN("rw_connections")),
    [FUNCTIONS] = ("SELECT s.name, f.name, f.type, f.arg_type_ids, f.return_type_id FROM rw_catalog.rw_functions f"
                   " JOIN rw_catalog.rw_schemas s ON s.id = f.schema_id ORDER BY f.id"),
    [TYPES] = "SELECT id, name FROM rw_catalog.rw_types",
    /* Exclude the implicit sources and sinks of a table with a connector or the Iceberg engine. */
    [RELATIONS] = ("SELECT r.id, r.relation_type, s.name, r.name, r.definition, o.is_shared"
                   " FROM rw_catalog.rw_relations r JOIN rw_catalog.rw_schemas s ON s.id = r.schema_id"
                   " LEFT JOIN rw_catalog.rw_sources o ON o.id = r.id"
                   " WHERE " USER_SCHEMAS " AND o.associated_table_id IS NULL AND NOT starts_with(r.name, '__iceberg_')"
                   " ORDER BY r.id"),
    [DEPENDENCIES] = "SELECT objid, refobjid FROM rw_catalog.rw_depend ORDER BY 1, 2",
    [VIEW_COLUMNS] =
        ("SELECT v.id, c.name FROM rw_catalog.rw_views v JOIN rw_catalog.rw_schemas s ON s.id = v.schema_id"
         " JOIN rw_catalog.rw_columns c ON c.relation_id = v.id WHERE " USER_SCHEMAS " ORDER BY v.id, c.position"),
    [SETTINGS] = "SHOW ALL",
};

typedef struct CatalogReader {
    Arena *arena;
    UserSql out;
    Response responses[QUERY_COUNT];
    Map rows;         /* relation id to row index */
    Map view_columns; /* view id to a Text of its quoted column names */
    Indexes *dependencies;
    const char *search_path; /* the last value set */
} CatalogReader;

static const char *get_cell(const CatalogReader *r, int query, size_t row, size_t column)
{
    return response_get_text(&r->responses[query], row, column);
}

/* Returns the quoted name whose schema is in `column` and whose last part is in the next column. */
static const char *get_name(const CatalogReader *r, int query, size_t row, size_t column)
{
    return arena_printf(r->arena, "%s.%s", sql_quote_identifier(r->arena, get_cell(r, query, row, column)),
                        sql_quote_identifier(r->arena, get_cell(r, query, row, column + 1)));
}

static void index_relations(CatalogReader *r)
{
    Arena *a = r->arena;
    size_t count = response_count_rows(&r->responses[RELATIONS]);
    for (size_t i = 0; i < count; i++)
        map_put(a, &r->rows, get_cell(r, RELATIONS, i, ID), arena_new(a, size_t, i));
    r->dependencies = arena_array(a, Indexes, count);
    for (size_t i = 0; i < response_count_rows(&r->responses[DEPENDENCIES]); i++) {
        const size_t *dependent = map_get(&r->rows, get_cell(r, DEPENDENCIES, i, 0));
        const size_t *referenced = map_get(&r->rows, get_cell(r, DEPENDENCIES, i, 1));
        /* rw_depend lists a table as dependent on the sinks into it, but the table must be created first. */
        if (dependent && referenced && g_str_equal(get_cell(r, RELATIONS, *referenced, KIND), "sink"))
            vec_push(a, &r->dependencies[*referenced], *dependent);
        else if (dependent && referenced)
            vec_push(a, &r->dependencies[*dependent], *referenced);
    }
    for (size_t i = 0; i < response_count_rows(&r->responses[VIEW_COLUMNS]); i++) {
        Text *columns = map_get(&r->view_columns, get_cell(r, VIEW_COLUMNS, i, 0));
        if (!columns)
            map_put(a, &r->view_columns, get_cell(r, VIEW_COLUMNS, i, 0), columns = arena_new(a, Text, .arena = a));
        text_printf(columns, "%s%s", columns->len ? ", " : "",
                    sql_quote_identifier(a, get_cell(r, VIEW_COLUMNS, i, 1)));
    }
}

/* Qualifies the stored definition's name, which is as typed: it may lack a schema, or the relation may have moved. */
static const char *build_definition(const CatalogReader *r, size_t row)
{
    Arena *a = r->arena;
    const char *sql = get_cell(r, RELATIONS, row, DEFINITION), *kind = get_cell(r, RELATIONS, row, KIND);
    const char *name = get_cell(r, RELATIONS, row, NAME), *qualified = get_name(r, RELATIONS, row, SCHEMA);
    if (g_str_equal(kind, "view")) {
        /* The server prints a view's name without quotes, and drops its column list. */
        const char *query = strstr(sql, arena_printf(a, "%s AS ", name));
        const Text *columns = map_get(&r->view_columns, get_cell(r, RELATIONS, row, ID));
        if (query && columns)
            return arena_printf(a, "CREATE VIEW %s (%s)%s", qualified, text_str(columns), query + strlen(name));
    }
    StatementHeader header = header_parse(a, sql, strlen(sql));
    if (!header_is_create(&header))
        return sql;
    return arena_printf(a, "%.*s%s%s", (int)header.name->start, sql,
                        g_str_equal(kind, "index") ? sql_quote_identifier(a, name) : qualified,
                        sql + header.end[-1].end);
}

/* The original search_path is not stored, so it is rebuilt from the relation's dependencies: the schema of each one
 * that `sql` references unqualified precedes `public`. */
static void set_search_path(CatalogReader *r, size_t row, const char *sql)
{
    Arena *a = r->arena;
    LexResult lexed = lex_sql(a, sql, strlen(sql));
    Text path = {.arena = a};
    vec_each (dependency, &r->dependencies[row]) {
        const char *schema = sql_quote_identifier(a, get_cell(r, RELATIONS, *dependency, SCHEMA)),
                   *name = get_cell(r, RELATIONS, *dependency, NAME);
        bool unqualified = false;
        for (const Token *t = lexed.tokens.items; t->kind != TOKEN_END && !unqualified; t++)
            unqualified = token_is_name(t + 1) && g_str_equal(t[1].value, name)
                          && token_is_any_of(t, "from join into on , (") && !token_is(t + 2, ".");
        if (unqualified && !strstr(text_str(&path), schema))
            text_printf(&path, "%s, ", schema);
    }
    const char *value = !path.len || g_str_equal(text_str(&path), "\"public\", ")
                            ? "DEFAULT"
                            : arena_printf(a, "%spublic", text_str(&path));
    if (!g_str_equal(value, r->search_path))
        usersql_add_implicit(&r->out, "SET search_path TO %s", value);
    r->search_path = value;
}

static void add_relation(CatalogReader *r, size_t row)
{
    const char *sql = build_definition(r, row);
    set_search_path(r, row, sql);
    bool unshared = g_str_equal(get_cell(r, RELATIONS, row, SHARED), "f");
    if (unshared)
        usersql_add_implicit(&r->out, "SET streaming_use_shared_source TO false");
    const char *name =
        arena_printf(r->arena, "%s.%s", get_cell(r, RELATIONS, row, SCHEMA), get_cell(r, RELATIONS, row, NAME));
    vec_push(r->arena, &r->out.statements, (UserStatement){.sql = sql, .len = strlen(sql), .file = name, .column = 1});
    if (unshared)
        usersql_add_implicit(&r->out, "SET streaming_use_shared_source TO DEFAULT");
}

/* Returns the name of the type `oid`. The catalog does not describe a composite type, so its name is one that the
 * oracle does not model, which makes the calls of its function unknown. */
static const char *get_type_name(const CatalogReader *r, const char *oid)
{
    for (size_t i = 0; i < response_count_rows(&r->responses[TYPES]); i++) {
        const char *name = get_cell(r, TYPES, i, 1);
        if (g_str_equal(get_cell(r, TYPES, i, 0), oid))
            return *name == '_' ? arena_printf(r->arena, "%s[]", name + 1) : name;
    }
    return "composite";
}

static void add_function(CatalogReader *r, size_t row)
{
    Arena *a = r->arena;
    const char *kind = str_to_lower(a, get_cell(r, FUNCTIONS, row, 2));
    Strings types = str_split(a, str_replace_regex(a, get_cell(r, FUNCTIONS, row, 3), "[{} ]", ""), ',');
    vec_each (type, &types)
        *type = get_type_name(r, *type);
    /* The catalog does not have the column names of a table function either. */
    usersql_add_implicit(&r->out, "CREATE %s %s(%s) RETURNS %s",
                         g_str_equal(kind, "aggregate") ? "AGGREGATE" : "FUNCTION", get_name(r, FUNCTIONS, row, 0),
                         strlist_join(a, &types, ", "),
                         get_type_name(r, g_str_equal(kind, "table") ? "" : get_cell(r, FUNCTIONS, row, 4)));
}

/* Reads the cluster's default for each session variable. */
static UserStatements read_settings(const CatalogReader *r)
{
    UserSql out = {.arena = r->arena};
    for (size_t i = 0; i < response_count_rows(&r->responses[SETTINGS]); i++) {
        Text value = {.arena = r->arena};
        text_add_quoted(&value, get_cell(r, SETTINGS, i, 1), '\'');
        usersql_add_implicit(&out, "SET %s TO %s", get_cell(r, SETTINGS, i, 0), text_str(&value));
    }
    return out.statements;
}

static void build_statements(CatalogReader *r, DeployedCatalog *deployed)
{
    Arena *a = r->arena;
    deployed->database = get_cell(r, DATABASES, 0, 1);
    for (size_t i = 0; i < response_count_rows(&r->responses[DATABASES]); i++)
        if (!g_str_equal(get_cell(r, DATABASES, i, 0), deployed->database))
            vec_push(a, &deployed->other_databases, get_cell(r, DATABASES, i, 0));
    for (size_t i = 0; i < response_count_rows(&r->responses[SCHEMAS]); i++)
        if (!g_str_equal(get_cell(r, SCHEMAS, i, 0), "public"))
            usersql_add_implicit(&r->out, "CREATE SCHEMA %s", sql_quote_identifier(a, get_cell(r, SCHEMAS, i, 0)));
    for (size_t i = 0; i < response_count_rows(&r->responses[SECRETS]); i++)
        usersql_add_implicit(&r->out, "CREATE SECRET %s WITH (backend = 'meta') AS ''", get_name(r, SECRETS, i, 0));
    for (size_t i = 0; i < response_count_rows(&r->responses[CONNECTIONS]); i++)
        usersql_add_implicit(&r->out, "CREATE CONNECTION %s", get_name(r, CONNECTIONS, i, 0));
    for (size_t i = 0; i < response_count_rows(&r->responses[FUNCTIONS]); i++)
        add_function(r, i);

    index_relations(r);
    Indexes order = sort_topologically(a, r->dependencies, response_count_rows(&r->responses[RELATIONS]));
    vec_each (row, &order)
        add_relation(r, *row);
    deployed->statements = r->out.statements;
    deployed->settings = read_settings(r);
}

static bool query_catalog(CatalogReader *r, Connection *conn, DeployedCatalog *deployed, GError **error)
{
    Response response = connection_execute(conn, r->arena, "SELECT version()", QUERY_TIMEOUT);
    deployed->version = response_get_text(&response, 0, 0);
    VersionMatch match = release_parse_version(deployed->version, &deployed->release);
    if (match == VERSION_NOT_RISINGWAVE)
        return error_set(error, STATUS_INCOMPLETE, "the server at %s is not RisingWave", deployed->address);
    if (match == VERSION_OLDER)
        deployed->release = RELEASE_2_5;
    deployed->is_known_release = match == VERSION_KNOWN;

    for (int i = 0; i < QUERY_COUNT; i++) {
        r->responses[i] = response = connection_execute(conn, r->arena, QUERIES[i], QUERY_TIMEOUT);
        if (response.kind != RESPONSE_OK)
            return error_set(error, STATUS_INCOMPLETE, "cannot read the catalog at %s: %s", deployed->address,
                             response.message ? response.message : response_get_kind_name(response.kind));
    }
    return true;
}

static Response execute_probe(void *conn, Arena *a, unsigned, const char *sql)
{
    return connection_execute(conn, a, sql, QUERY_TIMEOUT);
}

bool read_deployed_catalog(Arena *a, const char *conninfo, const char *database, bool run_probes,
                           DeployedCatalog *deployed, GError **error)
{
    Address address = {};
    Connection *conn = address_parse(a, conninfo, &address, error)
                           ? connection_open(&address, database, CONNECT_TIMEOUT, error)
                           : nullptr;
    if (!conn)
        return false;
    *deployed = (DeployedCatalog){.address = address.host_port};
    CatalogReader r = {.arena = a, .out = {.arena = a}, .search_path = "DEFAULT"};
    bool ok = query_catalog(&r, conn, deployed, error);
    if (ok)
        build_statements(&r, deployed);
    if (ok && run_probes)
        deployed->probes =
            probe_behaviors(a, (OracleConfig){.release = deployed->release, .database = deployed->database},
                            &(Prober){execute_probe, conn, .is_read_only = true});
    connection_close(conn);
    return ok;
}

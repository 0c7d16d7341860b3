#include "harness/usersql/isolate.h"

#include "common/case.h"
#include "common/strutil.h"
#include "common/text.h"
#include "harness/usersql/redact.h"

#include <glib.h>

/* The clauses of CREATE SOURCE, TABLE or SINK that refer to external systems. Each is null if absent. */
typedef struct Clauses {
    const Token *options;  /* WITH of the option list */
    const Token *include;  /* the first INCLUDE */
    const Token *format;   /* the word after FORMAT */
    const Token *upstream; /* FROM of a CDC table, or ENGINE */
    const Token *query;    /* AS of CREATE TABLE AS */
    const char *connector;
    const char *kafka; /* the test broker's address or placeholder; null if there is none */
    bool has_several_connectors;
    bool external; /* an option could refer to an external system */
    Text kept;     /* the options retained in the sanitized statement, each after a comma */
} Clauses;

static bool is_job_option(const char *key)
{
    return str_in_list(key, "backfill_order snapshot type force_append_only primary_key retention_seconds")
           || g_str_has_suffix(key, "_rate_limit");
}

static bool is_local_option(const Clauses *c, const char *key, const Token *value)
{
    if (g_str_equal(key, "properties.bootstrap.server"))
        return value->kind == TOKEN_STRING && g_strcmp0(value->value, c->kafka) == 0;
    return g_regex_match_simple("^(connector|topic|scan\\.startup\\.mode|properties\\.sync\\.call\\.timeout|"
                                "(refresh|datagen\\.|fields\\.|nexmark\\.).*)$",
                                key, G_REGEX_RAW, 0);
}

static void read_options(Arena *a, const char *sql, const Token *t, Clauses *c)
{
    while (token_is_any_of(t, "( ,") && !token_is(t + 1, ")")) {
        const Token *start = t + 1, *value = skip_name(start);
        const char *key = parse_option_key(a, start);
        value += token_is(value, "=");
        for (t = start; t->kind != TOKEN_END && !token_is_any_of(t, ", )");)
            t = skip_group(t);
        if (g_str_equal(key, "connector") && value->kind != TOKEN_END) {
            c->has_several_connectors |= c->connector != nullptr;
            c->external |= c->has_several_connectors;
            c->connector = token_is_string(value) ? value->value : "?";
        } else if (is_job_option(key)) {
            text_printf(&c->kept, ", %.*s", (int)(t[-1].end - start->start), sql + start->start);
        } else {
            c->external |= !is_local_option(c, key, value);
        }
    }
}

/* True for `CSV (without_header = '...', delimiter = '...')`. Other options can name a schema registry or a file. */
static bool has_only_csv_options(const Token *encoding)
{
    const Token *t = encoding + 1;
    while (token_is_any_of(t, "( ,") && token_is_any_of(t + 1, "without_header delimiter") && token_is(t + 2, "=")
           && t[3].kind == TOKEN_STRING)
        t += 4;
    return token_is(encoding, "csv") && token_is(t, ")");
}

static Clauses read_clauses(Arena *a, const char *sql, const StatementHeader *header, const char *kafka)
{
    Clauses c = {.kafka = kafka, .kept = {.arena = a}};
    bool table = header->object == OBJECT_TABLE, sink = header->object == OBJECT_SINK;
    for (const Token *t = header->end; t->kind != TOKEN_END && !c.query; t = skip_group(t)) {
        if (token_is(t, "with") && token_is(t + 1, "(") && !c.options) {
            c.options = t;
            read_options(a, sql, t + 1, &c);
        } else if (token_is(t, "include") && !sink && !c.include) {
            c.include = t;
        } else if (token_is(t, "format") && c.options && t[1].kind == TOKEN_WORD) {
            c.format = t + 1;
        } else if (token_is(t, "encode") && c.options && t[1].kind == TOKEN_WORD && token_is(t + 2, "(")) {
            c.external |= !has_only_csv_options(t + 1);
        } else if (table && !c.upstream
                   && (token_is(t, "from")
                       || (token_is(t, "engine") && !token_is(skip_group(skip_group(t)), "hummock")))) {
            c.upstream = t;
        } else if (table && c.options && token_is(t, "validate")) {
            break; /* the AS of a webhook's VALIDATE clause starts no query */
        } else if (table && token_is(t, "as") && (!c.include || c.options)) {
            c.query = t;
        }
    }
    return c;
}

/* Returns whether the ALTER option list at `list` could point a sanitized object at an external system. */
static bool has_external_options(Arena *a, const char *sql, const Token *list)
{
    Clauses c = {.kept = {.arena = a}};
    read_options(a, sql, list, &c);
    return c.external || c.connector;
}

static const char *find_unsafe_reason(Arena *a, const char *sql, const StatementHeader *header)
{
    if (sets_credentials(header))
        return "it contains credentials";
    for (const Token *t = header->end; header->verb == VERB_ALTER && t->kind != TOKEN_END; t++) {
        bool listed = token_is_any_of(t, "connector with") && token_is(t + 1, "(");
        bool unlisted = token_is(t, "connector") && token_is(t + 1, "with") && !token_is(t + 2, "(");
        if (token_is(t, "encode") || unlisted || (listed && has_external_options(a, sql, t + 1)))
            return "it changes a connector";
    }
    bool is_external_function =
        header->object == OBJECT_FUNCTION && header_is_create(header) && !defines_sql_function(header);
    return is_external_function ? "its code may call an external system" : nullptr;
}

static bool can_have_connector(const StatementHeader *header)
{
    return header_is_create(header)
           && (header->object == OBJECT_SOURCE || header->object == OBJECT_TABLE || header->object == OBJECT_SINK);
}

static bool needs_test_connector(const Clauses *c, bool sink)
{
    if (c->upstream || (c->external && (c->connector || c->format)))
        return true;
    /* A Kafka source without external options can only use the test broker. A sink would write to it. */
    return c->connector && !str_in_list(c->connector, "datagen nexmark blackhole")
           && !str_in_list(c->connector, UNDEFINED_NAMES) && (sink || !g_str_equal(c->connector, "kafka"));
}

const char *find_external_access(Arena *a, const char *sql, const StatementHeader *header, const char *kafka)
{
    const char *reason = find_unsafe_reason(a, sql, header);
    if (reason || !can_have_connector(header))
        return reason;
    Clauses c = read_clauses(a, sql, header, kafka);
    /* blackhole ignores its options. The others have no default address. */
    if (c.connector && !c.format && !c.upstream && !c.has_several_connectors
        && str_in_list(c.connector, c.external ? "blackhole" : "webhook mysql-cdc postgres-cdc"))
        return nullptr;
    return needs_test_connector(&c, false) ? "its connector may contact an external system" : nullptr;
}

/* Returns `sql` up to the earlier of the tokens `first` and `second`. */
static const char *copy_prefix(Arena *a, const char *sql, const Token *first, const Token *second)
{
    const Token *cut = !first || (second && second < first) ? second : first;
    return cut ? arena_strndup(a, sql, cut[-1].end) : "";
}

/* datagen fails on most types even at 0 rows per second, which keeps its database in recovery, so such columns become
 * generated columns. `columns` is the list's opening parenthesis. */
static const char *convert_to_generated_columns(Arena *a, const char *sql, const Token *columns)
{
    Text out = {.arena = a};
    size_t copied = 0;
    for (const Token *t = columns; token_is_any_of(t, "( ,") && t[1].kind != TOKEN_END;) {
        bool is_column = !token_is_any_of(++t, "primary watermark constraint"), unsupported = false;
        const Token *type = skip_group(t), *type_end = nullptr;
        int angles = 0;
        for (t = type; t->kind != TOKEN_END && !token_is(t, ")") && (angles > 0 || !token_is(t, ","));
             t = skip_group(t)) {
            angles += token_is(t, "<") - (int)strspn(t->kind == TOKEN_SYMBOL ? t->value : "", ">");
            is_column &= !token_is(t, "as");
            type_end = !type_end && token_is_any_of(t, "not null") ? t : type_end;
            unsupported |=
                token_is_any_of(t, "bool boolean bytea date dec decimal interval jsonb map numeric rw_int256 vector")
                || (token_is(t, "time") && !token_is(t + 1, "zone"));
        }
        if (is_column && unsupported) {
            const Token *last = (type_end && type_end > type ? type_end : t) - 1;
            text_printf(&out, "%.*s AS NULL::%.*s", (int)(last->end - copied), sql + copied,
                        (int)(last->end - type->start), sql + type->start);
            copied = t[-1].end;
        }
    }
    text_add(&out, sql + copied);
    return text_str(&out);
}

static SanitizedSql replace_connector(Arena *a, const char *sql, size_t len, const StatementHeader *header,
                                      bool has_broker)
{
    const char *reason = find_unsafe_reason(a, sql, header);
    if (reason)
        return (SanitizedSql){.change = reason};
    SanitizedSql unchanged = {.sql = arena_strndup(a, sql, len)};
    if (!can_have_connector(header))
        return unchanged;
    Clauses c = read_clauses(a, sql, header, CASE_KAFKA);
    bool sink = header->object == OBJECT_SINK;
    if (!needs_test_connector(&c, sink))
        return unchanged;

    const char *kept = text_str(&c.kept);
    if (sink)
        return (SanitizedSql){.sql = arena_printf(a, "%s WITH (connector = 'blackhole'%s)",
                                                  copy_prefix(a, sql, c.options, nullptr), kept),
                              .change = "its connector became blackhole"};
    if (!token_is(header->end, "(") || token_is_any_of(header->end + 1, "* ) primary") || c.query)
        return (SanitizedSql){.change = "its columns come from an external system"};
    if (has_broker && c.connector && g_ascii_strcasecmp(c.connector, "kafka") == 0) {
        const char *format =
            c.format && token_is_any_of(c.format, "upsert debezium maxwell canal") ? c.format->value : "PLAIN";
        const char *options = "connector = 'kafka', topic = 'empty', properties.bootstrap.server = '" CASE_KAFKA "'";
        const char *start = copy_prefix(a, sql, c.options, c.upstream);
        return (SanitizedSql){.sql =
                                  arena_printf(a, "%s WITH (%s%s) FORMAT %s ENCODE JSON", start, options, kept, format),
                              .change = "its broker became the test broker"};
    }
    const char *start = copy_prefix(a, sql, c.include ? c.include : c.options, c.upstream);
    if (header->object == OBJECT_TABLE)
        return (SanitizedSql){.sql = start, .change = "it became a plain table"};
    return (SanitizedSql){.sql = arena_printf(a, "%s WITH (connector = 'datagen', datagen.rows.per.second = '0'%s)",
                                              convert_to_generated_columns(a, start, header->end), kept),
                          .change = "its connector became datagen"};
}

SanitizedSql sanitize_sql(Arena *a, SqlFunctions *functions, const char *sql, size_t len, bool has_broker)
{
    StatementHeader header = header_parse(a, sql, len);
    SanitizedSql sanitized = replace_connector(a, sql, len, &header, has_broker);
    if (!sanitized.sql)
        return sanitized;
    len = strlen(sanitized.sql);
    if (sanitized.change)
        header = header_parse(a, sanitized.sql, len);
    Redacted redacted = redact_statement(a, sanitized.sql, len, &header);
    /* Any remaining sensitive value is in a malformed statement, which the server would quote in its error. */
    if (redacted.has_sensitive_options)
        return (SanitizedSql){.change = "its connector options cannot be parsed"};
    References references = find_references(a, &header);
    const char *reason = header.lexed.error && redacted.changed ? "it has a lexical error"
                                                                : check_calls(a, functions, &header, &references);
    /* A redacted function body or lexical error could be valid SQL, so such a statement is not returned. */
    bool stays_unsafe = header.object != OBJECT_FUNCTION && !header.lexed.error;
    return reason ? (SanitizedSql){.change = reason, .redacted = stays_unsafe ? redacted.sql : nullptr} : sanitized;
}

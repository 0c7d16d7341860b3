/* Relation and column names, and their equivalent SQL forms. */
#include "generators/engine/state.h"

static const struct {
    const char *sql, *prefix;
} KINDS[] = {
    [KIND_TABLE] = {"TABLE", "t"},
    [KIND_CONNECTOR_TABLE] = {"TABLE", "tc"},
    [KIND_MVIEW] = {"MATERIALIZED VIEW", "m"},
    [KIND_REFRESH_VIEW] = {"MATERIALIZED VIEW", "b"},
    [KIND_VIEW] = {"VIEW", "v"},
    [KIND_SOURCE] = {"SOURCE", "s"},
    [KIND_SHARED_SOURCE] = {"SOURCE", "ks"},
    [KIND_INDEX] = {"INDEX", "i"},
    [KIND_SINK] = {"SINK", "k"},
    [KIND_SUBSCRIPTION] = {"SUBSCRIPTION", "sub"},
    [KIND_CROSS_DB_TABLE] = {"TABLE", "f"},
    [KIND_CTE] = {"", "w"},
};

const char *gen_get_kind_sql(GenKind kind)
{
    return KINDS[kind].sql;
}

static bool emit_serial_name(Gen *g)
{
    char digits[12];
    char *cursor = digits + sizeof digits;
    for (unsigned n = ++g->name_counter; n; n /= 10)
        *--cursor = (char)('0' + n % 10);
    gen_append(g, KINDS[g->name_owner->kind].prefix);
    text_add_n(&g->sql, cursor, digits + sizeof digits - cursor);
    return true;
}

static const Rule NEW_NAME[] = {
    RULE("name.plain", 40, F_NONE, "@", emit_serial_name),
    RULE("name.mixed_case", 5, F_QUOTED_NAMES, "\"{My|X}@\"", emit_serial_name),
    RULE("name.punctuated", 3, F_QUOTED_NAMES, "\"@{ x|.x|-x| -> x|'s|é|\"\"x|, x|;|--}\"", emit_serial_name),
    RULE("name.dollar", 1, F_QUOTED_NAMES, "_@\\$x", emit_serial_name),
    RULE("name.long", 1, F_QUOTED_NAMES | F_BOUNDARIES,
         "a_name_that_is_longer_than_the_sixty_three_bytes_that_postgres_keeps_@", emit_serial_name),
};
SYMBOL(new_name, NEW_NAME);

const char *gen_allocate_name(Gen *g, GenKind kind)
{
    size_t start = g->sql.len;
    GenRelation placeholder = {.kind = kind};
    g->name_owner = &placeholder;
    gen_new_name(g);
    g->name_owner = nullptr;
    const char *name = arena_strndup(g->arena, g->sql.data + start, g->sql.len - start);
    text_truncate(&g->sql, start);
    return name;
}

EMITTER(emit_bare_name, gen_append(g, g->name_owner->name));

static bool emit_schema_name(Gen *g)
{
    const char *schema = g->schemas[g->name_owner->schema];
    return schema && gen_append(g, schema);
}

static bool emit_uppercase_name(Gen *g)
{
    const char *name = g->name_owner->name;
    for (const char *c = name; *name != '"' && *c; c++)
        text_add_char(&g->sql, *c >= 'a' && *c <= 'z' ? (char)(*c - 'a' + 'A') : *c);
    return *name != '"';
}

EMITTER(emit_unquoted_name, *g->name_owner->name != '"' && emit_bare_name(g));

enum : uint32_t { ON_PATH = 1, OFF_PATH = 2 };

static uint32_t get_path_visibility(const Gen *g)
{
    const GenRelation *r = g->name_owner;
    return r->schema == g->default_schema || (r->schema == 0 && r->self && !r->name_is_shared) ? ON_PATH : OFF_PATH;
}

static const Rule NAME_FORM[] = {
    RULE_FOR(ON_PATH, "spelling.bare", 56, F_NONE, "@", emit_bare_name),
    RULE_FOR(OFF_PATH, "spelling.needs_schema", 56, F_NONE, "@.@", emit_schema_name, emit_bare_name),
    RULE("spelling.with_schema", 4, F_SCHEMAS, "@{.|.|.| . }@", emit_schema_name, emit_bare_name),
    RULE("spelling.with_database", 1, F_SCHEMAS, "$d.@.@", emit_schema_name, emit_bare_name),
    RULE_FOR(ON_PATH, "spelling.capitals", 2, F_QUOTED_NAMES, "@", emit_uppercase_name),
    RULE_FOR(ON_PATH, "spelling.quoted", 1, F_QUOTED_NAMES, "\"@\"", emit_unquoted_name),
};
SYMBOL_FOR(get_path_visibility(g), name_form, NAME_FORM);

bool gen_relation_name(Gen *g, GenRelation *r)
{
    if (r->kind == KIND_CROSS_DB_TABLE && !g->step.other_database)
        gen_append(g, CASE_DATABASE "_other.public.");
    if (r->kind == KIND_CROSS_DB_TABLE || r->kind == KIND_CTE)
        return gen_append(g, r->name);
    g->name_owner = r;
    return gen_name_form(g);
}

/* Occasionally a relation outside `public` reuses the name of a table in `public`. */
static void assign_schema(Gen *g, GenRelation *r)
{
    unsigned schema = gen_flip_coin(g, 30) ? gen_pick_index(g, MAX_SCHEMAS) : g->default_schema;
    r->schema = g->schemas[schema] && !g->step.other_database ? schema : 0;
    GenRelation *same_named =
        r->schema && gen_flip_coin(g, 25) ? gen_pick_relation(g, gen_get_relations(g, K_TABLES)) : nullptr;
    if (same_named && !same_named->schema && !same_named->name_is_shared && g->step.role != STEP_STANDALONE) {
        r->name_is_shared = same_named->name_is_shared = true;
        r->name = same_named->name;
    }
}

/* An index is always created in its table's schema, and its name must be unqualified. */
bool gen_declare_relation(Gen *g, GenKind kind)
{
    GenRelation *r = g->stmt.created = arena_new(g->arena, GenRelation, .kind = kind);
    if (kind != KIND_INDEX)
        assign_schema(g, r);
    if (!r->name)
        r->name = gen_allocate_name(g, kind);
    return kind == KIND_INDEX || g->step.other_database ? gen_append(g, r->name) : gen_relation_name(g, r);
}

const char *gen_allocate_alias(Gen *g)
{
    static const char ALIASES[][4] = {"r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10", "r11",
                                      "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", "r22"};
    return ALIASES[g->stmt.alias_count++ % COUNT(ALIASES)];
}

/* Stored columns and query outputs use different names, which makes a case easier to read. */
const char *gen_pick_column_name(const GenColumns *columns, bool stored)
{
    static const char NAMES[2][MAX_COLUMNS + 1][3] = {{"c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8", "c9"},
                                                      {"id", "a", "b", "c", "d", "e", "f", "g", "h"}};
    for (unsigned n = columns->len;; n++) {
        const char *name = NAMES[stored][n % (MAX_COLUMNS + 1)];
        if (!gen_has_column(columns, name))
            return name;
    }
}

bool gen_has_column(const GenColumns *columns, const char *name)
{
    for (unsigned i = 0; i < columns->len; i++)
        if (strcmp(columns->items[i].name, name) == 0)
            return true;
    return false;
}

bool gen_column_names(Gen *g, const GenColumns *columns)
{
    for (unsigned i = 0; i < columns->len; i++) {
        gen_append(g, i ? ", " : "");
        gen_append(g, columns->items[i].name);
    }
    return true;
}

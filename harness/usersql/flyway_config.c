#include "harness/usersql/flyway_config.h"

#include "harness/base/strutil.h"
#include "harness/usersql/private.h"

constexpr unsigned MAX_TABLE_DEPTH = 16;

typedef struct TomlReader {
    Arena *arena;
    const char *cursor;
    Map *settings;
} TomlReader;

static void skip_blanks(TomlReader *r)
{
    while (*(r->cursor += strspn(r->cursor, " \t\r\n")) == '#')
        r->cursor += strcspn(r->cursor, "\n");
}

static bool accept_char(TomlReader *r, char c)
{
    skip_blanks(r);
    bool found = *r->cursor == c;
    r->cursor += found;
    return found;
}

/* Returns a quoted string, or a bare word that ends at one of `stops`; null if there is none. */
static const char *read_scalar(TomlReader *r, const char *stops)
{
    skip_blanks(r);
    const char *start = r->cursor;
    if (*start != '"' && *start != '\'') {
        r->cursor += strcspn(start, stops);
        return r->cursor > start ? arena_strndup(r->arena, start, (size_t)(r->cursor - start)) : nullptr;
    }
    size_t quote_len = start[1] == *start && start[2] == *start ? 3 : 1;
    const char *end = start + quote_len;
    while (*end && strncmp(end, start, quote_len) != 0)
        end += 1 + (*start == '"' && *end == '\\' && end[1]);
    if (!*end)
        return nullptr;
    r->cursor = end + quote_len;
    const char *text = arena_strndup(r->arena, start + quote_len, (size_t)(end - start) - quote_len);
    return *start == '"' ? str_replace_regex(r->arena, text, "\\\\([\"\\\\])", "\\1") : text;
}

/* key: scalar ('.' scalar)*. Returns it after `prefix`, or null. */
static const char *read_key(TomlReader *r, const char *prefix)
{
    do {
        const char *part = read_scalar(r, " \t\r\n.=[]{},#");
        if (!part)
            return nullptr;
        prefix = *prefix ? arena_printf(r->arena, "%s.%s", prefix, part) : part;
    } while (accept_char(r, '.'));
    return prefix;
}

static bool read_pair(TomlReader *r, const char *table, unsigned depth);

/* value: scalar | '[' value,... ']' | '{' pair,... '}'. Appends the scalars to `items`. */
static bool read_value(TomlReader *r, const char *key, unsigned depth, Strings *items)
{
    bool is_array = accept_char(r, '[');
    if (!is_array && !accept_char(r, '{')) {
        const char *value = read_scalar(r, "\r\n,]}#");
        if (value)
            vec_push(r->arena, items, strchr("\"'", r->cursor[-1]) ? value : str_trim(r->arena, value));
        return value;
    }
    while (!accept_char(r, is_array ? ']' : '}')) {
        if (depth >= MAX_TABLE_DEPTH
            || !(is_array ? read_value(r, key, depth + 1, items) : read_pair(r, key, depth + 1)))
            return false;
        (void)accept_char(r, ',');
    }
    return true;
}

/* pair: key '=' value */
static bool read_pair(TomlReader *r, const char *table, unsigned depth)
{
    const char *key = read_key(r, table);
    Strings items = {};
    if (!key || !accept_char(r, '=') || !read_value(r, key, depth, &items))
        return false;
    map_put(r->arena, r->settings, key, (void *)strlist_join(r->arena, &items, ","));
    return true;
}

/* document: (pair | '[' key ']' | '[[' key ']]')* */
static bool read_toml(UserSql *input, const char *path, const char *text, Map *settings)
{
    TomlReader r = {input->arena, text, settings};
    const char *table = "";
    for (skip_blanks(&r); *r.cursor; skip_blanks(&r)) {
        const char *start = r.cursor;
        bool is_header = accept_char(&r, '['), is_array = is_header && accept_char(&r, '[');
        if (is_header ? (table = read_key(&r, "")) && accept_char(&r, ']') && (!is_array || accept_char(&r, ']'))
                      : read_pair(&r, table, 0))
            continue;
        size_t line = 1;
        for (; text < start; text++)
            line += *text == '\n';
        return usersql_fail(input, "%s:%zu: expected a TOML table header or `key = value`", path, line);
    }
    return true;
}

static void read_properties(Arena *a, const char *text, Map *settings)
{
    Strings lines = str_split_trim(a, str_replace_regex(a, text, "\\\\\\r?\\n\\h*", ""), "\n");
    vec_each (line, &lines) {
        const char *key = str_match_group(a, *line, "^([^#!=\\s][^=]*)=");
        if (key)
            map_put(a, settings, str_trim(a, key), (void *)str_trim(a, *line + strlen(key) + 1));
    }
}

bool flyway_config_read(UserSql *input, const char *path, Map *settings)
{
    const char *text = text_file_read(input, path);
    if (text && g_str_has_suffix(path, ".toml"))
        return read_toml(input, path, text, settings);
    if (text)
        read_properties(input->arena, text, settings);
    return text;
}

bool flyway_config_find(UserSql *input, const char *directory, FlywayConfig *config)
{
    /* A later file overrides an earlier one. */
    static const char *const NAMES[] = {"conf/flyway.conf", "flyway.conf", "conf/flyway.toml", "flyway.toml",
                                        "flyway.user.toml"};
    Arena *a = input->arena;
    *config = (FlywayConfig){};
    char *current = arena_strdup(a, canonicalize_path(a, directory));
    for (char *slash; !config->directory && (slash = strrchr(current, '/')); *slash = '\0') {
        for (size_t i = 0; i < COUNT(NAMES); i++) {
            const char *path = arena_printf(a, "%s/%s", current, NAMES[i]);
            if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
                continue;
            config->directory = arena_strdup(a, current);
            if (!flyway_config_read(input, shorten_path(a, path), &config->settings))
                return false;
        }
        if (g_file_test(arena_printf(a, "%s/.git", current), G_FILE_TEST_EXISTS))
            break;
    }
    const char *environment = map_get(&input->slt.values, "flyway:environment");
    config->environment = environment ?: map_get(&config->settings, "flyway.environment") ?: "default";
    return true;
}

/* Flyway resolves `${...}` in a setting from the environment or a secret store, so such a value is not known. */
static const char *filter_known_value(const char *value)
{
    return value && !(strstr(value, "${") && strchr(value, '}')) ? value : nullptr;
}

const char *flyway_config_get(Arena *a, const FlywayConfig *config, const char *key, const char *fallback)
{
    const Map *settings = &config->settings;
    const char *value = map_get(settings, arena_printf(a, "environments.%s.flyway.%s", config->environment, key))
                            ?: map_get(settings, arena_printf(a, "environments.%s.%s", config->environment, key))
                            ?: map_get(settings, arena_printf(a, "flyway.%s", key));
    return filter_known_value(value) ?: fallback;
}

Map flyway_config_get_placeholders(Arena *a, const FlywayConfig *config)
{
    const char *const prefixes[] = {"flyway.placeholders.",
                                    arena_printf(a, "environments.%s.flyway.placeholders.", config->environment)};
    Map values = {};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        map_each (slot, &config->settings)
            if (g_str_has_prefix(slot->key, prefixes[i]))
                map_put(a, &values, str_to_lower(a, slot->key + strlen(prefixes[i])),
                        (void *)filter_known_value(slot->value));
    return values;
}

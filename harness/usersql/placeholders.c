/* Replaces the placeholders of migration tools, and marks the statements in which one remains. */
#include "harness/usersql/private.h"

#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/usersql/redact.h"

constexpr size_t MAX_NAME_LENGTH = 200;
static const Placeholders DEFAULT_SYNTAX = {.prefix = "${", .suffix = "}"};

/* Returns the length of the placeholder at `text`, or 0. */
static size_t measure_placeholder(const Placeholders *syntax, const char *text)
{
    if (!syntax->prefix || !*syntax->prefix || strncmp(text, syntax->prefix, strlen(syntax->prefix)) != 0)
        return 0;
    const char *name = text + strlen(syntax->prefix), *end = name;
    while (*end && !g_ascii_isspace(*end) && (size_t)(end - name) < MAX_NAME_LENGTH
           && strncmp(end, syntax->suffix, strlen(syntax->suffix)) != 0)
        end++;
    bool is_closed = end > name && strncmp(end, syntax->suffix, strlen(syntax->suffix)) == 0;
    return is_closed ? (size_t)(end - text) + strlen(syntax->suffix) : 0;
}

const char *mask_credential(const char *before, size_t len, const char *name, const char *value)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    if (!is_credential_key(key))
        return value;
    bool is_quoted = false;
    for (size_t i = len; i > 0 && before[i - 1] != '\n'; i--)
        is_quoted ^= before[i - 1] == '\'';
    return is_quoted ? "********" : value;
}

/* Flyway matches names without regard to case. `${name:-default}` is goose's. */
static const char *find_value(Arena *a, const Map *definitions, const Placeholders *syntax, const char *name)
{
    const char *fallback = strstr(name, ":-");
    const char *key = str_to_lower(a, fallback ? arena_strndup(a, name, (size_t)(fallback - name)) : name);
    const char *value = map_get(definitions, key);
    value = value ? value : map_get(&syntax->values, key);
    return value ? value : fallback ? fallback + 2 : nullptr;
}

const char *replace_placeholders(UserSql *input, const Placeholders *syntax, const char *text)
{
    syntax = syntax ? syntax : &DEFAULT_SYNTAX;
    if (!syntax->prefix || !*syntax->prefix || !strstr(text, syntax->prefix))
        return text;
    g_auto(Arena) scratch = {};
    Map definitions = {};
    map_each (slot, &input->slt.values)
        map_put(&scratch, &definitions, str_to_lower(&scratch, slot->key), slot->value);
    Text out = {.arena = input->arena};
    for (const char *start; (start = strstr(text, syntax->prefix));) {
        size_t len = measure_placeholder(syntax, start), prefix_len = strlen(syntax->prefix);
        const char *name =
            len ? arena_strndup(&scratch, start + prefix_len, len - prefix_len - strlen(syntax->suffix)) : nullptr;
        const char *value = name ? find_value(&scratch, &definitions, syntax, name) : nullptr;
        text_add_n(&out, text, (size_t)(start - text) + !value);
        if (value)
            text_add(&out, mask_credential(out.data, out.len, name, value));
        text = start + (value ? len : 1);
    }
    text_add(&out, text);
    return text_str(&out);
}

/* Returns the length of the Jinja or Go template expression at `text`, or 0. An array literal has no call or dot. */
static size_t measure_template(const char *text, bool is_quoted)
{
    if (text[0] != '{' || (text[1] != '{' && text[1] != '%'))
        return 0;
    const char *end = memmem(text, strnlen(text, MAX_NAME_LENGTH), text[1] == '{' ? "}}" : "%}", 2);
    if (!is_quoted)
        return end ? (size_t)(end - text) + 2 : 2;
    return end && (text[2] == ' ' || text[2] == '.') ? (size_t)(end - text) + 2 : 0;
}

/* Returns the last part of the name that `sql` creates, null if a placeholder is in it, or "" if it creates nothing. */
static const char *find_created_name(Arena *a, const char *sql)
{
    StatementHeader header = header_parse(a, sql, strlen(sql));
    const char *name = header_get_name_part(&header, 0);
    if (header.verb == VERB_CREATE || header.verb == VERB_REPLACE)
        return name && !strstr(name, "___") ? name : nullptr;
    return header.verb == VERB_OTHER || header.verb == VERB_ALTER || header.verb == VERB_SET ? nullptr : "";
}

/* The arguments of a template expression may be credentials. */
static const char *describe_placeholder(Arena *a, const char *start, size_t len)
{
    const char *text = arena_strndup(a, start, len), *head = str_match_group(a, text, "^(\\{[{%]-?\\s*[\\w.]*)");
    return !head                   ? arena_printf(a, "%s has no value (--define)", text)
           : strpbrk(text, "(\"'") ? arena_printf(a, "the template expression `%s ...` is not evaluated", head)
                                   : arena_printf(a, "the template expression `%s` is not evaluated", text);
}

void mark_placeholders(Arena *a, const Placeholders *syntax, UserStatement *s)
{
    syntax = syntax ? syntax : &DEFAULT_SYNTAX;
    if (s->omission
        || (!memchr(s->sql, '{', s->len)
            && !(syntax->prefix && memmem(s->sql, s->len, syntax->prefix, strlen(syntax->prefix)))))
        return;
    g_auto(Arena) scratch = {};
    char *sql = arena_strndup(&scratch, s->sql, s->len);
    LexResult lexed = lex_sql(&scratch, sql, s->len);
    const Token *t = lexed.tokens.items;
    const char *reason = nullptr;
    for (size_t i = 0; i < s->len; i++) {
        while (t->kind != TOKEN_END && t->end <= i)
            t++;
        bool is_comment = t->kind == TOKEN_END ? !lexed.error : i < t->start;
        bool is_quoted = t->kind != TOKEN_END && t->kind != TOKEN_QUOTED && i > t->start && t->kind != TOKEN_SYMBOL
                         && t->kind != TOKEN_WORD && t->kind != TOKEN_NUMBER && t->kind != TOKEN_PARAMETER;
        size_t len = is_comment ? 0 : measure_placeholder(syntax, sql + i) ?: measure_template(sql + i, is_quoted);
        if (len && is_quoted && !s->placeholder)
            s->placeholder = arena_strndup(a, sql + i, len);
        if (len && !is_quoted) {
            reason = reason ? reason : describe_placeholder(a, sql + i, len);
            memset(sql + i, '_', len);
        }
    }
    if (reason)
        s->omission = arena_new(a, Omission, .reason = reason, .name = str_copy(a, find_created_name(&scratch, sql)));
}

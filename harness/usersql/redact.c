#include "harness/usersql/redact.h"

#include "common/case.h"
#include "common/strutil.h"
#include "common/text.h"
#include "harness/base/strutil.h"
#include "harness/usersql/references.h"

#include <glib.h>

bool is_credential_key(const char *key)
{
    return str_matches_regex(
        key, "pass|secret|token|credential|access|private|jaas|ur[li]|api[._]key|account_key|license_key");
}

static bool is_public_option(const char *key, const Token *value)
{
    static const char KEYS[] = "^(connector|type|backend|force_append_only|primary_key|snapshot|retention(_seconds)?|"
                               "without_header|delimiter|scan\\.startup\\.mode|properties\\.sync\\.call\\.timeout)\\z|^"
                               "(refresh|(datagen|fields|"
                               "nexmark)\\.)|backfill|_rate_limit";
    bool is_case_topic = str_has_prefix(value->value, CASE_TOPIC) && strlen(value->value) == strlen(CASE_TOPIC "1");
    return !is_credential_key(key)
           && (str_matches_regex(key, KEYS) || is_case_topic
               || str_in_list(value->value, "empty 127.0.0.1:9092 " CASE_KAFKA));
}

typedef struct Redactor {
    Arena *arena;
    char *sql;
    Redacted result;
} Redactor;

static void redact_bytes(Redactor *r, size_t start, size_t end)
{
    for (size_t i = start; i < end; i++)
        if (r->sql[i] != '\n' && r->sql[i] != '\r')
            r->sql[i] = '*';
    r->result.changed |= start < end;
}

static void redact_token(Redactor *r, const Token *t, bool credential)
{
    bool quoted = t->kind == TOKEN_STRING || t->kind == TOKEN_QUOTED;
    redact_bytes(r, t->start + quoted, t->end - quoted);
    /* A shorter value could match unrelated text in a server message. */
    if (credential && strlen(t->value) >= 4)
        vec_push(r->arena, &r->result.values, t->value);
}

/* Redacts one option, which may lack its `=` or its trailing comma. Returns the token after it. */
static const Token *redact_option(Redactor *r, const Token *t, bool external)
{
    const char *key = token_is_string(t) && token_is(t + 1, "=") ? t++->value : parse_option_key(r->arena, t);
    bool credential = is_credential_key(key);
    t = skip_name(t);
    t += token_is(t, "=");
    /* backfill_order is under test, so it is not redacted even if malformed. */
    if (g_str_equal(key, "backfill_order")) {
        while (t->kind != TOKEN_END && !token_is_any_of(t, ", )") && !token_is(skip_name(t), "="))
            t = skip_group(t);
    } else if (token_is_any_of(t, "secret connection") && token_is_name(t + 1)) {
        t = skip_name(t + 1);
    } else if (t->kind != TOKEN_END && !token_is_any_of(t, ", )") && is_public_option(key, t)) {
        t += 1 + (token_is_any_of(t, "+ -") && t[1].kind == TOKEN_NUMBER);
    }
    for (; t->kind != TOKEN_END && !token_is_any_of(t, ", )"); t++)
        if (t->kind != TOKEN_SYMBOL && (external || credential))
            redact_token(r, t, credential);
    return t;
}

bool sets_credentials(const StatementHeader *header)
{
    ObjectKind kind = header->object;
    return header->verb != VERB_DROP && (kind == OBJECT_SECRET || kind == OBJECT_CONNECTION || kind == OBJECT_USER);
}

const char *parse_option_key(Arena *a, const Token *t)
{
    Text key = {.arena = a};
    for (const Token *end = skip_name(t); t < end; t++)
        text_add(&key, t->value);
    return str_to_lower(a, text_str(&key));
}

/* Returns whether the statement refers to an external system. */
static bool uses_external_system(const StatementHeader *header)
{
    if (sets_credentials(header))
        return true;
    vec_each (t, &header->lexed.tokens) {
        bool named = t->kind != TOKEN_END && g_ascii_strcasecmp(t->value, "connector") == 0;
        if (named && (token_is_any_of(t + 1, "= with") || token_is_string(t + 1)))
            return true;
    }
    return header->object == OBJECT_SOURCE || header->action == ALTER_ACTION_CONNECTOR;
}

/* Returns whether the statement requires `WITH (` but lacks it, in which case its options can be anywhere. */
static bool lacks_option_list(const StatementHeader *header)
{
    vec_each (t, &header->lexed.tokens)
        if (token_is(t, "with") && token_is(t + 1, "("))
            return false;
    return header->action == ALTER_ACTION_CONNECTOR
           || (header_is_create(header)
               && (header->object == OBJECT_SOURCE || header->object == OBJECT_SINK
                   || header->object == OBJECT_CONNECTION
                   || (header->object == OBJECT_TABLE && !find_token(header->lexed.tokens.items, "select"))));
}

/* Returns whether an option follows `t`. */
static bool starts_option_list(const Token *first, const Token *t, bool unlisted)
{
    if (unlisted && token_is_any_of(t, "with connector") && !token_is_any_of(t + 1, "with time version = ("))
        return true;
    if ((unlisted || token_is(t, "with")) && token_is_name(t + 1))
        return token_is(skip_name(t + 1), "=");
    return token_is(t, "(") && t > first && (token_is(t - 1, "with") || (t > first + 1 && token_is(t - 2, "encode")));
}

static void redact_calls(Redactor *r, const StatementHeader *header)
{
    References references = find_references(r->arena, header);
    const Token *redacted_end = header->lexed.tokens.items;
    vec_each (call, &references.calls) {
        if (call->arguments < redacted_end && !token_is_string(call->arguments))
            continue;
        redacted_end = skip_group(call->arguments);
        for (const Token *t = call->arguments; t < redacted_end; t++)
            if (token_is_string(t))
                redact_token(r, t, true);
    }
}

/* After a lexical error, the tokens do not show the calls. Redacts from the first text that looks like one. */
static void redact_untokenized_calls(Redactor *r, size_t len)
{
    g_autoptr(GRegex) call = g_regex_new("\\b(\\w++)\"?\\s*+\\((?=[^)'$]{0,500}+['$])", G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(call, r->result.original, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        int end;
        if (!is_safe_builtin(str_to_lower(r->arena, name)) && g_match_info_fetch_pos(match, 0, nullptr, &end)) {
            redact_bytes(r, (size_t)end, len);
            return;
        }
    }
}

Redacted redact_statement(Arena *a, const char *sql, size_t len, const StatementHeader *header)
{
    Redactor r = {.arena = a, .sql = arena_strndup(a, sql, len)};
    r.result = (Redacted){.sql = r.sql, .original = arena_strndup(a, sql, len)};
    const Token *first = header->lexed.tokens.items;
    bool external = uses_external_system(header), is_secret = header->object == OBJECT_SECRET;
    /* In a query, `password = 'x'` is a comparison. */
    bool assigns = external || (header->object_keyword && !find_token(first, "select"));
    /* In a malformed option list, values can be anywhere after its start. */
    bool unlisted = external && lacks_option_list(header);
    size_t options_offset = unlisted ? 0 : len;

    for (const Token *t = first; t->kind != TOKEN_END; t++) {
        if (starts_option_list(first, t, unlisted)) {
            options_offset = MIN(options_offset, t->end);
            do
                t = redact_option(&r, t + 1, external);
            while (token_is(t, ","));
            if (t->kind == TOKEN_END)
                break;
        } else if (token_is_string(t) && t > first) {
            bool credential =
                is_secret || token_is_any_of(t - 1, "password link")
                || (assigns && token_is_any_of(t - 1, "= to") && t > first + 1 && is_credential_key(t[-2].value));
            if (credential || (external && options_offset < len))
                redact_token(&r, t, credential);
        }
    }
    /* After an unterminated quote, string contents and keywords are indistinguishable. */
    if (header->lexed.error && (external || strcasestr(r.result.original, "password")))
        redact_bytes(&r, MIN(options_offset, first->kind == TOKEN_END ? 0 : (&vec_last(&header->lexed.tokens))[-1].end),
                     len);
    r.result.has_sensitive_options = r.result.changed;
    redact_calls(&r, header);
    if (header->lexed.error)
        redact_untokenized_calls(&r, len);
    return r.result;
}

Redacted redact_sql(Arena *a, const char *sql, size_t len)
{
    StatementHeader header = header_parse(a, sql, len);
    return redact_statement(a, sql, len, &header);
}

static void replace_bytes(GString *text, const char *original, const char *redacted, size_t len)
{
    for (char *match = text->str;
         len && (match = memmem(match, text->len - (size_t)(match - text->str), original, len)); match += len)
        redacted ? memcpy(match, redacted, len) : memset(match, '*', len);
}

const char *redact_message(Arena *a, const Redacted *statement, const char *message)
{
    if (!message || !statement->changed)
        return message;
    g_autoptr(GString) text = g_string_new(message);
    const char *original = statement->original, *redacted = statement->sql;
    /* A syntax error quotes the whole line and the unexpected token. */
    for (size_t offset = 0; original[offset];) {
        size_t len = strcspn(original + offset, "\r\n");
        if (memcmp(original + offset, redacted + offset, len) != 0)
            replace_bytes(text, original + offset, redacted + offset, len);
        offset += len + (original[offset + len] != '\0');
    }
    char *found = strstr(text->str, "found: ");
    if (found) {
        found += strlen("found: ");
        size_t len = strcspn(found, "\n");
        const char *match = memmem(original, strlen(original), found, len);
        if (match && !memmem(redacted, strlen(redacted), found, len))
            memcpy(found, redacted + (match - original), len);
    }
    vec_each (value, &statement->values)
        replace_bytes(text, *value, nullptr, strlen(*value));
    return arena_strdup(a, text->str);
}

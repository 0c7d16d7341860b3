/* Redacts connector options, secrets and the arguments of unknown functions from all output. */
#pragma once

#include "sql/header.h"

typedef struct Redacted {
    const char *sql; /* NUL-terminated, same length as the original; each redacted byte is `*` */
    const char *original;
    Strings values; /* unquoted values of the redacted options that have credential keys */
    bool changed;
    bool has_sensitive_options; /* something other than a call was redacted */
} Redacted;

/* Redacts secrets, passwords and connector option values in `sql`, except options that reveal nothing about external
 * systems (such as `connector` and `backfill_order`). Redacts the string arguments of every function
 * except the safe built-ins. `sql` may have syntax errors. */
[[nodiscard]] Redacted redact_sql(Arena *a, const char *sql, size_t len);
/* Like redact_sql(), for a statement that is already parsed. */
[[nodiscard]] Redacted redact_statement(Arena *a, const char *sql, size_t len, const StatementHeader *header);
/* Redacts the parts of `message` that quote redacted text of `statement`. Returns null if `message` is null. */
[[nodiscard]] const char *redact_message(Arena *a, const Redacted *statement, const char *message);

/* Returns whether the lowercase option or variable `key` looks like the name of a credential. */
[[nodiscard]] bool is_credential_key(const char *key);
/* Returns whether `header` creates or alters a secret, a connection or a user. */
[[nodiscard]] bool sets_credentials(const StatementHeader *header);
/* Returns the key of the option that starts at `t`: its parts joined by dots, in lower case. */
[[nodiscard]] const char *parse_option_key(Arena *a, const Token *t);

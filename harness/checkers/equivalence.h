/* Private to the equivalence checker: what its checks of batch queries and of views share. */
#pragma once

#include "harness/checkers/query_forms.h"
#include "harness/checkers/sampling.h"

/* One comparison of a statement with an equivalent form. */
typedef struct EquivalenceCheck {
    CheckContext *ctx;
    Step conn_step;   /* an idle connection with the statement's session variables */
    Failure failure;  /* to report; its `operation` names the form, and its assertions are the statements so far */
    Strings settings; /* SET statements that precede the form */
    Strings restores; /* SET statements that undo them */
} EquivalenceCheck;

/* Another value of a session variable that must not change any result. */
typedef struct SettingVariant {
    const char *name, *variable;
    const char *values[2];        /* the first that differs from the current one is used; the second may be null */
    const char *keywords;         /* the query needs one of these, unless it is null */
    const char *coupled_variable; /* one that the server changes too, or null */
} SettingVariant;

/* equivalence.c */
[[nodiscard]] bool equivalence_is_deterministic(CheckContext *ctx, const Step *step, const char *query);
/* True if another checker has reported `sql`, so that a form of it would only repeat that failure. */
[[nodiscard]] bool equivalence_has_failed(const CheckContext *ctx, const char *sql);
[[nodiscard]] bool setting_applies(const SettingVariant *variant, const Outline *query);
/* Adds `variant` to the settings of `check`. Returns false if the server lacks the variable or already has the value.
 */
[[nodiscard]] bool equivalence_add_setting(EquivalenceCheck *check, const SettingVariant *variant);
/* Adds `sql` to the reproducer. */
Record *equivalence_add_assertion(EquivalenceCheck *check, const char *sql, Expect expect);
/* Sends `sql` with the settings, and then restores them. An error is reported or counted, so the caller only returns.
 */
[[nodiscard]] Response equivalence_send(EquivalenceCheck *check, QueryMode mode, const char *sql);
/* True if form_difference works for the column types of `rows`. Otherwise counts a skip. */
[[nodiscard]] bool equivalence_can_subtract(CheckContext *ctx, const Response *rows);
/* Checks that `difference`, from form_difference, returns no rows within `seconds`. */
void equivalence_expect_no_rows(EquivalenceCheck *check, const char *difference, double seconds);

/* equivalence_queries.c */
bool equivalence_check_query(CheckContext *ctx, const Exchange *exchange);
/* equivalence_views.c */
void equivalence_check_views(CheckContext *ctx, const Statement *next);

#include "harness/finding/versions.h"

#include "common/strutil.h"
#include "harness/script/sessions.h"

static bool is_since_field(const Script *script, const char *key, Release release, bool if_absent)
{
    const char *list = script_get_header(script, key);
    return list ? release_is_since(release, list) : if_absent;
}

bool script_check_versions(const Script *script, GError **error)
{
    vec_each (field, &script->header)
        if (str_in_list(field->key, "requires affects fixed-in")
            && (!*field->value || release_match_since(RELEASE_NEWEST, field->value) == SINCE_INVALID))
            return error_set(error, STATUS_USAGE,
                             "%s: `%s` must list the first version of each branch in ascending order, such as "
                             "`3.1.1 3.2.0`, not '%.40s'",
                             script->name, field->key, field->value);
    return true;
}

const char *script_explain_unsupported(Arena *a, const Script *script, Release release)
{
    const char *name = release_get_name(release), *listed = script_get_header(script, "releases");
    if (listed && *listed && !release_is_listed(release, str_replace(a, listed, ",", " ")))
        return arena_printf(a, "it requires release %s, and the target is %s", listed, name);
    if (!is_since_field(script, "requires", release, true))
        return arena_printf(a, "it requires release %s or later, and the target is %s",
                            script_get_header(script, "requires"), name);
    return nullptr;
}

BugPresence script_get_bug_presence(const Script *script, Release release)
{
    const char *name = release_get_name(release);
    if (!is_since_field(script, "fixed-in", release, false))
        return is_since_field(script, "affects", release, true) ? BUG_PRESENT : BUG_NOT_INTRODUCED;
    return g_str_has_suffix(name, "-alpha") && str_in_list(name, script_get_header(script, "fixed-in"))
               ? BUG_FIXED_IN_LATER_BUILDS
               : BUG_FIXED;
}

static bool accepts_same_statements(const Script *script, Release older, Release release)
{
    g_auto(Arena) a = {};
    const Prediction *old = predict_script(&a, script, (OracleConfig){.release = older, .database = "dev"},
                                           KEEP_STANDALONE),
                     *new = predict_script(&a, script, (OracleConfig){.release = release, .database = "dev"},
                                           KEEP_STANDALONE);
    for (size_t i = 0; i < script->records.len; i++)
        if (old[i].outcome == OUTCOME_REJECT && !old[i].panics && (new[i].outcome != OUTCOME_REJECT || new[i].panics))
            return false;
    return true;
}

void script_set_affected(Arena *a, Script *script, Release release)
{
    Release oldest = release;
    while (oldest > 0 && accepts_same_statements(script, oldest - 1, release))
        oldest--;
    script_set_header(a, script, "requires", oldest ? release_get_name(oldest) : nullptr);
    script_set_header(a, script, "affects", release_get_name(release));
}

void script_set_fixed(Arena *a, Script *script, Release release)
{
    if (!release || !is_since_field(script, "affects", release - 1, false)) {
        script_set_header(a, script, "status", "fixed");
        return;
    }
    /* Keeps the entries of the other branches. */
    const char *name = release_get_name(release);
    Strings entries = str_split(a, script_get_header(script, "fixed-in"), ' '), before = {}, after = {};
    vec_each (entry, &entries) {
        if (release_match_since(release, arena_printf(a, "%s %s", *entry, name)) != SINCE_INVALID)
            vec_push(a, &before, *entry);
        else if (release_match_since(release, arena_printf(a, "%s %s", name, *entry)) != SINCE_INVALID)
            vec_push(a, &after, *entry);
    }
    vec_push(a, &before, name);
    vec_extend(a, &before, &after);
    script_set_header(a, script, "fixed-in", strlist_join(a, &before, " "));
}

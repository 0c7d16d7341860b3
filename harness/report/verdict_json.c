#include "harness/report/verdict.h"

#include "harness/base/json.h"
#include "harness/target/order.h"

/* Omits `key` if `value` is null. */
static void set_field(json_t *object, const char *key, json_t *value)
{
    if (value && !json_is_null(value))
        json_object_set_new_nocheck(object, key, value);
}

static json_t *encode_unpredicted(Arena *a, unsigned unpredicted)
{
    static const UnpredictedField FIELDS[] = {UNPREDICTED_ORDER, UNPREDICTED_FLAGS, UNPREDICTED_NOTICES,
                                              UNPREDICTED_MESSAGE};
    static const char *const KEYS[COUNT(FIELDS)] = {"order", "flags", "notices", "message"};
    Strings keys = {};
    for (size_t i = 0; i < COUNT(FIELDS); i++)
        if (unpredicted & FIELDS[i])
            vec_push(a, &keys, KEYS[i]);
    return keys.len ? json_encode_strings(&keys) : nullptr;
}

static json_t *encode_flags(Arena *a, uint32_t flags)
{
    Strings names = get_sorted_flag_names(a, flags);
    return json_encode_strings(&names);
}

static json_t *encode_flag_sources(const Verdict *v)
{
    json_t *sources = json_array();
    vec_each (source, &v->prediction.flag_sources)
        json_array_append_new(sources, json_pack("{ss so* so}", "node", source->node, "relation",
                                                 json_encode_string(source->relation), "flags",
                                                 encode_flags(v->arena, source->flags)));
    return sources;
}

void verdict_print_json(const Verdict *v, bool explain, FILE *out)
{
    static const char *const OUTCOMES[] = {
        [OUTCOME_ACCEPT] = "accept", [OUTCOME_REJECT] = "reject", [OUTCOME_UNKNOWN] = "unknown"};
    const Prediction *p = &v->prediction;
    bool accepted = p->outcome == OUTCOME_ACCEPT;
    json_auto_t *object = json_object();
    set_field(object, "file", json_encode_string(v->statement->file));
    set_field(object, "line", json_integer((json_int_t)v->statement->line));
    set_field(object, "outcome", json_string(OUTCOMES[p->outcome]));
    static const char *const EXPECTED[] = {
        [EXPECTED_SUCCESS] = "accept", [EXPECTED_ERROR] = "reject", [EXPECTED_EITHER] = "either"};
    set_field(object, "expected", json_encode_string(EXPECTED[v->statement->expected]));
    if (p->outcome == OUTCOME_REJECT) {
        set_field(object, "sqlstate", json_encode_string(p->sqlstate));
        set_field(object, "message", json_encode_string(p->message));
    }
    if (accepted && p->has_order && !(p->unpredicted & UNPREDICTED_ORDER))
        set_field(object, "order", order_encode_json(p->order));
    if (accepted && p->flags && !(p->unpredicted & UNPREDICTED_FLAGS))
        set_field(object, "flags", encode_flags(v->arena, p->flags));
    if (accepted && explain && p->flag_sources.len)
        set_field(object, "flag_sources", encode_flag_sources(v));
    if (p->notices.len || (accepted && p->statement.creates_job && !(p->unpredicted & UNPREDICTED_NOTICES)))
        set_field(object, "notices", json_encode_strings(&p->notices));
    set_field(object, "open", p->outcome == OUTCOME_UNKNOWN ? nullptr : encode_unpredicted(v->arena, p->unpredicted));
    set_field(object, "hazard", json_encode_string(p->known_bug));
    set_field(object, "hazard_accepted", v->is_bug_accepted ? json_true() : nullptr);
    set_field(object, "analyzed", v->is_omitted ? json_false() : nullptr);
    if (v->dependency)
        set_field(object, "depends_on",
                  json_pack("{so sI}", "file", json_encode_string(v->dependency->file), "line",
                            (json_int_t)v->dependency->line));
    set_field(object, "reason", json_encode_string(p->reason));
    set_field(object, "cause", json_encode_string(p->diagnostic.cause));
    set_field(object, "mend", json_encode_string(p->diagnostic.hint));
    json_dumpf(object, out, 0);
    fputc('\n', out);
}

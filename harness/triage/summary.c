#include "harness/triage/summary.h"

#include "common/text.h"
#include "generators/generator.h"
#include "harness/base/json.h"
#include "harness/base/strutil.h"
#include "harness/executor/checker.h"
#include "harness/executor/unchecked.h"
#include "harness/target/order.h"
#include "harness/target/probe.h"
#include "harness/triage/fault_summary.h"

#include <inttypes.h>
#include <sys/resource.h>

/* Bounds the count maps: normalized messages and reasons are few in practice, but not guaranteed to be. */
constexpr size_t MAX_KEYS = 2000;

void summary_init(Summary *s, Arena *a, const Target *target, Release release)
{
    s->target = target->name;
    s->server_version = target->version;
    s->live = target->live;
    s->debug_assertions = target->debug_assertions;
    s->release = release;
    s->inverted_behaviors = target_get_oracle_config(target, release).inverted_behaviors;
    s->oracle_rules = arena_array(a, uint64_t, get_rule_count());
    if (target->missing_postgres_reason)
        vec_push(a, &s->notes,
                 arena_printf(a, "The reference-rows check did not run: %s.", target->missing_postgres_reason));
    if (!target->disposable)
        vec_push(a, &s->notes,
                 "Jobs were not tested: this server received only setup DDL and EXPLAIN. "
                 "Pass --disposable if it may be crashed.");
    if (target->recorded)
        vec_push(a, &s->notes,
                 "No server was used: these are recorded responses to recorded cases, and nothing is reduced.");
    vec_extend(a, &s->notes, &target->notes);
}

void increment_count(Arena *a, Map *counts, const char *key)
{
    key = map_get(counts, key) || counts->used < MAX_KEYS ? key : "(others)";
    uint64_t *count = map_get(counts, key);
    if (!count)
        map_put(a, counts, str_copy(a, key), count = arena_array(a, uint64_t, 1));
    ++*count;
}

/* Views are distinct if the text after their names is. */
static void count_distinct_view(Summary *s, Arena *a, Arena *scratch, const Observation *actual)
{
    const char *definition = actual->sql + header_parse(scratch, actual->sql, strlen(actual->sql)).end->start;
    const char *key = str_move(scratch, g_compute_checksum_for_string(G_CHECKSUM_MD5, definition, -1));
    if (!map_get(&s->nonempty_views, key))
        map_put(a, &s->nonempty_views, str_copy(a, key), s);
}

static void count_step(Summary *s, Arena *a, Arena *scratch, const Step *step, const Observation *actual)
{
    bool sent = actual->response.kind != RESPONSE_NONE;
    const Response *response = sent ? &actual->response : &actual->explained;
    const Prediction *p = sent ? &actual->prediction : actual->explained_prediction;
    if (response->kind == RESPONSE_NONE)
        return;
    for (unsigned rule = 0; rule < get_rule_count(); rule++)
        s->oracle_rules[rule] += bitset_contains(&p->rules, rule);
    if (actual->has_nonempty_comparison && p->statement.object == OBJECT_MVIEW)
        count_distinct_view(s, a, scratch, actual);
    if (!actual->counted || step->role == STEP_SETUP)
        return;
    if (p->outcome == OUTCOME_UNKNOWN)
        increment_count(a, &s->unknown_reasons, build_message_template(scratch, p->reason, actual->sql));
    if (response->kind == RESPONSE_ERROR)
        increment_count(a, &s->errors, build_message_template(scratch, response->message, actual->sql));
    s->refresh_views +=
        sent && response->kind == RESPONSE_OK && p->statement.creates_job && p->statement.refresh_seconds;
    s->orders += response->kind == RESPONSE_OK && actual->order.len;
}

void summary_add_execution(Summary *s, Arena *a, const Script *script, const Execution *run)
{
    if (!run->database)
        return;
    s->cases++;
    check_counters_merge(a, &s->checks, &run->checks);
    uint64_t totals[sizeof(ExecutionCounters) / sizeof(uint64_t)], increments[COUNT(totals)];
    memcpy(totals, &s->counters, sizeof totals);
    memcpy(increments, &run->counters, sizeof increments);
    for (size_t i = 0; i < COUNT(totals); i++)
        totals[i] += increments[i];
    memcpy(&s->counters, totals, sizeof totals);
    g_auto(Arena) scratch = {};
    for (size_t i = 0; i < script->records.len; i++)
        count_step(s, a, &scratch, &script->records.items[i].step, &run->steps[i]);
}

static bool is_new(const Finding *f)
{
    return f->hit_count && !f->known;
}

static void count_new_findings(const Summary *s, size_t counts[CATEGORY_COUNT])
{
    vec_each (f, &s->findings)
        counts[failure_get_category(&(*f)->failure)] += is_new(*f);
}

Findings *summary_get_findings(Summary *s, EntryStatus status)
{
    Findings *const lists[ENTRY_STATUS_COUNT] = {[ENTRY_NEW] = &s->findings,
                                                 [ENTRY_KNOWN] = &s->findings,
                                                 [ENTRY_PENDING] = &s->pending,
                                                 [ENTRY_UNCONFIRMED] = &s->unconfirmed,
                                                 [ENTRY_FIXED] = &s->fixed};
    return lists[status];
}

Status summary_get_status(const Summary *s)
{
    vec_each (f, &s->findings)
        if (is_new(*f) && !s->write_failed)
            return STATUS_FOUND;
    g_auto(Arena) a = {};
    bool has_broken_check = checks_list_broken(&a, &s->checks).len;
    return s->failure || s->pending.len || !s->counters.compared || has_broken_check ? STATUS_INCOMPLETE : STATUS_CLEAN;
}

static json_t *finding_to_json(Arena *a, const Summary *s, const Finding *f, EntryStatus status)
{
    const Failure *failure = &f->failure;
    const char *path = f->path ? f->path : "";
    bool is_change = failure_is_change(failure), has_report = status == ENTRY_NEW && !f->known && !is_change;
    BehaviorChange change = is_change ? failure_describe_change(a, failure) : (BehaviorChange){};
    const char *command =
        arena_printf(a, "rwconform replay %s%s%s", s->replay_arguments ? s->replay_arguments : "",
                     s->replay_arguments && *s->replay_arguments ? " " : "", str_move(a, g_shell_quote(path)));
    const char *const texts[][2] = {
        {"kind", failure_get_kind_name(failure->kind)},
        {"category", category_get_info(failure_get_category(failure))->name},
        {"title", f->title},
        {"path", f->path},
        {"report", has_report && g_str_has_suffix(path, ".slt") ? str_replace_regex(a, path, "slt$", "md") : nullptr},
        {"signature", arena_printf(a, "%016" PRIx64, failure_compute_signature(failure))},
        {"status", finding_get_status_name(f->status)},
        {"field", failure_get_field_name(failure)},
        {"expected", failure->expected},
        {"actual", failure->observed},
        {"old", change.old_text},
        {"new", change.new_text},
        {"place", failure->location},
        {"sql", script_format_sql(a, &f->script)},
        {"reproduce", command},
    };
    json_t *object = json_pack("{sb sI si si sI sf}", "known", f->known, "hits", (json_int_t)f->hit_count, "reproduced",
                               f->reproduced, "tries", f->attempts, "candidates", (json_int_t)f->candidate_count,
                               "found_after_seconds", f->found_seconds);
    for (size_t i = 0; i < COUNT(texts); i++)
        json_object_set_new(object, texts[i][0], json_encode_string(texts[i][1]));
    if (!entry_get_status_info(status)->is_confirmed) {
        Strings peers = str_split(a, script_get_header(&f->script, "in-flight"), '\n');
        json_object_update_new(object, json_pack("{sb ss? so}", "pending", status == ENTRY_PENDING, "reason",
                                                 script_get_header(&f->script, "unconfirmed"), "in_flight",
                                                 json_encode_strings(&peers)));
    }
    json_object_set_new(object, "order",
                        failure->field != FIELD_ORDER
                            ? json_null()
                            : json_pack("{so so}", "expected",
                                        order_encode_json(order_parse_edges(a, failure->expected)), "actual",
                                        order_encode_json(order_parse_edges(a, failure->observed))));
    return object;
}

static void add_findings_json(Arena *a, Summary *s, json_t *root)
{
    size_t new_counts[CATEGORY_COUNT] = {};
    count_new_findings(s, new_counts);
    json_object_update_new(root, json_pack("{sI sI s[] s[] s[]}", "new_bugs", (json_int_t)new_counts[CATEGORY_BUG],
                                           "new_changes", (json_int_t)new_counts[CATEGORY_CHANGE], "findings",
                                           "unconfirmed", "fixed"));
    static const EntryStatus LISTS[] = {ENTRY_NEW, ENTRY_PENDING, ENTRY_UNCONFIRMED, ENTRY_FIXED};
    for (Category category = 0; category < CATEGORY_COUNT; category++)
        for (const EntryStatus *status = LISTS; status < LISTS + COUNT(LISTS); status++)
            vec_each (f, summary_get_findings(s, *status))
                if ((*f)->hit_count && failure_get_category(&(*f)->failure) == category)
                    json_array_append_new(json_object_get(root, entry_get_status_info(*status)->list),
                                          finding_to_json(a, s, *f, *status));
}

static json_t *counts_to_json(Arena *a, const Map *counts)
{
    Strings keys = {};
    map_each (slot, counts)
        vec_push(a, &keys, slot->key);
    strlist_sort(&keys);
    json_t *object = json_object();
    vec_each (key, &keys)
        json_object_set_new(object, *key, json_integer(*(json_int_t *)map_get(counts, *key)));
    return object;
}

static json_t *rules_to_json(const uint64_t *counts, unsigned count, const char *name(unsigned))
{
    json_t *object = json_object();
    for (unsigned rule = 0; counts && rule < count; rule++)
        json_object_set_new(object, name(rule), json_integer((json_int_t)counts[rule]));
    return object;
}

static json_t *checks_to_json(const CheckCountersList *checks)
{
    json_t *checkers = json_object();
    vec_each (c, checks) {
        json_t *queries = json_object(), *skips = json_object();
        for (size_t i = 0; i < c->skip_reasons.len; i++)
            json_object_set_new(skips, c->skip_reasons.items[i], json_integer((json_int_t)c->skip_counts.items[i]));
        vec_each (q, &c->queries)
            json_object_set_new(queries, q->name,
                                json_pack("{sI sI so}", "succeeded", (json_int_t)q->succeeded, "failed",
                                          (json_int_t)q->failed, "error", json_encode_string(q->error)));
        json_object_set_new(checkers, c->checker->name,
                            json_pack("{sI sI sI so so so}", "passed", (json_int_t)c->passed, "failed",
                                      (json_int_t)c->failed, "skipped", (json_int_t)c->skipped, "skip_reasons",
                                      json_encode_strings(&c->skip_reasons), "skip_counts", skips, "queries", queries));
    }
    return checkers;
}

/* Every value is an integer, so that a report sums it over the runs. */
static json_t *case_mix_to_json(const CaseMix *mix)
{
    json_t *kinds = json_object();
    for (CaseKind kind = 0; kind < CASE_KIND_COUNT; kind++) {
        const CaseKindUsage *k = &mix->kinds[kind];
        if (k->cases)
            json_object_set_new(kinds, case_kind_get_name(kind),
                                json_pack("{sI sI sI sI sI}", "cases", (json_int_t)k->cases, "skipped_cases",
                                          (json_int_t)k->skipped_cases, "milliseconds", (json_int_t)(k->seconds * 1000),
                                          "plan_shapes", (json_int_t)k->plan_shapes, "findings",
                                          (json_int_t)k->findings));
    }
    return kinds;
}

/* The failed queries of the harness come first. */
static Strings list_notes(Arena *a, const Summary *s)
{
    Strings notes = checks_list_broken(a, &s->checks), intermittent = checks_list_intermittent(a, &s->checks);
    vec_extend(a, &notes, &intermittent);
    vec_extend(a, &notes, &s->notes);
    return notes;
}

bool summary_write(Summary *s, const char *output_directory, GError **error)
{
    g_auto(Arena) a = {};
    if (!*s->id)
        g_strlcpy(s->id, run_create_id(&a), sizeof s->id);
    Strings notes = list_notes(&a, s);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    json_auto_t *root = json_pack(
        "{si ss so sb so ss sb sI s{si si} sf sf si sb sb so so so}", "format", SUMMARY_VERSION, "id", s->id, "target",
        json_encode_string(s->target), "live", s->live, "server_version", json_encode_string(s->server_version),
        "release", release_get_name(s->release), "debug_assertions", s->debug_assertions, "seed", (json_int_t)s->seed,
        "shard", "index", MAX(s->shard.index, 1), "count", MAX(s->shard.count, 1), "seconds", s->seconds, "cpu_seconds",
        s->cpu_seconds, "status", summary_get_status(s), "complete", s->complete, "interrupted", s->interrupted,
        "failure", json_encode_string(s->failure), "replay", json_encode_string(s->replay_arguments), "notes",
        json_encode_strings(&notes));
    json_object_set_new(root, "behavior_differences", behaviors_encode_json(s->release, &s->inverted_behaviors));
    const ExecutionCounters *t = &s->counters;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {{"cases", s->cases},
                   {"compared", t->compared},
                   {"accepted", t->expect_accepted},
                   {"unknown", t->expect_unknown},
                   {"plan_checked", t->plan_checked},
                   {"explained", t->explained},
                   {"jobs_sent", t->jobs_sent},
                   {"jobs_created", t->jobs_created},
                   {"refresh_views", s->refresh_views},
                   {"orders", s->orders},
                   {"steered", t->avoided},
                   {"withheld", t->withheld},
                   {"rows_checked", t->rows_checked},
                   {"reference_queries", t->reference_queries},
                   {"reference_queries_nonempty", t->reference_queries_nonempty},
                   {"reference_relations", t->reference_relations},
                   {"reference_relations_nonempty", t->reference_relations_nonempty},
                   {"distinct_views_nonempty", s->nonempty_views.used},
                   {"orders_watched", t->orders_monitored},
                   {"drops_checked", t->drops_checked},
                   {"concurrent_backfills", t->concurrent_backfills},
                   {"concurrent_orders", t->concurrent_orders},
                   {"refreshes_checked", t->refreshes_checked},
                   {"reads_checked", t->reads_checked},
                   {"writes_acknowledged", t->writes_acknowledged},
                   {"writes_refused", t->writes_refused},
                   {"writes_in_doubt", t->writes_in_doubt},
                   {"unreduced_suspects", s->unreduced_suspects},
                   {"unreduced_others", s->unreduced_others},
                   {"restarts", s->restarts},
                   {"server_count", s->server_count},
                   {"plan_shapes", s->plan_shapes},
                   {"peak_memory_kib", usage.ru_maxrss}};
    for (size_t i = 0; i < COUNT(numbers); i++)
        json_object_set_new(root, numbers[i].key, json_integer((json_int_t)numbers[i].value));
    fault_summary_add_json(root, t);
    json_object_set_new(root, "longest_idle_seconds", json_real(s->longest_idle_seconds));
    json_object_set_new(root, "case_kinds", case_mix_to_json(&s->case_mix));
    json_object_set_new(root, "checkers", checks_to_json(&s->checks));
    add_findings_json(&a, s, root);
    json_object_set_new(root, "errors", counts_to_json(&a, &s->errors));
    json_object_set_new(root, "unknown_reasons", counts_to_json(&a, &s->unknown_reasons));
    json_object_set_new(root, "oracle_rules", rules_to_json(s->oracle_rules, get_rule_count(), get_rule_name));
    json_object_set_new(root, "grammar_rules",
                        rules_to_json(s->grammar_rules, grammar_count_rules(), grammar_get_rule_name));

    g_autofree char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    return run_directory_write_summary(output_directory, s->id, arena_printf(&a, "%s\n", text), error);
}

static void add_finding_lines(Text *t, const Finding *f, const char *label, const char *output_directory)
{
    text_printf(t, "%-11s %s (seen %" PRIu64 "x)\n", f->known ? "known" : label, f->title, f->hit_count);
    if (!f->known && failure_is_change(&f->failure))
        text_add(t, format_change_columns(t->arena, &f->failure, 12));
    if (!f->known && f->path && output_directory)
        text_printf(t, "%-11s %s/%s\n", "", output_directory, f->path);
}

void summary_print_findings(const Summary *s, const char *output_directory, bool all, FILE *stream)
{
    g_auto(Arena) a = {};
    const struct {
        const Findings *findings;
        const char *label;
    } lists[] = {{&s->findings, "NEW"}, {&s->pending, "pending"}, {&s->unconfirmed, "unconfirmed"}};
    for (Category category = 0; category < CATEGORY_COUNT; category++) {
        Text t = {.arena = &a};
        for (size_t i = 0; i < (all ? COUNT(lists) : 1); i++)
            vec_each (f, lists[i].findings)
                if ((*f)->hit_count && (all || !(*f)->known) && failure_get_category(&(*f)->failure) == category)
                    add_finding_lines(&t, *f, lists[i].label, output_directory);
        if (t.len)
            (void)fprintf(stream, "%s:\n%s", category_get_info(category)->heading, text_str(&t));
    }
}

static void print_time_split(Arena *a, const Summary *s, FILE *stream)
{
    const CaseKindUsage *kinds = s->case_mix.kinds;
    double total = 0;
    for (CaseKind kind = 0; kind < CASE_KIND_COUNT; kind++)
        total += kinds[kind].seconds;
    Strings shares = {};
    for (CaseKind kind = 0; kind < CASE_KIND_COUNT; kind++)
        if (kinds[kind].seconds > 0)
            vec_push(a, &shares,
                     arena_printf(a, "%.0f%% %s", 100 * kinds[kind].seconds / total, case_kind_get_name(kind)));
    if (s->live && shares.len)
        (void)fprintf(stream,
                      "Time: %s. Saw %" PRIu64 " plan shapes; the longest time with nothing compared was %.0f s.\n",
                      strlist_join(a, &shares, ", "), s->plan_shapes, s->longest_idle_seconds);
}

void summary_print(const Summary *s, const char *output_directory, FILE *stream)
{
    const ExecutionCounters *t = &s->counters;
    g_auto(Arena) a = {};
    (void)fprintf(stream, "Target: %s, predicting release %s%s\n", s->target, release_get_name(s->release),
                  s->debug_assertions ? " (debug build)" : "");
    Strings notes = list_notes(&a, s);
    vec_each (note, &notes)
        (void)fprintf(stream, "%s\n", *note);
    (void)fprintf(stream,
                  "Compared %" PRIu64 " statements of %" PRIu64 " cases in %.0f s%s: %" PRIu64 " accepted, %" PRIu64
                  " unknown, %" PRIu64 " jobs created.\n",
                  t->compared, s->cases, s->seconds, s->interrupted ? " (interrupted)" : "", t->expect_accepted,
                  t->expect_unknown, t->jobs_created);
    print_time_split(&a, s, stream);
    fault_summary_print(t, stream);
    if (t->plan_checked)
        (void)fprintf(stream,
                      "Checked the order or flags of %" PRIu64 " unknown statements on the server's own plan.\n",
                      t->plan_checked);
    if (t->avoided || s->restarts)
        (void)fprintf(
            stream, "Avoided %" PRIu64 " statements that trigger known bugs; restarted the server %" PRIu64 " times.\n",
            t->avoided, s->restarts);
    if (s->unreduced_suspects || s->unreduced_others)
        (void)fprintf(stream,
                      "Triage had no time for %" PRIu64
                      " wrong results that contain the trigger of a finding, and for %" PRIu64 " others.\n",
                      s->unreduced_suspects, s->unreduced_others);
    summary_print_findings(s, output_directory, true, stream);
    size_t counts[CATEGORY_COUNT] = {};
    count_new_findings(s, counts);
    size_t new_count = counts[CATEGORY_BUG] + counts[CATEGORY_CHANGE];
    if (s->pending.len)
        (void)fprintf(stream, "The run stopped before it could confirm %zu failure%s.\n", s->pending.len,
                      s->pending.len == 1 ? "" : "s");
    if (new_count)
        (void)fprintf(stream, "New: %s.%s\n", format_category_counts(&a, counts),
                      counts[CATEGORY_CHANGE] ? " `rwconform accept` marks changes as intended." : "");
    if (t->compared || new_count)
        (void)fprintf(stream, "%zu new finding%s. The summary is in %s/summary.json.\n", new_count,
                      new_count == 1 ? "" : "s", output_directory);
}

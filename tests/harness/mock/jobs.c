/* The catalog of streaming jobs. Each job has one fragment, with the job's ID, and finishes its backfill at once. */
#include "harness/target/order.h"
#include "harness/target/plan.h"
#include "tests/harness/mock/mock.h"

typedef struct Job {
    const char *database, *schema, *name, *id, *flags;
} Job;

static Arena arena;
static Vec(Job) jobs;
static unsigned last_id;

void jobs_apply(const Client *c, const Prediction *p)
{
    const StatementInfo *s = &p->statement;
    if (!s->name || (s->kind != STATEMENT_CREATE && s->kind != STATEMENT_DROP)
        || (s->kind == STATEMENT_CREATE && !s->creates_job))
        return;
    const char *schema = s->schema ? s->schema : "public";
    for (size_t i = jobs.len; i-- > 0;)
        if (g_str_equal(jobs.items[i].database, c->database) && g_str_equal(jobs.items[i].schema, schema)
            && g_str_equal(jobs.items[i].name, s->name))
            vec_remove(&jobs, i);
    if (!s->creates_job)
        return;
    Strings flags = flags_get_names(&arena, p->flags);
    vec_push(&arena, &jobs,
             (Job){c->database, str_copy(&arena, schema), str_copy(&arena, s->name),
                   arena_printf(&arena, "%u", ++last_id),
                   arena_printf(&arena, "{%s}", strlist_join(&arena, &flags, ","))});
}

bool handle_job_query(Client *c, const char *sql)
{
    Arena *a = &c->arena;
    bool lists_fragments = g_str_has_prefix(sql, "SELECT s.name, r.name, f.fragment_id");
    bool lists_jobs = str_match_group(a, sql, "^SELECT (id|job) FROM rw_streaming_jobs( WHERE status = 'CREATED')?$");
    const char *view = str_match_group(a, sql, "^SELECT v.id FROM rw_materialized_views .* v.name = '([^']*)'");
    Strings cells = {};
    vec_each (job, &jobs) {
        if (!g_str_equal(job->database, c->database))
            continue;
        const char *fragment[] = {job->schema, job->name, job->id, job->flags, job->id};
        if (lists_fragments)
            vec_extend(a, &cells, &((Strings){fragment, COUNT(fragment), 0}));
        else if (lists_jobs || g_strcmp0(view, job->name) == 0)
            vec_push(a, &cells, job->id);
    }
    if (str_match_group(a, sql, "^SELECT (\\w\\.status) = .* FROM rw_materialized_views"))
        vec_push(a, &cells, "t");
    if (g_str_has_prefix(sql, "SELECT coalesce(max(committed_epoch), 0)"))
        vec_push(a, &cells, "1");
    /* The mock has no planner, so it prints an operator from which nothing can be concluded. */
    if (g_str_has_prefix(sql, EXPLAIN_PLAN))
        vec_push(a, &cells, "{\"name\": \"StreamMock\", \"children\": []}");
    if (cells.len)
        write_result_rows(c, &cells, lists_fragments ? 5 : 1, nullptr);
    return cells.len || str_match_group(a, sql, "^(SELECT).* FROM (?:rw_|internal_backfill_progress)");
}

/* Logging, deadlines, write errors and the summary file of a campaign. */
#include "harness/triage/private.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

/* The cases end this much before the budget, so that their failures can be triaged within it. */
constexpr double TRIAGE_SHARE = 0.05;
constexpr double MAX_TRIAGE_SECONDS = 60;
/* A retry that is under way at the end of the budget gets this much longer. Stopping the servers then follows. */
constexpr double OVERRUN_SECONDS = 4;

bool is_stderr_terminal(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void campaign_log(const CampaignContext *c, const char *format, ...)
{
    if (c->options.quiet)
        return;
    va_list args;
    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    (void)fprintf(stderr, "%s[%4.0f s] %s\n", is_stderr_terminal() ? "\r\033[K" : "", fiber_get_time() - c->start,
                  line);
}

void campaign_fail(CampaignContext *c, GError *error)
{
    if (!c->summary.write_failed)
        c->summary.failure = str_copy(&c->arena, error->message);
    c->summary.write_failed = true;
    g_error_free(error);
}

void campaign_save_summary(CampaignContext *c)
{
    Summary *s = &c->summary;
    s->seconds = fiber_get_time() - c->start;
    s->cpu_seconds = (double)clock() / CLOCKS_PER_SEC;
    GError *error = nullptr;
    if (!summary_write(s, c->options.output_directory, &error))
        campaign_fail(c, error);
}

bool campaign_is_aborted(const CampaignContext *c)
{
    return fiber_is_stopping() || c->options.target->cluster.failure || c->summary.write_failed;
}

void campaign_set_deadlines(CampaignContext *c)
{
    double now = fiber_get_time(), seconds = c->options.seconds > 0 ? c->options.seconds : INFINITY;
    c->start = now - c->options.setup_seconds;
    /* A slow start, which may include pulling an image, leaves at least half of the budget. */
    double end = now + fmax(seconds - c->options.setup_seconds, seconds / 2);
    c->case_deadline = end - fmin(seconds * TRIAGE_SHARE, MAX_TRIAGE_SECONDS);
    c->reduce_deadline = end;
    c->stop_deadline = end + OVERRUN_SECONDS;
}

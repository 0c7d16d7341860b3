/* The persistent store: a file in the working directory with the accepted DDL, which a restarted mock replays. */
#include "tests/harness/mock/mock.h"

#include <stdio.h>

#define JOURNAL_FILE "journal"

static bool is_persistent;

void append_line(const char *path, const char *line)
{
    FILE *file = fopen(path, "ae");
    if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file) != 0)
        g_error("cannot write %s", path);
}

void journal_open(Arena *a, Oracle *oracle, char **argv)
{
    const char *command = str_move(a, g_strjoinv(" ", argv));
    is_persistent = strstr(command, "--frontend-opts") && !strstr(command, "hummock+memory");
    g_autofree char *text = nullptr;
    if (!is_persistent || !g_file_get_contents(JOURNAL_FILE, &text, nullptr, nullptr))
        return;
    Strings lines = str_split(a, text, '\n');
    vec_each (line, &lines) {
        Client client = {.database = arena_strndup(a, *line, strcspn(*line, " "))};
        const char *sql = str_move(a, g_strcompress(*line + strlen(client.database) + 1));
        Prediction p = oracle_run(oracle_connect(oracle, client.database), a, sql, strlen(sql));
        jobs_apply(&client, &p);
    }
}

void journal_append(Client *c, const char *sql)
{
    if (is_persistent && str_match_group(&c->arena, sql, "(?i)^(create|alter|drop) "))
        append_line(JOURNAL_FILE,
                    arena_printf(&c->arena, "%s %s", c->database, str_move(&c->arena, g_strescape(sql, nullptr))));
}

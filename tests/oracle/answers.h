/* Parser and formatter for the recorded responses in answers/; its README describes the format. */
#pragma once

#include "common/strutil.h"
#include "common/text.h"
#include "oracle/base/prediction.h"
#include "oracle/base/release.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct Entry {
    size_t line;
    Text source; /* its comments and statement lines, as in the file */
    Text sql;
    Text *responses[RELEASE_COUNT]; /* null for a release on which it was not recorded */
    char marker; /* `>`, `!` or `?`: how much of the response must be predicted; see answers/README.md */
} Entry;
typedef Vec(Entry) Entries;

/* Parses the `versions` of an `@` line, and returns their shared, empty response. */
static inline Text *add_response(Arena *a, Entry *entry, const char *versions, const char *path)
{
    Text *response = arena_new(a, Text, .arena = a);
    Strings names = str_split(a, versions, ' ');
    vec_each (name, &names) {
        Release release;
        if (!release_parse_name(*name, &release)) {
            (void)fprintf(stderr, "%s:%zu: unknown version %s\n", path, entry->line, *name);
            exit(2);
        }
        entry->responses[release] = response;
    }
    return response;
}

static inline Entries read_entries(Arena *a, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(2);
    }
    Entries entries = {};
    Text comments = {.arena = a}, *response = nullptr;
    char *line = nullptr;
    size_t size = 0;
    for (size_t number = 1; getline(&line, &size, file) > 0; number++) {
        *strchrnul(line, '\n') = '\0';
        if (!*line || *line == '#') {
            text_printf(&comments, "%s\n", line);
            continue;
        }
        if (*line == '>' || *line == '?' || *line == '!' || !entries.len) {
            vec_push(a, &entries, (Entry){number, comments, {.arena = a}, .marker = *line});
            response = nullptr;
            comments = (Text){.arena = a};
        }
        Entry *entry = &vec_last(&entries);
        if (strchr(">!?.", *line)) {
            text_printf(&entry->source, "%s\n", line);
            text_printf(&entry->sql, "%s%s", *line == '.' ? "\n" : "", line + 1 + (line[1] == ' '));
        } else if (*line == '@') {
            response = add_response(a, entry, line + 1, path);
        } else if (response) {
            text_printf(response, "%s\n", line);
        } else {
            (void)fprintf(stderr, "%s:%zu: a response must follow an @ line with its versions\n", path, number);
            exit(2);
        }
    }
    free(line);
    (void)fclose(file);
    return entries;
}

/* Appends `entry` in the format of the file. Releases with equal responses share one `@` line. */
static inline void write_entry(Text *out, const Entry *entry)
{
    text_add(out, text_str(&entry->source));
    bool is_written[RELEASE_COUNT] = {};
    for (Release first = 0; first < RELEASE_COUNT; first++) {
        if (!entry->responses[first] || is_written[first])
            continue;
        const char *response = text_str(entry->responses[first]);
        text_add(out, "@");
        for (Release r = first; r < RELEASE_COUNT; r++) {
            if (entry->responses[r] && strcmp(text_str(entry->responses[r]), response) == 0) {
                text_printf(out, " %s", release_get_name(r));
                is_written[r] = true;
            }
        }
        text_printf(out, "\n%s", response);
    }
}

/* Returns the DROP statement for the job `probe` if `sql` creates it, or null. */
static inline const char *get_probe_drop_sql(const char *sql)
{
    return !strncmp(sql, "EXPLAIN", strlen("EXPLAIN"))     ? nullptr
           : strstr(sql, "CREATE MATERIALIZED VIEW probe") ? "DROP MATERIALIZED VIEW probe"
           : strstr(sql, "CREATE SINK probe")              ? "DROP SINK probe"
                                                           : nullptr;
}

static inline const char *format_prediction(Arena *a, const Prediction *p)
{
    static const char PREFIX[] = "Failed to run the query\n\n";
    Text t = {.arena = a};
    vec_each (notice, &p->notices)
        text_printf(&t, "notice: %s\n", *notice);
    if (p->outcome == OUTCOME_REJECT) {
        text_printf(&t, "error: %s\n", p->sqlstate);
        const char *line = p->message + (strncmp(p->message, PREFIX, strlen(PREFIX)) ? 0 : strlen(PREFIX));
        for (int len; *line; line += len + (line[len] == '\n')) {
            len = (int)strcspn(line, "\n");
            text_printf(&t, "|%s%.*s\n", len ? " " : "", len, line);
        }
    }
    for (unsigned bit = 0; p->flags >> bit; bit++)
        if (p->flags >> bit & 1)
            text_printf(&t, "%s %s%s", p->flags & ((1U << bit) - 1) ? "" : "flags:", get_fragment_flag_name(bit),
                        p->flags >> bit == 1 ? "\n" : "");
    vec_each (edge, &p->order)
        text_printf(&t, "order: %s -> %s\n", edge->before, edge->after);
    return text_str(&t);
}

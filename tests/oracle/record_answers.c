/* record_answers CONNINFO FILE...: records the responses of a disposable server in each FILE, under the server's
 * version. Those of other versions are kept. */
#include "tests/oracle/answers.h"

#include <libpq-fe.h>

typedef struct Recorder {
    Arena arena;
    const char *conninfo;
    PGconn *conn;
    Prediction response; /* of the latest statement */
    Strings rows;        /* first column of its result */
} Recorder;

static void record_notice(void *recorder, const PGresult *result)
{
    Recorder *r = recorder;
    const char *notice = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (is_compared_notice(notice))
        vec_push(&r->arena, &r->response.notices, arena_strdup(&r->arena, notice));
}

static void connect_to_database(Recorder *r, const char *database)
{
    PQfinish(r->conn);
    r->conn = PQconnectdbParams((const char *[]){"dbname", "dbname", nullptr},
                                (const char *[]){r->conninfo, database, nullptr}, 1);
    if (PQstatus(r->conn) != CONNECTION_OK) {
        (void)fprintf(stderr, "record_answers: cannot connect to database %s\n", database);
        exit(3);
    }
    PQsetNoticeReceiver(r->conn, record_notice, r);
}

static Prediction execute_sql(Recorder *r, const char *sql)
{
    r->response = (Prediction){};
    r->rows = (Strings){};
    PQsendQuery(r->conn, sql);
    for (PGresult *result; (result = PQgetResult(r->conn)); PQclear(result)) {
        const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
        if (sqlstate) {
            r->response.outcome = OUTCOME_REJECT;
            r->response.sqlstate = arena_strdup(&r->arena, sqlstate);
            r->response.message = arena_strdup(&r->arena, PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
        } else if (PQresultStatus(result) == PGRES_FATAL_ERROR && !r->response.sqlstate) {
            (void)fprintf(stderr, "record_answers: the connection was lost at: %s\n", sql);
            exit(3);
        }
        for (int row = 0; row < PQntuples(result) && PQnfields(result); row++)
            vec_push(&r->arena, &r->rows, arena_strdup(&r->arena, PQgetvalue(result, row, 0)));
    }
    if (r->response.message && strstr(r->response.message, "Panicked"))
        connect_to_database(r, "dev");
    return r->response;
}

static Edges parse_dot_edges(Recorder *r)
{
    static const char ARROW[] = "\" -> \"";
    Edges edges = {};
    vec_each (row, &r->rows) {
        const char *arrow = strstr(*row, ARROW), *before = *row + strlen("  \"");
        if (!arrow)
            continue;
        const char *after = arrow + strlen(ARROW);
        vec_push(&r->arena, &edges,
                 (Edge){arena_strndup(&r->arena, before, arrow - before),
                        arena_strndup(&r->arena, after, strlen(after) - strlen("\";"))});
    }
    return edges;
}

static Prediction record_response(Recorder *r, const char *sql)
{
    Prediction p = execute_sql(r, sql);
    const char *drop = get_probe_drop_sql(sql);
    if (strstr(sql, "BACKFILL, FORMAT DOT"))
        p.order = parse_dot_edges(r);
    if (!drop || p.outcome == OUTCOME_REJECT)
        return p;
    (void)execute_sql(
        r,
        "SELECT unnest(f.flags) FROM rw_fragments f JOIN rw_relations r ON r.id = f.table_id WHERE r.name = 'probe'");
    vec_each (flag, &r->rows)
        for (unsigned bit = 0; get_fragment_flag_name(bit); bit++)
            p.flags |= (uint32_t)(strcmp(*flag, get_fragment_flag_name(bit)) == 0) << bit;
    (void)execute_sql(r, drop);
    (void)execute_sql(r, arena_printf(&r->arena, "EXPLAIN (BACKFILL, FORMAT DOT) %s", sql));
    p.order = parse_dot_edges(r);
    return p;
}

static void reset_databases(Recorder *r)
{
    connect_to_database(r, "dev");
    (void)execute_sql(r, "CREATE DATABASE IF NOT EXISTS recorder");
    connect_to_database(r, "recorder");
    /* Either database may depend on the other, and the dependent must be dropped first. */
    (void)execute_sql(r, "DROP DATABASE IF EXISTS other");
    if (execute_sql(r, "DROP DATABASE dev; DROP DATABASE IF EXISTS other; CREATE DATABASE dev").outcome
        != OUTCOME_ACCEPT) {
        (void)fprintf(stderr, "record_answers: %s", r->response.message);
        exit(3);
    }
    connect_to_database(r, "dev");
    (void)execute_sql(r, "SET bypass_cluster_limits = true");
}

static Release read_release(Recorder *r)
{
    connect_to_database(r, "dev");
    (void)execute_sql(r, "SELECT version()");
    const char *version = r->rows.len ? r->rows.items[0] : "";
    Release release;
    if (release_parse_version(version, &release) != VERSION_KNOWN) {
        (void)fprintf(stderr, "record_answers: the server's version is not in the release table: %s\n", version);
        exit(3);
    }
    return release;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: record_answers CONNINFO FILE...\n", stderr);
        return 2;
    }
    Recorder r = {.conninfo = argv[1]};
    Release release = read_release(&r);
    printf("Recording %s\n", release_get_name(release));
    for (int i = 2; i < argc; i++) {
        Entries entries = read_entries(&r.arena, argv[i]);
        Text recorded = {.arena = &r.arena};
        reset_databases(&r);
        vec_each (entry, &entries) {
            Prediction p = record_response(&r, text_str(&entry->sql));
            entry->responses[release] = arena_new(&r.arena, Text, .arena = &r.arena);
            text_add(entry->responses[release], format_prediction(&r.arena, &p));
            write_entry(&recorded, entry);
        }
        FILE *file = fopen(argv[i], "w");
        bool written = file && fputs(text_str(&recorded), file) >= 0;
        if (!file || fclose(file) != 0 || !written) {
            perror(argv[i]);
            exit(3);
        }
    }
    PQfinish(r.conn);
    arena_free(&r.arena);
    return 0;
}

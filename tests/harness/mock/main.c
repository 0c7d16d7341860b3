/* Accepts connections and dispatches their statements. */
#include "harness/target/order.h"
#include "sql/lexer.h"
#include "tests/harness/mock/mock.h"

#include <arpa/inet.h>
#include <math.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

static Oracle *oracle;

static bool handle_statement(Client *c, const char *sql)
{
    Arena *a = &c->arena;
    if (g_getenv("MOCK_LOG"))
        append_line(g_getenv("MOCK_LOG"), arena_printf(a, "%s: %s", g_getenv("MOCK_VERSION"), sql));
    Handling scripted = handle_scripted_statement(c, sql);
    scripted = scripted ?: handle_show_statement(c, sql);
    if (scripted == HANDLED_WITH_ERROR || inject_fault(c, sql))
        return false;
    if (!scripted && !handle_cluster_statement(c, sql) && !handle_job_query(c, sql)) {
        Prediction p = oracle_run(c->session, a, sql, strlen(sql));
        vec_each (notice, &p.notices)
            write_error_or_notice(c, 'N', "00000", *notice);
        if (p.outcome == OUTCOME_REJECT) {
            write_error_or_notice(c, 'E', p.sqlstate ? p.sqlstate : "XX000",
                                  str_replace(a, p.message ? p.message : "no", "{id}", "7"));
            return false;
        }
        jobs_apply(c, &p);
        definitions_apply(c, sql, &p);
        journal_append(c, sql);
        if (matches_fault_pattern("MOCK_STALL_AFTER", sql))
            (void)receive_bytes(c, 1);
        Strings rows = order_format_dot(a, &p.order);
        if (p.statement.kind == STATEMENT_EXPLAIN && p.has_order)
            write_result_rows(c, &rows, 1, nullptr);
        else if (g_str_equal(sql, "SELECT 1"))
            write_result_rows(c, &(Strings){&(const char *){"1"}, 1, 1}, 1, nullptr);
    }
    write_message(c, 'C', "OK", 3);
    return true;
}

static void serve_client(void *client)
{
    Client *c = client;
    c->out.arena = &c->arena;
    if (handle_startup(c)) {
        g_ptr_array_add(clients, c);
        c->session = oracle_connect(oracle, c->database);
        for (;;) {
            write_message(c, 'Z', "I", 1);
            flush_output(c);
            arena_reset(&c->arena);
            const char *type = receive_bytes(c, 1), *query = type && *type == 'Q' ? receive_body(c) : nullptr;
            if (!query)
                break;
            Splitter splitter = {.text = query, .len = strlen(query)};
            for (StatementSpan s; split_next_statement(&splitter, &s)
                                  && handle_statement(c, arena_strndup(&c->arena, query + s.start, s.len));)
                continue;
        }
        g_ptr_array_remove(clients, c);
    }
    flush_output(c);
    close(c->socket);
    arena_free(&c->arena);
}

int main(int argc, char **argv)
{
    Arena a = {};
    if (argc > 2 && g_str_equal(argv[1], "ctl"))
        return puts("--- Actor Traces ---\nActor 1 [!!! 99.000s]\n  mock") < 0;
    g_setenv("MOCK_VERSION", "PostgreSQL 13.14.0-RisingWave-3.2.0-alpha (mock)", false);
    const char *port = argc == 2 ? argv[1] : str_match_group(&a, argv[argc - 1], "--listen-addr 127.0.0.1:(\\d+)");
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(g_ascii_strtoull(port, nullptr, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on)
        || bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 128)) {
        perror("mock_server");
        return 1;
    }
    if (g_getenv("MOCK_PID"))
        g_file_set_contents(g_getenv("MOCK_PID"), arena_printf(&a, "%d", getpid()), -1, nullptr);
    OracleConfig config = {};
    (void)release_parse_version(g_getenv("MOCK_VERSION"), &config.release);
    for (unsigned row = 0; g_getenv("MOCK_INVERTED") && row < get_behavior_count(); row++)
        if (str_in_list(get_behavior_name(row), g_getenv("MOCK_INVERTED")))
            bitset_add(&config.inverted_behaviors, row);
    oracle = oracle_new(config);
    cluster_init(&a, argv);
    journal_open(&a, oracle, argv);
    while (fiber_wait_fd(listener, POLLIN, INFINITY)) {
        int socket = accept(listener, nullptr, nullptr);
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        /* The process runs until it is killed, so its fibers are never joined. */
        (void)fiber_start(serve_client, arena_new(&a, Client, .socket = socket));
    }
    return 1;
}

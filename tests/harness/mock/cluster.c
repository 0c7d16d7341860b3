/* The databases, sessions and system parameters. */
#include "tests/harness/mock/mock.h"

GPtrArray *clients;
static GPtrArray *databases;
static GHashTable *parameters;

void cluster_init(Arena *a, char **argv)
{
    databases = g_ptr_array_new_with_free_func(g_free);
    clients = g_ptr_array_new();
    parameters = g_hash_table_new(g_str_hash, g_str_equal);
    const char *directory = str_match_group(a, str_move(a, g_strjoinv(" ", argv)), "--data-directory (\\w+)");
    /* A frontend of its own learns the directory from the meta node, which starts first. */
    char *stored = nullptr;
    if (directory && argv[3] && !argv[4])
        g_file_set_contents("data_directory", directory, -1, nullptr);
    else if (!directory && g_file_get_contents("data_directory", &stored, nullptr, nullptr))
        directory = str_move(a, stored);
    g_hash_table_insert(parameters, "data_directory", (char *)(directory ? directory : "hummock_001"));
    if (g_getenv("MOCK_PARAMETERS")) {
        g_hash_table_insert(parameters, "barrier_interval_ms", "1000");
        g_hash_table_insert(parameters, "max_concurrent_creating_streaming_jobs", "1");
    }
    g_ptr_array_add(databases, g_strdup("dev"));
}

static bool handle_parameter_statement(Client *c, const char *sql)
{
    const char *name = str_match_group(&c->arena, sql, "^ALTER SYSTEM SET (\\w+) = \\d+$");
    if (name && g_hash_table_contains(parameters, name)) {
        g_hash_table_insert(parameters, g_strdup(name), g_strdup(strrchr(sql, ' ') + 1));
        return true;
    }
    if (!g_str_equal(sql, "SHOW PARAMETERS"))
        return false;
    Strings cells = {};
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(parameters, nullptr);
    for (const char **key = names; *key; key++) {
        vec_push(&c->arena, &cells, *key);
        vec_push(&c->arena, &cells, g_hash_table_lookup(parameters, *key));
    }
    write_result_rows(c, &cells, 2, nullptr);
    return true;
}

bool handle_cluster_statement(Client *c, const char *sql)
{
    Arena *a = &c->arena;
    Strings rows = {};
    const char *created = str_match_group(a, sql, "^CREATE DATABASE (?:IF NOT EXISTS )?(\\w+)$");
    const char *dropped = str_match_group(a, sql, "^DROP DATABASE IF EXISTS (\\w+)$");
    guint index;
    if (created && !g_ptr_array_find_with_equal_func(databases, created, g_str_equal, nullptr))
        g_ptr_array_add(databases, g_strdup(created));
    if (dropped && g_ptr_array_find_with_equal_func(databases, dropped, g_str_equal, &index))
        g_ptr_array_remove_index(databases, index);
    if (matches_fault_pattern("MOCK_REDIRECT", sql)) {
        g_free(c->database);
        c->database = g_strdup("dev");
    }
    if (g_str_equal(sql, "SELECT current_database()"))
        vec_push(a, &rows, c->database);
    if (g_str_equal(sql, "SELECT version()"))
        vec_push(a, &rows, g_getenv("MOCK_VERSION"));
    if (g_str_equal(sql, "SELECT count(*) FROM rw_databases"))
        vec_push(a, &rows, arena_printf(a, "%u", databases->len));
    for (guint i = 0; g_str_has_suffix(sql, "FROM rw_catalog.rw_databases") && i < databases->len; i++)
        vec_push(a, &rows, databases->pdata[i]);
    for (guint i = 0; g_str_equal(sql, "SHOW PROCESSLIST") && i < clients->len; i++)
        vec_push(a, &rows, ((Client *)clients->pdata[i])->database);
    if (rows.len)
        write_result_rows(c, &rows, 1, nullptr);
    return created || dropped || rows.len || handle_parameter_statement(c, sql);
}

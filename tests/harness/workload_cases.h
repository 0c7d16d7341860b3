/* A small workload, and the scripted responses of a server that runs it. */
#pragma once

#include "tests/harness/scripted_replay.h"

#define STATEMENT(sql) "statement ok\n" sql "\n\n"
#define ON_CONNECTION(n, sql) "connection c" #n "\n" STATEMENT(sql)
#define CONCURRENTLY(n, sql) "# replay: concurrent\n" ON_CONNECTION(n, sql)
#define INSERT_IDS(first, last) "INSERT INTO t SELECT n, 0 FROM generate_series(" #first ", " #last ") AS s (n)"

/* The view starts with the ids 1 and 2, and another connection adds 3 and 4. */
#define WORKLOAD_START(view_options)                        \
    STATEMENT("CREATE TABLE t (id INT PRIMARY KEY, v INT)") \
    STATEMENT(INSERT_IDS(1, 2))                             \
    STATEMENT("FLUSH")                                      \
    STATEMENT("CREATE MATERIALIZED VIEW m " view_options " AS SELECT id FROM t") CONCURRENTLY(3, INSERT_IDS(3, 4))
#define REFRESH_OPTIONS "WITH (refresh.interval.sec = 2)"
#define STREAMING_WORKLOAD WORKLOAD_START("") ON_CONNECTION(3, "FLUSH")
#define REFRESH_WORKLOAD WORKLOAD_START(REFRESH_OPTIONS) ON_CONNECTION(3, "FLUSH")
#define READ_M ON_CONNECTION(1, "SELECT * FROM m")

#define IDS_TO_2 "[['1'], ['2']]"
#define IDS_TO_3 "[['1'], ['2'], ['3']]"
#define IDS_TO_4 "[['1'], ['2'], ['3'], ['4']]"
#define TABLE_TO_2 "[['1', '0'], ['2', '0']]"
#define TABLE_TO_4 "[['1', '0'], ['2', '0'], ['3', '0'], ['4', '0']]"
#define VIEW_READS(results) RULE(READ_VIEW, "'results': [" results "]")
#define TABLE_READS(results) RULE("^SELECT . FROM t$", "'results': [" results "]")

/* Epochs of 10, 11, 12 and 13 seconds. */
#define EPOCH_10 "655360000"
#define EPOCH_11 "720896000"
#define EPOCH_12 "786432000"
#define EPOCH_13 "851968000"
#define JOB_STATUS_QUERY "^SELECT j.name, j.status"
#define JOB_SAMPLE(view, table) "[['t', 'CREATED', '" table "', null], ['m', 'CREATED', '" view "', null]]"
#define JOB_SAMPLES(results) RULE(JOB_STATUS_QUERY, "'results': [" results "]")
#define CURRENT_JOBS JOB_SAMPLES(JOB_SAMPLE(EPOCH_10, EPOCH_10))

/* A server whose table is right, and whose view returns `results` in turn. */
#define SERVER_WITH_VIEW(results) CURRENT_JOBS "," TABLE_READS(TABLE_TO_4) "," VIEW_READS(results)
/* A server with right rows, whose view is at `first` and then at `second`, like its table. */
#define SERVER_WITH_REFRESH(first, second)                               \
    JOB_SAMPLES(JOB_SAMPLE(first, first) "," JOB_SAMPLE(second, second)) \
    "," TABLE_READS(TABLE_TO_4) "," VIEW_READS(IDS_TO_4)
/* Gives the job monitor time for a sample before the last step. */
#define SAMPLED_REFRESH_WORKLOAD REFRESH_WORKLOAD "sleep 700ms\n\n" READ_M

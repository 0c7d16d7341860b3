/* Every symbol of the grammars, by the file that defines it. */
#pragma once

// clang-format off
#define SYMBOL_LIST(X) \
    /* script.c */     X(script) X(standalone_step) \
    /* names.c */      X(new_name) X(name_form) \
    /* schema.c */     X(table) X(column_option) X(upstream) X(index) \
    /* query.c */      X(query) X(body) X(set_operand) X(select) X(item) X(grouped_item) X(grouping) \
    /* from.c */       X(from) X(from_item) X(join) X(join_condition) X(lookup_condition) \
    /* filter.c */     X(conjunct) X(subquery_condition) X(now_condition) \
    /* expression.c */ X(expression) X(call) X(predicate) X(aggregate) X(window_call) \
    /* idioms.c */     X(idiom) X(lateral) X(scalar_subquery) X(eowc_query) X(bad_query) \
    /* rare_queries.c */ X(rare_query) X(bind_error_query) X(unmodeled_query) \
    /* invalid_definitions.c */ X(bad_definition) X(bad_table) X(bad_source) X(bad_sink) \
    /* invalid_commands.c */    X(bad_command) X(bad_change) X(bad_setting) X(bad_write) \
    /* utility.c */    X(utility_statement) \
    /* order.c */      X(order) X(strategy) X(bad_strategy) \
    /* options.c */    X(refresh) X(bad_refresh) X(job_option) X(sink_option) X(reload_option) \
    /* job.c */        X(job) X(job_name) X(job_query) \
    /* settings.c */   X(setting) \
    /* rows.c */       X(write) \
    /* statements.c */ X(statement) X(dependent) X(drop) X(inspect) \
    /* alter.c */      X(alter) X(alter_definition) \
    /* queries/expression.c */ X(typed_expression) X(typed_operation) \
    /* queries/predicate.c */  X(typed_range) X(typed_operand) X(typed_predicate) X(typed_conjunct) \
    /* queries/subquery.c */   X(typed_correlation) X(typed_subquery_test) X(typed_subquery_filter) \
    /* queries/from.c */       X(typed_from_item) X(typed_join_condition) X(typed_join) \
    /* queries/grouping.c */   X(typed_grouping) X(typed_window_call) \
    /* queries/select.c */     X(typed_select) X(typed_limit) X(typed_query) X(typed_single_row) \
    /* queries/tables.c */     X(typed_column_option) X(typed_table) \
    /* queries/writes.c */     X(typed_write) \
    /* queries/query_test.c */ X(typed_view) X(typed_upstream_view) X(typed_batch_query) X(typed_view_group) \
                               X(typed_query_group) \
    /* workload/relations.c */ X(workload_table) X(workload_upstream) \
    /* workload/jobs.c */      X(workload_query) X(workload_order) X(workload_job) \
    /* workload/events.c */    X(workload_event) \
    /* lifecycle.c */  X(job_creation) X(event)
// clang-format on

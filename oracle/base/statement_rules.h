/* Rules of statements, options, orders and masks: X(identifier, name in reports). */
#pragma once

// clang-format off
#define STATEMENT_RULES(X) \
    X(SYNTAX_ERROR, "syntax.error") \
    X(SYNTAX_STRATEGY, "syntax.malformed-strategy") \
    X(OPTION_VALUE_TYPE, "option.value-type") \
    X(OPTION_DUPLICATE, "option.duplicate") \
    X(OPTION_UNKNOWN, "option.unknown") \
    X(NAME_MISSING, "name.missing") \
    X(NAME_TAKEN, "name.taken") \
    X(NAME_TOO_LONG, "name.too-many-parts") \
    X(CREATE_TABLE, "create.table") \
    X(CREATE_SOURCE, "create.source") \
    X(CREATE_SHARED_SOURCE, "create.shared-source") \
    X(CREATE_VIEW, "create.view") \
    X(CREATE_MVIEW, "create.materialized-view") \
    X(CREATE_INDEX, "create.index") \
    X(CREATE_SINK, "create.sink") \
    X(CREATE_SINK_INTO, "create.sink-into-table") \
    X(CREATE_SCHEMA, "create.schema") \
    X(ALTER_RENAME, "alter.rename") \
    X(ALTER_COLUMN, "alter.column") \
    X(DROP_ALONE, "drop.alone") \
    X(DROP_CASCADE, "drop.cascade") \
    X(DROP_IN_USE, "drop.in-use") \
    X(SET_VARIABLE, "set.variable") \
    X(SNAPSHOT_FALLBACK, "backfill.snapshot-fallback") \
    X(FIXED_ACCEPTED, "order.fixed") \
    X(FIXED_UNUSED, "order.fixed-unused") \
    X(FIXED_CYCLE, "order.fixed-cycle") \
    X(FIXED_THROUGH_INDEX, "order.fixed-through-index") \
    X(AUTO_EDGES, "order.auto") \
    X(AUTO_UNSUPPORTED, "order.auto-unsupported") \
    X(AUTO_CYCLE, "order.auto-cycle") \
    X(ORDER_ACROSS_DATABASES, "order.across-databases") \
    X(REFRESH_ACCEPTED, "refresh.accepted") \
    X(REFRESH_BAD_INTERVAL, "refresh.bad-interval") \
    X(REFRESH_SNAPSHOT_OFF, "refresh.snapshot-off") \
    X(REFRESH_OBSTACLE, "refresh.snapshot-obstacle") \
    X(META_READS_REFRESH_VIEW, "meta.reads-refresh-view") \
    X(META_NO_SNAPSHOT_SCAN, "meta.no-snapshot-scan") \
    X(META_SOURCE_MASK, "meta.source-mask")
// clang-format on

/* The configuration and limits of an oracle. */
#pragma once

#include "common/arena.h"
#include "oracle/base/behavior.h"

/* In bytes. A longer statement has OUTCOME_UNKNOWN. */
constexpr size_t ORACLE_MAX_STATEMENT_LENGTH = 1 << 20;

typedef struct Oracle Oracle;
typedef struct OracleSession OracleSession;

typedef struct OracleConfig {
    Release release;
    bool debug_assertions;     /* the server is a debug build */
    const char *database;      /* name of the initial empty database; null means `dev` */
    Bitset inverted_behaviors; /* the behaviors that differ from those of `release` */
    const char *inverted_bug;  /* the slug of a known bug whose presence differs from that in `release`, or null */
    const char *license_error; /* result of `parse_license_error`, or null; must outlive the oracle */
} OracleConfig;

/* A statement with no side effects whose error shows whether the server's paid features are licensed. */
constexpr char ORACLE_LICENSE_PROBE[] = "ALTER MATERIALIZED VIEW rw_catalog.rwconform_probe RESET RESOURCE_GROUP";
/* Parses the probe's error `message`. Returns "" if licensed, the server's reason if not, or null if unknown. */
[[nodiscard]] const char *parse_license_error(Arena *a, const char *message);

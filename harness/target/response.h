/* The response to one statement. */
#pragma once

#include "common/vec.h"

typedef enum ResponseKind {
    RESPONSE_NONE, /* not sent, not recorded, or interrupted */
    RESPONSE_OK,
    RESPONSE_ERROR,
    RESPONSE_PANIC,        /* the frontend reported a panic */
    RESPONSE_DISCONNECTED, /* the connection closed */
    RESPONSE_TIMEOUT,      /* no response before the timeout */
    RESPONSE_UNKNOWN,      /* model target only: no prediction; `message` is the reason */
} ResponseKind;
constexpr unsigned RESPONSE_KIND_COUNT = RESPONSE_UNKNOWN + 1;

typedef struct Response {
    ResponseKind kind;
    const char *sqlstate, *message; /* null on success */
    Strings notices;                /* in order of arrival */
    size_t column_count;
    const unsigned *column_types; /* the type OID of each column; null unless the response is from a server */
    Strings cells;                /* row-major; null represents SQL NULL */
    size_t affected_rows;         /* the count in the command tag, or 0 */
    unsigned unpredicted;         /* model target only: bitmask of the fields that are not predicted */
} Response;

/* Returns "ok", "error", "panic" and so on. */
[[nodiscard]] const char *response_get_kind_name(ResponseKind kind);
[[nodiscard]] size_t response_count_rows(const Response *response);
/* Returns null for SQL NULL, or if `row` or `column` is out of range. */
[[nodiscard]] const char *response_get_cell(const Response *response, size_t row, size_t column);
/* Like response_get_cell, but returns "" instead of null. */
[[nodiscard]] const char *response_get_text(const Response *response, size_t row, size_t column);
/* Formats the rows as sqllogictest does, one line per row. */
[[nodiscard]] Strings response_format_rows(Arena *a, const Response *response, bool sorted);
/* True for a success or an SQL error. */
[[nodiscard]] bool response_is_completed(const Response *response);
/* True for a panic, a disconnect or a timeout. */
[[nodiscard]] bool response_is_aborted(const Response *response);
/* True if a recovery interrupted the statement. */
[[nodiscard]] bool response_is_recovery_error(const Response *response);

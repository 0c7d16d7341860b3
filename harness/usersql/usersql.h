/* Reads user SQL from files, directories, standard input, a dbt project or SHOW CREATE output into one list of
 * statements in deployment order. */
#pragma once

#include "harness/script/slt.h"

constexpr size_t USERSQL_MAX_BYTES = (size_t)64 << 20;
constexpr size_t USERSQL_MAX_STATEMENTS = 1'000'000;

/* What a sqllogictest record asserts about its statement. */
typedef enum ExpectedOutcome : unsigned char {
    EXPECTED_NOTHING, /* the statement is not from such a record */
    EXPECTED_SUCCESS,
    EXPECTED_ERROR,
    EXPECTED_EITHER,
} ExpectedOutcome;

/* Marks SQL that the deployment runs, but whose text is not known. */
typedef struct Omission {
    const char *reason;
    const char *name; /* the last part of the name of the object that it creates; null if it may create anything */
    bool is_external; /* the input only expects the object to exist, and the statement is a query that tests that */
} Omission;

typedef struct UserStatement {
    const char *sql; /* from the first token, without the semicolon; not NUL-terminated */
    size_t len;
    const char *file;
    size_t line, column;           /* 1-based position of sql[prefix_len] in the file, in characters */
    size_t prefix_len, suffix_len; /* bytes that are not in the file, such as dbt's CREATE before a query */
    const char *origin;            /* the template from which dbt compiled `file`, or null */
    const Omission *omission;      /* if set, `sql` is incomplete or empty, and must not be analyzed */
    const char *placeholder;       /* the first one that has no value, if all such are inside quotes; or null */
    const char *accepted_bugs;     /* the space-separated names in its `rwconform: accept` comments, or null */
    bool implicit;                 /* set-up that the input assumes; reported only if it has a `file` and may fail */
    bool is_context;               /* implicit because its file is not selected, and never reported */
    bool ends_session;             /* the tool reconnects after it */

    /* From a sqllogictest record: */
    ExpectedOutcome expected;
    bool continues_record, has_successor; /* the record has an earlier statement; a later one */
    bool other_database;
    unsigned connection;
} UserStatement;
typedef Vec(UserStatement) UserStatements;

/* The files that the migration tool does not apply for one reason. */
typedef struct SkippedFiles {
    const char *reason;
    Strings paths;
} SkippedFiles;

/* `UserSql input = {.arena = a}` */
typedef struct UserSql {
    Arena *arena;
    SltOptions slt;       /* its `values` also apply to the placeholders of the other formats */
    Release release;      /* selects among the responses by version in a .slt file */
    bool ignores_cases;   /* do not read .slt files */
    const char *database; /* the database that the user or else the input specifies, or null */

    UserStatements statements;
    Vec(UserStatements) cases; /* one for each .slt file; independent of each other and of `statements` */
    Vec(SkippedFiles) skipped;
    Map files;         /* the canonical path of each file that was read or skipped */
    Map included;      /* the canonical path of each file that another one includes */
    unsigned depth;    /* of the includes that are being read */
    size_t bytes;      /* read so far */
    const char *error; /* one-line message, set when a function returns false */
} UserSql;

/* Appends the statements of each of `paths`; `-` is standard input. A directory is read as its migration tool would
 * apply it; docs/inputs.md has the rules. */
[[nodiscard]] bool usersql_read(UserSql *input, char *const *paths, size_t count);
/* Returns whether `path` was read or skipped. */
[[nodiscard]] bool usersql_has_file(UserSql *input, const char *path);
/* Turns the statements that come from none of the files and directories `selected` into context. */
void usersql_select(UserSql *input, const Strings *selected);

/* Appends an implicit statement, which has no source file. */
[[gnu::format(printf, 2, 3)]] void usersql_add_implicit(UserSql *input, const char *format, ...);
/* Returns one sentence for each reason for which files were skipped. */
[[nodiscard]] Strings usersql_list_skipped(const UserSql *input, bool abbreviate);

/* Internal interface shared by the input readers. */
#pragma once

#include "harness/usersql/usersql.h"

/* Groups of statements; reordering keeps each group contiguous. */
typedef Vec(UserStatements) Units;

/* usersql.c */
[[gnu::format(printf, 2, 3)]] bool usersql_fail(UserSql *input, const char *format, ...);
/* Adds `path` to `input->files`. */
void usersql_add_file(UserSql *input, const char *path);
/* Records that the migration tool does not apply `path`. `reason` is a short phrase, such as "down migration". */
void usersql_skip_file(UserSql *input, const char *path, const char *reason);
/* Returns the entry for SQL in `file` that cannot be analyzed. `name` is as in Omission. */
[[nodiscard]] UserStatement build_omission(UserSql *input, const char *file, const char *name, const char *reason);
/* Returns the absolute form of `path`, with its symbolic links resolved if it exists. */
[[nodiscard]] const char *canonicalize_path(Arena *a, const char *path);
/* Returns `path` relative to the current directory if it is below it. */
[[nodiscard]] const char *shorten_path(Arena *a, const char *path);
/* Returns whether the canonical `path`, or a directory above it, is a key of `paths`. */
[[nodiscard]] bool is_under_any(const Map *paths, const char *path);
[[nodiscard]] const char *get_base_name(const char *path);

/* placeholders.c */
typedef struct Placeholders {
    const char *prefix, *suffix; /* a null prefix turns the replacement off */
    Map values;                  /* by lowercase name; `--define` overrides them */
} Placeholders;
/* Returns `text` with each placeholder that has a value replaced. A null `syntax` means `${name}`. */
[[nodiscard]] const char *replace_placeholders(UserSql *input, const Placeholders *syntax, const char *text);
/* Returns the text to put after the SQL `before` for the placeholder `name`: `value`, unless it is a credential. */
[[nodiscard]] const char *mask_credential(const char *before, size_t len, const char *name, const char *value);
/* Sets the `omission` or the `placeholder` of `s` if it still has a placeholder or a template expression. */
void mark_placeholders(Arena *a, const Placeholders *syntax, UserStatement *s);

/* file.c */
/* Returns the UTF-8 file `text` without a BOM. If its lines end with CR alone, changes that to LF in place. */
[[nodiscard]] char *normalize_file_text(char *text);
/* Returns the normalized contents of `path`, or null. */
[[nodiscard]] char *text_file_read(UserSql *input, const char *path);
/* Appends the statements of `path` to `out`. `syntax` is as for replace_placeholders(). */
[[nodiscard]] bool sql_file_read(UserSql *input, const char *path, const Placeholders *syntax, UserStatements *out);
/* Like sql_file_read(), for `text`, the contents of `path`, which it modifies. */
[[nodiscard]] bool sql_file_split(UserSql *input, const char *path, char *text, const Placeholders *syntax,
                                  UserStatements *out);
/* Appends the statements of `text`, which is plain SQL from the file `name`, to `out`. */
[[nodiscard]] bool sql_text_split(UserSql *input, const char *name, const char *text, UserStatements *out);
/* Adds the names in the `rwconform: accept` comments among the `len` bytes of `comments` to `s`. */
void read_accepted_bugs(Arena *a, const char *comments, size_t len, UserStatement *s);

/* Adds the sqllogictest file `path` to `input->cases`. If `is_one_of_many`, an invalid file is an omission. */
[[nodiscard]] bool slt_file_read(UserSql *input, const char *path, bool is_one_of_many);
/* Appends the statements of `units` to `out` in stable dependency order. */
void units_add_by_dependency(Arena *a, const Units *units, UserStatements *out);

[[nodiscard]] bool is_show_create_output(const char *text);
[[nodiscard]] UserStatements show_create_split(Arena *a, const char *file, char *text);

/* migrations.c */
typedef struct DirectoryListing {
    Strings files;        /* at any depth, sorted, except hidden ones and those of dbt projects */
    Strings dbt_projects; /* their directories */
} DirectoryListing;
[[nodiscard]] bool list_directory(UserSql *input, const char *directory, DirectoryListing *listing);
[[nodiscard]] bool has_sql_suffix(const char *path);
/* Compares like strcmp, but numbers by value. */
[[nodiscard]] int compare_versions(const char *a, const char *b);
/* Returns whether `path` undoes a migration. */
[[nodiscard]] bool is_down_migration(Arena *a, const char *path);
/* Adds the .sql files among `files`, which are in `directory`, in the order of their numbers or dependencies. */
[[nodiscard]] bool migrations_read(UserSql *input, const char *directory, const Strings *files);
/* Overwrites with spaces the down migration that goose, dbmate, sql-migrate and tern keep in the same file. */
void blank_down_sections(Arena *a, char *text);

/* flyway.c */
typedef enum ReadResult { READ_FAILED, READ_DONE, READ_OTHER_LAYOUT } ReadResult;
/* Adds the migrations of `directory`, which has `files`, if it is a Flyway location or project. */
[[nodiscard]] ReadResult flyway_read(UserSql *input, const char *directory, const Strings *files);
/* Adds the one file `path`, with the configuration of its Flyway project if it is a Flyway migration. */
[[nodiscard]] ReadResult flyway_read_file(UserSql *input, const char *path);

/* dbt.c */
/* Returns the path that the manifest has or would have, if `path` is in a dbt project or its target; else null. */
[[nodiscard]] const char *dbt_find_manifest(Arena *a, const char *path);
/* Adds what `dbt build` runs. The nodes outside all of `paths` are context. */
[[nodiscard]] bool dbt_read(UserSql *input, const char *manifest, char *const *paths, size_t count);

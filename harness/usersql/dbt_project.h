/* Internal interface of the dbt reader. A node is an entry of the manifest. */
#pragma once

#include "harness/usersql/private.h"

#include <jansson.h>

typedef struct DbtProject {
    UserSql *input;
    const char *target;         /* the canonical directory of the manifest */
    const char *root;           /* the canonical directory of dbt_project.yml, or null if it was not found */
    const char *name;           /* of the root package; "" if the manifest does not say */
    const char *default_schema; /* `target.schema`, or null */
    json_t *manifest;
    Map nodes_by_name; /* by `ref:NAME`, `ref:PACKAGE:NAME`, `source:SOURCE:TABLE` or `function:NAME` */
    Map selected;      /* the canonical paths that the user specified */
    Map sources;       /* the ids of the sources that were tested */
} DbtProject;

/* Returns "" unless the value of `key` is a string. */
[[nodiscard]] const char *dbt_get_text(const json_t *object, const char *key);
/* Returns the entry `key` in the config of `node`, or null if it is absent or JSON null. */
[[nodiscard]] json_t *dbt_get_config(const json_t *node, const char *key);
/* Returns the quoted three-part name of `node`. */
[[nodiscard]] const char *dbt_format_relation(Arena *a, const json_t *node);

/* dbt_jinja.c */
void dbt_index_node(DbtProject *p, json_t *node);
/* Renders the Jinja expressions in `text` that name a relation or a variable, for `node`, and keeps the others. */
[[nodiscard]] const char *dbt_render(const DbtProject *p, const json_t *node, const char *text);
/* Returns the name of a node that `text` references although `node` does not depend on it, or null. */
[[nodiscard]] const char *dbt_find_undeclared_ref(const DbtProject *p, const json_t *node, const char *text);

/* dbt_ddl.c: the SQL that dbt-risingwave generates. */
typedef struct DbtWrapper {
    const char *prefix, *suffix; /* of the compiled code; a null suffix means that the code is not used */
    const char *error;           /* why they are not known, or null */
} DbtWrapper;
[[nodiscard]] DbtWrapper dbt_build_wrapper(const DbtProject *p, const json_t *node, const char *code);
/* Returns the `sql_header` of `node`, and a SET for each session variable in its config. */
[[nodiscard]] const char *dbt_build_header(const DbtProject *p, const json_t *node);
/* Returns a CREATE INDEX for each entry of `indexes`. */
[[nodiscard]] const char *dbt_build_indexes(Arena *a, const json_t *node);

/* dbt_seed.c: returns the CREATE TABLE of the seed `node`, whose file has the text `csv`; null if that is empty. */
[[nodiscard]] const char *dbt_build_seed_table(Arena *a, const json_t *node, const char *csv);

/* Reads the statements of a sqllogictest file, each with the outcome that its record expects. */
#include "harness/usersql/private.h"

#include "harness/base/strutil.h"
#include "harness/script/sessions.h"
#include "harness/usersql/load.h"

static ExpectedOutcome get_expected_outcome(const Expect *e)
{
    return e->kind == EXPECT_ERROR ? EXPECTED_ERROR : e->kind == EXPECT_COMPLETED ? EXPECTED_EITHER : EXPECTED_SUCCESS;
}

static bool add_record(UserSql *input, const char *path, const Record *record, UserStatements *out)
{
    Arena *a = input->arena;
    const char *database = input->database ? input->database : "dev";
    const char *sql = expand_placeholders(a, record->step.sql, database, MODEL_KAFKA);
    UserStatements statements = {};
    if (!sql_text_split(input, record->file ? record->file : path, sql, &statements))
        return false;
    vec_each (s, &statements) {
        s->line += record->line;
        s->expected = get_expected_outcome(record_get_expectation(record, input->release));
        s->continues_record = s > statements.items;
        s->has_successor = s < &vec_last(&statements);
        s->connection = record->step.connection;
        s->other_database = record->step.other_database;
        vec_each (comment, &record->comments)
            read_accepted_bugs(a, *comment, strlen(*comment), s);
        if (record->has_variables || s->expected == EXPECTED_SUCCESS)
            mark_placeholders(a, nullptr, s);
    }
    vec_extend(a, out, &statements);
    return true;
}

/* Appends an omission that is not reported itself, and that may create any object. */
static void add_implicit_omission(UserSql *input, const char *path, size_t line, Omission omission, UserStatements *out)
{
    vec_push(input->arena, out,
             (UserStatement){.sql = "",
                             .file = str_move(input->arena, g_utf8_make_valid(path, -1)),
                             .line = line,
                             .column = 1,
                             .omission = arena_copy(input->arena, &omission, sizeof omission),
                             .implicit = true});
}

bool slt_file_read(UserSql *input, const char *path, bool is_one_of_many)
{
    if (input->ignores_cases)
        return true;
    usersql_add_file(input, path);
    Script script = {};
    g_autoptr(GError) error = nullptr;
    UserStatements statements = {};
    if (!script_read(input->arena, path, &input->slt, &script, &error)) {
        if (!is_one_of_many)
            return usersql_fail(input, "%s", error->message);
        script.records.len = 0;
        vec_push(input->arena, &statements,
                 build_omission(input, path, nullptr, str_copy(input->arena, error->message)));
    }
    /* Only a case with a header is known to run in its own database. */
    if (!script.header.len)
        add_implicit_omission(input, path, 1, (Omission){.reason = "other files may run first", .is_external = true},
                              &statements);
    vec_each (record, &script.records) {
        if (!*record->step.sql)
            add_implicit_omission(input, record->file ? record->file : path, record->line,
                                  (Omission){.reason = "it is a `system` command"}, &statements);
        if (record->part != PART_SCAFFOLD && !add_record(input, script.name, record, &statements))
            return false;
    }
    vec_push(input->arena, &input->cases, statements);
    return true;
}

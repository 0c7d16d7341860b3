#include "generators/plain.h"

#include "common/strutil.h"

void plain_format_statement(Text *out, const char *sql, PlaceholderValues values)
{
    for (const char *dollar; (dollar = strchr(sql, '$'));) {
        bool database = str_has_prefix(dollar, CASE_DATABASE), kafka = str_has_prefix(dollar, CASE_KAFKA);
        text_add_n(out, sql, dollar - sql);
        text_add(out, database ? values.database : kafka ? values.kafka : "$");
        sql = dollar + (database ? strlen(CASE_DATABASE) : kafka ? strlen(CASE_KAFKA) : 1);
    }
    text_add(out, sql);
}

void plain_format_schedule(Text *out, const Step *step)
{
    if (step->delay_ms)
        text_printf(out, "-- after %u ms%s\n", step->delay_ms, step->concurrent ? ", concurrently" : "");
    else if (step->concurrent)
        text_add(out, "-- concurrently\n");
    if (step->fault.kind)
        text_printf(out, "-- stands for the injected failure %s\n", fault_format(out->arena, step->fault));
    if (step->topic)
        text_printf(out, "-- its rows are produced to topic %u\n", step->topic);
}

void plain_format_case(Text *out, const Case *c, PlaceholderValues values)
{
    bool has_other_database = false;
    vec_each (step, &c->steps)
        has_other_database |= step->other_database;
    if (has_other_database)
        text_printf(out, "CREATE DATABASE %s_other;\n", values.database);
    text_printf(out, "CREATE DATABASE %s;\nUSE %s;\n", values.database, values.database);

    Step previous = {};
    vec_each (step, &c->steps) {
        if (step->other_database != previous.other_database)
            text_printf(out, "USE %s%s;\n", values.database, step->other_database ? "_other" : "");
        if (step->connection != previous.connection)
            text_printf(out, "-- connection %u\n", step->connection);
        plain_format_schedule(out, step);
        plain_format_statement(out, step->sql, values);
        text_add(out, ";\n");
        previous = *step;
    }

    text_printf(out, "USE dev;\nDROP DATABASE %s;\n", values.database);
    if (has_other_database)
        text_printf(out, "DROP DATABASE %s_other;\n", values.database);
}

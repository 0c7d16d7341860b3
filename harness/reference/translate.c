#include "harness/reference/translate.h"

#include "harness/reference/parse.h"
#include "harness/reference/scope.h"

Translator translator_create(Reference *r, Arena *a, Session *session, const char *sql)
{
    return (Translator){.ctx = create_parser_context(a, sql), .arena = a, .reference = r, .session = session};
}

typedef struct TranslatorStep {
    void (*run)(Translator *t, void *data);
    void *data;
} TranslatorStep;

static void run_translator_step(AnalysisContext *ctx, void *data)
{
    const TranslatorStep *step = data;
    if (ctx->lexed.error)
        raise_unsupported(ctx, "%s", ctx->lexed.error);
    step->run((Translator *)ctx, step->data);
}

bool translator_run(Translator *t, void step(Translator *t, void *data), void *data)
{
    if (try_analysis_step(&t->ctx, run_translator_step, &(TranslatorStep){step, data}))
        return true;
    static const char REASON[] = "the parser does not support the statement";
    g_debug("reference: not translated: %s: %s", t->ctx.prediction->reason, t->ctx.sql);
    mark_skipped(t, REASON);
    mark_nondeterministic(t, REASON);
    clear_error(&t->ctx);
    return false;
}

void mark_skipped(Translator *t, const char *reason)
{
    t->out.skip_reason = t->out.skip_reason ? t->out.skip_reason : reason;
}

void mark_different(Translator *t, Difference difference)
{
    mark_skipped(t, get_difference_info(difference)->reason);
}

void mark_nondeterministic(Translator *t, const char *reason)
{
    t->out.nondeterminism = t->out.nondeterminism ? t->out.nondeterminism : reason;
}

void raise_skip(Translator *t, const char *reason)
{
    mark_skipped(t, reason);
    mark_nondeterministic(t, reason);
    raise_unsupported(&t->ctx, "%s", reason);
}

void record_traits(Translator *t, unsigned traits)
{
    if (traits & TRAIT_ZONED && t->session->has_time_zone)
        mark_different(t, DIFFERENCE_time_zones);
}

void translate_query(Translator *t, SelectSyntax *query)
{
    t->out.shape = analyze_query(t, nullptr, query);
    t->out.sql = print_query(t, query);
}

void require_deterministic_columns(Translator *t, const Shape *shape)
{
    vec_each (column, &shape->columns)
        mark_nondeterministic(t, column->nondeterminism);
}

const char *translate_expression(Translator *t, const Syntax *expression, const RelationState *table, const Type *type)
{
    Scope scope = {};
    if (table) {
        Shape shape = get_relation_shape(t, table);
        scope_add_source(t, &scope, table->name, &shape);
    }
    /* The tree belongs to this translator, which parsed it. */
    analyze_expression(t, &scope, (Syntax *)expression);
    return type ? print_cast(t, expression, type) : print_expression(t, expression);
}

Syntax *create_column_syntax(Translator *t, const char *qualifier, const char *name)
{
    Syntax *s = arena_new(t->arena, Syntax, .kind = name ? SYNTAX_COLUMN : SYNTAX_STAR);
    if (qualifier)
        vec_push(t->arena, &s->names, qualifier);
    if (name)
        vec_push(t->arena, &s->names, name);
    return s;
}

Syntax *create_operator_syntax(Translator *t, const char *name, Syntax *left, Syntax *right)
{
    Syntax *s = arena_new(t->arena, Syntax, .kind = SYNTAX_OPERATOR, .text = name);
    vec_push(t->arena, &s->args, left);
    if (right)
        vec_push(t->arena, &s->args, right);
    return s;
}

Syntax *create_call_syntax(Translator *t, const char *name, Syntax *const arguments[])
{
    Syntax *s = arena_new(t->arena, Syntax, .kind = SYNTAX_CALL);
    vec_push(t->arena, &s->names, name);
    for (; *arguments; arguments++)
        vec_push(t->arena, &s->args, *arguments);
    return s;
}

SelectSyntax *create_select_all(Translator *t, const FromSyntax *item)
{
    SelectSyntax *query = arena_new(t->arena, SelectSyntax, .kind = SELECT_PLAIN);
    vec_push(t->arena, &query->targets, (TargetSyntax){.expression = create_column_syntax(t, nullptr, nullptr)});
    vec_push(t->arena, &query->from, arena_copy(t->arena, item, sizeof *item));
    return query;
}

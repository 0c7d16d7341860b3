/* MATCH_RECOGNIZE. The messages of its errors are not predicted. */
#include "oracle/binder/binder.h"
#include "oracle/parser/match_clause.h"

#include <stdlib.h>

constexpr long MAX_PREV_OFFSET = 100;

/* The scope holds the input's columns, and then a copy of them for each variable and subset. */
typedef struct MatchBinder {
    Binder *b;
    const FromSyntax *item;
    const MatchClause *clause;
    Columns input;
    Map min_distances;   /* the nearest PatternVariable for each name */
    Strings names;       /* of the variables and subsets */
    const char *defined; /* the variable whose definition is being bound */
    Exprs inputs_read;   /* references to the input columns that measures and definitions read */
    BoundFrom *result;
} MatchBinder;

static void reject_clause_if(MatchBinder *m, bool condition, const char *cause, const char *hint)
{
    reject_if(m->b->ctx, condition, get_token_offset(m->b, m->item->token), cause, hint);
}

static Ints bind_key_columns(MatchBinder *m, const Syntax *const *keys, size_t count)
{
    Exprs bound = {};
    for (size_t i = 0; i < count; i++)
        vec_push(m->b->ctx->arena, &bound, bind_expression(m->b, keys[i]));
    return exprs_to_indices(m->b->ctx, bound);
}

/* Evaluates an interval literal or a sum of them. Returns false for any other expression. */
static bool fold_interval(const Expr *e, Interval *span)
{
    if (e->type->kind != TYPE_INTERVAL)
        return false;
    if (!expr_is(e, OP_ADD))
        return e->kind == EXPR_LITERAL && e->text && parse_interval(e->text, span);
    Interval addend = {};
    bool is_known = fold_interval(e->args.items[0], span) && fold_interval(e->args.items[1], &addend);
    for (size_t i = 0; is_known && i < COUNT(span->parts); i++)
        is_known = !__builtin_add_overflow(span->parts[i], addend.parts[i], &span->parts[i]);
    return is_known && span->parts[1] <= INT32_MAX;
}

static void check_within(MatchBinder *m)
{
    AnalysisContext *ctx = m->b->ctx;
    const Expr *bound = bind_expression(m->b, m->clause->within);
    reject_clause_if(m, !expr_is_constant(bound), "The bound of WITHIN must be a constant.", "Write a literal.");
    int64_t number = 0;
    Interval span = {};
    FoldResult folded = expr_is_null(bound)            ? FOLDED_NULL
                        : type_is_integer(bound->type) ? fold_integer(bound, &number)
                                                       : FOLDED_UNKNOWN;
    if (folded == FOLDED_UNKNOWN && !fold_interval(bound, &span))
        raise_unsupported(ctx, "a bound of WITHIN that is neither an integer nor a sum of plain intervals");
    reject_clause_if(
        m, span.parts[0] || span.parts[1] < 0 || span.parts[2] < 0 || (number <= 0 && !span.parts[1] && !span.parts[2]),
        "The bound of WITHIN must be positive, and cannot have months or years.", "Write it in days or seconds.");
    int time = m->result->order.len ? m->result->order.items[0] : -1;
    if (time < 0)
        return;
    const Expr *start = make_column(ctx, time, m->input.items[time].type);
    reject_clause_if(m, !type_equal(build_operator_call(ctx, OP_ADD, EXPRS(ctx, start, bound))->type, start->type),
                     "Adding the bound of WITHIN changes the type of the ORDER BY column.",
                     "Cast the bound, or order by a timestamp.");
}

static void add_variable_range(MatchBinder *m, const char *name)
{
    vec_each (range, &m->b->scope->ranges)
        reject_clause_if(
            m, range->name && strcmp(range->name, name) == 0,
            ctx_printf(m->b->ctx, "The name %s is used twice among the input, the variables and the subsets.", name),
            "Rename one of them.");
    add_range(m->b, (Range){.name = name}, m->input, &(AliasSyntax){});
    vec_push(m->b->ctx->arena, &m->names, name);
}

static void require_variable(MatchBinder *m, const char *name)
{
    reject_clause_if(m, !map_get(&m->min_distances, name),
                     ctx_printf(m->b->ctx, "The pattern has no variable %s.", name), "Correct the name.");
}

static void add_variables(MatchBinder *m)
{
    vec_each (variable, &m->clause->variables) {
        const PatternVariable *nearest = map_get(&m->min_distances, variable->name);
        if (!nearest)
            add_variable_range(m, variable->name);
        if (!nearest || variable->min_distance < nearest->min_distance)
            map_put(m->b->ctx->arena, &m->min_distances, variable->name, variable);
    }
    vec_each (subset, &m->clause->subsets) {
        vec_each (member, &subset->members)
            require_variable(m, *member);
        add_variable_range(m, subset->name);
    }
    if (m->clause->skip_target)
        require_variable(m, m->clause->skip_target);
}

static bool is_call_of(const Syntax *s, const char *names)
{
    return s->kind == SYNTAX_CALL && s->names.len == 1 && str_in_list(s->names.items[0], names);
}

/* Binds `s`, in which every column must be qualified by a variable or a subset if `needs_variable`. */
static const Expr *bind_over_variables(MatchBinder *m, const Syntax *s, bool needs_variable)
{
    AnalysisContext *ctx = m->b->ctx;
    const Expr *e = bind_expression(m->b, s);
    reject_clause_if(m, expr_has(e, EXPR_SUBQUERY), "MEASURES and DEFINE cannot contain a subquery.",
                     "Join it before or after the match.");
    reject_clause_if(m, needs_variable && expr_has(e, EXPR_AGGREGATE), "An aggregate must be a whole measure.",
                     "Make it a measure of its own.");
    if (e->kind_mask & ~(1U << EXPR_COLUMN | 1U << EXPR_LITERAL | 1U << EXPR_CALL))
        raise_unsupported(ctx, "MEASURES or DEFINE with an expression that is not a pure function of the input");
    check_constants(ctx, EXPRS(ctx, e));
    Ints columns = exprs_get_columns(ctx, EXPRS(ctx, e));
    vec_each (column, &columns) {
        int index = *column % (int)m->input.len;
        reject_clause_if(m, needs_variable && index == *column,
                         "A measure must qualify each column by a pattern variable.", "Write variable.column.");
        vec_push(ctx->arena, &m->inputs_read, make_column(ctx, index, m->input.items[index].type));
    }
    return e;
}

static const Type *bind_measure(MatchBinder *m, const Syntax *s)
{
    AnalysisContext *ctx = m->b->ctx;
    if (!is_call_of(s, "classifier count min max sum avg first last prev next"))
        return bind_over_variables(m, s, true)->type;
    const char *name = s->names.items[0];
    bool is_classifier = strcmp(name, "classifier") == 0;
    bool counts_rows = strcmp(name, "count") == 0 && token_is(get_syntax_token(m->b, s) + 2, "*");
    reject_clause_if(m, is_call_of(s, "prev next"), "A measure cannot use PREV or NEXT.",
                     "Use FIRST or LAST of a pattern variable.");
    reject_clause_if(m, has_call_modifiers(s) || s->args.len != (is_classifier || counts_rows ? 0 : 1),
                     ctx_printf(ctx, "In a measure, %s takes %s and no further clause.", name,
                                is_classifier ? "no argument" : "one column"),
                     "Correct the call.");
    if (!s->args.len)
        return get_scalar_type(is_classifier ? TYPE_VARCHAR : TYPE_INT8);
    const Expr *column = bind_over_variables(m, s->args.items[0], true);
    reject_clause_if(m, column->kind != EXPR_COLUMN,
                     ctx_printf(ctx, "In a measure, the argument of %s must be a column.", name),
                     "Write variable.column.");
    return is_call_of(s, "first last") ? column->type : build_aggregate_call(ctx, name, EXPRS(ctx, column))->type;
}

/* Checks a call of PREV, NEXT, FIRST or LAST in a definition, and returns the column that it reads. */
static Syntax *resolve_navigation(MatchBinder *m, const Syntax *s)
{
    bool is_prev = is_call_of(s, "prev");
    Syntax *column = s->args.len ? s->args.items[0] : nullptr;
    reject_clause_if(m, is_call_of(s, "next"), "DEFINE cannot use NEXT.", "Define the following variable with PREV.");
    reject_clause_if(m,
                     has_call_modifiers(s) || !column || column->kind != SYNTAX_COLUMN || s->args.len > 1U + is_prev
                         || (column->names.len == 2 ? !strlist_contains(&m->names, column->names.items[0])
                                                    : !is_prev || column->names.len > 2),
                     "In DEFINE, FIRST and LAST take only variable.column, and PREV takes a column and an offset.",
                     "Correct the call.");
    if (!is_prev || !column)
        return column;
    reject_clause_if(m, column->names.len == 2 && strcmp(column->names.items[0], m->defined) != 0,
                     "PREV can be qualified only by the variable that is being defined.",
                     "Remove the qualifier, or use LAST.");
    const Syntax *given = s->args.len == 2 ? s->args.items[1] : nullptr;
    long offset = !given ? 1
                  : given->kind == SYNTAX_NUMBER && !given->text[strspn(given->text, "0123456789")]
                      ? strtol(given->text, nullptr, 10)
                      : 0;
    reject_clause_if(m, offset < 1 || offset > MAX_PREV_OFFSET, "The offset of PREV must be a number from 1 to 100.",
                     "Correct it.");
    const PatternVariable *variable = map_get(&m->min_distances, m->defined);
    reject_clause_if(
        m, variable->min_distance < (uint64_t)offset,
        ctx_printf(m->b->ctx, "PREV in the definition of %s could read a row before the match.", m->defined),
        "Start the pattern with a variable that is defined as TRUE.");
    Syntax *qualified = arena_new(m->b->ctx->arena, Syntax, .kind = SYNTAX_COLUMN, .token = column->token);
    vec_push(m->b->ctx->arena, &qualified->names, m->defined);
    vec_push(m->b->ctx->arena, &qualified->names, vec_last(&column->names));
    return qualified;
}

/* Returns a copy of `s` with each navigation call replaced by its column. */
static Syntax *replace_navigation(MatchBinder *m, const Syntax *s)
{
    if (is_call_of(s, "prev next first last"))
        return resolve_navigation(m, s);
    Syntax *copy = arena_copy(m->b->ctx->arena, s, sizeof *s);
    copy->operand = s->operand ? replace_navigation(m, s->operand) : nullptr;
    copy->args = (Syntaxes){};
    vec_each (arg, &s->args)
        vec_push(m->b->ctx->arena, &copy->args, replace_navigation(m, *arg));
    return copy;
}

static void bind_definitions(MatchBinder *m)
{
    Map defined = {};
    vec_each (definition, &m->clause->definitions) {
        require_variable(m, definition->name);
        reject_clause_if(m, map_get(&defined, definition->name),
                         ctx_printf(m->b->ctx, "The variable %s is defined twice.", definition->name),
                         "Combine the conditions with AND.");
        map_put(m->b->ctx->arena, &defined, definition->name, m);
        m->defined = definition->name;
        (void)require_boolean(m->b, bind_over_variables(m, replace_navigation(m, definition->expression), false),
                              "DEFINE");
    }
}

/* The planner needs only the type of an output, and which input columns the operator reads. */
static void add_output(MatchBinder *m, Columns *columns, Column column)
{
    AnalysisContext *ctx = m->b->ctx;
    vec_push(ctx->arena, columns, column);
    vec_push(ctx->arena, &m->result->args,
             expr_new(ctx, (Expr){.kind = EXPR_CALL,
                                  .text = "measure",
                                  .type = column.type,
                                  .index = (int)(m->item->token + columns->len),
                                  .args = m->inputs_read}));
    m->inputs_read = (Exprs){};
}

static void bind_clause(AnalysisContext *ctx, void *data)
{
    MatchBinder *m = data;
    const MatchClause *clause = m->clause;
    m->result->partition = bind_key_columns(m, clause->partition.items, clause->partition.len);
    m->result->order = bind_key_columns(m, clause->order.items, clause->order.len);
    if (clause->within)
        check_within(m);
    Columns columns = {};
    for (size_t i = 0; i < clause->partition.len; i++)
        vec_push(ctx->arena, &columns,
                 (Column){.name = ctx_printf(ctx, "partition_%zu", i),
                          .type = bind_expression(m->b, clause->partition.items[i])->type});
    add_variables(m);
    bind_definitions(m);
    vec_each (measure, &clause->measures) {
        reject_clause_if(m, strcmp(measure->name, "_match_id") == 0, "The name _match_id is reserved.",
                         "Rename the measure.");
        add_output(m, &columns, (Column){.name = measure->name, .type = bind_measure(m, measure->expression)});
    }
    add_output(m, &columns, (Column){.name = "_match_id", .type = get_scalar_type(TYPE_INT8), .hidden = true});
    leave_scope(m->b);
    add_range(m->b, (Range){.name = "match_recognize"}, columns, &m->item->alias);
}

BoundFrom *bind_match_recognize(Binder *b, const FromSyntax *f)
{
    AnalysisContext *ctx = b->ctx;
    const Diagnostic *error = &f->match->error;
    reject_if(ctx, error->cause, b->query == b->statement_query ? error->offset : 0, error->cause, error->hint);
    Scope scope;
    enter_scope(b, &scope, false);
    BoundFrom *input = bind_from_item(b, f->left);
    MatchBinder m = {.b = b,
                     .item = f,
                     .clause = f->match,
                     .result = arena_new(ctx->arena, BoundFrom, .kind = BOUND_MATCH, .left = input)};
    vec_extend(ctx->arena, &m.input, &scope.columns);
    b->result->is_deterministic = false;
    run_with_opaque_errors(ctx, bind_clause, &m);
    return m.result;
}

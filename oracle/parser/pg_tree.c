/* Converts libpg_query's raw parse tree to the oracle's AST. No other file may include PostgreSQL's headers.
 * Syntax that PostgreSQL accepts and RisingWave rejects is an error here. */
#include "oracle/parser/pg_text.h"

#include <pg_query.h>

#include <pg_query_internal.h>

#include <nodes/parsenodes.h>
#include <setjmp.h>

typedef struct Converter {
    const PgText *text;
    Arena *arena;
    int depth;
    const char *error;
    jmp_buf exit;
} Converter;

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type and `item` a declarator
#define each(type, item, list)                                                                                     \
    for (type **at_ = (list) ? (type **)(list)->elements : nullptr, **end_ = at_ ? at_ + (list)->length : nullptr, \
              *item;                                                                                               \
         at_ != end_ && (item = *at_, true); at_++)
// NOLINTEND(bugprone-macro-parentheses)

[[noreturn]] static void abort_conversion(Converter *c, const char *construct)
{
    c->error = arena_printf(c->arena, "the oracle does not support %s", construct);
    longjmp(c->exit, 1);
}

static void increase_depth(Converter *c, int levels)
{
    c->depth += levels;
    if (c->depth > MAX_NESTING_DEPTH)
        abort_conversion(c,
                         arena_printf(c->arena, "a query that nests deeper than the limit of %d", MAX_NESTING_DEPTH));
}

static uint32_t get_token_index(const Converter *c, int location)
{
    return c->text->token_by_offset.items[location < 0 ? 0 : location];
}

/* A name that starts with a digit is a placeholder for a token. */
static const char *convert_name(Converter *c, const char *pg_name)
{
    bool is_placeholder = *pg_name >= '1' && *pg_name <= '9';
    return is_placeholder ? c->text->tokens[strtoul(pg_name, nullptr, 10) - 1].value : arena_strdup(c->arena, pg_name);
}

static Strings convert_names(Converter *c, const List *list)
{
    Strings result = {};
    each (Node, item, list)
        if (IsA(item, String))
            vec_push(c->arena, &result, convert_name(c, strVal(item)));
    return result;
}

static bool has_marker_name(const List *list, const char *marker)
{
    return IsA(linitial(list), String) && strcmp(strVal(linitial(list)), marker) == 0;
}

static Syntax *convert_expr(Converter *c, Node *node);
static SelectSyntax *convert_query(Converter *c, Node *node);

static Syntax *create_syntax(Converter *c, SyntaxKind kind, int location, const char *text)
{
    return arena_new(c->arena, Syntax, .kind = kind, .token = get_token_index(c, location), .text = text);
}

static Syntax *append_arg(Converter *c, Syntax *s, Node *arg)
{
    if (arg)
        vec_push(c->arena, &s->args, convert_expr(c, arg));
    return s;
}

static Syntaxes convert_exprs(Converter *c, const List *list)
{
    Syntaxes result = {};
    each (Node, item, list)
        vec_push(c->arena, &result, convert_expr(c, item));
    return result;
}

static Syntax *append_args(Converter *c, Syntax *s, const List *list)
{
    each (Node, item, list)
        append_arg(c, s, item);
    return s;
}

static Syntax *convert_constant(Converter *c, A_Const *n)
{
    if (n->isnull)
        return create_syntax(c, SYNTAX_NULL, n->location, nullptr);
    if (IsA(&n->val, Boolean))
        return create_syntax(c, SYNTAX_BOOL, n->location, n->val.boolval.boolval ? "true" : "false");
    if (IsA(&n->val, String))
        return create_syntax(c, SYNTAX_STRING, n->location, convert_name(c, n->val.sval.sval));
    int number = n->val.ival.ival;
    if (n->location < 0) /* supplied by the grammar, as in FETCH FIRST ROW ONLY */
        return create_syntax(c, SYNTAX_NUMBER, 0, arena_printf(c->arena, "%d", number));
    const char *digits = c->text->tokens[abs(number) - 1].value;
    return create_syntax(c, SYNTAX_NUMBER, n->location, number < 0 ? arena_printf(c->arena, "-%s", digits) : digits);
}

static Syntax *convert_operator_expr(Converter *c, A_Expr *n)
{
    const char *op = arena_strdup(c->arena, strVal(llast(n->name)));
    Syntax *s = append_arg(c, create_syntax(c, SYNTAX_OPERATOR, n->location, op), n->lexpr);
    switch (n->kind) {
    case AEXPR_OP:
    case AEXPR_SIMILAR:
    case AEXPR_LIKE:
    case AEXPR_ILIKE: break;
    case AEXPR_OP_ANY:
    case AEXPR_OP_ALL: s->kind = SYNTAX_ANY; break;
    case AEXPR_DISTINCT: s->text = "is distinct from"; break;
    case AEXPR_NOT_DISTINCT: s->text = "is not distinct from"; break;
    case AEXPR_IN:
    case AEXPR_BETWEEN:
    case AEXPR_NOT_BETWEEN:
        s->kind = n->kind == AEXPR_IN ? SYNTAX_IN : SYNTAX_BETWEEN;
        s->negated = n->kind == AEXPR_NOT_BETWEEN || strcmp(op, "<>") == 0;
        return append_args(c, s, (List *)n->rexpr);
    default: abort_conversion(c, "BETWEEN SYMMETRIC");
    }
    return append_arg(c, s, n->rexpr);
}

/* PostgreSQL flattens a chain of AND or OR; RisingWave builds a left-deep tree. */
static Syntax *convert_bool_expr(Converter *c, BoolExpr *n)
{
    const char *op = n->boolop == AND_EXPR ? "and" : n->boolop == OR_EXPR ? "or" : "not";
    Syntax *s = create_syntax(c, SYNTAX_OPERATOR, n->location, op);
    increase_depth(c, n->args->length);
    each (Node, item, n->args) {
        if (s->args.len == 2) {
            Syntax *left = s;
            s = create_syntax(c, SYNTAX_OPERATOR, n->location, op);
            vec_push(c->arena, &s->args, left);
        }
        append_arg(c, s, item);
        c->depth--;
    }
    return s;
}

static Syntax *convert_cast(Converter *c, TypeCast *n)
{
    uint32_t type = get_token_index(c, n->typeName->location);
    if (!c->text->types[type])
        abort_conversion(c, "a string after a name that RisingWave does not accept as a type");
    Syntax *s = append_arg(c,
                           create_syntax(c, n->location < 0 ? SYNTAX_TYPED : SYNTAX_CAST, n->typeName->location,
                                         c->text->tokens[type].value),
                           n->arg);
    s->type = c->text->types[type];
    return s;
}

static SortSyntaxes convert_sort_keys(Converter *c, const List *list)
{
    SortSyntaxes keys = {};
    each (SortBy, key, list) {
        if (key->useOp)
            abort_conversion(c, "ORDER BY ... USING");
        bool descending = key->sortby_dir == SORTBY_DESC;
        bool nulls_first =
            key->sortby_nulls == SORTBY_NULLS_DEFAULT ? descending : key->sortby_nulls == SORTBY_NULLS_FIRST;
        vec_push(c->arena, &keys, (SortSyntax){convert_expr(c, key->node), descending, nulls_first});
    }
    return keys;
}

static WindowSyntax *convert_window_def(Converter *c, WindowDef *n)
{
    int options = n->frameOptions;
    if (n->refname || options & (FRAMEOPTION_EXCLUDE_GROUP | FRAMEOPTION_EXCLUDE_TIES))
        abort_conversion(c, "a window that extends another, or has EXCLUDE");
    WindowSyntax *w = arena_new(c->arena, WindowSyntax, .name = n->name ? convert_name(c, n->name) : nullptr,
                                .frame_options = options);
    w->partition = convert_exprs(c, n->partitionClause);
    w->order = convert_sort_keys(c, n->orderClause);
    w->unit = !(options & FRAMEOPTION_NONDEFAULT) ? FRAME_DEFAULT
              : options & FRAMEOPTION_ROWS        ? FRAME_ROWS
              : options & FRAMEOPTION_GROUPS      ? FRAME_SESSION /* pg_text.c emits SESSION as GROUPS */
                                                  : FRAME_RANGE;
    w->whole_partition =
        options & FRAMEOPTION_START_UNBOUNDED_PRECEDING && options & FRAMEOPTION_END_UNBOUNDED_FOLLOWING;
    w->has_preceding = options & (FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_START_OFFSET_PRECEDING);
    w->has_following = options & (FRAMEOPTION_END_UNBOUNDED_FOLLOWING | FRAMEOPTION_END_OFFSET_FOLLOWING);
    w->start = convert_expr(c, n->startOffset);
    w->end = convert_expr(c, n->endOffset);
    return w;
}

static Syntax *convert_call(Converter *c, FuncCall *n)
{
    Syntax *s = create_syntax(c, has_marker_name(n->funcname, "@map") ? SYNTAX_MAP : SYNTAX_CALL, n->location, nullptr);
    each (Node, arg, n->args) {
        if (IsA(arg, ColumnRef) && has_marker_name(((ColumnRef *)arg)->fields, "@ignore_nulls"))
            s->ignore_nulls = true;
        else
            append_arg(c, s, arg);
    }
    if (has_marker_name(n->funcname, "@lambda")) {
        s->kind = SYNTAX_LAMBDA;
        vec_each (parameter, &s->args)
            vec_extend(c->arena, &s->names, &(*parameter)->names);
        return s;
    }
    if (has_marker_name(n->funcname, "@secret"))
        s->kind = SYNTAX_SECRET;
    s->names = convert_names(c, n->funcname);
    s->as_aggregate = has_marker_name(n->funcname, "@aggregate");
    if (s->as_aggregate)
        vec_remove(&s->names, 0);
    s->variadic = n->func_variadic;
    s->has_special_syntax = n->funcformat == COERCE_SQL_SYNTAX || token_is(&c->text->tokens[s->token], "substring");
    s->distinct = n->agg_distinct;
    s->within_group = n->agg_within_group;
    s->order = convert_sort_keys(c, n->agg_order);
    s->filter = convert_expr(c, n->agg_filter);
    s->over = n->over ? convert_window_def(c, n->over) : nullptr;
    return s;
}

static Syntax *convert_subquery(Converter *c, SubLink *n)
{
    if (n->operName)
        abort_conversion(c, "ANY or ALL over a subquery");
    SyntaxKind kind = n->subLinkType == EXISTS_SUBLINK  ? SYNTAX_EXISTS
                      : n->subLinkType == ANY_SUBLINK   ? SYNTAX_IN_QUERY
                      : n->subLinkType == ARRAY_SUBLINK ? SYNTAX_ARRAY_QUERY
                                                        : SYNTAX_SCALAR_QUERY;
    Syntax *s = append_arg(c, create_syntax(c, kind, n->location, nullptr), n->testexpr);
    s->query = convert_query(c, n->subselect);
    return s;
}

static Syntax *convert_case_expr(Converter *c, CaseExpr *n)
{
    Syntax *s = create_syntax(c, SYNTAX_CASE, n->location, nullptr);
    s->operand = convert_expr(c, (Node *)n->arg);
    each (CaseWhen, arm, n->args)
        append_arg(c, append_arg(c, s, (Node *)arm->expr), (Node *)arm->result);
    return append_arg(c, s, (Node *)n->defresult);
}

static Syntax *convert_indirection(Converter *c, A_Indirection *n)
{
    increase_depth(c, n->indirection->length);
    Syntax *s = convert_expr(c, n->arg);
    c->depth -= n->indirection->length;
    each (Node, step, n->indirection) {
        Syntax *outer = arena_new(c->arena, Syntax, .kind = SYNTAX_FIELD, .token = s->token);
        vec_push(c->arena, &outer->args, s);
        if (IsA(step, A_Indices)) {
            A_Indices *bounds = (A_Indices *)step;
            outer->kind = bounds->is_slice ? SYNTAX_SLICE : SYNTAX_INDEX;
            append_arg(c, append_arg(c, outer, bounds->lidx), bounds->uidx);
        } else if (s->kind == SYNTAX_INDEX && !token_is(&c->text->tokens[s->args.items[1]->token + 2], ")")) {
            abort_conversion(c, "a field access directly after a subscript");
        } else {
            outer->text = IsA(step, String) ? convert_name(c, strVal(step)) : "*";
        }
        s = outer;
    }
    return s;
}

static Syntax *convert_grouping_set(Converter *c, GroupingSet *n, bool inner)
{
    if (inner != (n->kind == GROUPING_SET_EMPTY))
        abort_conversion(c, "nested grouping sets, or GROUP BY ()");
    Syntax *s = create_syntax(c, inner ? SYNTAX_ROW : SYNTAX_GROUPING, n->location,
                              n->kind == GROUPING_SET_SETS   ? "sets"
                              : n->kind == GROUPING_SET_CUBE ? "cube"
                                                             : "rollup");
    each (Node, item, n->content) {
        Syntax *set = IsA(item, GroupingSet) ? convert_grouping_set(c, (GroupingSet *)item, true)
                      : IsA(item, RowExpr)   ? convert_expr(c, item)
                                             : append_arg(c, create_syntax(c, SYNTAX_ROW, n->location, nullptr), item);
        vec_push(c->arena, &s->args, set);
    }
    return s;
}

static Syntax *convert_column_ref(Converter *c, ColumnRef *n)
{
    Syntax *s = create_syntax(c, IsA(llast(n->fields), A_Star) ? SYNTAX_STAR : SYNTAX_COLUMN, n->location, nullptr);
    s->names = convert_names(c, n->fields);
    c->text->is_column_start[s->token] = s->kind == SYNTAX_COLUMN;
    return s;
}

static Syntax *convert_expr_node(Converter *c, Node *node)
{
    static const char *const TESTS[] = {
        [IS_TRUE] = "is true",           [IS_NOT_TRUE] = "is not true", [IS_FALSE] = "is false",
        [IS_NOT_FALSE] = "is not false", [IS_UNKNOWN] = "is unknown",   [IS_NOT_UNKNOWN] = "is not unknown",
    };
    switch (nodeTag(node)) {
    case T_ColumnRef: return convert_column_ref(c, (ColumnRef *)node);
    case T_A_Const: return convert_constant(c, (A_Const *)node);
    case T_A_Expr: return convert_operator_expr(c, (A_Expr *)node);
    case T_BoolExpr: return convert_bool_expr(c, (BoolExpr *)node);
    case T_TypeCast: return convert_cast(c, (TypeCast *)node);
    case T_FuncCall: return convert_call(c, (FuncCall *)node);
    case T_SubLink: return convert_subquery(c, (SubLink *)node);
    case T_CaseExpr: return convert_case_expr(c, (CaseExpr *)node);
    case T_A_Indirection: return convert_indirection(c, (A_Indirection *)node);
    case T_GroupingSet: return convert_grouping_set(c, (GroupingSet *)node, false);
    case T_RowExpr:
        return append_args(c, create_syntax(c, SYNTAX_ROW, ((RowExpr *)node)->location, nullptr),
                           ((RowExpr *)node)->args);
    case T_A_ArrayExpr:
        return append_args(c, create_syntax(c, SYNTAX_ARRAY, ((A_ArrayExpr *)node)->location, nullptr),
                           ((A_ArrayExpr *)node)->elements);
    case T_NullTest: {
        NullTest *n = (NullTest *)node;
        return append_arg(
            c, create_syntax(c, SYNTAX_OPERATOR, n->location, n->nulltesttype == IS_NULL ? "is null" : "is not null"),
            (Node *)n->arg);
    }
    case T_BooleanTest: {
        BooleanTest *n = (BooleanTest *)node;
        Syntax *s = create_syntax(c, SYNTAX_OPERATOR, n->location, TESTS[n->booltesttype]);
        const Token *after_is = &c->text->tokens[s->token + 1];
        if (token_is(after_is + token_is(after_is, "not"), "json"))
            s->text = token_is(after_is, "not") ? "is not json" : "is json";
        return append_arg(c, s, (Node *)n->arg);
    }
    default: abort_conversion(c, "this kind of expression");
    }
}

static Syntax *convert_expr(Converter *c, Node *node)
{
    if (!node)
        return nullptr;
    increase_depth(c, 1);
    Syntax *s = convert_expr_node(c, node);
    c->depth--;
    return s;
}

static AliasSyntax convert_alias(Converter *c, Alias *n)
{
    if (!n || n->aliasname[0] == '@')
        return (AliasSyntax){};
    return (AliasSyntax){convert_name(c, n->aliasname), convert_names(c, n->colnames)};
}

static FromSyntax *convert_from_item(Converter *c, Node *node);

static void convert_range_var(Converter *c, RangeVar *n, FromSyntax *f)
{
    *f = (FromSyntax){.kind = FROM_NAME, .token = get_token_index(c, n->location), .alias = convert_alias(c, n->alias)};
    const char *parts[] = {n->catalogname, n->schemaname, n->relname};
    for (size_t i = 0; i < COUNT(parts); i++)
        if (parts[i])
            vec_push(c->arena, &f->names, convert_name(c, parts[i]));
    const Token *after = &c->text->tokens[f->token + 2 * f->names.len - 1];
    f->proctime = token_is(after, "for") && token_is(after + 1, "system_time") && token_is(after + 4, "proctime");
    f->time_travel = token_is(after, "for") && !f->proctime;
    f->broadcast = c->text->is_broadcast[f->token];
    if (!n->inh || token_is(after, "*"))
        abort_conversion(c, "ONLY or * with a table name");
}

/* The raw tree has no location for the JOIN keyword, so this searches backward from the right operand. */
static void convert_join_expr(Converter *c, JoinExpr *n, FromSyntax *f)
{
    if (n->alias || n->join_using_alias)
        abort_conversion(c, "an alias on a join");
    f->kind = FROM_JOIN;
    f->left = convert_from_item(c, n->larg);
    f->right = convert_from_item(c, n->rarg);
    f->token = f->left->token;
    f->side = n->jointype == JOIN_LEFT    ? SIDE_LEFT
              : n->jointype == JOIN_RIGHT ? SIDE_RIGHT
              : n->jointype == JOIN_FULL  ? SIDE_FULL
                                          : SIDE_INNER;
    f->natural = n->isNatural;
    f->using = convert_names(c, n->usingClause);
    f->on = convert_expr(c, n->quals);
    const Token *keyword = &c->text->tokens[f->right->token];
    while (keyword > c->text->tokens + 2 && !token_is(keyword, "join"))
        keyword--;
    f->asof = token_is(keyword - 1, "asof") || (token_is(keyword - 1, "left") && token_is(keyword - 2, "asof"));
    if (f->right->kind == FROM_JOIN && !token_is(keyword + 1, "("))
        abort_conversion(c, "a join on the right of a join without parentheses");
}

static bool is_match_marker(const SelectStmt *n)
{
    const Node *first = n->targetList ? ((ResTarget *)linitial(n->targetList))->val : nullptr;
    return first && IsA(first, ColumnRef) && has_marker_name(((const ColumnRef *)first)->fields, "@match");
}

static FromSyntax *convert_from_item(Converter *c, Node *node)
{
    increase_depth(c, 1);
    FromSyntax *f = arena_new(c->arena, FromSyntax);
    if (IsA(node, RangeVar)) {
        convert_range_var(c, (RangeVar *)node, f);
    } else if (IsA(node, JoinExpr)) {
        convert_join_expr(c, (JoinExpr *)node, f);
    } else if (IsA(node, RangeSubselect)) {
        RangeSubselect *n = (RangeSubselect *)node;
        *f = (FromSyntax){.kind = FROM_QUERY,
                          .alias = convert_alias(c, n->alias),
                          .query = convert_query(c, n->subquery),
                          .lateral = n->lateral};
        f->token = f->query->token;
        if (is_match_marker((SelectStmt *)n->subquery))
            *f = (FromSyntax){.kind = FROM_MATCH,
                              .token = f->token,
                              .alias = f->alias,
                              .match = c->text->match_clauses[f->token],
                              .left = f->query->from.items[0]};
    } else if (IsA(node, RangeFunction)) {
        RangeFunction *n = (RangeFunction *)node;
        if (n->lateral || n->is_rowsfrom || n->coldeflist)
            abort_conversion(c, "LATERAL or column types on a function in FROM");
        *f = (FromSyntax){.kind = FROM_FUNCTION,
                          .alias = convert_alias(c, n->alias),
                          .call = convert_expr(c, linitial((List *)linitial(n->functions))),
                          .ordinality = n->ordinality};
        f->token = f->call->token;
        if (f->call->kind != SYNTAX_CALL || f->call->distinct || f->call->order.len || f->call->has_special_syntax)
            abort_conversion(c, "this kind of function in FROM");
    } else {
        abort_conversion(c, "this kind of FROM item");
    }
    c->depth--;
    return f;
}

/* The only FROM item of a SELECT synthesized by `pg_text.c`, if its alias is `marker`; else null. */
static Node *find_marked_item(SelectStmt *n, const char *marker)
{
    Node *item = !n->targetList && list_length(n->fromClause) == 1 ? linitial(n->fromClause) : nullptr;
    Alias *a = !item                       ? nullptr
               : IsA(item, RangeVar)       ? ((RangeVar *)item)->alias
               : IsA(item, RangeSubselect) ? ((RangeSubselect *)item)->alias
                                           : nullptr;
    return a && strcmp(a->aliasname, marker) == 0 && !n->whereClause && !n->groupClause && !n->havingClause
                   && !n->windowClause
               ? item
               : nullptr;
}

static void convert_ctes(Converter *c, WithClause *n, SelectSyntax *s)
{
    s->recursive = n->recursive;
    each (CommonTableExpr, cte, n->ctes) {
        if (!IsA(cte->ctequery, SelectStmt))
            abort_conversion(c, "a CTE that is not a query");
        CteSyntax converted = {.alias = {convert_name(c, cte->ctename), convert_names(c, cte->aliascolnames)}};
        Node *changelog = find_marked_item((SelectStmt *)cte->ctequery, "@changelog");
        if (changelog)
            converted.changelog = convert_from_item(c, changelog);
        else
            converted.query = convert_query(c, cte->ctequery);
        vec_push(c->arena, &s->ctes, converted);
    }
    s->token = get_token_index(c, n->location);
}

static void convert_plain_select(Converter *c, SelectStmt *n, SelectSyntax *s)
{
    if (!n->targetList || n->groupDistinct)
        abort_conversion(c, "an empty select list, or GROUP BY DISTINCT");
    s->token = get_token_index(c, ((ResTarget *)linitial(n->targetList))->location);
    each (ResTarget, target, n->targetList) {
        Syntax *e = convert_expr(c, target->val);
        if (IsA(target->val, FuncCall) && has_marker_name(((FuncCall *)target->val)->funcname, "@except")
            && s->targets.len)
            vec_last(&s->targets).expression->args = e->args;
        else
            vec_push(c->arena, &s->targets,
                     (TargetSyntax){e, target->name ? convert_name(c, target->name) : nullptr,
                                    get_token_index(c, target->location)});
    }
    s->distinct = n->distinctClause && !linitial(n->distinctClause);
    if (!s->distinct)
        s->distinct_on = convert_exprs(c, n->distinctClause);
    each (Node, item, n->fromClause)
        vec_push(c->arena, &s->from, convert_from_item(c, item));
    s->where = convert_expr(c, n->whereClause);
    s->group = convert_exprs(c, n->groupClause);
    s->having = convert_expr(c, n->havingClause);
    each (WindowDef, w, n->windowClause)
        vec_push(c->arena, &s->windows, convert_window_def(c, w));
}

static void convert_set_operation(Converter *c, SelectStmt *n, SelectSyntax *s)
{
    s->kind = n->op == SETOP_UNION ? SELECT_UNION : n->op == SETOP_INTERSECT ? SELECT_INTERSECT : SELECT_EXCEPT;
    s->all = n->all;
    s->left = convert_query(c, (Node *)n->larg);
    s->right = convert_query(c, (Node *)n->rarg);
    s->token = s->left->token;
    const Token *t = &c->text->tokens[s->right->token];
    while (t > c->text->tokens && !token_is(t, "union") && !token_is(t, "intersect") && !token_is(t, "except"))
        t--;
    t += 1 + (token_is(t + 1, "all") || token_is(t + 1, "distinct"));
    s->corresponding = token_is(t, "corresponding");
    if (s->corresponding && token_is(t + 1, "by"))
        for (t += 3; t->kind != TOKEN_END && !token_is(t - 1, ")"); t += 1 + (t[1].kind != TOKEN_END))
            vec_push(c->arena, &s->corresponding_by, t->value);
}

static SelectSyntax *convert_query(Converter *c, Node *node)
{
    SelectStmt *n = (SelectStmt *)node;
    if (!IsA(node, SelectStmt) || n->intoClause || n->lockingClause)
        abort_conversion(c, "SELECT INTO, FOR UPDATE, or a statement that is not a query");
    increase_depth(c, 1);
    SelectSyntax *s = arena_new(c->arena, SelectSyntax);
    Node *nested = find_marked_item(n, "@nested");
    if (nested) {
        s->kind = SELECT_NESTED;
        s->left = convert_query(c, ((RangeSubselect *)nested)->subquery);
        s->token = s->left->token;
    } else if (n->op != SETOP_NONE) {
        convert_set_operation(c, n, s);
    } else if (n->valuesLists) {
        s->kind = SELECT_VALUES;
        each (List, row, n->valuesLists)
            vec_push(c->arena, &s->rows, append_args(c, create_syntax(c, SYNTAX_ROW, 0, nullptr), row));
        s->token = s->rows.items[0]->args.items[0]->token;
    } else {
        convert_plain_select(c, n, s);
    }
    if (n->withClause)
        convert_ctes(c, n->withClause, s);
    s->order = convert_sort_keys(c, n->sortClause);
    s->limit = convert_expr(c, n->limitCount);
    s->offset = convert_expr(c, n->limitOffset);
    /* In libpg_query 15 the LimitOption values differ from its headers, so detect WITH TIES from the tokens. */
    const Token *t =
        s->limit ? &c->text->tokens[s->order.len ? vec_last(&s->order).expression->token : s->token] : nullptr;
    for (int paren_depth = 0; t && t->kind != TOKEN_END && !s->with_ties
                              && !(paren_depth <= 0 && (token_is(t, "limit") || token_is(t, "only")));
         t++) {
        paren_depth += token_is(t, "(") - token_is(t, ")");
        s->with_ties = paren_depth <= 0 && token_is(t, "with") && token_is(t + 1, "ties");
    }
    c->depth--;
    return s;
}

static SelectSyntax *convert_tree(Converter *c, const List *statements)
{
    if (setjmp(c->exit))
        return nullptr;
    if (list_length(statements) != 1)
        abort_conversion(c, "an empty query");
    return convert_query(c, ((RawStmt *)linitial(statements))->stmt);
}

SelectSyntax *parse_pg_text(const PgText *text, const char **error, bool *is_syntax_error)
{
    Converter c = {.text = text, .arena = text->arena};
    MemoryContext context = pg_query_enter_memory_context();
#if PG_VERSION_NUM >= 160000
    PgQueryInternalParsetreeAndError parsed = pg_query_raw_parse(text->text, 0);
#else
    PgQueryInternalParsetreeAndError parsed = pg_query_raw_parse(text->text);
#endif
    SelectSyntax *select = parsed.error ? nullptr : convert_tree(&c, parsed.tree);
    *is_syntax_error = parsed.error;
    if (parsed.error) {
        size_t error_offset = parsed.error->cursorpos > 0 ? (size_t)parsed.error->cursorpos - 1 : 0;
        c.error = error_offset < text->token_by_offset.len
                      ? arena_printf(c.arena, "the query cannot be parsed at `%s`",
                                     text->tokens[text->token_by_offset.items[error_offset]].value)
                      : "the query cannot be parsed: unexpected end of input";
        pg_query_free_error(parsed.error);
    }
    free(parsed.stderr_buffer);
    pg_query_exit_memory_context(context);
    *error = c.error;
    return select;
}

#include "harness/reference/scope.h"

#include "common/text.h"
#include "harness/reference/functions.h"

Source *scope_add_source(Translator *t, Scope *scope, const char *qualifier, const Shape *shape)
{
    Source *source = arena_new(t->arena, Source, .has_key = shape->has_key);
    vec_each (column, &shape->columns) {
        vec_push(t->arena, &source->fields, arena_new(t->arena, Field, *column, source));
        vec_push(t->arena, &scope->bindings, (Binding){.qualifier = qualifier, .field = vec_last(&source->fields)});
    }
    vec_push(t->arena, &scope->sources, source);
    return source;
}

Field *scope_find_field(const Scope *scope, const Strings *names, bool searches_outer)
{
    const char *qualifier = names->len > 1 ? names->items[names->len - 2] : nullptr;
    for (; scope; scope = searches_outer ? scope->outer : nullptr)
        for (size_t i = scope->bindings.len; i-- > 0;) {
            const Binding *b = &scope->bindings.items[i];
            if (g_str_equal(b->field->column.name, vec_last(names))
                && (qualifier ? g_strcmp0(b->qualifier, qualifier) == 0 : !b->needs_qualifier))
                return b->field;
        }
    return nullptr;
}

Term create_term(const Scope *scope, Syntax *expression)
{
    Field *field = expression->kind == SYNTAX_COLUMN ? scope_find_field(scope, &expression->names, true) : nullptr;
    return (Term){.field = field, .expression = expression};
}

void add_expression_terms(Translator *t, const Scope *scope, Terms *terms, const Syntaxes *expressions)
{
    vec_each (expression, expressions)
        vec_push(t->arena, terms, create_term(scope, *expression));
}

void add_sort_terms(Translator *t, const Scope *scope, Terms *terms, const SortSyntaxes *keys)
{
    vec_each (key, keys)
        vec_push(t->arena, terms, create_term(scope, key->expression));
}

Shape get_relation_shape(Translator *t, const RelationState *relation)
{
    Shape shape = {.has_key = relation->has_key};
    vec_each (column, &relation->columns)
        vec_push(t->arena, &shape.columns, column->output);
    return shape;
}

void apply_column_aliases(Shape *shape, const Strings *names)
{
    for (size_t i = 0; i < MIN(names->len, shape->columns.len); i++)
        shape->columns.items[i].name = names->items[i];
}

const char *format_fingerprint(Translator *t, const Scope *scope, Term term)
{
    const Syntax *s = term.expression;
    if (term.field)
        return arena_printf(t->arena, "%p", (void *)term.field);
    /* Such a node is equal only to itself or to one with the same text, which resolves alike in one scope. */
    if (s->query || s->over || s->filter || s->order.len || s->kind == SYNTAX_ANY || s->kind == SYNTAX_SLICE
        || s->kind == SYNTAX_TYPED)
        return print_expression(t, s);
    Text text = {.arena = t->arena};
    text_printf(&text, "(%d %d %d %s %s ", s->kind, s->negated, s->distinct, strlist_join(t->arena, &s->names, "."),
                s->type ? format_type_name(t->arena, s->type) : "");
    text_add_quoted(&text, s->text ? s->text : "", '\'');
    if (s->operand)
        text_add(&text, format_fingerprint(t, scope, create_term(scope, s->operand)));
    vec_each (argument, &s->args)
        text_printf(&text, " %s", format_fingerprint(t, scope, create_term(scope, *argument)));
    text_add_char(&text, ')');
    return text_str(&text);
}

static bool contains_term(const Determinant *d, Term term)
{
    return strlist_contains(&d->fingerprints, format_fingerprint(d->translator, d->scope, term));
}

static bool contains_key(const Determinant *d, const Source *source)
{
    vec_each (field, &source->fields)
        if ((*field)->column.is_key && !contains_term(d, (Term){.field = *field}))
            return false;
    return source->has_key;
}

static bool is_field_determined(const Determinant *d, const Field *field)
{
    vec_each (binding, &d->scope->bindings)
        if (binding->field == field)
            return field->source && !field->source->is_dependent && contains_key(d, field->source);
    return true; /* an outer reference */
}

static bool are_terms_determined(const Determinant *d, const Terms *terms)
{
    vec_each (term, terms)
        if (!is_determined(d, *term))
            return false;
    return true;
}

bool is_determined(const Determinant *d, Term term)
{
    if (d->is_unique || contains_term(d, term))
        return true;
    if (term.field)
        return is_field_determined(d, term.field);
    Translator *t = d->translator;
    const Syntax *s = term.expression;
    unsigned flags = s->kind == SYNTAX_CALL ? find_function_info(s)->flags : 0;
    if (s->query || flags & FUNCTION_SET || (!s->over && flags & FUNCTION_AGGREGATE))
        return false;
    Terms parts = {};
    add_expression_terms(t, d->scope, &parts, &s->args);
    if (s->operand)
        vec_push(t->arena, &parts, create_term(d->scope, s->operand));
    if (s->over) {
        /* Its value for tied rows differs unless they are peers, which no frame of rows separates. */
        if (is_order_sensitive_window(s))
            return false;
        parts.len = 0;
        add_expression_terms(t, d->scope, &parts, &s->over->partition);
        add_sort_terms(t, d->scope, &parts, &s->over->order);
    }
    return are_terms_determined(d, &parts);
}

Determinant build_determinant(Translator *t, const Scope *scope, const Terms *terms)
{
    Determinant d = {.translator = t, .scope = scope};
    vec_each (term, terms)
        vec_push(t->arena, &d.fingerprints, format_fingerprint(t, scope, *term));
    bool is_unique = !scope->is_regrouped || (scope->has_row_key && are_terms_determined(&d, &scope->row_key));
    vec_each (source, &scope->sources)
        is_unique &= scope->is_regrouped || contains_key(&d, *source);
    d.is_unique = is_unique && !scope->has_set_function;
    return d;
}

/* The query AST. It uses no other oracle header, because their identifiers clash with PostgreSQL's headers. */
#pragma once

#include "common/vec.h"

#include <stdint.h>

typedef struct Syntax Syntax;
typedef struct SelectSyntax SelectSyntax;
typedef struct FromSyntax FromSyntax;
typedef Vec(Syntax *) Syntaxes;

typedef enum SyntaxKind {
    SYNTAX_NUMBER, /* text */
    SYNTAX_STRING, /* text */
    SYNTAX_BOOL,   /* text: true or false */
    SYNTAX_NULL,
    SYNTAX_COLUMN,   /* names */
    SYNTAX_STAR,     /* names, then `*`; args are the columns of EXCEPT */
    SYNTAX_FIELD,    /* (args[0]).text, where text may be `*` */
    SYNTAX_OPERATOR, /* text, with one or two args; also `and`, `or`, `not` and the `is ...` tests */
    SYNTAX_ANY,      /* args[0] text ANY (args[1]); ALL too */
    SYNTAX_BETWEEN,  /* args[0] between the other two */
    SYNTAX_IN,       /* args[0] in the rest */
    SYNTAX_CASE,     /* args: alternating WHEN and THEN, then an optional ELSE; `operand` for a simple CASE */
    SYNTAX_CAST,     /* args[0] to `type`; text is the first word of the type name */
    SYNTAX_TYPED,    /* type 'args[0]' */
    SYNTAX_CALL,     /* names(args) */
    SYNTAX_LAMBDA,   /* |names|; the next argument is its body */
    SYNTAX_SECRET,   /* SECRET args[0], which is a SYNTAX_COLUMN */
    SYNTAX_SCALAR_QUERY,
    SYNTAX_EXISTS,
    SYNTAX_IN_QUERY, /* args[0] IN query */
    SYNTAX_ARRAY_QUERY,
    SYNTAX_ARRAY,
    SYNTAX_ROW,
    SYNTAX_MAP,      /* args: alternating keys and values */
    SYNTAX_INDEX,    /* args[0][args[1]] */
    SYNTAX_SLICE,    /* args[0][the bounds that are present] */
    SYNTAX_GROUPING, /* text: sets, rollup or cube; each of args is a SYNTAX_ROW */
} SyntaxKind;

typedef struct SortSyntax {
    Syntax *expression;
    bool descending, nulls_first;
} SortSyntax;
typedef Vec(SortSyntax) SortSyntaxes;

typedef enum FrameUnit { FRAME_DEFAULT, FRAME_ROWS, FRAME_RANGE, FRAME_SESSION } FrameUnit;

typedef struct WindowSyntax {
    const char *name; /* the name in its definition, or the name that OVER references */
    Syntaxes partition;
    SortSyntaxes order;
    FrameUnit unit;
    bool whole_partition;              /* the frame is unbounded at both ends */
    bool has_preceding, has_following; /* the frame starts before, or ends after, the current row */
    Syntax *start, *end;               /* the frame's offsets */
    int frame_options;                 /* PostgreSQL's FRAMEOPTION bits; distinguishes frames */
} WindowSyntax;

struct Syntax {
    SyntaxKind kind;
    uint32_t token; /* index of one of its tokens that is outside its subqueries or starts one */
    const char *text;
    Strings names;
    Syntaxes args;
    bool negated;
    const struct Type *type;
    Syntax *operand;
    SelectSyntax *query;
    /* For a call: */
    bool distinct, ignore_nulls, within_group, variadic;
    bool as_aggregate;       /* AGGREGATE:name(...) */
    bool has_special_syntax; /* such as SUBSTRING(a FROM b) */
    SortSyntaxes order;
    Syntax *filter;
    WindowSyntax *over;
};

typedef struct AliasSyntax {
    const char *name; /* null without an alias */
    Strings columns;
} AliasSyntax;

typedef enum FromKind { FROM_NAME, FROM_QUERY, FROM_FUNCTION, FROM_JOIN, FROM_MATCH } FromKind;
typedef enum JoinSide { SIDE_INNER, SIDE_LEFT, SIDE_RIGHT, SIDE_FULL } JoinSide;

struct FromSyntax {
    FromKind kind;
    uint32_t token; /* index of its first token, ignoring leading parentheses and keywords */
    AliasSyntax alias;
    Strings names;
    bool proctime;    /* FOR SYSTEM_TIME AS OF PROCTIME() */
    bool time_travel; /* any other FOR SYSTEM_TIME or FOR SYSTEM_VERSION clause */
    bool broadcast;   /* the right table of a BROADCAST join */
    SelectSyntax *query;
    bool lateral;
    Syntax *call;
    bool ordinality;
    const struct MatchClause *match; /* applies to `left` */
    FromSyntax *left, *right;
    JoinSide side;
    bool asof, natural;
    Strings using;
    Syntax *on;
};

typedef struct TargetSyntax {
    Syntax *expression;
    const char *alias;
    uint32_t token; /* index of its first token */
} TargetSyntax;

typedef struct CteSyntax {
    AliasSyntax alias;
    SelectSyntax *query;
    FromSyntax *changelog; /* set instead of `query` */
} CteSyntax;

typedef enum SelectKind {
    SELECT_PLAIN,
    SELECT_VALUES,
    SELECT_NESTED,
    SELECT_UNION,
    SELECT_INTERSECT,
    SELECT_EXCEPT
} SelectKind;

struct SelectSyntax {
    SelectKind kind;
    uint32_t token; /* index of a token in its first select list or row */
    Vec(CteSyntax) ctes;
    bool recursive;
    SortSyntaxes order;
    Syntax *limit, *offset;
    bool with_ties;

    bool distinct;
    Syntaxes distinct_on;
    Vec(TargetSyntax) targets;
    Vec(FromSyntax *) from;
    Syntax *where, *having;
    Syntaxes group;
    Vec(WindowSyntax *) windows;

    Syntaxes rows;              /* each a SYNTAX_ROW */
    SelectSyntax *left, *right; /* a parenthesized query uses only `left` */
    bool all, corresponding;
    Strings corresponding_by;
};

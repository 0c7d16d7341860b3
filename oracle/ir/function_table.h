/* The table of functions and operators. A call of any other built-in function is predicted as unknown. */
#pragma once

#include "oracle/ir/functions.h"

typedef struct Function {
    const char *name;
    /* Space-separated `arguments>result`, one letter per type; `+` repeats the preceding argument.
     *   b boolean  h smallint  i integer  l bigint  n numeric  r real  d double  Z int256  S serial
     *   D date  T timestamp  z timestamptz  t time  v interval  j jsonb  y bytea  s varchar  [x list of x
     *   I any integer  F any float  O any ordered type  * any  A any list  M any map  X any vector
     *   R any struct  W variant
     *   E the first argument's element or key type  V its value type  = its type
     * Results only: 1 and 2 that argument's type, w the wider argument type, ! inferred by `functions.c`.
     * If null, `functions.c` infers the type of the call. */
    const char *signatures;
    unsigned traits; /* FunctionTrait bits, or for an aggregate AggregateTrait bits */
    FunctionKind kind;
    const char *server_name; /* the name in the server's messages, if it differs */
} Function;

typedef enum FunctionTrait { FUNCTION_MAY_FAIL = 1, FUNCTION_IMPURE = 2 } FunctionTrait;

[[nodiscard]] const Function *find_function(const char *name);
/* The table entry for `op`, an operator that rewrite rules inspect. */
[[nodiscard]] const Function *get_operator_function(Op op);

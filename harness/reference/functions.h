/* The functions whose result depends only on their arguments, or on the clock. Any other is never sent to PostgreSQL.
 */
#pragma once

#include "harness/reference/differences.h"
#include "oracle/parser/query_tree.h"

typedef enum FunctionFlag {
    FUNCTION_UNKNOWN = 1, /* volatile, defined by the user, or about the server itself */
    FUNCTION_AGGREGATE = 2,
    FUNCTION_ORDER_SENSITIVE = 4, /* its result depends on the order of its input rows */
    FUNCTION_SET = 8,             /* returns a set of rows */
    FUNCTION_SUMS = 16,           /* adds its inputs, in no defined order */
    FUNCTION_COMPARES = 32,       /* orders its inputs, and keeps one of several equal ones */
    FUNCTION_PRINTS = 64,         /* converts its arguments to text */
    FUNCTION_KEYWORD = 128,       /* PostgreSQL's grammar has it, not its catalog */
    FUNCTION_CLOCK = 256,
    FUNCTION_NESTS = 512,    /* builds an array of its first argument */
    FUNCTION_RANKS = 1024,   /* a window function that ignores the frame */
    FUNCTION_ENCODES = 2048, /* converts its arguments to jsonb */
    FUNCTION_DECODES = 4096, /* returns part of a jsonb value as text */
} FunctionFlag;

typedef struct FunctionInfo {
    const char *names; /* separated by spaces */
    unsigned flags;
    unsigned kept_traits, added_traits; /* the result has these traits of its arguments, and these in any case */
    Difference difference;              /* why PostgreSQL cannot evaluate it, or DIFFERENCE_NONE */
} FunctionInfo;

[[nodiscard, gnu::returns_nonnull]] const FunctionInfo *find_function_info(const Syntax *call);
/* If `call` is round(CAST(x AS DECIMAL), digits), returns x. The rounding can hide how x was approximated. */
[[nodiscard]] Syntax *get_rounded_operand(const Syntax *call);
/* True if `call`, which has a window, can distinguish rows that tie under the window's ORDER BY. */
[[nodiscard]] bool is_order_sensitive_window(const Syntax *call);

/* The bits of WindowSyntax.frame_options, from PostgreSQL's parsenodes.h. An END bit is its START bit shifted by one.
 */
typedef enum FrameOption {
    FRAME_START_UNBOUNDED_PRECEDING = 0x20,
    FRAME_START_UNBOUNDED_FOLLOWING = 0x80,
    FRAME_START_CURRENT_ROW = 0x200,
    FRAME_START_OFFSET_PRECEDING = 0x800,
    FRAME_START_OFFSET_FOLLOWING = 0x2000,
    FRAME_EXCLUDE_CURRENT_ROW = 0x8000,
} FrameOption;

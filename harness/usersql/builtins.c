/* The allow list of names that may precede a parenthesis. A function that a later release adds is withheld and redacted
 * until someone has read its implementation and added it to the oracle's list. */
#include "harness/usersql/references.h"

#include "common/strutil.h"
#include "oracle/ir/builtin_names.h"

static const char KEYWORDS_AND_TYPES[] =
    "adaptive all analyze and any array as asymmetric auto begin between bit both bounded by case cast char character "
    "check column config connector copy cube dec decimal default distinct else emit escape except exists explain "
    "extract filter fixed float for from group having if ilike in include intersect interval is join key lateral "
    "leading like limit map match_recognize measures not numeric of offset on operator or over partition pattern "
    "permute placing position ratio return returning rollup row rows select set sets similar since some struct "
    "substring symmetric table then time timestamp timestamptz to trailing try_cast union unique using values varchar"
    " variadic varying vector verbose when where with zone";

/* Names that only a clause gives a meaning, and functions of PostgreSQL that RisingWave rejects. */
static const char OTHER_NAMES[] =
    "array_transform classifier cume_dist first gap_fill hop interpolate jsonb_to_record keepnull last locf map_filter "
    "next nth_value ntile partition_by percent_rank prev stddev tumble variance watermark";

bool is_safe_builtin(const char *name)
{
    return str_in_list(name, KEYWORDS_AND_TYPES) || is_harmless_function(name) || str_in_list(name, OTHER_NAMES)
           || str_in_list(name, UNDEFINED_NAMES);
}

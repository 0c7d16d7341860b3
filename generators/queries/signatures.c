/* The signatures of the deterministic functions, operators and aggregates, as templates (see typed.h).
 * An argument that is valid only in a narrow range is a literal, or is reduced to that range. */
#include "generators/queries/typed.h"

typedef struct Signature {
    CallKind kind;
    Types results;  /* several if the function is polymorphic */
    Features needs; /* F_DIALECT if PostgreSQL 15 does not have it */
    const char *text;
} Signature;

#define SCALAR(results, text) {CALL_SCALAR, (results), F_NONE, (text)}
#define NATIVE(results, text) {CALL_SCALAR, (results), F_DIALECT, (text)}
#define AGGREGATE(results, text) {CALL_AGGREGATE, (results), F_NONE, (text)}
#define GROUP_AGGREGATE(results, text) {CALL_GROUP_AGGREGATE, (results), F_NONE, (text)}
#define TABLE(results, text) {CALL_TABLE, (results), F_NONE, (text)}

/* The last digits of these results depend on the implementation and on the order of the rows. */
#define ROUNDED(call) "round(CAST(" call " AS DECIMAL), 6)"

#define JSON_KEY "'{a|b|c}'"
#define JSON_PATH "'\\{{a|b|0|a,0|a,b|-1}}'"
#define JSON_QUERY "'\\${.a|[*]|.*|[0]|.a[*]|[*] ? (@ > 1)|.**|.type()}'"
#define JSON_OBJECT "jsonb_build_object('a', `i, '{b|c}', `j)"
#define JSON_ARRAY "jsonb_build_array(`i, `j, `s)"
#define REGEX "'{a|b+|^a.|(a)(b)?|[bc]$|\\w|.|a*|B}'"
#define SMALL_INT "{1|2|0|3|-1|-2|5}"
#define ZONE "'{UTC|America/New_York|Asia/Kolkata|Europe/Berlin}'"
#define DATE_FIELD "year|month|day|dow|doy|quarter|week|isodow|isoyear|decade|century|millennium|epoch"
#define TIME_FIELD "hour|minute|second|millisecond|microsecond|epoch"
#define TRUNCATION "'{day|hour|minute|second|week|month|quarter|year|decade|century|milliseconds}'"
#define CIPHER "CAST('0123456789abcdef' AS BYTEA), 'aes-cbc/pad:pkcs'"

constexpr Types T_STRINGS = T(VARCHAR) | T(BYTEA);
constexpr Types T_ARRAYS = T(ARRAY) | T(TEXT_ARRAY);
constexpr Types T_ORDERED = T_SORTABLE & ~(T(BOOLEAN) | T(BYTEA));

static const Signature SIGNATURES[] = {
    /* Arithmetic */
    SCALAR(T_NUMBERS | T(INT256) | T(INTERVAL) | T(VECTOR), "(`e + `e)"),
    SCALAR(T_NUMBERS | T(INT256) | T(INTERVAL) | T(VECTOR), "(`e - `e)"),
    SCALAR(T_NUMBERS | T(INT256) | T(VECTOR), "(`e * `e)"),
    SCALAR(T_NUMBERS | T(INT256), "{(- |abs(}`e)"),
    SCALAR(T(INT) | T(BIGINT) | T(INT256), "(`e {/|%} {2|3|-2|-1})"),
    SCALAR(T(INT) | T(BIGINT), "(`e {/|%} nullif(`e, 0))"),
    SCALAR(T(INT) | T(BIGINT) | T(DECIMAL), "mod(`e, {2|3|-2})"),
    SCALAR(T(INT) | T(BIGINT) | T(DECIMAL) | T(DOUBLE), "(`e {+|-|*} {1|2|0|-1})"),
    SCALAR(T(INT) | T(BIGINT) | T(DECIMAL), "(`e {+|-|*} `h)"),
    SCALAR(T(BIGINT) | T(DECIMAL) | T(DOUBLE), "(`i {+|-|*} `e)"),
    SCALAR(T_INTEGERS, "(`e & `e)"),
    SCALAR(T_INTEGERS, "(`e | `e)"),
    SCALAR(T_INTEGERS, "(`e # `e)"),
    SCALAR(T_INTEGERS, "(\\~ `e)"),
    SCALAR(T_INTEGERS, "(`e {<<|>>} {1|0|3})"),
    SCALAR(T(INT), "(`e {&|#|+} `e {&|#|+|*} `e{| << 1})"),
    SCALAR(T(DECIMAL) | T(DOUBLE), "{round|ceil|ceiling|floor|trunc|sign}(`e)"),
    SCALAR(T(DECIMAL) | T(DOUBLE), "(`e / {2|4|-8})"),
    SCALAR(T(DECIMAL), "round(`n, {0|1|2|-1})"),
    SCALAR(T(DECIMAL), "trim_scale(`n)"),
    SCALAR(T(DECIMAL), ROUNDED("`n / nullif(`n, 0)")),
    SCALAR(T(DECIMAL), ROUNDED("{sqrt|ln|log|log10}(abs(`n) + 1)")),
    SCALAR(T(DECIMAL), ROUNDED("{sqrt|ln|log|log10|acosh}(abs(`f) + 1)")),
    SCALAR(T(DECIMAL), ROUNDED("exp(`n % 3)")),
    SCALAR(T(DECIMAL), ROUNDED("{sin|cos|tan|atan|tanh|asinh|cbrt|degrees|radians}(`f)")),
    SCALAR(T(DECIMAL), ROUNDED("{sind|cosd|atand}(`f * 15)")),
    SCALAR(T(DECIMAL), ROUNDED("{asin|acos|asind|acosd|atanh|sinh|cosh|exp|tand}(sin(`f) / 2)")),
    SCALAR(T(DECIMAL), ROUNDED("{cot|cotd}(sin(`f) + 2)")),
    SCALAR(T(DECIMAL), ROUNDED("{atan2|atan2d}(`f, abs(`f) + pi())")),
    NATIVE(T(DECIMAL), ROUNDED("{coth|gamma|lgamma}(sin(`f) + 2)")),
    SCALAR(T(DECIMAL) | T(DOUBLE), "{pow|power}(`e, {2|3|0})"),
    SCALAR(T(DOUBLE), "({|- }`f ^ 2)"),
    SCALAR(T(INT), "{min_scale|scale}(trim_scale(`n))"),
    NATIVE(T(VARCHAR), "CAST(hex_to_int256('0x' || to_hex(abs(`i))) {+|*} `w AS TEXT)"),

    /* Strings */
    SCALAR(T_STRINGS | T_ARRAYS, "(`e || `e)"),
    SCALAR(T(VARCHAR), "(`s || `i)"),
    SCALAR(T(VARCHAR), "{upper|lower|initcap|reverse|md5|trim|btrim|ltrim|rtrim}(`s)"),
    SCALAR(T(VARCHAR), "{quote_ident|quote_literal|quote_nullable}(`s)"),
    SCALAR(T_STRINGS, "{btrim|ltrim|rtrim}(`e, `e)"),
    SCALAR(T(VARCHAR), "trim({BOTH|LEADING|TRAILING} '{a|ab| }' FROM `s)"),
    SCALAR(T_STRINGS, "substr(`e, `i{|, 1|, 2|, 0})"),
    SCALAR(T_STRINGS, "substring(`e FROM " SMALL_INT "{| FOR 1| FOR 3})"),
    SCALAR(T_STRINGS, "overlay(`e PLACING `e FROM {1|2|5}{| FOR 0| FOR 2})"),
    SCALAR(T(VARCHAR), "{left|right}(`s, `i)"),
    SCALAR(T(VARCHAR), "{lpad|rpad}(`s, " SMALL_INT "{|, 'xy'|, ''})"),
    SCALAR(T(VARCHAR), "repeat(`s, " SMALL_INT ")"),
    SCALAR(T(VARCHAR), "{replace|translate}(`s, `s, `s)"),
    SCALAR(T(VARCHAR), "split_part(`s, '{b|a|,|}', {1|2|-1|3})"),
    SCALAR(T(VARCHAR), "concat(`s, `i, `b)"),
    SCALAR(T(VARCHAR), "concat_ws(`s, `i, `s, `d)"),
    SCALAR(T(VARCHAR), "format('{%s-%s|%s%%}', `s, `i)"),
    SCALAR(T(VARCHAR), "chr(abs(`i % 26) + {97|65|945})"),
    SCALAR(T(VARCHAR), "to_hex(`{i|l})"),
    SCALAR(T(VARCHAR), "regexp_replace(`s, " REGEX ", '{x||<\\&>}'{|, 'g'|, 'gi'|, 2|, 1, 2})"),
    SCALAR(T(VARCHAR), "encode(`y, '{hex|base64|escape}')"),
    SCALAR(T(VARCHAR), "md5(`y)"),
    SCALAR(T(VARCHAR), "convert_from(convert_to(`s, 'UTF8'), 'UTF8')"),
    NATIVE(T(VARCHAR), "to_ascii(`s)"),
    NATIVE(T(VARCHAR), "inet_ntoa(abs(`l))"),
    NATIVE(T(BIGINT), "inet_aton('{10.0.0.1|255.255.255.255|0.0.0.0}')"),
    SCALAR(T(INT), "{length|char_length|character_length|octet_length|bit_length|ascii}(`s)"),
    SCALAR(T(INT), "{length|octet_length|bit_length}(`y)"),
    SCALAR(T(INT), "strpos(`s, `s)"),
    SCALAR(T(INT), "position(`s IN `s)"),
    SCALAR(T(INT), "position(`y IN `y)"),
    /* The server never finishes counting the matches of a pattern that can be empty. */
    SCALAR(T(INT), "regexp_count(`s, '{a|b+|^a.|[bc]$|.|B}'{|, 2|, 1, 'i'})"),
    SCALAR(T(INT), "{get_bit|get_byte}(sha224(`y), {0|1|9})"),
    SCALAR(T(BIGINT), "bit_count(`y)"),
    NATIVE(T(BIGINT), "{crc32|crc32c}(`y)"),
    NATIVE(T(BIGINT), "int8recv(int8send(`l))"),
    SCALAR(T(BYTEA), "{sha224|sha256|sha384|sha512}(`y)"),
    SCALAR(T(BYTEA), "{set_bit|set_byte}(int8send(`l), {0|7}, {1|0})"),
    SCALAR(T(BYTEA), "decode(encode(`y, 'base64'), 'base64')"),
    SCALAR(T(BYTEA), "decode(md5(`s), '{hex|escape}')"),
    SCALAR(T(BYTEA), "convert_to(`s, 'UTF8')"),
    NATIVE(T(BYTEA), "{sha1|reverse}(`y)"),
    NATIVE(T(BYTEA), "hmac('key', `y, '{sha1|sha256}')"),
    NATIVE(T(BYTEA), "decrypt(encrypt(`y, " CIPHER "), " CIPHER ")"),
    SCALAR(T(BOOLEAN), "starts_with(`s, `s)"),
    SCALAR(T(BOOLEAN), "(`s {~|!~} " REGEX ")"),
    SCALAR(T(BOOLEAN), "(`s {|NOT }SIMILAR TO '{a%|_b%|a*b+|[ab]%|%b_|(ab)?c?}')"),
    SCALAR(T(BOOLEAN), "{booleq|boolne}(`b, `b)"),
    NATIVE(T(BOOLEAN), "secure_compare(`s, `s)"),

    /* Dates and times */
    SCALAR(T_TIMESTAMPS | T(TIME), "(`e {+|-} `v)"),
    SCALAR(T_TIMESTAMPS | T(TIME), "(`v + `e)"),
    SCALAR(T_TIMESTAMPS, "date_trunc(" TRUNCATION ", `e)"),
    SCALAR(T_TIMESTAMPS, "date_bin(INTERVAL '{5 minutes|7 hours|2 days}', `e, `e)"),
    SCALAR(T(TIMESTAMP), "(`d {+|-} `v)"),
    SCALAR(T(TIMESTAMP), "(`d + `t)"),
    SCALAR(T(TIMESTAMP), "(`z AT TIME ZONE " ZONE ")"),
    SCALAR(T(TIMESTAMP), "timezone(" ZONE ", `z)"),
    SCALAR(T(TIMESTAMP), "make_timestamp({2020|1999}, abs(`i % 12) + 1, 28, 23, 59, {0|59.5})"),
    SCALAR(T(TIMESTAMPTZ), "(`m AT TIME ZONE " ZONE ")"),
    SCALAR(T(TIMESTAMPTZ), "date_trunc(" TRUNCATION ", `z, " ZONE ")"),
    SCALAR(T(TIMESTAMPTZ), "to_timestamp(`f * 86400)"),
    SCALAR(T(TIMESTAMPTZ), "to_timestamp(to_char(`m, 'YYYY-MM-DD HH24:MI:SS'), 'YYYY-MM-DD HH24:MI:SS')"),
    SCALAR(T(TIMESTAMPTZ), "make_timestamptz(2020, abs(`i % 12) + 1, 8, 2, 30, 0{|, 'America/New_York'})"),
    SCALAR(T(DATE), "(`d {+|-} `i)"),
    SCALAR(T(DATE), "date(`m)"),
    SCALAR(T(DATE), "make_date({2020|1900}, abs(`i % 12) + 1, {1|28})"),
    SCALAR(T(DATE), "to_date(to_char(`m, 'DD.MM.YYYY'), 'DD.MM.YYYY')"),
    SCALAR(T(TIME), "make_time(abs(`i % 24), {0|59}, {0|1.25})"),
    SCALAR(T(INTERVAL), "(`m - `m)"),
    SCALAR(T(INTERVAL), "(`z - `z)"),
    SCALAR(T(INTERVAL), "(`t - `t)"),
    SCALAR(T(INTERVAL), "(`v {* 2|* -1|/ 2|* 1.5})"),
    SCALAR(T(INTERVAL), "(`i * `v)"),
    SCALAR(T(INTERVAL), "date_trunc('{day|hour|minute|month|year}', `v)"),
    SCALAR(T(INT), "(`d - `d)"),
    SCALAR(T(DECIMAL), "extract({" DATE_FIELD "} FROM `{d|m|z})"),
    SCALAR(T(DECIMAL), "extract({" TIME_FIELD "} FROM `{t|m|z|v})"),
    SCALAR(T(DOUBLE), "date_part('{year|month|day|dow|doy|week|hour|minute}', `{m|z})"),
    SCALAR(T(DOUBLE), "date_part('{year|month|day|hour|minute}', `v)"),
    SCALAR(T(VARCHAR), "to_char(`{m|z}, '{YYYY-MM-DD|HH24:MI:SS|HH12 AM|DD Mon YY|SS.MS|US|IYYY}')"),
    SCALAR(T(VARCHAR), "to_char(`v, 'HH24:MI:SS')"),

    /* Arrays and structs */
    SCALAR(T(ARRAY), "ARRAY[`i, `i]"),
    SCALAR(T(TEXT_ARRAY), "CAST(ARRAY[`s, `s] AS TEXT[])"),
    SCALAR(T_ARRAYS, "array_cat(`e, `e)"),
    SCALAR(T_ARRAYS, "((`e)[{1:2|2:|:1|0:5|3:1}])"),
    SCALAR(T(ARRAY), "{array_append|array_remove|array_positions}(`a, `i)"),
    SCALAR(T(ARRAY), "array_prepend(`i, `a)"),
    SCALAR(T(ARRAY), "array_replace(`a, `i, `i)"),
    SCALAR(T(ARRAY), "(`a || `i)"),
    SCALAR(T(ARRAY), "trim_array(array_append(`a, `i), {0|1})"),
    NATIVE(T_ARRAYS, "{array_distinct|array_sort|array_reverse}(`e)"),
    NATIVE(T_ARRAYS, "array_sort(`e, {true|false}{|, true|, false})"),
    NATIVE(T_ARRAYS, "array_flatten(ARRAY[`e, `e])"),
    NATIVE(T(ARRAY), "array_transform(`a, |e| e {*|+} 2)"),
    SCALAR(T(TEXT_ARRAY), "string_to_array(`s, {'b'|''|NULL|'a'}{|, 'a'})"),
    SCALAR(T(TEXT_ARRAY), "{regexp_match|regexp_split_to_array}(`s, " REGEX "{|, 'i'})"),
    SCALAR(T(INT), "((`a)[`i])"),
    SCALAR(T(INT), "cardinality(`{a|A})"),
    SCALAR(T(INT), "{array_length|array_lower|array_upper}(`a, 1)"),
    SCALAR(T(INT), "array_ndims(array_append(`a, 1))"),
    SCALAR(T(INT), "array_position(`a, `i{|, 2})"),
    NATIVE(T(INT), "{array_min|array_max|array_length}(`a)"),
    NATIVE(T(BIGINT), "array_sum(`a)"),
    SCALAR(T(VARCHAR), "((`A)[{1|2}])"),
    SCALAR(T(VARCHAR), "array_to_string(`{a|A}, ','{|, '*'})"),
    SCALAR(T(VARCHAR), "array_dims(array_append(`a, 1))"),
    NATIVE(T(VARCHAR), "array_join(`A, `s)"),
    SCALAR(T(BOOLEAN), "(`a {@>|<@|&&} `a)"),
    SCALAR(T(BOOLEAN), "{arraycontains|arraycontained}(`a, `a)"),
    NATIVE(T(BOOLEAN), "{array_contains|array_contained|array_overlaps|array_is_overlap|array_is_intersect}(`a, `a)"),
    NATIVE(T(STRUCT), "CAST(ROW(`i, `s) AS `:)"),
    NATIVE(T(STRUCT), "jsonb_populate_record(`u, jsonb_build_object('p', `i))"),
    NATIVE(T(INT), "((`u).p)"),
    NATIVE(T(VARCHAR), "((`u).q)"),
    NATIVE(T(BOOLEAN), "(`u {=|<|>=|IS DISTINCT FROM} `u)"),

    /* JSON */
    SCALAR(T(JSONB), "to_jsonb(`{i|s|b|a|A|l|d|m|t})"),
    SCALAR(T(JSONB), JSON_OBJECT),
    SCALAR(T(JSONB), JSON_ARRAY),
    SCALAR(T(JSONB), "jsonb_object({ARRAY['a', 'b'], |}CAST(ARRAY['b', `s] AS TEXT[]))"),
    SCALAR(T(JSONB), "(`j -> {'a'|'b'|0|1|-1})"),
    SCALAR(T(JSONB), "(`j #> " JSON_PATH ")"),
    SCALAR(T(JSONB), "(`j || `j)"),
    SCALAR(T(JSONB), "(" JSON_OBJECT " - CAST(" JSON_KEY " AS TEXT))"),
    SCALAR(T(JSONB), "jsonb_delete(" JSON_ARRAY ", `i)"),
    SCALAR(T(JSONB), "jsonb_delete_path(" JSON_OBJECT ", '\\{{a|b|b,0|c,1}}')"),
    SCALAR(T(JSONB), "jsonb_set(" JSON_OBJECT ", '\\{{a|b|b,0|d}}', `j{|, false})"),
    SCALAR(T(JSONB), "jsonb_concat(`j, `j)"),
    SCALAR(T(JSONB), "jsonb_strip_nulls(`j)"),
    SCALAR(T(JSONB), "{jsonb_object_field|jsonb_extract_path}(`j, " JSON_KEY ")"),
    SCALAR(T(JSONB), "jsonb_array_element(`j, `i)"),
    SCALAR(T(JSONB), "{jsonb_path_query_array|jsonb_path_query_first}(`j, " JSON_QUERY ", '\\{}', true)"),
    NATIVE(T(JSONB), "((jsonb_to_array(" JSON_ARRAY "))[{1|2}])"),
    SCALAR(T(VARCHAR), "(`j ->> {'a'|'b'|0|-1})"),
    SCALAR(T(VARCHAR), "(`j #>> " JSON_PATH ")"),
    SCALAR(T(VARCHAR), "{jsonb_object_field_text|jsonb_extract_path_text}(`j, " JSON_KEY ")"),
    SCALAR(T(VARCHAR), "jsonb_array_element_text(`j, `i)"),
    SCALAR(T(VARCHAR), "{jsonb_typeof|jsonb_typeof|jsonb_pretty}(`j)"),
    SCALAR(T(INT), "jsonb_array_length(jsonb_build_array() || `j)"),
    SCALAR(T(BOOLEAN), "(`j {@>|<@|=|<>} `j)"),
    SCALAR(T(BOOLEAN), "{jsonb_contains|jsonb_contained}(`j, `j)"),
    SCALAR(T(BOOLEAN), "(`j ? `s)"),
    SCALAR(T(BOOLEAN), "jsonb_exists(`j, " JSON_KEY ")"),
    SCALAR(T(BOOLEAN), "{jsonb_exists_any|jsonb_exists_all}(`j, `A)"),
    SCALAR(T(BOOLEAN), "jsonb_path_exists(`j, " JSON_QUERY ", '\\{}', true)"),
    SCALAR(T(BOOLEAN), "jsonb_path_match(`j, '\\${.a == 1|[0] > 1|.b != null}', '\\{}', true)"),

    /* Maps, vectors and variants */
    NATIVE(T(MAP), "map_from_key_values(ARRAY['a', 'c'], ARRAY[`i, `i])"),
    NATIVE(T(MAP), "map_from_entries(map_entries(`p))"),
    NATIVE(T(MAP), "map_cat(`p, `p)"),
    NATIVE(T(MAP), "map_delete(`p, `s)"),
    NATIVE(T(MAP), "map_insert(`p, `s, `i)"),
    NATIVE(T(MAP), "map_filter(`p, |k, v| v > 1)"),
    NATIVE(T(MAP), "jsonb_populate_map(`p, jsonb_build_object('a', `i))"),
    NATIVE(T(INT), "map_access(`p, `s)"),
    NATIVE(T(INT), "map_length(`p)"),
    NATIVE(T(ARRAY), "array_sort(map_values(`p))"),
    NATIVE(T(TEXT_ARRAY), "array_sort(map_keys(`p))"),
    NATIVE(T(BOOLEAN), "map_contains(`p, `s)"),
    NATIVE(T(VECTOR), "l2_normalize(`V)"),
    NATIVE(T(VECTOR), "subvector(`V || `V, {1|3}, 3)"),
    NATIVE(T(DOUBLE), "{l1_distance|l2_distance|inner_product|cosine_distance}(`V, `V)"),
    NATIVE(T(DOUBLE), "vector_norm(`V)"),
    NATIVE(T(VARCHAR), "pg_typeof(`{i|l|n|m|b|a})"),
    NATIVE(T(VARIANT), "to_variant(`{i|s|b|a})"),
    NATIVE(T(VARIANT), "{variant_get|try_variant_get}(`x, '\\${.a|[0]}')"),
    NATIVE(T(VARCHAR), "variant_typeof(`x)"),
    {CALL_SCALAR, T(VARCHAR), F_DIALECT | F_BATCH, "pg_get_userbyid(abs(`i))"},

    /* Aggregates. Each has one `@`, for FILTER or OVER. */
    AGGREGATE(T(BIGINT), "count(*)@"),
    AGGREGATE(T(BIGINT), "count(`*)@"),
    AGGREGATE(T(BIGINT), "sum(`{i|i|h})@"),
    AGGREGATE(T(DECIMAL), "sum(`{l|n})@"),
    AGGREGATE(T_FLOATS | T(INTERVAL), "sum(`.e)@"),
    AGGREGATE(T_ORDERED, "{min|max}(`e)@"),
    AGGREGATE(T(INT), "{min|max}(`.e)@"),
    AGGREGATE(T(DECIMAL), ROUNDED("avg(`{i|l|n|h})@")),
    AGGREGATE(T(DOUBLE), "avg(`.{f|r})@"),
    AGGREGATE(T(BOOLEAN), "{bool_and|bool_or}(`b)@"),
    GROUP_AGGREGATE(T(INTERVAL), "avg(`v)@"),
    GROUP_AGGREGATE(T(BIGINT), "{count|sum}(DISTINCT `i)@"),
    GROUP_AGGREGATE(T(BIGINT), "count(DISTINCT `*)@"),
    GROUP_AGGREGATE(T(DECIMAL), ROUNDED("avg(DISTINCT `i)@")),
    GROUP_AGGREGATE(T(DECIMAL), ROUNDED("{var_pop|var_samp|stddev_pop|stddev_samp}(`{i|n})@")),
    GROUP_AGGREGATE(T_INTEGERS, "{bit_and|bit_or|bit_xor}(`e)@"),
    GROUP_AGGREGATE(T(VARCHAR), "string_agg({||DISTINCT }`.s, '{,|}' ORDER BY `_{| DESC})@"),
    GROUP_AGGREGATE(T(ARRAY), "array_agg({||DISTINCT }`.i ORDER BY `_{| DESC| NULLS FIRST})@"),
    GROUP_AGGREGATE(T(JSONB), "jsonb_agg(`.{i|s|b} ORDER BY `_{| DESC})@"),
    GROUP_AGGREGATE(T(JSONB), "jsonb_object_agg(concat('k', `.i), `_)@"),
    {CALL_GROUP_AGGREGATE, T_SCALARS, F_BATCH, "mode() WITHIN GROUP (ORDER BY `.e)@"},
    {CALL_GROUP_AGGREGATE, T_SCALARS, F_BATCH, "percentile_disc({0.5|0|1|0.25}) WITHIN GROUP (ORDER BY `.e{| DESC})@"},
    {CALL_GROUP_AGGREGATE, T(DOUBLE), F_BATCH, "percentile_cont({0.5|0|1|0.25}) WITHIN GROUP (ORDER BY `.f)@"},
    {CALL_GROUP_AGGREGATE, T_SCALARS, F_DIALECT, "{first_value|last_value}(`.e ORDER BY `_{| DESC})@"},
    {CALL_GROUP_AGGREGATE, T_SCALARS, F_DIALECT, "{arg_min|arg_max}(`.e, `_)@"},
    {CALL_GROUP_AGGREGATE, T(BIGINT), F_DIALECT, "approx_count_distinct(`.i)@"},

    /* Window functions */
    {CALL_WINDOW, T(BIGINT), F_NONE, "row_number()@"},
    {CALL_WINDOW, T(BIGINT), F_NONE, "{rank|dense_rank}()@"},
    {CALL_WINDOW, T_SORTABLE, F_NONE, "{lag|lead}(`.e{|, 1|, 2|, 0})@"},
    {CALL_FRAME, T_SORTABLE, F_NONE, "{first_value|last_value}(`.e)@"},

    /* Table functions */
    TABLE(T(INT), "generate_series({1|0|2}, `i % 4{||, 2})"),
    TABLE(T(INT), "generate_series(`i % 4, 0, -1)"),
    TABLE(T(BIGINT) | T(DECIMAL), "generate_series(`e % 4, 3)"),
    TABLE(T(TIMESTAMP), "generate_series(`.e, `_ + INTERVAL '2 months', INTERVAL '{1 month|25 days}')"),
    TABLE(T(INT), "unnest(`a)"),
    TABLE(T(VARCHAR), "unnest(`A)"),
    TABLE(T(INT), "generate_subscripts(`a, 1{|, true})"),
    TABLE(T(JSONB), "jsonb_array_elements(" JSON_ARRAY ")"),
    TABLE(T(JSONB), "jsonb_path_query(`j, " JSON_QUERY ", '\\{}', true)"),
    TABLE(T(VARCHAR), "jsonb_array_elements_text(" JSON_ARRAY ")"),
    TABLE(T(VARCHAR), "jsonb_object_keys(" JSON_OBJECT ")"),
    {CALL_TABLE, T(INT), F_DIALECT, "range(0, `i % 4)"},
    {CALL_RECORD_TABLE, T(VARCHAR), F_NONE, "{jsonb_each|jsonb_each_text}(" JSON_OBJECT ")"},
    {CALL_RECORD_TABLE, T(INT), F_DIALECT, "jsonb_populate_recordset(`u, jsonb_build_array(" JSON_OBJECT "))"},
};

static bool is_candidate(const Signature *signature, unsigned kinds, Features enabled)
{
    return kinds >> signature->kind & 1 && !(signature->needs & ~enabled);
}

static Features get_enabled_needs(const Gen *g)
{
    return (gen_is_enabled(g, F_DIALECT) ? F_DIALECT : F_NONE) | (gen_is_enabled(g, F_BATCH) ? F_BATCH : F_NONE);
}

Types typed_get_call_types(const Gen *g, unsigned kinds)
{
    Features enabled = get_enabled_needs(g);
    Types types = 0;
    for (size_t i = 0; i < COUNT(SIGNATURES); i++)
        types |= is_candidate(&SIGNATURES[i], kinds, enabled) ? SIGNATURES[i].results : 0;
    return types;
}

bool typed_emit_call(Gen *g, unsigned kinds, Emitter *suffix)
{
    const Signature *candidates[COUNT(SIGNATURES)];
    Features enabled = get_enabled_needs(g);
    /* Few statements may call a function that PostgreSQL lacks, so those statements prefer one. */
    Features preferred = enabled & F_DIALECT && gen_flip_coin(g, 60) ? F_DIALECT : F_NONE;
    unsigned count = 0, preferred_count = 0;
    for (const Signature *s = SIGNATURES; s < SIGNATURES + COUNT(SIGNATURES); s++) {
        if (!(s->results >> g->type & 1) || !is_candidate(s, kinds, enabled))
            continue;
        candidates[count++] = s;
        if (s->needs & preferred) {
            candidates[count - 1] = candidates[preferred_count];
            candidates[preferred_count++] = s;
        }
    }
    count = preferred_count ?: count;
    return count && EMIT(g, candidates[gen_pick_index(g, count)]->text, suffix);
}

#include "harness/reference/functions.h"

#include "common/strutil.h"
#include "harness/reference/catalog.h"

constexpr unsigned ELEMENT_TRAITS = TRAIT_ALL & ~TRAIT_ARRAY;
constexpr unsigned NUMBER_TRAITS = TRAIT_FLOAT | TRAIT_DECIMAL | TRAIT_ROUNDED;
constexpr unsigned ORDERED_AGGREGATE = FUNCTION_AGGREGATE | FUNCTION_ORDER_SENSITIVE;

/* compatibility.sql defines those that PostgreSQL lacks, and replaces those that differ by intent. */
static const FunctionInfo FUNCTIONS[] = {
    /* Aggregates and window functions */
    {.names = "count bit_and bit_or bit_xor bool_and bool_or", .flags = FUNCTION_AGGREGATE},
    {.names = "min max mode percentile_disc",
     .flags = FUNCTION_AGGREGATE | FUNCTION_COMPARES,
     .kept_traits = TRAIT_ALL},
    {.names = "sum", .flags = FUNCTION_AGGREGATE | FUNCTION_SUMS, .kept_traits = NUMBER_TRAITS},
    {.names = "avg",
     .flags = FUNCTION_AGGREGATE | FUNCTION_SUMS,
     .kept_traits = NUMBER_TRAITS,
     .added_traits = TRAIT_DECIMAL | TRAIT_ROUNDED},
    {.names = "stddev_pop stddev_samp stddev var_pop var_samp variance",
     .flags = FUNCTION_AGGREGATE | FUNCTION_SUMS,
     .added_traits = NUMBER_TRAITS,
     .difference = DIFFERENCE_numeric_algorithms},
    {.names = "percentile_cont", .flags = FUNCTION_AGGREGATE, .added_traits = TRAIT_FLOAT},
    {.names = "grouping", .flags = FUNCTION_AGGREGATE | FUNCTION_KEYWORD},
    {.names = "array_agg",
     .flags = ORDERED_AGGREGATE | FUNCTION_NESTS,
     .kept_traits = TRAIT_ALL,
     .added_traits = TRAIT_ARRAY},
    {.names = "string_agg", .flags = ORDERED_AGGREGATE},
    {.names = "jsonb_agg jsonb_object_agg", .flags = ORDERED_AGGREGATE | FUNCTION_ENCODES, .added_traits = TRAIT_JSONB},
    {.names = "first_value last_value arg_min arg_max", .flags = ORDERED_AGGREGATE, .kept_traits = TRAIT_ALL},
    {.names = "rank dense_rank", .flags = FUNCTION_RANKS},
    {.names = "row_number", .flags = FUNCTION_ORDER_SENSITIVE},
    {.names = "lag lead", .flags = FUNCTION_ORDER_SENSITIVE, .kept_traits = TRAIT_ALL},

    /* Set-returning functions */
    {.names = "generate_series range hop_starts unnest", .flags = FUNCTION_SET, .kept_traits = ELEMENT_TRAITS},
    {.names = "generate_subscripts jsonb_array_elements_text jsonb_object_keys", .flags = FUNCTION_SET},
    {.names = "regexp_matches", .flags = FUNCTION_SET, .added_traits = TRAIT_ARRAY},
    {.names = "jsonb_array_elements jsonb_each jsonb_each_text jsonb_path_query",
     .flags = FUNCTION_SET,
     .added_traits = TRAIT_JSONB},

    /* Conditional expressions */
    {.names = "coalesce nullif", .flags = FUNCTION_KEYWORD, .kept_traits = TRAIT_ALL},
    {.names = "greatest least", .flags = FUNCTION_KEYWORD | FUNCTION_COMPARES, .kept_traits = TRAIT_ALL},
    {.names = "booleq boolne join_any"},

    /* Numbers. An integer argument is cast to double precision where there is no overload for it. */
    {.names = "abs mod trim_scale", .kept_traits = NUMBER_TRAITS},
    {.names = "round ceil ceiling floor trunc sign", .kept_traits = NUMBER_TRAITS},
    {.names = "pow power exp ln log log10 sqrt cbrt pi degrees radians sin cos tan cot asin acos atan atan2 sind cosd "
              "tand cotd asind acosd atand atan2d sinh cosh tanh coth asinh acosh atanh date_part",
     .added_traits = TRAIT_FLOAT},
    {.names = "min_scale"},
    {.names = "scale", .difference = DIFFERENCE_decimal_scale},
    {.names = "gamma lgamma", .added_traits = TRAIT_FLOAT, .difference = DIFFERENCE_missing_functions},

    /* Dates and times */
    {.names = "now current_timestamp", .flags = FUNCTION_CLOCK, .added_traits = TRAIT_ZONED},
    {.names = "extract", .added_traits = TRAIT_DECIMAL},
    {.names = "date_trunc date_bin tumble_start", .kept_traits = TRAIT_ZONED},
    {.names = "to_timestamp make_timestamptz timezone", .added_traits = TRAIT_ZONED},
    {.names = "date make_date make_time make_timestamp to_date to_char"},

    /* Strings */
    {.names = "ascii bit_count bit_length btrim char_length character_length chr convert_from convert_to decode encode "
              "get_bit get_byte initcap int8send left length like_escape lower lpad ltrim md5 octet_length overlay "
              "position quote_ident regexp_count regexp_replace repeat replace reverse right rpad rtrim set_bit "
              "set_byte sha224 sha256 sha384 sha512 similar_to_escape split_part starts_with strpos substr substring "
              "to_hex translate trim upper"},
    {.names = "concat concat_ws format quote_literal quote_nullable array_to_string array_join",
     .flags = FUNCTION_PRINTS},
    {.names = "regexp_match regexp_split_to_array string_to_array", .added_traits = TRAIT_ARRAY},
    {.names = "crc32 crc32c decrypt encrypt hmac inet_aton inet_ntoa int8recv secure_compare sha1 to_ascii",
     .difference = DIFFERENCE_missing_functions},

    /* Arrays */
    {.names = "array_append array_cat array_prepend array_remove array_replace array_reverse array_distinct trim_array",
     .kept_traits = TRAIT_ALL,
     .added_traits = TRAIT_ARRAY},
    {.names = "array_sort", .flags = FUNCTION_COMPARES, .kept_traits = TRAIT_ALL},
    {.names = "array_min array_max", .flags = FUNCTION_COMPARES, .kept_traits = ELEMENT_TRAITS},
    {.names = "array_sum", .kept_traits = NUMBER_TRAITS},
    {.names = "array_positions", .added_traits = TRAIT_ARRAY},
    {.names = "array_length array_lower array_upper array_ndims array_dims array_position cardinality array_contains "
              "arraycontains array_contained arraycontained array_overlaps array_is_overlap array_is_intersect"},

    /* jsonb */
    {.names = "jsonb_array_element jsonb_object_field jsonb_extract_path jsonb_concat jsonb_delete jsonb_delete_path "
              "jsonb_object jsonb_set jsonb_strip_nulls jsonb_path_query_array jsonb_path_query_first",
     .added_traits = TRAIT_JSONB},
    {.names = "to_jsonb jsonb_build_array jsonb_build_object", .flags = FUNCTION_ENCODES, .added_traits = TRAIT_JSONB},
    {.names = "jsonb_array_element_text jsonb_object_field_text jsonb_extract_path_text", .flags = FUNCTION_DECODES},
    {.names = "jsonb_typeof jsonb_array_length jsonb_contains jsonb_contained jsonb_exists jsonb_exists_any "
              "jsonb_exists_all jsonb_path_exists jsonb_path_match"},
    {.names = "jsonb_pretty", .difference = DIFFERENCE_jsonb_text},

    {.names = "array_flatten array_transform jsonb_to_array jsonb_populate_record jsonb_populate_map hex_to_int256 "
              "map_from_entries map_access map_keys map_values map_entries map_from_key_values map_cat map_contains "
              "map_delete map_insert map_length map_filter l1_distance l2_distance cosine_distance inner_product "
              "vector_norm l2_normalize subvector to_variant variant_get try_variant_get variant_typeof",
     .kept_traits = TRAIT_ALL,
     .difference = DIFFERENCE_data_types},
    {.names = "rw_vnode pg_typeof", .difference = DIFFERENCE_missing_functions},
};

const FunctionInfo *find_function_info(const Syntax *call)
{
    static const FunctionInfo UNKNOWN = {.flags = FUNCTION_UNKNOWN, .added_traits = TRAIT_ALL};
    bool is_builtin = call->names.len == 1 || (call->names.len == 2 && strcmp(call->names.items[0], "pg_catalog") == 0);
    for (size_t i = 0; is_builtin && i < COUNT(FUNCTIONS); i++)
        if (str_in_list(vec_last(&call->names), FUNCTIONS[i].names))
            return &FUNCTIONS[i];
    return &UNKNOWN;
}

Syntax *get_rounded_operand(const Syntax *call)
{
    const Syntax *cast =
        call->args.len == 2 && strcmp(vec_last(&call->names), "round") == 0 ? call->args.items[0] : nullptr;
    return cast && cast->kind == SYNTAX_CAST && cast->type->kind == TYPE_DECIMAL ? cast->args.items[0] : nullptr;
}

bool is_order_sensitive_window(const Syntax *call)
{
    const WindowSyntax *w = call->over;
    unsigned flags = find_function_info(call)->flags;
    bool separates_peers =
        (w->unit == FRAME_ROWS && !w->whole_partition) || w->frame_options & FRAME_EXCLUDE_CURRENT_ROW;
    return flags & FUNCTION_ORDER_SENSITIVE || (separates_peers && !(flags & FUNCTION_RANKS));
}

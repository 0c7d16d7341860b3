#include "oracle/ir/builtin_names.h"

#include "common/strutil.h"

typedef struct BuiltinGroup {
    const char *since; /* a version list */
    enum { BUILTIN_SCALAR, BUILTIN_OTHER /* a table, aggregate or window function */ } kind;
    bool has_effects; /* the safety guard withholds it; set this until someone has read the implementation */
    const char *names;
} BuiltinGroup;

static const BuiltinGroup BUILTINS[] = {
    {"2.5", BUILTIN_SCALAR, false,
     "abs acos acosd acosh array_append array_cat array_contained array_contains array_dims array_distinct "
     "array_flatten array_join array_length array_lower array_max array_min array_ndims array_position "
     "array_positions array_prepend array_remove array_replace array_sort array_sum array_to_string array_upper "
     "arraycontained arraycontains ascii asin asind asinh atan atan2 atan2d atand atanh bit_length booleq boolne "
     "btrim cardinality cbrt ceil ceiling char_length character_length chr coalesce col_description concat "
     "concat_ws convert_from convert_to cos cosd cosh cot cotd coth current_catalog current_database current_role "
     "current_schema current_schemas current_setting current_timestamp current_user date date_bin date_part "
     "date_trunc decode decrypt degrees encode encrypt exp floor format format_type greatest "
     "has_any_column_privilege has_database_privilege has_function_privilege has_schema_privilege "
     "has_table_privilege hex_to_int256 hmac inet_aton inet_ntoa initcap int8recv int8send jsonb_array_element "
     "jsonb_array_element_text jsonb_array_length jsonb_build_array jsonb_build_object jsonb_concat "
     "jsonb_contained jsonb_contains jsonb_delete jsonb_delete_path jsonb_exists jsonb_exists_all jsonb_exists_any "
     "jsonb_extract_path jsonb_extract_path_text jsonb_object jsonb_object_field jsonb_object_field_text "
     "jsonb_path_exists jsonb_path_match jsonb_path_query_array jsonb_path_query_first jsonb_populate_map "
     "jsonb_populate_record jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_typeof least left length ln log log10 "
     "lower lpad ltrim make_date make_time make_timestamp make_timestamptz map_access map_cat map_contains "
     "map_delete map_entries map_from_entries map_from_key_values map_insert map_keys map_length map_values md5 "
     "min_scale mod now nullif obj_description octet_length overlay pg_backend_pid pg_encoding_to_char "
     "pg_get_constraintdef pg_get_expr pg_get_indexdef pg_get_partkeydef pg_get_serial_sequence pg_get_userbyid "
     "pg_get_viewdef pg_index_column_has_property pg_indexes_size pg_is_in_recovery pg_my_temp_schema "
     "pg_postmaster_start_time pg_relation_size pg_sleep pg_sleep_for pg_stat_get_numscans pg_table_is_visible "
     "pg_table_size pg_tablespace_location pg_type_is_visible pg_typeof pi pow power proctime quote_ident "
     "quote_literal quote_nullable radians regexp_count regexp_match regexp_replace regexp_split_to_array repeat "
     "replace reverse right round rpad rtrim rw_epoch_to_ts rw_recovery_status rw_test_paid_tier rw_vnode scale "
     "secure_compare session_user sha1 sha224 sha256 sha384 sha512 shobj_description sign sin sind sinh split_part "
     "sqrt starts_with string_to_array strpos substr tan tand tanh timezone to_ascii to_char to_date to_hex "
     "to_jsonb to_timestamp translate trim trim_array trim_scale trunc upper user version"},
    {"2.6", BUILTIN_SCALAR, false,
     "cosine_distance inner_product jsonb_to_array l1_distance l2_distance l2_normalize random rw_test_feature "
     "vector_norm"},
    {"2.7", BUILTIN_SCALAR, false,
     "bit_count get_bit get_byte rw_actor_vnodes rw_cluster_id rw_fragment_vnodes set_bit set_byte subvector"},
    {"2.8", BUILTIN_SCALAR, false, "array_reverse gamma lgamma"},
    {"3.0.0", BUILTIN_SCALAR, false, "array_is_intersect array_is_overlap array_overlaps crc32 crc32c"},
    {"3.1.0", BUILTIN_SCALAR, false,
     "clock_timestamp gen_random_uuid to_variant try_variant_get variant_get variant_typeof"},
    {"2.5", BUILTIN_OTHER, false,
     "_pg_expandarray approx_count_distinct approx_percentile array_agg avg bit_and bit_or bit_xor bool_and "
     "bool_or count dense_rank first_value generate_series generate_subscripts grouping internal_backfill_progress "
     "internal_last_seen_value internal_source_backfill_progress jsonb_agg jsonb_array_elements "
     "jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_agg jsonb_object_keys jsonb_path_query "
     "jsonb_populate_recordset jsonb_to_recordset lag last_value lead max min mode percentile_cont percentile_disc "
     "pg_get_keywords range rank regexp_matches row_number stddev_pop stddev_samp string_agg sum sum0 unnest "
     "var_pop var_samp"},
    {"2.6", BUILTIN_OTHER, false, "arg_max arg_min"},
    {"2.7", BUILTIN_OTHER, false, "internal_get_channel_delta_stats"},
    {"2.5", BUILTIN_SCALAR, true, "openai_embedding pg_cancel_backend pg_terminate_backend rw_license set_config"},
    {"3.1.2 3.2.0", BUILTIN_SCALAR, true,
     "ai_choice_question ai_decide ai_option ai_prob_question ai_questions ai_score_question"},
    {"3.2.0", BUILTIN_SCALAR, true, "rw_warmup"},
    {"2.5", BUILTIN_OTHER, true, "file_scan mysql_query postgres_query"},
    {"3.2.0", BUILTIN_OTHER, true, "mssql_query"},
};

static const BuiltinGroup *find_group(const char *name)
{
    for (size_t i = 0; i < COUNT(BUILTINS); i++)
        if (str_in_list(name, BUILTINS[i].names))
            return &BUILTINS[i];
    return nullptr;
}

bool is_builtin_function(Release release, const char *name)
{
    const BuiltinGroup *group = find_group(name);
    return group && (release == RELEASE_NEWEST || release_is_since(release, group->since));
}

bool is_harmless_function(const char *name)
{
    const BuiltinGroup *group = find_group(name);
    return group && !group->has_effects;
}

/* Whether at most `limit` insertions, deletions and substitutions turn `x` into `y`. */
static bool is_within_edit_distance(const char *x, const char *y, int limit)
{
    while (*x && *x == *y)
        x++, y++;
    if (!*x || !*y)
        return strlen(x) + strlen(y) <= (size_t)limit;
    return limit
           && (is_within_edit_distance(x + 1, y + 1, limit - 1) || is_within_edit_distance(x + 1, y, limit - 1)
               || is_within_edit_distance(x, y + 1, limit - 1));
}

Strings find_similar_functions(Arena *a, Release release, const char *name)
{
    Strings similar = {};
    for (size_t i = 0; i < COUNT(BUILTINS); i++) {
        if (BUILTINS[i].kind != BUILTIN_SCALAR || !release_is_since(release, BUILTINS[i].since))
            continue;
        Strings names = str_split(a, BUILTINS[i].names, ' ');
        vec_each (candidate, &names)
            if (is_within_edit_distance(name, *candidate, strlen(name) > 3 ? 2 : 1))
                vec_push(a, &similar, *candidate);
    }
    return similar;
}

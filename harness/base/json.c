#include "harness/base/json.h"

#include "harness/base/strutil.h"

json_t *json_encode_string(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : nullptr;
    return valid ? json_string(valid) : json_null();
}

json_t *json_encode_strings(const Strings *texts)
{
    json_t *array = json_array();
    vec_each (text, texts)
        json_array_append_new(array, json_encode_string(*text));
    return array;
}

const char *json_get_string(Arena *a, const json_t *object, const char *key)
{
    return str_copy(a, json_string_value(json_object_get(object, key)));
}

Strings json_decode_strings(Arena *a, const json_t *array)
{
    Strings texts = {};
    for (size_t i = 0; i < json_array_size(array); i++)
        vec_push(a, &texts, str_copy(a, json_string_value(json_array_get(array, i))));
    return texts;
}

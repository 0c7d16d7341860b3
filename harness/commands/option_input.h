/* The options that parameterize input files: --define and --label. */
#pragma once

#include "harness/script/slt.h"

typedef struct InputOptions {
    GStrv definitions, labels;
} InputOptions;

#define INPUT_OPTIONS(o)                                                \
    {"define",                                                          \
     0,                                                                 \
     0,                                                                 \
     G_OPTION_ARG_FILENAME_ARRAY,                                       \
     (void *)&(o)->definitions,                                         \
     "The value of ${NAME} in the input; repeatable",                   \
     "NAME=VALUE"},                                                     \
        {"label",                                                       \
         0,                                                             \
         0,                                                             \
         G_OPTION_ARG_FILENAME_ARRAY,                                   \
         (void *)&(o)->labels,                                          \
         "A label for `onlyif` and `skipif` in .slt files; repeatable", \
         "LABEL"}

void input_options_clear(InputOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputOptions, input_options_clear)

/* On an invalid value, prints an error and returns false. */
[[nodiscard]] bool option_parse_input(Arena *a, const InputOptions *options, SltOptions *parsed);

/* Reads and writes sqllogictest files. docs/formats.md describes the comment directives that extend the format. */
#pragma once

#include "harness/script/script.h"

constexpr unsigned SLT_VERSION = 1;
#define SLT_MAGIC "# rwconform case " /* followed by the version; the first line of a file with a header */
#define SLT_BEFORE "before-"          /* the prefix of a label that selects the releases before a version */
#define SLT_DIRECTIVE "# replay: "
/* The directive for each RecordPart. */
static const char *const SLT_PARTS[] = {"", "check", "cleanup", "scaffold"};

constexpr size_t SLT_MAX_BYTES = 16 << 20; /* of one file */

typedef struct SltOptions {
    Strings labels; /* those that `onlyif` and `skipif` see, in addition to the engine's name, `postgres` */
    Map values;     /* the values of the variables that sqllogictest takes from the environment */
} SltOptions;

/* Parses `text`, the contents of the file `name`, and the files that it includes. A `system` record or an undefined
 * variable is no error, but sets `script->skip_reason`. With null `options`, so does an `include`. */
[[nodiscard]] bool slt_read_with_options(Arena *a, const char *name, const char *text, size_t len,
                                         const SltOptions *options, Script *script, GError **error);
/* Like slt_read_with_options() with null `options`, so it reads no file. */
[[nodiscard]] bool slt_read(Arena *a, const char *name, const char *text, size_t len, Script *script, GError **error);
/* `script` must have no EXPECT_ORACLE records. */
[[nodiscard]] const char *slt_write(Arena *a, const Script *script);

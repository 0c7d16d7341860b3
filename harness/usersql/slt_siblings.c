#include "harness/usersql/slt_siblings.h"

#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "harness/usersql/load.h"
#include "harness/usersql/missing.h"
#include "harness/usersql/private.h"

/* Each cause is a SiblingObject. */
typedef struct SiblingFile {
    const char *canonical_path;
    Map included;             /* the canonical path of each file that it includes */
    MissingObjects created;   /* at any point */
    MissingObjects remaining; /* created and not dropped by name */
} SiblingFile;
typedef Vec(SiblingFile) SiblingFiles;

static void record_objects(Arena *a, SiblingFile *file, const char *path, const char *sql)
{
    g_auto(Arena) scratch = {};
    Splitter splitter = {.text = sql, .len = strlen(sql)};
    for (StatementSpan span; split_next_statement(&splitter, &span);) {
        StatementHeader header = header_parse(&scratch, sql + span.start, span.len);
        const char *name = header_get_name_part(&header, 0);
        if (header.verb == VERB_DROP) {
            missing_objects_add(&file->remaining, name, nullptr);
        } else if (header_is_create(&header)) {
            SiblingObject *object = arena_new(a, SiblingObject, .name = arena_strdup(a, name), .path = path);
            missing_objects_update(&file->created, &header, object);
            missing_objects_update(&file->remaining, &header, object);
        }
    }
}

/* An unreadable file creates nothing, and a case with a header runs in its own database. */
static SiblingFile read_sibling(SltSiblings *siblings, const char *path)
{
    Arena *a = siblings->arena;
    SiblingFile file = {.canonical_path = canonicalize_path(a, path), .created.arena = a, .remaining.arena = a};
    g_auto(Arena) scratch = {};
    Script script = {};
    if (!script_read(&scratch, path, siblings->options, &script, nullptr) || script.header.len)
        return file;
    const char *previous_file = nullptr;
    vec_each (record, &script.records) {
        if (record->file && g_strcmp0(record->file, previous_file) != 0)
            map_put(a, &file.included, canonicalize_path(a, record->file), siblings);
        previous_file = record->file;
        if (record->expect.kind != EXPECT_ERROR)
            record_objects(a, &file, path, record->step.sql);
    }
    return file;
}

static const SiblingFiles *read_siblings(SltSiblings *siblings, const char *directory)
{
    Arena *a = siblings->arena;
    SiblingFiles *files = map_get(&siblings->directories, directory);
    if (files)
        return files;
    files = arena_new(a, SiblingFiles);
    map_put(a, &siblings->directories, arena_strdup(a, directory), files);
    Strings paths = {};
    (void)directory_list(a, directory, &paths, nullptr);
    vec_each (path, &paths)
        if (script_is_slt(*path) && !g_str_has_suffix(*path, ".part") && g_file_test(*path, G_FILE_TEST_IS_REGULAR))
            vec_push(a, files, read_sibling(siblings, *path));
    return files;
}

const SiblingObject *slt_siblings_find_object(SltSiblings *siblings, const char *path, const StatementHeader *header,
                                              const char *message)
{
    if (!message || !may_be_lookup_error(message))
        return nullptr;
    g_auto(Arena) scratch = {};
    const char *canonical_path = canonicalize_path(&scratch, path);
    const SiblingFiles *files = read_siblings(siblings, str_move(&scratch, g_path_get_dirname(path)));
    vec_each (file, files) {
        const MissingObjects *objects = map_get(&file->included, canonical_path) ? &file->created : &file->remaining;
        const SiblingObject *object = missing_objects_find(objects, header, message);
        if (object && !g_str_equal(file->canonical_path, canonical_path))
            return object;
    }
    return nullptr;
}

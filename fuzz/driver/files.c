/* File operations on input directories. */
#include "fuzz/driver/driver.h"

Strings fuzz_list_files(Arena *a, const char *directory)
{
    Strings entries, files = {};
    directory_list(a, directory, &entries, nullptr);
    vec_each (path, &entries)
        if (g_file_test(*path, G_FILE_TEST_IS_REGULAR))
            vec_push(a, &files, *path);
    return files;
}

/* libFuzzer names inputs by SHA-1, so both engines can share one directory without duplicates. */
void fuzz_import_file(const char *path, const char *directory)
{
    g_autofree char *bytes = nullptr;
    size_t len;
    if (!g_file_get_contents(path, &bytes, &len, nullptr))
        return;
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, (const guchar *)bytes, len);
    g_autofree char *copy = g_build_filename(directory, name, nullptr);
    if (!g_file_test(copy, G_FILE_TEST_EXISTS))
        g_file_set_contents_full(copy, bytes, len, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0666, nullptr);
}

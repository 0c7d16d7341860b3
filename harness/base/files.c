#include "harness/base/files.h"

#include "harness/base/strutil.h"

#include <ftw.h>
#include <stdio.h>

char *file_read(Arena *a, const char *path, size_t limit, size_t *len, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    g_autoptr(GString) text = g_string_new(nullptr);
    char block[1 << 14];
    while (file && text->len <= limit && !feof(file) && !ferror(file))
        g_string_append_len(text, block, fread(block, 1, sizeof block, file));
    int error_number = !file || ferror(file) ? errno : 0;
    if (file && file != stdin)
        (void)fclose(file);
    if (error_number)
        return error_set_null(error, STATUS_USAGE, "cannot read %s: %s", path, g_strerror(error_number));
    if (text->len > limit)
        return error_set_null(error, STATUS_USAGE, "%s: the input is over the limit of %zu MiB", path, limit >> 20);
    return arena_strndup(a, text->str, *len = text->len);
}

bool file_check_utf8(const char *path, const char *text, size_t len, GError **error)
{
    const char *invalid;
    if (g_utf8_validate_len(text, len, &invalid))
        return true;
    size_t line = 1;
    for (; text < invalid; text++)
        line += *text == '\n';
    return error_set(error, STATUS_USAGE, "%s:%zu: byte 0x%02X is not UTF-8 text; save the file as UTF-8", path, line,
                     (unsigned char)*invalid);
}

bool file_write(const char *path, const char *text, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    if (g_mkdir_with_parents(directory, 0777) != 0)
        return error_set(error, STATUS_INCOMPLETE, "cannot create directory %s: %s", directory, g_strerror(errno));
    g_autoptr(GError) cause = nullptr;
    if (g_file_set_contents(path, text, -1, &cause))
        return true;
    const char *reason = g_strrstr(cause->message, ": ");
    return error_set(error, STATUS_INCOMPLETE, "cannot write %s: %s", path, reason ? reason + 2 : cause->message);
}

bool directory_list(Arena *a, const char *directory, Strings *paths, GError **error)
{
    *paths = (Strings){};
    g_autoptr(GError) cause = nullptr;
    g_autoptr(GDir) entries = g_dir_open(directory, 0, &cause);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        vec_push(a, paths, str_move(a, g_build_filename(directory, name, nullptr)));
    strlist_sort(paths);
    return entries || error_set(error, STATUS_USAGE, "%s", cause->message);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

void directory_remove(const char *directory)
{
    nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool path_is_real_directory(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

bool path_is_hidden(const char *path)
{
    return strrchr(path, '/')[1] == '.';
}

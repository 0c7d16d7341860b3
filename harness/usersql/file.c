/* Reads one SQL file, validates its encoding, and splits it into statements. */
#include "harness/usersql/private.h"

#include "harness/base/files.h"
#include "harness/base/strutil.h"
#include "sql/lexer.h"
#include "sql/quote.h"

constexpr unsigned MAX_INCLUDE_DEPTH = 32;
static const char ACCEPT_MARKER[] = "rwconform:";

char *normalize_file_text(char *text)
{
    /* A line comment ends only at LF, so in a file with CR line endings it would extend to the end of the file. */
    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
    return text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0);
}

char *text_file_read(UserSql *input, const char *path)
{
    g_autoptr(GError) error = nullptr;
    size_t len = 0;
    char *text = file_read(input->arena, path, USERSQL_MAX_BYTES, &len, &error);
    if (!text || !file_check_utf8(path, text, len, &error))
        return usersql_fail(input, "%s", error->message), nullptr;
    if ((input->bytes += len + 1) > USERSQL_MAX_BYTES + 1)
        return usersql_fail(input, "%s: the input is over the limit of %zu MiB", path, USERSQL_MAX_BYTES >> 20),
               nullptr;
    return normalize_file_text(text);
}

void read_accepted_bugs(Arena *a, const char *comments, size_t len, UserStatement *s)
{
    const char *end = comments + len;
    while ((comments = memmem(comments, (size_t)(end - comments), ACCEPT_MARKER, strlen(ACCEPT_MARKER)))) {
        comments += strlen(ACCEPT_MARKER);
        const char *line = arena_strndup(a, comments, MIN(strcspn(comments, "\n"), (size_t)(end - comments)));
        const char *names = str_match_group(a, line, "^\\h*accept\\h+(\\w+(?:-\\w+)*(?:\\h*,\\h*\\w+(?:-\\w+)*)*)");
        if (names)
            s->accepted_bugs = arena_printf(a, "%s %s", s->accepted_bugs ? s->accepted_bugs : "",
                                            str_replace_regex(a, names, "[\\h,]+", " "));
    }
}

/* Reads the comments between the tokens of `s`, so that the marker has no effect in a string. */
static void read_inner_comments(Arena *a, UserStatement *s)
{
    if (!memmem(s->sql, s->len, ACCEPT_MARKER, strlen(ACCEPT_MARKER)))
        return;
    g_auto(Arena) scratch = {};
    LexResult lexed = lex_sql(&scratch, s->sql, s->len);
    for (size_t i = 1; i + 1 < lexed.tokens.len; i++) {
        const Token *t = &lexed.tokens.items[i];
        read_accepted_bugs(a, s->sql + t[-1].end, t->start - t[-1].end, s);
    }
}

/* The state of splitting one text. */
typedef struct FileSplitter {
    UserSql *input;
    const char *name, *text;
    UserStatements *out;
    size_t offset, line, column; /* a position in `text` */
} FileSplitter;

static void advance_to(FileSplitter *f, size_t offset)
{
    for (; f->offset < offset; f->offset++) {
        unsigned char c = (unsigned char)f->text[f->offset];
        f->line += c == '\n';
        f->column = c == '\n' ? 1 : f->column + ((c & 0xC0) != 0x80);
    }
}

static void add_omitted_command(FileSplitter *f, const char *reason)
{
    UserStatement s = build_omission(f->input, f->name, nullptr, reason);
    s.line = f->line;
    s.column = f->column;
    vec_push(f->input->arena, f->out, s);
}

/* psql resolves the path of `\i` in its working directory, which is not known, so the file's own is tried too. */
static bool read_included_file(FileSplitter *f, const char *path, bool is_relative)
{
    UserSql *input = f->input;
    Arena *a = input->arena;
    if (*path != '/' && strchr(f->name, '/') && (is_relative || !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        path = arena_printf(a, "%.*s%s", (int)(get_base_name(f->name) - f->name), f->name, path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        add_omitted_command(f, arena_printf(a, "the included file %s does not exist", path));
        return true;
    }
    if (input->depth >= MAX_INCLUDE_DEPTH)
        return usersql_fail(input, "%s:%zu: includes are nested over %u levels deep; %s may include itself", f->name,
                            f->line, MAX_INCLUDE_DEPTH, path);
    map_put(a, &input->included, canonicalize_path(a, path), input);
    input->depth++;
    bool read = sql_file_read(input, path, nullptr, f->out);
    input->depth--;
    return read;
}

/* Handles the psql meta-command `line` if it runs SQL or changes where SQL runs. */
static bool read_meta_command(FileSplitter *f, const char *line)
{
    Arena *a = f->input->arena;
    const char *command = str_match_group(a, line, "^\\\\(\\w+)");
    const char *argument = str_match_group(a, line, "^\\\\\\w+\\h+(?|'([^']+)'|\"([^\"]+)\"|([^\\s;]+))");
    if (!command)
        return true;
    if (argument && str_in_list(command, "i include ir include_relative"))
        return read_included_file(f, argument, str_in_list(command, "ir include_relative"));
    if (argument && str_in_list(command, "c connect") && str_match_group(a, argument, "^(\\w[\\w-]*)$")) {
        const char *sql = arena_printf(a, "USE %s", sql_quote_identifier(a, argument));
        vec_push(a, f->out, (UserStatement){.sql = sql, .len = strlen(sql), .implicit = true});
    } else if (str_in_list(command, "gexec if")) {
        add_omitted_command(f, arena_printf(a, "psql's \\%s is not evaluated", command));
    }
    return true;
}

/* Reads the text between two statements, up to `end`. It has only comments, semicolons and meta-commands. */
static bool read_meta_commands(FileSplitter *f, size_t start, size_t end)
{
    if (!memchr(f->text + start, '\\', end - start))
        return true;
    for (size_t i = start, depth = 0; i < end; i++) {
        const char *c = f->text + i;
        bool opens = c[0] == '/' && c[1] == '*', closes = depth && c[0] == '*' && c[1] == '/';
        if (opens || closes) {
            depth = opens ? depth + 1 : depth - 1;
            i++;
        } else if (!depth && (*c == '-' || *c == '\\')) {
            advance_to(f, i);
            size_t len = strcspn(c, "\n");
            if (*c == '\\' && !read_meta_command(f, arena_strndup(f->input->arena, c, len)))
                return false;
            i += len;
        }
    }
    return true;
}

bool sql_text_split(UserSql *input, const char *name, const char *text, UserStatements *out)
{
    Arena *a = input->arena;
    FileSplitter f = {input, name, text, out, .line = 1, .column = 1};
    Splitter splitter = {.text = text, .len = strlen(text)};
    for (size_t gap = 0;;) {
        StatementSpan span;
        bool found = split_next_statement(&splitter, &span);
        size_t start = found ? span.start : splitter.len;
        /* A comment on the line on which a statement ends belongs to that statement. */
        const char *line_end = memchr(text + gap, '\n', start - gap);
        size_t trailing = !gap ? 0 : line_end ? (size_t)(line_end - text) - gap : found ? 0 : start - gap;
        if (trailing)
            read_accepted_bugs(a, text + gap, trailing, &vec_last(out));
        if (!read_meta_commands(&f, gap, start))
            return false;
        if (!found)
            return true;
        advance_to(&f, start);
        if (input->statements.len + out->len >= USERSQL_MAX_STATEMENTS)
            return usersql_fail(input, "%s:%zu: the input is over the limit of %zu statements", name, f.line,
                                USERSQL_MAX_STATEMENTS);
        UserStatement s = {.sql = text + start, .len = span.len, .file = name, .line = f.line, .column = f.column};
        read_accepted_bugs(a, text + gap + trailing, start - gap - trailing, &s);
        read_inner_comments(a, &s);
        vec_push(a, out, s);
        gap = start + span.len;
    }
}

bool sql_file_split(UserSql *input, const char *path, char *text, const Placeholders *syntax, UserStatements *out)
{
    Arena *a = input->arena;
    const char *name = str_move(a, g_utf8_make_valid(path, -1));
    usersql_add_file(input, path);
    if (is_show_create_output(text)) {
        UserStatements definitions = show_create_split(a, name, text);
        vec_extend(a, out, &definitions);
        return true;
    }
    blank_down_sections(a, text);
    size_t first = out->len;
    if (!sql_text_split(input, name, replace_placeholders(input, syntax, text), out))
        return false;
    for (size_t i = first; i < out->len; i++)
        mark_placeholders(a, syntax, &out->items[i]);
    return true;
}

bool sql_file_read(UserSql *input, const char *path, const Placeholders *syntax, UserStatements *out)
{
    char *text = text_file_read(input, path);
    return text && sql_file_split(input, path, text, syntax, out);
}

/* The PostgreSQL wire protocol: startup and simple queries. */
#include "tests/harness/mock/mock.h"

#include <arpa/inet.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

constexpr unsigned TEXT_OID = 25;

static void write_integer(Text *t, uint32_t number, size_t size)
{
    uint32_t wire = htonl(number);
    text_add_n(t, (char *)&wire + 4 - size, size);
}

void write_message(Client *c, char type, const char *body, size_t len)
{
    text_add_char(&c->out, type);
    write_integer(&c->out, len + 4, 4);
    text_add_n(&c->out, body, len);
}

void write_error_or_notice(Client *c, char type, const char *sqlstate, const char *message)
{
    char *body = arena_printf(&c->arena, "S%s\1C%s\1M%s\1\1", type == 'E' ? "ERROR" : "NOTICE", sqlstate, message);
    size_t len = strlen(body);
    write_message(c, type, g_strdelimit(body, "\1", '\0'), len);
}

void write_result_rows(Client *c, const Strings *cells, size_t column_count, const unsigned *types)
{
    /* A column's name, table OID and number precede its type OID; its size, modifier and format follow. */
    static const char BEFORE_TYPE[] = "c\0\0\0\0\0\0", AFTER_TYPE[] = "\xff\xff\xff\xff\xff\xff\0";
    Text description = {.arena = &c->arena};
    write_integer(&description, column_count, 2);
    for (size_t i = 0; i < column_count; i++) {
        text_add_n(&description, BEFORE_TYPE, sizeof BEFORE_TYPE);
        write_integer(&description, types ? types[i] : TEXT_OID, 4);
        text_add_n(&description, AFTER_TYPE, sizeof AFTER_TYPE);
    }
    write_message(c, 'T', description.data, description.len);
    for (size_t first = 0; first < cells->len; first += column_count) {
        Text row = {.arena = &c->arena};
        write_integer(&row, column_count, 2);
        for (size_t i = first; i < first + column_count; i++) {
            write_integer(&row, cells->items[i] ? strlen(cells->items[i]) : UINT32_MAX, 4);
            text_add(&row, cells->items[i] ? cells->items[i] : "");
        }
        write_message(c, 'D', row.data, row.len);
    }
}

void flush_output(Client *c)
{
    (void)send(c->socket, c->out.data, c->out.len, MSG_NOSIGNAL);
    c->out = (Text){.arena = &c->arena};
}

char *receive_bytes(Client *c, size_t len)
{
    char *bytes = arena_alloc(&c->arena, len + 1, 1);
    for (size_t received = 0; received < len;) {
        ssize_t read_count =
            fiber_wait_fd(c->socket, POLLIN, INFINITY) ? read(c->socket, bytes + received, len - received) : 0;
        if (read_count <= 0)
            return nullptr;
        received += read_count;
    }
    return bytes;
}

char *receive_body(Client *c)
{
    const uint32_t *len = (const uint32_t *)receive_bytes(c, 4);
    return len ? receive_bytes(c, ntohl(*len) - 4) : nullptr;
}

bool handle_startup(Client *c)
{
    char *body;
    /* Encryption and cancel request codes start with 1234. */
    while ((body = receive_body(c)) && body[0] == 4) {
        if (body[3] == 0x2E)
            return false;
        (void)send(c->socket, "N", 1, MSG_NOSIGNAL);
    }
    for (char *key = body ? body + 4 : ""; *key; key += strlen(key) + 1, key += strlen(key) + 1)
        if (g_str_equal(key, "database"))
            c->database = g_strdup(key + strlen(key) + 1);
    const char *password = g_getenv("MOCK_PASSWORD");
    if (c->database && password) {
        write_message(c, 'R', "\0\0\0\3", 4);
        flush_output(c);
        if (!receive_bytes(c, 1) || g_strcmp0(receive_body(c), password) != 0) {
            write_error_or_notice(c, 'E', "28P01", "Invalid password");
            return false;
        }
    }
    write_message(c, 'R', "\0\0\0\0", 4);
    write_message(c, 'K', "\0\0\0\1\0\0\0\1", 8);
    return c->database;
}

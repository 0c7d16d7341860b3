#include "harness/triage/in_flight.h"

#include "common/strutil.h"

void in_flight_add(GQueue *running, InFlightCase *started)
{
    for (GList *link = running->head; link; link = link->next) {
        InFlightCase *other = link->data;
        vec_push(other->arena, &other->peers, str_copy(other->arena, started->name));
        vec_push(started->arena, &started->peers, str_copy(started->arena, other->name));
    }
    g_queue_push_tail(running, started);
}

void script_mark_unconfirmed(Arena *a, Script *script, const char *reason, const Strings *peers)
{
    script_set_header(a, script, "unconfirmed", reason);
    script_set_header(a, script, "in-flight", peers->len ? strlist_join(a, peers, "\n") : nullptr);
}

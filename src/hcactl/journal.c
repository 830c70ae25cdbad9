/* Reads the daemon's journal, and prints its events. */
#include "hcactl/journal.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"
#include "hcactl/command.h"
#include "hcactl/member.h"

enum { HTTP_BUSY = 503, TRIES = 20, RETRY_MICROSECONDS = 200000 };

static json_t *fetch(struct client *client, const struct journal_cursor *cursor) {
    char *pattern = client_escape(cursor->pattern ? cursor->pattern : "");
    json_t *page = NULL;
    for (unsigned tries = 1;; tries++) {
        page = client_get(client, "/api/v1/events?after=%" JSON_INTEGER_FORMAT "&since=%.0f%s%s",
                          cursor->after, floor(fmax(cursor->since, 0)), *pattern ? "&pattern=" : "",
                          pattern);
        if (page || client_status(client) != HTTP_BUSY || tries == TRIES)
            break;
        usleep(RETRY_MICROSECONDS);
    }
    free(pattern);
    return page;
}

json_t *journal_next(struct client *client, struct journal_cursor *cursor) {
    json_t *page = fetch(client, cursor);
    if (!page)
        return NULL;
    const json_t *listed = json_object_get(page, "events");
    json_t *events = json_array();
    for (size_t i = 0; i < json_array_size(listed); i++) {
        json_t *event = json_array_get(listed, i);
        cursor->after = json_integer_value(json_object_get(event, "id"));
        if (member_number(event, "time") >= cursor->since)
            json_array_append(events, event);
    }
    cursor->more = json_is_true(json_object_get(page, "more")) && json_array_size(listed);
    json_decref(page);
    return events;
}

void journal_print(const json_t *event) {
    static const char *const PARTS[] = {"subject", "condition", "evidence"};
    char kind[16], severity[16];
    text_printable(kind, sizeof kind, member_text(event, "event"));
    text_printable(severity, sizeof severity, member_text(event, "severity"));
    printf("%s  %-12s %-8s ", text_time(member_number(event, "time")).text, kind, severity);
    for (size_t i = 0; i < PLUGIN_COUNT(PARTS); i++) {
        fputs(i && *member_text(event, PARTS[i]) ? ": " : "", stdout);
        command_print_text(member_text(event, PARTS[i]));
    }
    putchar('\n');
}

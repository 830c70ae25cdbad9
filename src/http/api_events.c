/* /api/v1/events: a page of the journal. */
#include "http/api.h"
#include "http/json.h"
#include "journal/journal.h"

enum { PAGE_EVENTS = 1000 };

enum MHD_Result api_events(const struct request *request) {
    uint64_t after = 0, since = 0, last = 0;
    if (!request_number(request, "after", &after) || !request_number(request, "since", &since) ||
        !request_number(request, "last", &last))
        return request_say(request, MHD_HTTP_BAD_REQUEST,
                           "after, since and last are whole numbers.");
    struct journal_query query = {(int64_t)after, (double)since,
                                  request_parameter(request, "pattern"),
                                  last && last < PAGE_EVENTS ? last : PAGE_EVENTS, last > 0};
    json_t *events = journal_read(request->sources.journal, &query);
    if (!events)
        return request_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                           "The journal is being written. Ask again.");
    bool more = !last && json_array_size(events) == query.limit;
    struct buffer body = {0};
    json_drain(json_pack("{so sb}", "events", events, "more", more), &body);
    return json_answer(request, &body);
}

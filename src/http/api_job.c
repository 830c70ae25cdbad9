/* /api/v1/job: what the ports counted while a batch job was on the node. */
#include "common/clock.h"
#include "http/api.h"
#include "http/json.h"
#include "ledger/ledger.h"

enum MHD_Result api_job(const struct request *request) {
    const char *id = request_parameter(request, "id");
    uint64_t after = 0;
    if (!id || !request_number(request, "after", &after))
        return request_say(request, MHD_HTTP_BAD_REQUEST,
                           "id is needed, and after is a whole number.");
    json_t *record = ledger_read(request->sources.ledger, id, after, clock_now());
    if (!record)
        return request_say(request, MHD_HTTP_NOT_FOUND, "No such job is known.");
    struct buffer body = {0};
    json_drain(record, &body);
    return json_answer(request, &body);
}

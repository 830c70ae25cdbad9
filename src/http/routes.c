/* The paths that are served. */
#include "http/routes.h"

#include "http/api.h"
#include "http/metrics.h"
#include "http/page.h"

static enum MHD_Result answer_metrics(const struct request *request) {
    return MHD_queue_response(request->connection, MHD_HTTP_OK,
                              metrics_response(request->metrics, request_accepts_gzip(request)));
}

static enum MHD_Result answer_healthy(const struct request *request) {
    return request_say(request, MHD_HTTP_OK, "Healthy.");
}

static enum MHD_Result answer_ready(const struct request *request) {
    if (store_all_ready(request->sources.stores))
        return request_say(request, MHD_HTTP_OK, "Ready.");
    return request_say(request, MHD_HTTP_SERVICE_UNAVAILABLE,
                       "Not ready: a collector has yet to take its first sample.");
}

static const struct {
    const char *path;
    enum MHD_Result (*answer)(const struct request *request);
    bool shows_values; /* the present ones, which must be fresh */
} ROUTES[] = {
    {"/metrics", answer_metrics, true},    {"/-/healthy", answer_healthy, false},
    {"/-/ready", answer_ready, false},     {"/api/v1/status", api_status, true},
    {"/api/v1/rows", api_rows, true},      {"/api/v1/history", api_history, false},
    {"/api/v1/events", api_events, false}, {"/", page_answer, false},
};

enum MHD_Result routes_answer(const struct request *request, const char *path) {
    for (size_t i = 0; i < PLUGIN_COUNT(ROUTES); i++) {
        if (strcmp(path, ROUTES[i].path) != 0)
            continue;
        if (ROUTES[i].shows_values)
            demand_wait(request->sources.demand);
        return ROUTES[i].answer(request);
    }
    return request_say(request, MHD_HTTP_NOT_FOUND, "Not found. The metrics are at /metrics.");
}

/* Asks the daemon's JSON routes, through libcurl. */
#include "hcactl/client.h"

#include <curl/curl.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"

enum { MAX_ANSWER = 64 << 20, HTTP_OK = 200 };

static const struct plugin_flag FLAGS[] = {
    {"url", .fallback = "http://127.0.0.1:19315", .help = "The daemon's address.",
     .placeholder = "URL"},
    {"timeout", PLUGIN_FLAG_DURATION, "5s", "How long to wait for each answer.", .minimum = 0.001},
};

struct client {
    CURL *curl;
    const char *url;
    struct buffer answer;
    long status;
    char curl_error[CURL_ERROR_SIZE], error[1024];
};

void client_define_flags(struct flags *flags) {
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    struct buffer *answer = context;
    buffer_append(answer, bytes, size * count);
    return answer->length <= MAX_ANSWER ? size * count : 0;
}

struct client *client_new(const struct flags *flags) {
    struct client *client = memory_new(1, sizeof *client);
    client->url = flags_text(flags, "url", 0);
    CURL *curl = client->curl = memory_check(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &client->answer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->curl_error);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(flags_number(flags, "timeout") * 1000));
    /* Clusters often set http_proxy for everyone, and a health check must not depend on it. */
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    return client;
}

void client_free(struct client *client) {
    if (!client)
        return;
    curl_easy_cleanup(client->curl);
    buffer_free(&client->answer);
    free(client);
}

static json_t *fail(struct client *client, const char *reason) {
    char *line = memory_format("%s: %.*s", client->url, (int)strcspn(reason, "\r\n"), reason);
    text_printable(client->error, sizeof client->error, line);
    free(line);
    return NULL;
}

static json_t *fetch(struct client *client, const char *url) {
    client->answer.length = 0;
    client->status = 0;
    curl_easy_setopt(client->curl, CURLOPT_URL, url);
    CURLcode code = curl_easy_perform(client->curl);
    if (code != CURLE_OK)
        return fail(client, *client->curl_error ? client->curl_error : curl_easy_strerror(code));
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &client->status);
    if (client->status != HTTP_OK) {
        char reason[256];
        snprintf(reason, sizeof reason, "HTTP %ld: %s", client->status,
                 buffer_text(&client->answer));
        return fail(client, reason);
    }
    json_t *answer = json_loads(buffer_text(&client->answer), 0, NULL);
    return answer ? answer : fail(client, "the answer is not JSON; is that hca-exporter?");
}

json_t *client_get(struct client *client, const char *format, ...) {
    char path[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    size_t length = strlen(client->url);
    length -= length > 0 && client->url[length - 1] == '/';
    char *url = memory_format("%.*s%s", (int)length, client->url, path);
    json_t *answer = fetch(client, url);
    free(url);
    return answer;
}

const char *client_error(const struct client *client) {
    return client->error;
}

long client_status(const struct client *client) {
    return client->status;
}

json_t *client_rows(struct client *client, const char *collector, const char *table) {
    json_t *rows = json_array();
    for (bool more = true; more;) {
        json_t *page = client_get(client, "/api/v1/rows?collector=%s&table=%s&offset=%zu",
                                  collector, table, json_array_size(rows));
        if (!page) {
            json_decref(rows);
            return NULL;
        }
        json_t *found = json_object_get(page, "rows");
        json_array_extend(rows, found);
        more = json_is_true(json_object_get(page, "more")) && json_array_size(found) > 0;
        json_decref(page);
    }
    return rows;
}

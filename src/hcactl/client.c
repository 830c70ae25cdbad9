/* Asks the daemon's JSON routes, through libcurl. */
#include "hcactl/client.h"

#include <curl/curl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"

enum { MAX_ANSWER = 64 << 20, HTTP_OK = 200 };

static const struct plugin_flag FLAGS[] = {
    {"url", .fallback = "http://127.0.0.1:19315", .help = "The daemon's address.",
     .placeholder = "URL"},
    {"timeout", PLUGIN_FLAG_DURATION, "5s", "How long to wait for each answer.", .minimum = 0.001},
    {"tls.ca-file", .help = "The CA of the daemon's certificate, if the system does not trust it.",
     .placeholder = "FILE"},
    {"tls.cert-file", .help = "A client certificate to show.", .placeholder = "FILE"},
    {"tls.key-file", .help = "Its key, if that is not in the same file.", .placeholder = "FILE"},
    {"auth.user", .help = "A user from the daemon's basic_auth_users.", .placeholder = "NAME"},
    {"auth.password-file", .help = "A file whose first line is that user's password.",
     .placeholder = "FILE"},
};

struct client {
    CURL *curl;
    const char *url;
    struct buffer answer;
    long status;
    char curl_error[CURL_ERROR_SIZE], error[1024];
};

void client_define_flags(struct flags *flags) {
    for (size_t i = 0; i < PLUGIN_COUNT(FLAGS); i++)
        if (!flags_definition(flags, FLAGS[i].name))
            flags_define(flags, &FLAGS[i], 1);
}

static size_t receive(char *bytes, size_t size, size_t count, void *context) {
    struct buffer *answer = context;
    buffer_append(answer, bytes, size * count);
    return answer->length <= MAX_ANSWER ? size * count : 0;
}

static bool set_tls_files(CURL *curl, const struct flags *flags) {
    static const struct {
        const char *flag;
        CURLoption option;
    } FILES[] = {{"tls.ca-file", CURLOPT_CAINFO},
                 {"tls.cert-file", CURLOPT_SSLCERT},
                 {"tls.key-file", CURLOPT_SSLKEY}};
    for (size_t i = 0; i < PLUGIN_COUNT(FILES); i++) {
        const char *path = flags_text(flags, FILES[i].flag, 0);
        if (!path)
            continue;
        if (access(path, R_OK) != 0) {
            log_error("--%s=%s: %m", FILES[i].flag, path);
            return false;
        }
        if (strncasecmp(flags_text(flags, "url", 0), "https:", strlen("https:")) != 0) {
            log_error("--%s needs a --url that begins with https://", FILES[i].flag);
            return false;
        }
        curl_easy_setopt(curl, FILES[i].option, path);
    }
    if (flags_given(flags, "tls.ca-file"))
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL); /* that CA, and not the system's too */
    return true;
}

static bool read_password(CURL *curl, const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) {
        log_error("--auth.password-file=%s: %m", path);
        return false;
    }
    char line[512];
    char *password = fgets(line, sizeof line, file);
    fclose(file);
    if (password)
        password += text_byte_order_mark(password);
    if (!password || strcspn(password, "\r\n") == 0) {
        log_error("--auth.password-file=%s: its first line must be the password", path);
        return false;
    }
    password[strcspn(password, "\r\n")] = '\0';
    curl_easy_setopt(curl, CURLOPT_PASSWORD, password);
    return true;
}

static bool has_credentials(const char *url) {
    const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
    return host[strcspn(host, "@/")] == '@';
}

static bool set_login(CURL *curl, const struct flags *flags) {
    const char *user = flags_text(flags, "auth.user", 0);
    const char *path = flags_text(flags, "auth.password-file", 0);
    if (has_credentials(flags_text(flags, "url", 0))) {
        log_error("--url: every user can read a command line; use --auth.user and "
                  "--auth.password-file");
        return false;
    }
    if (!user != !path) {
        log_error("--auth.user and --auth.password-file go together");
        return false;
    }
    curl_easy_setopt(curl, CURLOPT_USERNAME, user);
    return !path || read_password(curl, path);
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
    if (set_login(curl, flags) && set_tls_files(curl, flags))
        return client;
    client_free(client);
    return NULL;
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
    int needed = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (needed >= (int)sizeof path)
        return fail(client, "the question is too long; give fewer patterns");
    size_t length = strlen(client->url);
    length -= length > 0 && client->url[length - 1] == '/';
    char *url = memory_format("%.*s%s", (int)length, client->url, path);
    json_t *answer = fetch(client, url);
    free(url);
    return answer;
}

char *client_escape(const char *text) {
    char *escaped = memory_check(curl_easy_escape(NULL, text, 0));
    char *copy = memory_text(escaped);
    curl_free(escaped);
    return copy;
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

/* Serves page.html with page.css and the scripts inside it, and forbids the browser everything
 * else: no other script or style, no request but to this server, and no text turned into markup. */
#include "http/page.h"

#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>

extern const char page_html[], page_css[], page_js[]; /* page.am makes them */

enum { SHA256_SIZE = 32 };

/* In the order of their elements, which are empty in page.html. */
static const struct {
    const char *end_tag, *directive, *text;
} PARTS[] = {{"</style>", "style-src", page_css}, {"</script>", "script-src", page_js}};

static void allow_by_hash(struct buffer *policy, const char *directive, const char *text) {
    unsigned char digest[SHA256_SIZE];
    gnutls_datum_t encoded;
    if (gnutls_hash_fast(GNUTLS_DIG_SHA256, text, strlen(text), digest) < 0 ||
        gnutls_base64_encode2(&(gnutls_datum_t){digest, sizeof digest}, &encoded) < 0)
        return;
    buffer_format(policy, "; %s 'sha256-%.*s'", directive, (int)encoded.size, encoded.data);
    gnutls_free(encoded.data);
}

enum MHD_Result page_answer(const struct request *request) {
    struct buffer body = {0};
    struct buffer policy = {0};
    buffer_add(&policy, "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; "
                        "form-action 'none'; frame-ancestors 'none'; "
                        "require-trusted-types-for 'script'");
    const char *rest = page_html;
    for (size_t i = 0; i < PLUGIN_COUNT(PARTS); i++) {
        const char *place = strstr(rest, PARTS[i].end_tag);
        buffer_append(&body, rest, (size_t)(place - rest));
        buffer_add(&body, PARTS[i].text);
        allow_by_hash(&policy, PARTS[i].directive, PARTS[i].text);
        rest = place;
    }
    buffer_add(&body, rest);
    struct MHD_Response *response = request_response("text/html; charset=utf-8", &body);
    MHD_add_response_header(response, "Content-Security-Policy", buffer_text(&policy));
    buffer_free(&policy);
    return request_answer(request, MHD_HTTP_OK, response);
}

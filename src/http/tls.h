/* Applies a web configuration to GnuTLS sessions. */
#ifndef HTTP_TLS_H
#define HTTP_TLS_H

#include <gnutls/gnutls.h>

#include "http/webconfig.h"

struct tls;

/* `config` has its files' texts filled in, and outlives the result. On NULL, the caller frees
 * `*fault`. */
struct tls *tls_new(const struct webconfig *config, char **fault);
void tls_free(struct tls *tls);

/* Call before the handshake. `tls` must outlive the session's last use. */
bool tls_apply(struct tls *tls, gnutls_session_t session);

/* Whether a session's client, if it showed a certificate at all, may be served. */
bool tls_admits(const struct tls *tls, gnutls_session_t session);

#endif

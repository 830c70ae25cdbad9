/* Checks passwords against bcrypt hashes. A hash takes tens of milliseconds of the thread that
 * serves scrapes, so a right password is remembered, and hashing gets a share of the time. */
#include "http/passwords.h"

#include <crypt.h>
#include <gnutls/crypto.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "plugin.h"

/* Over time, hashing takes one part in SHARE. After a quiet spell it may take ALLOWANCE at once. */
#define ALLOWANCE PLUGIN_SECOND
enum { SHARE = 10, REMEMBERED = 64, DIGEST_SIZE = 32 };

struct passwords {
    unsigned char secret[DIGEST_SIZE];
    /* Digests of passwords that were right, each together with its bcrypt hash, so that one is no
     * longer found once the hash is changed. */
    unsigned char right[REMEMBERED][DIGEST_SIZE];
    size_t right_count;
    /* A token bucket: each hash moves this on by SHARE times what it took, and none is made while
     * it is too far ahead of the clock. */
    uint64_t paid_until;
};

struct passwords *passwords_new(void) {
    struct passwords *passwords = memory_new(1, sizeof *passwords);
    if (gnutls_rnd(GNUTLS_RND_KEY, passwords->secret, sizeof passwords->secret) != 0)
        abort();
    return passwords;
}

void passwords_free(struct passwords *passwords) {
    free(passwords);
}

static void make_digest(const struct passwords *passwords, const char *hash, const char *password,
                        unsigned char *digest) {
    char *both = memory_format("%s%s", hash, password);
    if (gnutls_hmac_fast(GNUTLS_MAC_SHA256, passwords->secret, sizeof passwords->secret, both,
                         strlen(both), digest) != 0)
        abort();
    explicit_bzero(both, strlen(both));
    free(both);
}

static bool is_remembered(const struct passwords *passwords, const unsigned char *digest) {
    for (size_t i = 0; i < passwords->right_count && i < REMEMBERED; i++)
        if (gnutls_memcmp(passwords->right[i], digest, DIGEST_SIZE) == 0)
            return true;
    return false;
}

static bool matches(const char *hash, const char *password) {
    struct crypt_data *work = memory_new(1, sizeof *work);
    const char *made = crypt_rn(password, hash, work, sizeof *work);
    bool same =
        made && strlen(made) == strlen(hash) && gnutls_memcmp(made, hash, strlen(hash)) == 0;
    free(work);
    return same;
}

enum passwords_verdict passwords_check(struct passwords *passwords, const struct webconfig *config,
                                       const char *user, const char *password) {
    size_t index = webconfig_find(&config->users, user);
    bool known = index < config->users.count;
    /* An unknown user takes as long as a known one. */
    const char *hash = config->hashes.items[known ? index : 0];
    unsigned char digest[DIGEST_SIZE];
    make_digest(passwords, hash, password, digest);
    if (is_remembered(passwords, digest) && known)
        return PASSWORDS_RIGHT;

    uint64_t began = clock_now();
    if (passwords->paid_until > began + ALLOWANCE * SHARE)
        return PASSWORDS_BUSY;
    bool right = matches(hash, password) && known;
    if (passwords->paid_until < began)
        passwords->paid_until = began;
    passwords->paid_until += (clock_now() - began) * SHARE;
    if (!right)
        return PASSWORDS_WRONG;
    memcpy(passwords->right[passwords->right_count++ % REMEMBERED], digest, DIGEST_SIZE);
    return PASSWORDS_RIGHT;
}

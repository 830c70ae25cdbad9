/* Checks passwords against bcrypt hashes, without letting strangers spend the node's CPU. */
#ifndef HTTP_PASSWORDS_H
#define HTTP_PASSWORDS_H

#include "http/webconfig.h"

struct passwords;

enum passwords_verdict { PASSWORDS_RIGHT, PASSWORDS_WRONG, PASSWORDS_BUSY };

struct passwords *passwords_new(void);
void passwords_free(struct passwords *passwords);

/* `config` has at least one user. One thread only. */
enum passwords_verdict passwords_check(struct passwords *passwords, const struct webconfig *config,
                                       const char *user, const char *password);

#endif

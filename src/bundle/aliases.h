/* Stand-ins for names, GUIDs and addresses. The same one always gets the same stand-in.
 *
 * They are numbered as they come, so nothing of the original can be worked out from them. */
#ifndef BUNDLE_ALIASES_H
#define BUNDLE_ALIASES_H

#include <stddef.h>
#include <stdint.h>

struct aliases;

struct aliases *aliases_new(void);
void aliases_free(struct aliases *aliases);

/* Marks the words of this text as harmless: they are not replaced. */
void aliases_allow(struct aliases *aliases, const char *text);
/* Marks them as names, to be replaced even if they were allowed. A bare number never is one. */
void aliases_forbid(struct aliases *aliases, const char *text);

/* Takes back aliases_forbid() for one word. */
void aliases_keep(struct aliases *aliases, const char *word);

/* Zero and the link-local prefix stay as they are. */
uint64_t aliases_guid(struct aliases *aliases, uint64_t guid);

/* Replaces GUIDs, GIDs and MAC addresses, in place and in the same spelling. */
void aliases_replace_numbers(struct aliases *aliases, char *text);

/* Replaces the forbidden words alone. The caller frees the result. */
char *aliases_replace_forbidden(struct aliases *aliases, const char *text);

/* Replaces numbers, IP addresses, and every word that is not known to be harmless: no list of
 * names could have those that only an old sentence holds. The caller frees the result. */
char *aliases_replace_words(struct aliases *aliases, const char *text);

#endif

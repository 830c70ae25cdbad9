/* A set of texts' hashes: it may take a new text for a known one, but never the reverse. */
#ifndef CORE_HASHES_H
#define CORE_HASHES_H

#include <stdbool.h>

/* All zero is empty. */
struct hashes {
    void *tree;
};

/* Returns whether it is new for certain. NULL counts as the empty text. */
bool hashes_add(struct hashes *hashes, const char *text);
void hashes_free(struct hashes *hashes);

#endif

/* A set of texts' hashes. */
#include "core/hashes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

static int compare(const void *one, const void *other) {
    return memcmp(one, other, sizeof(uint32_t));
}

bool hashes_add(struct hashes *hashes, const char *text) {
    uint32_t *hash = memory_new(1, sizeof *hash);
    *hash = text_hash(text ? text : "", text ? strlen(text) : 0);
    bool added = *(uint32_t **)memory_check(tsearch(hash, &hashes->tree, compare)) == hash;
    if (!added)
        free(hash);
    return added;
}

void hashes_free(struct hashes *hashes) {
    tdestroy(hashes->tree, free);
    hashes->tree = NULL;
}

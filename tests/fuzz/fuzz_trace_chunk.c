/* The check of an OTF2 file's last chunk: it stays in bounds, and no whole chunk is still whole
 * when it is cut. */
#include <stdlib.h>

#include "trace/files.h"

static void check(const uint8_t *data, size_t size, enum files_kind kind) {
    uint64_t events = 0;
    if (!files_chunk_is_last(data, size, kind, &events))
        return;
    for (size_t cut = 0; cut < size; cut++)
        if (files_chunk_is_last(data, cut, kind, &events))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check(data, size, FILES_EVENTS);
    check(data, size, FILES_DEFINITIONS);
    return 0;
}

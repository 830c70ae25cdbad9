/* The check of an OTF2 file's last chunk: it stays in bounds, and no whole chunk is still whole
 * when it is cut. */
#include <stdlib.h>

#include "trace/files.h"

static void check(const uint8_t *data, size_t size, enum files_kind kind) {
    uint64_t events = 0;
    size_t end = files_chunk_end(data, size, kind, &events);
    if (end > size || files_chunk_end(data, end, kind, &events) != end)
        abort();
    for (size_t cut = 0; cut < end; cut++)
        if (files_chunk_end(data, cut, kind, &events))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check(data, size, FILES_EVENTS);
    check(data, size, FILES_DEFINITIONS);
    return 0;
}

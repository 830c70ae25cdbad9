/* A state file's rows, behind a good header and checksum so that they are reached. */
#include <stdlib.h>
#include <zlib.h>

#include "daemon/totals.h"
#include "unit/toy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct toy *toy = toy_new(PLUGIN_SECOND, 0);
    struct buffer file = {0};
    totals_write(&file, toy->store, "boot", true);
    file.length -= sizeof(uint32_t);
    buffer_append(&file, data, size);
    uint32_t sum = (uint32_t)crc32_z(0, (const Bytef *)file.data, file.length);
    buffer_append(&file, &sum, sizeof sum);
    bool restored = totals_read(toy->store, file.data, file.length, "boot") == TOTALS_RESTORED;
    if (!restored && store_table(toy->store, 0)->row_count > 0)
        abort();
    toy_step(toy, "a", TOY_BYTES, plugin_reading(1, (struct plugin_format){0}));
    buffer_free(&file);
    toy_free(toy);
    return 0;
}

/* A plugin's description is refused or usable, never fatal. */
#include <stdlib.h>

#include "collector/description.h"
#include "core/validate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct plugin *plugin = description_read((const char *)data, size);
    if (plugin)
        free(validate_plugin(plugin));
    description_free(plugin);
    return 0;
}

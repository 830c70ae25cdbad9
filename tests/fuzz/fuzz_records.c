/* Whatever a collector sends, the server survives, and /metrics stays valid UTF-8. */
#include <stdlib.h>
#include <unistr.h>

#include "common/log.h"
#include "daemon/feed.h"
#include "http/exposition.h"
#include "unit/toy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    log_setup("fuzz", NULL, PLUGIN_ERROR + 1);
    struct toy *toy = toy_new(PLUGIN_SECOND, 1 << 20);
    struct feed feed;
    feed_init(&feed, toy->store, 0, PLUGIN_SECOND, PLUGIN_SECOND);
    feed.greeted = true;
    feed_apply(&feed, (const char *)data, size, INT64_MAX / 2);
    store_publish(toy->store);

    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    exposition_print(&(struct stores){&toy->store, 1}, (struct exposition_filter){0}, out);
    fclose(out);
    if (u8_check((const uint8_t *)text, length))
        abort();
    free(text);
    toy_free(toy);
    return 0;
}

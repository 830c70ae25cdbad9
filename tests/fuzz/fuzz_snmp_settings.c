/* The agent's file, a root and an address, each read from the same bytes. Nothing is opened. */
#include <sys/mman.h>

#include "common/buffer.h"
#include "common/log.h"
#include "snmp/access.h"
#include "snmp/library.h"

static void read_as_file(const uint8_t *data, size_t size) {
    int file = memfd_create("snmp.conf", 0);
    if (write(file, data, size) != (ssize_t)size)
        abort();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    free(access_read(path, fopen(path, "re")));
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    log_setup("fuzz", NULL, PLUGIN_ERROR + 1);
    read_as_file(data, size);
    struct buffer text = {0};
    buffer_append(&text, data, size);
    struct object_id root;
    if (!oid_parse_root(buffer_text(&text), &root) && root.length > OID_MAX_ROOT_LENGTH)
        abort();
    free(library_address("udp", buffer_text(&text), "127.0.0.1"));
    buffer_free(&text);
    return 0;
}

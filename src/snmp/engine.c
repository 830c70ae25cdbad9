/* The SNMPv3 engine's identity. net-snmp's own file would hold the users' keys too, and bring back
 * a user who was taken out of the configuration. */
#include "snmp/engine.h"

#include <fcntl.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "snmp/library.h"

#define FILE_NAME "snmp-engine"

enum { MIN_ID_DIGITS = 10 };

static void remember(const char *directive, const char *value) {
    char *line = memory_format("%s%s", directive, value);
    netsnmp_config_remember(line);
    free(line);
}

static bool restore_from(FILE *file) {
    char id[2 * MAX_ENGINEID_LENGTH + 1];
    char boots[10];
    char end = 0;
    if (fscanf(file, "id 0x%64[0-9a-f] boots %9[0-9]%c", id, boots, &end) != 3 || end != '\n' ||
        strlen(id) < MIN_ID_DIGITS || strlen(id) % 2)
        return false;
    remember("oldEngineID 0x", id);
    remember("engineBoots ", boots);
    return true;
}

void engine_restore(int folder) {
    if (folder < 0)
        return;
    FILE *file = fdopen(openat(folder, FILE_NAME, O_RDONLY | O_CLOEXEC), "r");
    if (file ? !restore_from(file) : faccessat(folder, FILE_NAME, F_OK, 0) == 0)
        log_warn(FILE_NAME " in --state.directory cannot be read or is damaged; the agent takes a "
                           "new engine ID");
    if (file)
        fclose(file);
}

static bool replace_file(int folder, const struct buffer *text) {
    int file = openat(folder, FILE_NAME ".new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool replaced = write(file, text->data, text->length) == (ssize_t)text->length &&
                    fsync(file) == 0 && renameat(folder, FILE_NAME ".new", folder, FILE_NAME) == 0;
    close(file);
    return replaced;
}

void engine_save(int folder) {
    u_char id[MAX_ENGINEID_LENGTH];
    size_t size = snmpv3_get_engineID(id, sizeof id);
    struct buffer text = {0};
    buffer_add(&text, "id 0x");
    for (size_t i = 0; i < size; i++)
        buffer_format(&text, "%02x", id[i]);
    log_info("engine %s%s", buffer_text(&text),
             folder >= 0 ? "" : ", which changes at each start unless --state.directory is given");
    buffer_format(&text, "\nboots %lu\n", snmpv3_local_snmpEngineBoots());
    if (folder >= 0 && !replace_file(folder, &text))
        log_warn("cannot write " FILE_NAME " in --state.directory: %m; SNMPv3 managers may refuse "
                 "the agent after a restart");
    buffer_free(&text);
}

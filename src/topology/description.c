/* Reads the system, board and chip out of a NodeDescription, by the vendors' conventions. */
#include "topology/description.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* What firmware and drivers say of a node that nobody has named. */
static const char *const factory_words[] = {
    "Mellanox Technologies",
    "Voltaire",
    "Aggregation Node",
    "Infiniscale",
    "InfiniHost",
    "ConnectX",
    "QLogic",
    "SilverStorm",
};
static const char *const factory_hosts[] = {"localhost", "localhost.localdomain", "(none)"};

static void copy(char *part, const char *text, size_t length) {
    length = length < DESCRIPTION_SIZE ? length : DESCRIPTION_SIZE - 1;
    memcpy(part, text, length);
    part[length] = '\0';
}

/* MF0;name:IS5600/L34/U1, with an optional :boardtype after the slot, or MF0;name:MQM8700/U1. */
static bool parse_mellanox(struct description *parts, const char *text) {
    if (strncasecmp(text, "MF", 2) != 0 || !isdigit((unsigned char)text[2]) || text[3] != ';')
        return false;
    const char *name = text + 4;
    const char *colon = strchr(name, ':');
    const char *slot = colon ? strchr(colon, '/') : NULL;
    if (!slot)
        return false;
    const char *model = memrchr(name, ':', (size_t)(slot - name));
    const char *chip = strrchr(slot, '/');

    copy(parts->system, name, (size_t)(model - name));
    if (chip != slot)
        copy(parts->board, slot + 1, strcspn(slot + 1, ":/"));
    copy(parts->chip, chip + 1, strlen(chip + 1));
    return true;
}

/* QLogic 12800-180 GUID=0x00066a00e8001310 S201A: the chassis, then slot S201 and its chip A. */
static bool parse_qlogic(struct description *parts, const char *text) {
    const char *guid = strcasestr(text, " GUID=0x");
    if (!guid)
        return false;
    guid += strlen(" GUID=");
    size_t length = strcspn(guid, " ");
    copy(parts->system, guid, length);

    const char *slot = guid + length + strspn(guid + length, " ");
    const char *chip = strstr(slot, ", Chip "); /* SilverStorm's spelling: Spine 1, Chip A */
    length = strlen(slot);
    if (chip) {
        length = (size_t)(chip - slot);
        chip += strlen(", Chip ");
    } else {
        bool lettered = length > 2 && isdigit((unsigned char)slot[length - 2]) &&
                        isupper((unsigned char)slot[length - 1]);
        length -= lettered;
        chip = slot + length;
    }
    copy(parts->board, slot, length);
    copy(parts->chip, chip, strlen(chip));
    return true;
}

/* core1/L01/U1, as IBDM names a chip, and as a node-name-map can. */
static bool parse_path(struct description *parts, const char *text) {
    const char *slot = strchr(text, '/');
    const char *chip = strrchr(text, '/');
    if (!slot || slot == text || toupper((unsigned char)chip[1]) != 'U' ||
        !isdigit((unsigned char)chip[2]))
        return false;
    copy(parts->system, text, (size_t)(slot - text));
    if (chip != slot)
        copy(parts->board, slot + 1, (size_t)(chip - slot - 1));
    copy(parts->chip, chip + 1, strlen(chip + 1));
    return true;
}

/* A host's name, then its adapter's: node7 HCA-1, node7 mlx5_0. */
static bool parse_host(struct description *parts, const char *text) {
    size_t length = strcspn(text, " ");
    const char *adapter = text + length + strspn(text + length, " ");
    copy(parts->system, text, length);
    copy(parts->chip, adapter, strlen(adapter));
    for (size_t i = 0; i < sizeof factory_hosts / sizeof *factory_hosts; i++)
        if (strcmp(parts->system, factory_hosts[i]) == 0)
            return false;
    return true;
}

bool description_is_adapter(const char *text) {
    static const char *const devices[] = {"HCA-", "mlx", "ibp",   "ibs", "ibo",
                                          "hfi1", "qib", "mthca", "ib"};
    const char *last = strrchr(text, ' ');
    for (size_t i = 0; last && i < sizeof devices / sizeof *devices; i++) {
        size_t length = strlen(devices[i]);
        /* Switches are called "rack7 IB1" too, but Linux's names are in lower case. */
        bool alike = length == 2 ? strncmp(last + 1, devices[i], length) == 0
                                 : strncasecmp(last + 1, devices[i], length) == 0;
        if (alike && isdigit((unsigned char)last[1 + length]))
            return true;
    }
    return strcasestr(text, "ConnectX") || strcasestr(text, "InfiniHost") ||
           strcasestr(text, "ConnectIB") || strcasestr(text, "BlueField");
}

bool description_is_switch(const char *text) {
    struct description parts;
    return !description_is_inside_chip(text) &&
           (parse_mellanox(&parts, text) || parse_qlogic(&parts, text) ||
            strcasestr(text, "Infiniscale") || strcasestr(text, "SwitchX") ||
            strcasestr(text, "SwitchIB") || strcasestr(text, "Quantum Mellanox") ||
            strcasestr(text, "Quantum-"));
}

bool description_is_inside_chip(const char *text) {
    const char *last = strrchr(text, '/');
    return strcasestr(text, "Aggregation Node") ||
           (last && strchr(text, ';') && strcasecmp(last, "/RT") == 0);
}

static bool is_factory_text(const char *text) {
    for (size_t i = 0; i < sizeof factory_words / sizeof *factory_words; i++)
        if (strstr(text, factory_words[i]))
            return true;
    return !*text;
}

static bool parse(struct description *parts, const char *text, bool is_switch) {
    if (is_switch && (parse_mellanox(parts, text) || parse_qlogic(parts, text)))
        return parts->system[0];
    if (is_factory_text(text))
        return false;
    if (parse_path(parts, text))
        return true;
    if (!is_switch)
        return parse_host(parts, text);
    copy(parts->system, text, strlen(text));
    return true;
}

void description_parse(struct description *parts, const char *text, bool is_switch,
                       uint64_t node_guid) {
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    char trimmed[DESCRIPTION_SIZE] = "";
    copy(trimmed, text, length);

    parts->board[0] = parts->chip[0] = '\0';
    parts->named = parse(parts, trimmed, is_switch);
    if (!parts->named) {
        snprintf(parts->system, sizeof parts->system, "0x%016" PRIx64, node_guid);
        parts->board[0] = parts->chip[0] = '\0';
    }
}

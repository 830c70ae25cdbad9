/* Stand-ins for names, GUIDs and addresses. */
#include "bundle/aliases.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <endian.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/buffer.h"
#include "common/memory.h"

#define LINK_LOCAL UINT64_C(0xfe80000000000000)
#define FIRST_GUID UINT64_C(0x0200000000000000) /* locally administered, as is the next */
#define FIRST_MAC UINT64_C(0x020000000000)
#define IPV4_MAPPED UINT64_C(0xffff00000000)
#define FIRST_IPV4 UINT64_C(0xc6120000) /* 198.18.0.0, which is set aside for tests */

/* Of the daemon's sentences and of vendors' descriptions. Its catalogue gives most of the rest. */
static const char COMMON_WORDS[] =
    "a about after an and are at before best by cabled critical d for from gb gt h has have "
    "hca-exporter hour in is it its limit min more ms no not notice now of ok on or runs s sec "
    "seen should since the this to unknown until warning was went were with "
    "sdr ddr qdr fdr10 fdr edr hdr ndr xdr mf0 mellanox technologies nvidia quantum switchx "
    "switchib infiniscale-iv aggregation node hca channel adapter";
/* Numbers, widths, the parts of a PCI address, and vendors' models, boards and chips. */
static const char HARMLESS[] =
    "@(+([0-9-])|+([0-9])x|[0-9][a-f]|[a-f][0-9]|[lsu]+([0-9])|hca-+([0-9])|"
    "connectx?(-)*([0-9])|m@(t|qm|sb|sx|cs)+([0-9]))";

struct aliases {
    json_t *allowed, *forbidden; /* sets of words, in lower case */
    json_t *names, *numbers;     /* each one's serial number */
};

struct aliases *aliases_new(void) {
    struct aliases *aliases = memory_new(1, sizeof *aliases);
    *aliases = (struct aliases){json_object(), json_object(), json_object(), json_object()};
    aliases_allow(aliases, COMMON_WORDS);
    return aliases;
}

void aliases_free(struct aliases *aliases) {
    json_decref(aliases->allowed);
    json_decref(aliases->forbidden);
    json_decref(aliases->names);
    json_decref(aliases->numbers);
    free(aliases);
}

static size_t word_length(const char *text) {
    const unsigned char *end = (const unsigned char *)text;
    while (isalnum(*end) || *end == '_' || *end == '-' || *end > 0x7f)
        end++;
    return (size_t)((const char *)end - text);
}

static char *lower_case(const char *text, size_t length) {
    char *word = memory_check(strndup(text, length));
    for (char *letter = word; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return word;
}

static void add_words(json_t *set, const char *text) {
    while (*text) {
        size_t length = word_length(text);
        char *word = lower_case(text, length);
        if (word[strspn(word, "0123456789-")])
            json_object_set_nocheck(set, word, json_true());
        free(word);
        text += length ? length : 1;
    }
}

void aliases_allow(struct aliases *aliases, const char *text) {
    add_words(aliases->allowed, text);
}

void aliases_forbid(struct aliases *aliases, const char *text) {
    add_words(aliases->forbidden, text);
}

void aliases_keep(struct aliases *aliases, const char *word) {
    char *lower = lower_case(word, strlen(word));
    json_object_del(aliases->forbidden, lower);
    free(lower);
}

static uint64_t serial(json_t *map, const char *key) {
    if (!json_object_get(map, key))
        json_object_set_new_nocheck(map, key, json_integer((json_int_t)json_object_size(map) + 1));
    return (uint64_t)json_integer_value(json_object_get(map, key));
}

static uint64_t serial_of_number(struct aliases *aliases, uint64_t number) {
    char key[20];
    snprintf(key, sizeof key, "%" PRIx64, number);
    return serial(aliases->numbers, key);
}

/* It also takes either half of a GID. */
uint64_t aliases_guid(struct aliases *aliases, uint64_t guid) {
    if (guid == 0 || guid == LINK_LOCAL)
        return guid;
    bool ipv4 = (guid & ~(uint64_t)UINT32_MAX) == IPV4_MAPPED;
    return (ipv4 ? IPV4_MAPPED + FIRST_IPV4 : FIRST_GUID) + serial_of_number(aliases, guid);
}

/* In a shape, # is a hexadecimal digit. */
static bool has_shape(const char *text, const char *shape) {
    for (; *shape; shape++, text++)
        if (*shape == '#' ? !isxdigit((unsigned char)*text) : *text != *shape)
            return false;
    return !isxdigit((unsigned char)*text);
}

static void replace_number(struct aliases *aliases, char *text, const char *shape) {
    uint64_t number = 0;
    unsigned digits = 0;
    for (size_t i = 0; shape[i]; i++) {
        if (shape[i] == '#') {
            number = number << 4 | strtoul((char[]){text[i], '\0'}, NULL, 16);
            digits++;
        }
    }
    number = digits == 16 ? aliases_guid(aliases, number)
                          : FIRST_MAC + serial_of_number(aliases, number);
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '#')
            text[i] = "0123456789abcdef"[number >> 4 * --digits & 15];
}

/* Returns the length of what it has replaced at the start of `text`, or 0. udev puts an x before a
 * GUID or a MAC address to name a device by it. */
static size_t replace_number_at(struct aliases *aliases, char *text) {
    static const char *const SHAPES[] = {"####:####:####:####", "0x################",
                                         "x################", "##:##:##:##:##:##", "x############"};
    for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES; i++) {
        if (has_shape(text, SHAPES[i])) {
            replace_number(aliases, text, SHAPES[i]);
            return strlen(SHAPES[i]);
        }
    }
    return 0;
}

void aliases_replace_numbers(struct aliases *aliases, char *text) {
    while (*text) {
        size_t length = replace_number_at(aliases, text);
        text += length ? length : 1;
    }
}

/* Like the next, returns how much of the text it has dealt with. */
static size_t replace_ipv4(struct aliases *aliases, const char *text, struct buffer *out) {
    char dotted[INET_ADDRSTRLEN] = "";
    int length = 0;
    struct in_addr address;
    sscanf(text, "%*3[0-9].%*3[0-9].%*3[0-9].%*3[0-9]%n", &length);
    memcpy(dotted, text, (size_t)length);
    if (inet_pton(AF_INET, dotted, &address) != 1)
        return 0;
    address.s_addr = htonl((uint32_t)aliases_guid(aliases, IPV4_MAPPED + ntohl(address.s_addr)));
    buffer_add(out, inet_ntop(AF_INET, &address, dotted, sizeof dotted));
    return (size_t)length;
}

/* Its halves get the stand-ins that they have in a GID. One that is spelt as a GID stays so. */
static size_t replace_ipv6(struct aliases *aliases, const char *text, struct buffer *out) {
    enum { GID_LENGTH = 39 };
    char spelt[INET6_ADDRSTRLEN];
    uint64_t halves[2];
    size_t length = strspn(text, "0123456789abcdefABCDEF:.");
    if (length >= sizeof spelt)
        length = sizeof spelt - 1;
    for (; length > strlen("::"); length--) { /* a sentence's colon or a port may follow */
        snprintf(spelt, sizeof spelt, "%.*s", (int)length, text);
        if (!isalnum((unsigned char)text[length]) && inet_pton(AF_INET6, spelt, halves) == 1)
            break;
    }
    if (length <= strlen("::") || (length == GID_LENGTH && !strchr(spelt, '.')))
        return 0;
    for (size_t i = 0; i < 2; i++)
        halves[i] = htobe64(aliases_guid(aliases, be64toh(halves[i])));
    buffer_add(out, inet_ntop(AF_INET6, halves, spelt, sizeof spelt));
    return length;
}

/* A device's name may have a GUID in it, and is then replaced as it is in paths. */
static size_t replace_word(struct aliases *aliases, char *text, struct buffer *out) {
    size_t length = word_length(text), start = out->length;
    char *word = lower_case(text, length);
    bool harmless =
        json_object_get(aliases->allowed, word) || fnmatch(HARMLESS, word, FNM_EXTMATCH) == 0;
    if (length && (!harmless || json_object_get(aliases->forbidden, word))) {
        buffer_format(out, "name%" PRIu64, serial(aliases->names, word));
    } else {
        length += !length;
        buffer_append(out, text, length);
        aliases_replace_numbers(aliases, buffer_text(out) + start);
    }
    free(word);
    return length;
}

char *aliases_replace_forbidden(struct aliases *aliases, const char *text) {
    struct buffer out = {0};
    while (*text) {
        size_t length = word_length(text);
        char *word = lower_case(text, length);
        length += !length;
        if (json_object_get(aliases->forbidden, word))
            buffer_format(&out, "name%" PRIu64, serial(aliases->names, word));
        else
            buffer_append(&out, text, length);
        free(word);
        text += length;
    }
    return buffer_text(&out);
}

char *aliases_replace_words(struct aliases *aliases, const char *text) {
    struct buffer out = {0};
    char *copy = memory_text(text);
    for (char *next = copy; *next;) {
        size_t length = replace_ipv6(aliases, next, &out);
        if (!length) {
            length = replace_number_at(aliases, next);
            buffer_append(&out, next, length);
        }
        length = length ? length : replace_ipv4(aliases, next, &out);
        next += length ? length : replace_word(aliases, next, &out);
    }
    free(copy);
    return buffer_text(&out);
}

/* The file of an agent of its own. net-snmp skips a line that it does not know, and its other
 * directives can open ports and run code, so only those listed here reach it. */
#include "snmp/access.h"

#include <ctype.h>

#include "common/log.h"
#include "common/memory.h"
#include "snmp/library.h"

enum { MAX_FILE_SIZE = 64 * 1024, MAX_LINE_LENGTH = 1000 };

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define READ_ONLY "the agent is read-only; use rocommunity or rouser"

static const struct directive {
    const char *name;
    bool grants; /* someone may read */
    const char *refusal;
} DIRECTIVES[] = {
    {"rocommunity", .grants = true},
    {"rocommunity6", .grants = true},
    {"rouser", .grants = true},
    {"access", .grants = true},
    {.name = "createUser"},
    {.name = "com2sec"},
    {.name = "com2sec6"},
    {.name = "group"},
    {.name = "view"},
    {.name = "trapcommunity"},
    {.name = "trapsink"},
    {.name = "trap2sink"},
    {.name = "informsink"},
    {.name = "trapsess"},
    {.name = "sysName"},
    {.name = "sysContact"},
    {.name = "sysLocation"},
    {"rwcommunity", .refusal = READ_ONLY},
    {"rwcommunity6", .refusal = READ_ONLY},
    {"rwuser", .refusal = READ_ONLY},
    {"agentaddress", .refusal = "the address is given by --snmp.listen-address"},
};

static const struct directive *find_directive(const char *line) {
    size_t length = strcspn(line, BLANKS);
    for (size_t i = 0; i < PLUGIN_COUNT(DIRECTIVES); i++)
        if (strlen(DIRECTIVES[i].name) == length && !strncasecmp(line, DIRECTIVES[i].name, length))
            return &DIRECTIVES[i];
    return NULL;
}

/* Each returns NULL, or the fault. No fault quotes the line, which may be a secret. */
typedef const char *line_visitor(char *line, void *context);

static bool visit_lines(const char *path, const char *text, line_visitor *visit, void *context) {
    const char *fault = NULL;
    char line[MAX_LINE_LENGTH + 1];
    unsigned number = 0;
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    while (*text && !fault) {
        number++;
        const char *start = text + strspn(text, " \t");
        const char *end = start + strcspn(start, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        while (end > start && isblank((unsigned char)end[-1]))
            end--;
        if (end == start || *start == '#')
            continue;
        snprintf(line, sizeof line, "%.*s", (int)(end - start), start);
        fault =
            end - start > MAX_LINE_LENGTH ? "a line has 1000 bytes at most" : visit(line, context);
    }
    explicit_bzero(line, sizeof line);
    if (fault)
        log_error("%s:%u: %s", path, number, fault);
    return !fault;
}

static const char *check_line(char *line, void *grants) {
    const struct directive *directive = find_directive(line);
    if (!directive)
        return "not a directive that this agent takes, such as rocommunity, createUser, rouser, "
               "view, trap2sink or trapsess";
    *(bool *)grants |= directive->grants;
    if (!directive->refusal && !line[strlen(directive->name)])
        return "the directive has no value";
    return directive->refusal;
}

static bool read_text(const char *path, char *text) {
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
    const char *fault = !file || ferror(file)  ? strerror(errno)
                        : size > MAX_FILE_SIZE ? "it is larger than 64 KiB"
                        : strlen(text) != size ? "it holds a NUL byte; save it as UTF-8"
                                               : NULL;
    if (fault)
        log_error("--snmp.config.file=%s: %s", path, fault);
    if (file)
        fclose(file);
    return !fault;
}

char *access_read(const char *path) {
    char *text = memory_new(MAX_FILE_SIZE + 2, 1);
    bool grants = false;
    if (read_text(path, text) && visit_lines(path, text, check_line, &grants)) {
        if (!grants)
            log_warn("%s has no rocommunity, rouser or access line, so nobody is answered", path);
        return text;
    }
    free(text);
    return NULL;
}

static const char *apply_line(char *line, void *unused) {
    (void)unused;
    library_complaint();
    netsnmp_config(line);
    const char *complaint = library_complaint();
    const char *cause = complaint ? strstr(complaint, "Error: ") : NULL;
    return cause ? cause + strlen("Error: ") : complaint;
}

bool access_apply(const char *path, char *text) {
    bool applied = visit_lines(path, text, apply_line, NULL);
    explicit_bzero(text, strlen(text));
    return applied;
}

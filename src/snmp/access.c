/* The file of an agent of its own. net-snmp skips a line that it does not know, and its other
 * directives can open ports and run code, so only those listed here reach it. */
#include "snmp/access.h"

#include <ctype.h>
#include <regex.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "snmp/library.h"

enum { MAX_FILE_SIZE = 64 * 1024, MAX_LINE_LENGTH = 1000 };

#define BLANKS " \t\r"
#define GAP "[ \t]+"
#define WORD "(\"[^\"]*\"|'[^']*'|[^ \t\"'][^ \t]*)"
#define OPTION(letter, values) "-" letter "[ \t]*(" values ")"

static bool matches(const char *text, const char *pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        abort();
    bool matched = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matched;
}

static const char *refuse_writing(const char *arguments) {
    (void)arguments;
    return "the agent is read-only; use rocommunity or rouser";
}

/* net-snmp crashes on a protocol without its passphrase. */
static const char *check_user(const char *arguments) {
    return matches(arguments, "^(" GAP "-e" GAP WORD ")?" GAP "[^- \t][^ \t]*" GAP WORD GAP WORD)
               ? NULL
               : "write createUser NAME SHA-256 PASSPHRASE AES PASSPHRASE";
}

/* After a bad option net-snmp goes on with its defaults, and so sends to another address. */
static const char *check_session(const char *arguments) {
    /* clang-format off */
    static const char OPTIONS[] = "^(" GAP "(-Ci"
        "|" OPTION("v", "1|2c|3")
        "|" OPTION("l", "noAuthNoPriv|authNoPriv|authPriv")
        "|" OPTION("a", "MD5|SHA|SHA-(224|256|384|512)")
        "|" OPTION("x", "DES|AES|AES-(192|256)")
        "|" OPTION("e", "(0x)?([[:xdigit:]]{2}){5,32}")
        "|" OPTION("[rt]", "[0-9]+")
        "|" OPTION("[cunAX]", WORD) "))+" GAP "[^- \t][^ \t]*$";
    /* clang-format on */
    bool is_v3 = !matches(arguments, GAP OPTION("v", "1|2c"));
    if (!matches(arguments, OPTIONS) || !matches(arguments, is_v3 ? GAP "-u" : GAP "-c"))
        return "write trapsess [-Ci] -v2c -c COMMUNITY HOST, or trapsess [-Ci -e ENGINE] -v3 -u "
               "NAME -l authPriv -a SHA-256 -A PASSPHRASE -x AES -X PASSPHRASE HOST";
    if (is_v3 && matches(arguments, GAP "-Ci") && !matches(arguments, GAP "-e"))
        return "a v3 inform needs -e and the receiver's engine ID: asking a receiver that is down "
               "for it would stop the agent from answering";
    return NULL;
}

enum purpose { SETTING, GRANT, SINK };

static const struct directive {
    const char *name;
    enum purpose purpose;
    const char *(*check)(const char *arguments); /* returns NULL, or the fault */
} DIRECTIVES[] = {
    {"rocommunity", GRANT, NULL},
    {"rocommunity6", GRANT, NULL},
    {"rouser", GRANT, NULL},
    {"access", GRANT, NULL},
    {"createUser", SETTING, check_user},
    {"com2sec", SETTING, NULL},
    {"com2sec6", SETTING, NULL},
    {"group", SETTING, NULL},
    {"view", SETTING, NULL},
    {"trapcommunity", SETTING, NULL},
    {"trapsink", SINK, NULL},
    {"trap2sink", SINK, NULL},
    {"informsink", SINK, NULL},
    {"trapsess", SINK, check_session},
    {"sysName", SETTING, NULL},
    {"sysContact", SETTING, NULL},
    {"sysLocation", SETTING, NULL},
    {"rwcommunity", GRANT, refuse_writing},
    {"rwcommunity6", GRANT, refuse_writing},
    {"rwuser", GRANT, refuse_writing},
};

static const struct directive *find_directive(const char *line) {
    size_t length = strcspn(line, BLANKS);
    for (size_t i = 0; i < PLUGIN_COUNT(DIRECTIVES); i++)
        if (strlen(DIRECTIVES[i].name) == length && !strncasecmp(line, DIRECTIVES[i].name, length))
            return &DIRECTIVES[i];
    return NULL;
}

struct line {
    const char *path;
    unsigned number;
    char text[MAX_LINE_LENGTH + 1];
};

/* Returns NULL, or the fault. No fault quotes the line, which may be a secret. */
typedef const char *line_visitor(struct line *line, void *context);

static bool visit_lines(const char *path, const char *text, line_visitor *visit, void *context) {
    const char *fault = NULL;
    struct line line = {.path = path};
    text += text_byte_order_mark(text);
    while (*text && !fault) {
        line.number++;
        const char *start = text + strspn(text, " \t");
        const char *end = start + strcspn(start, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        while (end > start && isblank((unsigned char)end[-1]))
            end--;
        if (end == start || *start == '#')
            continue;
        snprintf(line.text, sizeof line.text, "%.*s", (int)(end - start), start);
        fault =
            end - start > MAX_LINE_LENGTH ? "a line has 1000 bytes at most" : visit(&line, context);
    }
    explicit_bzero(line.text, sizeof line.text);
    if (fault)
        log_error("%s:%u: %s", path, line.number, fault);
    return !fault;
}

static const char *check_line(struct line *line, void *grants) {
    const struct directive *directive = find_directive(line->text);
    if (!directive)
        return "not a directive that this agent takes, such as rocommunity, createUser, rouser, "
               "view, trap2sink or trapsess";
    *(bool *)grants |= directive->purpose == GRANT;
    const char *arguments = line->text + strlen(directive->name);
    if (!*arguments)
        return "the directive has no value";
    return directive->check ? directive->check(arguments) : NULL;
}

static bool read_text(const char *path, FILE *file, char *text) {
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

char *access_read(const char *path, FILE *file) {
    char *text = memory_new(MAX_FILE_SIZE + 2, 1);
    bool grants = false;
    if (read_text(path, file, text) && visit_lines(path, text, check_line, &grants)) {
        if (!grants)
            log_warn("%s has no rocommunity, rouser or access line, so nobody is answered", path);
        return text;
    }
    free(text);
    return NULL;
}

static const char *apply_line(struct line *line, void *unused) {
    (void)unused;
    bool is_sink = find_directive(line->text)->purpose == SINK;
    library_complaint();
    netsnmp_config(line->text);
    const char *complaint = library_complaint();
    /* A name that does not resolve at boot is no reason to stop watching the node. */
    if (complaint && is_sink) {
        log_error("%s:%u: this sink gets no notifications; check its address and passphrases, and "
                  "restart",
                  line->path, line->number);
        return NULL;
    }
    const char *cause = complaint ? strstr(complaint, "Error: ") : NULL;
    return cause ? cause + strlen("Error: ") : complaint;
}

bool access_apply(const char *path, char *text) {
    bool applied = visit_lines(path, text, apply_line, NULL);
    explicit_bzero(text, strlen(text));
    return applied;
}

/* The ways in which a process gives up rights for good: capabilities, and Landlock. */
#include "collector/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/memory.h"

enum { CAPABILITY_COUNT = 64 };

bool confine_bounding_set(uint64_t kept) {
    for (int capability = 0; capability < CAPABILITY_COUNT; capability++)
        if (!(kept & CONFINE_BIT(capability)) && prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) != 0)
            return errno == EPERM || errno == EINVAL; /* we may not, or that was the last */
    return true;
}

bool confine_capabilities(uint64_t kept) {
    static const cap_flag_t SETS[] = {CAP_PERMITTED, CAP_EFFECTIVE, CAP_INHERITABLE};
    cap_t held = memory_check(cap_get_proc());
    cap_t left = memory_check(cap_init());
    for (cap_value_t capability = 0; capability < CAPABILITY_COUNT; capability++) {
        for (size_t i = 0; kept & CONFINE_BIT(capability) && i < sizeof SETS / sizeof *SETS; i++) {
            cap_flag_value_t value = CAP_CLEAR;
            cap_get_flag(held, capability, SETS[i] == CAP_EFFECTIVE ? CAP_PERMITTED : SETS[i],
                         &value);
            cap_set_flag(left, SETS[i], 1, &capability, value);
        }
    }
    bool dropped = confine_bounding_set(kept) && cap_set_proc(left) == 0;
    cap_free(held);
    cap_free(left);
    return dropped;
}

/* Landlock's interface, from Linux 6.12. A node's kernel is often newer than the headers that its
 * packages were built with, and the C library has no wrappers. */
enum { CREATE_RULESET = 444, ADD_RULE, RESTRICT_SELF };
enum { ASK_VERSION = 1, RULE_PATH_BENEATH = 1, TRUNCATE_VERSION = 3, SCOPE_VERSION = 6 };
enum {
    RIGHT_EXECUTE = 1 << 0,
    RIGHT_WRITE_FILE = 1 << 1,
    RIGHTS_REMOVE_AND_MAKE = (1 << 13) - (1 << 4),
    RIGHT_TRUNCATE = 1 << 14,
    SCOPE_SIGNAL = 1 << 1,
};

struct ruleset {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) path_beneath {
    uint64_t rights;
    int32_t folder;
};

static uint64_t rights_of(unsigned access, long version) {
    uint64_t change = RIGHTS_REMOVE_AND_MAKE | (version >= TRUNCATE_VERSION ? RIGHT_TRUNCATE : 0);
    return (access & CONFINE_EXECUTE ? RIGHT_EXECUTE : 0) |
           (access & CONFINE_WRITE ? RIGHT_WRITE_FILE : 0) | (access & CONFINE_CHANGE ? change : 0);
}

static bool add_exception(int rules, const struct confine_exception *exception, long version) {
    struct path_beneath rule = {rights_of(exception->access, version),
                                open(exception->folder, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    if (rule.folder < 0)
        return true;
    bool added = syscall(ADD_RULE, rules, RULE_PATH_BENEATH, &rule, 0) == 0;
    close(rule.folder);
    return added;
}

bool confine_files(unsigned access, const struct confine_exception *exceptions, size_t count) {
    long version = syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
    if (version < 1)
        return true;
    struct ruleset ruleset = {rights_of(access, version),
                              .scopes = version >= SCOPE_VERSION ? SCOPE_SIGNAL : 0};
    int rules = (int)syscall(CREATE_RULESET, &ruleset, sizeof ruleset, 0);
    if (rules < 0)
        return false;
    bool confined = true;
    for (size_t i = 0; confined && i < count; i++)
        confined = add_exception(rules, &exceptions[i], version);
    confined = confined && syscall(RESTRICT_SELF, rules, 0) == 0;
    close(rules);
    return confined;
}

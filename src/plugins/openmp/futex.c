/* Tells a wait for a lock from the other waits on a futex, which may end without the team. */
#include "plugins/openmp/futex.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "plugin.h"
#include "plugins/openmp/stack.h"

enum { ARGUMENT_OPERATION = 1, ARGUMENT_TIMEOUT = 3, ARGUMENT_COUNT };

/* libstdc++ waits for a future in these. */
static const char *const future_waits[] = {
    "_ZNSt28__atomic_futex_unsigned_base19_M_futex_wait_untilEPjjbNSt6chrono8durationIlSt5ratioILl1"
    "ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE",
    "_ZNSt28__atomic_futex_unsigned_base26_M_futex_wait_until_steadyEPjjbNSt6chrono8durationIlSt5ra"
    "tioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE",
};

/* A wait with a timeout ends by itself, and another process may end one that is not private. */
enum sleep futex_parse_syscall(const char *text) {
    char *next = NULL;
    long call = strtol(text, &next, 10);
    if (call == SYS_restart_syscall) /* a wait with a timeout, resumed after a stop */
        return SLEEP_EVENT;
    if (call != SYS_futex)
        return SLEEP_NONE;
    uint64_t arguments[ARGUMENT_COUNT];
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        arguments[i] = strtoull(next, &next, 16);
    bool private = arguments[ARGUMENT_OPERATION] & FUTEX_PRIVATE_FLAG;
    return private && !arguments[ARGUMENT_TIMEOUT] ? SLEEP_FUTEX : SLEEP_EVENT;
}

bool futex_awaits_future(struct remote *remote, const struct maps *maps, struct range stack) {
    if (!maps->libstdcxx)
        return false;
    struct stack_copy copy;
    stack_read(&copy, remote, stack);
    bool found =
        stack_shows_call(&copy, remote, maps->libstdcxx, future_waits, PLUGIN_COUNT(future_waits));
    stack_free(&copy);
    return found;
}

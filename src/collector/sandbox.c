/* Takes from a collector all that its plugin does not need. It keeps the user that started the
 * daemon, who may own the umad devices, and which the server's user cannot signal or trace. */
#include "collector/sandbox.h"

#include <sys/capability.h>
#include <sys/prctl.h>

#include "common/log.h"
#include "common/memory.h"

static bool drop_capabilities(bool keep_ptrace) {
    cap_t capabilities = memory_check(cap_get_proc());
    const cap_value_t ptrace = CAP_SYS_PTRACE;
    cap_flag_value_t held = CAP_CLEAR;
    if (keep_ptrace)
        cap_get_flag(capabilities, ptrace, CAP_PERMITTED, &held);
    cap_clear(capabilities);
    cap_set_flag(capabilities, CAP_PERMITTED, 1, &ptrace, held);
    cap_set_flag(capabilities, CAP_EFFECTIVE, 1, &ptrace, held);
    bool dropped = cap_set_proc(capabilities) == 0;
    cap_free(capabilities);
    return dropped;
}

bool sandbox_enter(unsigned needs) {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        !drop_capabilities(needs & PLUGIN_NEEDS_PTRACE)) {
        log_error("cannot drop privileges: %m");
        return false;
    }
    return true;
}

/* What the server cannot do once it has dropped its privileges. */
#include <errno.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "daemon/privileges.h"
#include "unit/unit.h"

struct errors {
    int execute, umad, memory;
};

/* All are harmless: no file has that name, a socket is no umad device, and the byte is ours. */
static struct errors attempt(void) {
    struct errors errors = {0};
    errors.execute = execv("", (char *[]){"", NULL}) < 0 ? errno : 0;
    int own = socket(AF_UNIX, SOCK_DGRAM, 0);
    errors.umad = ioctl(own, IB_USER_MAD_ENABLE_PKEY) < 0 ? errno : 0;
    close(own);
    struct iovec byte = {&own, 1};
    errors.memory = process_vm_writev(getpid(), &byte, 1, &byte, 1, 0) < 0 ? errno : 0;
    return errors;
}

TEST(it_runs_no_program_and_sends_no_mad) {
    struct errors before = attempt();
    assert_true(before.execute == ENOENT && before.umad != EPERM && before.memory == 0);
    assert_true(privileges_drop(NULL));
    struct errors after = attempt();
    assert_true(after.execute == EPERM && after.umad == EPERM && after.memory == EPERM);
    assert_int_not_equal(geteuid(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_runs_no_program_and_sends_no_mad)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

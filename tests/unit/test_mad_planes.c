/* A multi-plane adapter's pair of devices. No simulator has one, so the linker puts a model of the
 * kernel before libibumad: mlx5_0 has QP1 alone, smi0 QP0 alone, and both echo each request. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "mad/transport.h"
#include "unit/unit.h"

enum { MAX_DESCRIPTORS = 256 };

static struct device {
    bool smi;
    int port, far_end;
} devices[MAX_DESCRIPTORS], *last_used;
static int open_count;
static char function[32]; /* stands for the PCI function's folder `infiniband` */
static int function_folder;
static struct mad_transport *transport;

int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...) {
    (void)path; /* of ib_umad's version */
    return __real_open("/dev/null", flags);
}

DIR *__real_opendir(const char *path);
DIR *__wrap_opendir(const char *path) {
    assert_true(strcmp(path, "/sys/class/infiniband/mlx5_0/device/infiniband") == 0 ||
                strcmp(path, "/sys/class/infiniband/smi0/device/infiniband") == 0);
    return __real_opendir(function);
}

int __wrap_umad_get_port(const char *name, int number, umad_port_t *port) {
    *port = (umad_port_t){.ca_name = "mlx5_0", .portnum = number};
    return name ? -ENODEV : 0;
}

int __wrap_umad_open_port(const char *name, int port) {
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
    devices[ends[0]] = (struct device){name && strcmp(name, "smi0") == 0, port, ends[1]};
    open_count++;
    return ends[0];
}

int __wrap_umad_close_port(int descriptor) {
    open_count--;
    close(devices[descriptor].far_end);
    return close(descriptor);
}

int __wrap_umad_register(int descriptor, int class) {
    return devices[descriptor].smi == (class != IB_PERFORMANCE_CLASS) ? class : -EPERM;
}

int __wrap_umad_unregister(void) {
    return 0;
}

int __wrap_umad_send(int descriptor, int agent, void *envelope, int length) {
    uint8_t *packet = umad_get_mad(envelope);
    assert_int_equal(agent, packet[1]);
    packet[3] = IB_MAD_METHOD_GET_RESPONSE;
    last_used = &devices[descriptor];
    return write(last_used->far_end, envelope, umad_size() + (size_t)length) < 0;
}

int __wrap_umad_recv(int descriptor, void *envelope, const int *length) {
    ssize_t got = read(descriptor, envelope, umad_size() + (size_t)*length);
    return got > 0 ? 0 : got < 0 ? -errno : -EIO;
}

static int set_up(void **state) {
    (void)state;
    snprintf(function, sizeof function, "/tmp/planes-XXXXXX");
    function_folder = __real_open(mkdtemp(function), O_RDONLY | O_DIRECTORY);
    transport = mad_transport_new(mad_wire_umad(), (struct mad_options){0});
    return mkdirat(function_folder, "mlx5_0", 0700) || mkdirat(function_folder, "smi0", 0700);
}

static int tear_down(void **state) {
    (void)state;
    mad_transport_free(transport);
    unlinkat(function_folder, "mlx5_0", AT_REMOVEDIR);
    unlinkat(function_folder, "smi0", AT_REMOVEDIR);
    return close(function_folder) || rmdir(function) || open_count;
}

static enum mad_status outcome;

static void note_outcome(struct mad_query *query, enum mad_status status, const uint8_t *data) {
    (void)query;
    (void)data;
    outcome = status;
}

static enum mad_status ask(struct mad_port *via, uint16_t lid, enum mad_attribute attribute) {
    struct mad_query query = {
        .via = via, .to.lid = lid, .attribute = attribute, .done = note_outcome};
    mad_get(&query);
    mad_run(transport, UINT64_MAX);
    return outcome;
}

static void expect_pair(const char *device, unsigned port, int plane) {
    struct mad_port *via = mad_port_open(transport, device, port);
    assert_int_equal(ask(via, 7, MAD_PORT_COUNTERS), MAD_OK);
    assert_true(!last_used->smi && last_used->port == 1);
    for (uint16_t lid = 0; lid < 2; lid++) {
        assert_int_equal(ask(via, lid, MAD_NODE_INFO), MAD_OK);
        assert_true(last_used->smi && last_used->port == plane);
    }
}

TEST(either_name_or_none_opens_both_devices) {
    expect_pair("mlx5_0", 1, 1);
    expect_pair("smi0", 3, 3);
    expect_pair(NULL, 1, 1);
    assert_int_equal(open_count, 6);
}

TEST(without_an_smi_device_counters_are_still_read) {
    unlinkat(function_folder, "smi0", AT_REMOVEDIR);
    struct mad_port *via = mad_port_open(transport, "mlx5_0", 1);
    assert_int_equal(ask(via, 7, MAD_PORT_COUNTERS), MAD_OK);
    assert_int_equal(ask(via, 0, MAD_NODE_INFO), MAD_UNSENT);
}

TEST(the_port_breaks_when_its_smi_device_is_removed) {
    struct mad_port *via = mad_port_open(transport, "mlx5_0", 1);
    assert_int_equal(ask(via, 0, MAD_NODE_INFO), MAD_OK);
    close(last_used->far_end);
    last_used->far_end = -1;
    ask(via, 7, MAD_PORT_COUNTERS);
    ask(via, 7, MAD_PORT_COUNTERS);
    assert_true(mad_port_broken(via));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(either_name_or_none_opens_both_devices),
        CASE(without_an_smi_device_counters_are_still_read),
        CASE(the_port_breaks_when_its_smi_device_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

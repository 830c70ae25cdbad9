/* Drives the MAD transport through a real kernel's ib_umad, on the Soft-RoCE device rxe0, whose
 * second GID is fd00::1. A thread plays the performance agent, and answers for port 1 only. */
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <pthread.h>
#include <string.h>

#include "mad/read.h"

#define READS 200

static unsigned outcomes[MAD_UNSENT + 1];

/* RoCE has no LIDs, so the linker puts this before libibumad's function to add a global route. */
int __real_umad_set_addr(void *umad, int lid, int pair, int level, int key);
int __wrap_umad_set_addr(void *umad, int lid, int pair, int level, int key) {
    *umad_get_mad_addr(umad) = (ib_mad_addr_t){
        .grh_present = 1, .gid_index = 1, .hop_limit = 1, .gid = {[0] = 0xfd, [15] = 1}};
    return __real_umad_set_addr(umad, lid, pair, level, key);
}

static void *serve(void *descriptor) {
    long methods[16 / sizeof(long)] = {1 << IB_MAD_METHOD_GET};
    int port = *(int *)descriptor;
    int agent = umad_register(port, IB_PERFORMANCE_CLASS, 1, 0, methods);
    _Alignas(8) uint8_t envelope[sizeof(ib_user_mad_t) + IB_MAD_SIZE];
    uint8_t *packet = umad_get_mad(envelope);
    for (int length = IB_MAD_SIZE; umad_recv(port, envelope, &length, -1) >= 0;) {
        if (mad_get_field(packet, IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F) != 1)
            continue;
        mad_set_field(packet, 0, IB_MAD_RESPONSE_F, 1);
        mad_set_field(packet, IB_PC_DATA_OFFS, IB_PC_ERR_SYM_F, 42);
        umad_get_mad_addr(envelope)->qkey = htonl(IB_DEFAULT_QP1_QKEY);
        umad_send(port, agent, envelope, IB_MAD_SIZE, 0, 0);
    }
    return NULL;
}

static void count_outcome(struct mad_counter_read *read) {
    if (read->status != MAD_OK || read->values[MAD_ERROR_SYMBOL].count == 42)
        outcomes[read->status]++;
}

/* Half of the reads go through each local port. */
static void start(struct mad_port *const *locals, size_t count, uint8_t port) {
    static struct mad_counter_read reads[READS];
    memset(outcomes, 0, sizeof outcomes);
    for (size_t i = 0; i < count; i++) {
        reads[i] = (struct mad_counter_read){.via = locals[i % 2],
                                             .lid = 1,
                                             .port = port,
                                             .groups = MAD_READ_ERRORS,
                                             .abilities.known = true,
                                             .done = count_outcome};
        mad_read_counters(&reads[i]);
    }
}

static void finish(struct mad_transport *transport, const char *what) {
    mad_run(transport, UINT64_MAX);
    for (enum mad_status status = MAD_OK; status <= MAD_UNSENT; status++)
        if (outcomes[status])
            printf("%s: %u %s\n", what, outcomes[status], mad_status_text(status));
}

int main(void) {
    struct mad_transport *transport =
        mad_transport_new(mad_wire_umad(), (struct mad_options){.timeout = 2 * PLUGIN_SECOND});
    struct mad_port *locals[] = {mad_port_open(transport, "rxe0", 1),
                                 mad_port_open(transport, "rxe0", 1)};
    int descriptor = umad_open_port("rxe0", 1);
    pthread_t agent;
    if (!locals[0] || !locals[1] || pthread_create(&agent, NULL, serve, &descriptor))
        return 1;
    start(locals, 2, 2); /* which also gives the agent time to register */
    finish(transport, "silent");
    start(locals, READS, 1);
    finish(transport, "live");
    start(locals, 2, 2);
    mad_run(transport, 0);
    if (system("rdma link delete rxe0"))
        return 1;
    finish(transport, "removed");
    printf("broken: %d\n", mad_port_broken(locals[0]) + mad_port_broken(locals[1]));
    mad_transport_free(transport);
    return 0;
}

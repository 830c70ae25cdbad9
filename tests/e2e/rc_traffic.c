/* rc_traffic FROM TO receive|starve COUNT [COMMAND]: connects two RDMA devices of this host, runs
 * the command, and sends messages until one fails. `starve` posts no receive buffers. */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 16384, MOST_GIDS = 8 };

struct end {
    struct ibv_qp *pair;
    struct ibv_sge buffer;
    union ibv_gid gid;
    uint8_t gid_index;
    char bytes[MESSAGE_SIZE];
};

static void *need(void *made, const char *what) {
    if (!made)
        err(2, "%s", what);
    return made;
}

static struct ibv_context *open_device(const char *name) {
    struct ibv_device **device = need(ibv_get_device_list(NULL), "the list of devices");
    while (*device && strcmp(ibv_get_device_name(*device), name) != 0)
        device++;
    return need(ibv_open_device(need(*device, name)), name);
}

static void find_ipv4_gid(struct end *end, struct ibv_context *context) {
    for (end->gid_index = 0; end->gid_index < MOST_GIDS; end->gid_index++)
        if (ibv_query_gid(context, 1, end->gid_index, &end->gid) == 0 &&
            end->gid.global.subnet_prefix == 0 && end->gid.global.interface_id != 0)
            return;
    errx(2, "the device has no IPv4 address");
}

static void create(struct end *end, const char *name) {
    struct ibv_context *context = open_device(name);
    struct ibv_pd *domain = need(ibv_alloc_pd(context), "a protection domain");
    struct ibv_cq *queue = need(ibv_create_cq(context, 8, NULL, NULL, 0), "a completion queue");
    struct ibv_mr *region =
        need(ibv_reg_mr(domain, end->bytes, MESSAGE_SIZE, IBV_ACCESS_LOCAL_WRITE), "a region");
    struct ibv_qp_init_attr wanted = {
        .send_cq = queue,
        .recv_cq = queue,
        .cap = {.max_send_wr = 2, .max_recv_wr = 2, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC,
        .sq_sig_all = 1};
    end->pair = need(ibv_create_qp(domain, &wanted), "a queue pair");
    end->buffer = (struct ibv_sge){(uintptr_t)end->bytes, MESSAGE_SIZE, region->lkey};
    find_ipv4_gid(end, context);
}

static void connect_to(const struct end *end, const struct end *peer) {
    static const struct {
        enum ibv_qp_state state;
        int sets;
    } steps[] = {
        {IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS},
        {IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER},
        {IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                          IBV_QP_MAX_QP_RD_ATOMIC},
    };
    struct ibv_qp_attr settings = {
        .port_num = 1,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer->pair->qp_num,
        .ah_attr = {.grh = {.dgid = peer->gid, .sgid_index = end->gid_index, .hop_limit = 1},
                    .is_global = 1,
                    .port_num = 1},
        .min_rnr_timer = 1,
        .timeout = 15, /* 134 ms */
        .retry_cnt = 6,
        .rnr_retry = 2};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        settings.qp_state = steps[i].state;
        if (ibv_modify_qp(end->pair, &settings, IBV_QP_STATE | steps[i].sets) != 0)
            err(2, "state %d", steps[i].state);
    }
}

static enum ibv_wc_status await(const struct end *end) {
    struct ibv_wc completion;
    while (ibv_poll_cq(end->pair->send_cq, 1, &completion) == 0)
        usleep(500);
    return completion.status;
}

static enum ibv_wc_status send_one(struct end *from, struct end *to, int starve) {
    struct ibv_recv_wr receive = {.sg_list = &to->buffer, .num_sge = 1}, *refused_receive = NULL;
    struct ibv_send_wr send = {.sg_list = &from->buffer, .num_sge = 1, .opcode = IBV_WR_SEND};
    struct ibv_send_wr *refused_send = NULL;
    if ((!starve && ibv_post_recv(to->pair, &receive, &refused_receive) != 0) ||
        ibv_post_send(from->pair, &send, &refused_send) != 0)
        errx(2, "a work request was refused");
    enum ibv_wc_status status = await(from);
    return status == IBV_WC_SUCCESS ? await(to) : status;
}

int main(int count, char **words) {
    static struct end from, to;
    if (count < 5)
        errx(2, "usage: FROM TO receive|starve COUNT [COMMAND]");
    alarm(120);
    create(&from, words[1]);
    create(&to, words[2]);
    connect_to(&from, &to);
    connect_to(&to, &from);
    if (count > 5 && system(words[5]) != 0)
        errx(2, "%s failed", words[5]);
    enum ibv_wc_status status = IBV_WC_SUCCESS;
    for (long left = strtol(words[4], NULL, 10); left > 0 && status == IBV_WC_SUCCESS; left--)
        status = send_one(&from, &to, strcmp(words[3], "starve") == 0);
    puts(ibv_wc_status_str(status));
    return 0;
}

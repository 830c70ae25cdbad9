/* What the name of a driver's counter says about it. */
#include "plugins/hca/names.h"

#include <string.h>

#include "plugin.h"

#define TAVOR(name, ...) {#name, {ROLE_TRANSPORT, TRANSPORT_##name, .wraps = true}},
#define NARROW(name, tavor)                                                                        \
    {                                                                                              \
        name, {                                                                                    \
            ROLE_TRANSPORT, TRANSPORT_##tavor, .wraps = true                                       \
        }                                                                                          \
    }
#define WIDE(name, tavor)                                                                          \
    {                                                                                              \
        name, {                                                                                    \
            ROLE_TRANSPORT, TRANSPORT_##tavor, .wraps = false                                      \
        }                                                                                          \
    }
/* For a name that users' queries already know as an event. */
#define BOTH(name, tavor)                                                                          \
    {                                                                                              \
        name, {                                                                                    \
            ROLE_TRANSPORT, TRANSPORT_##tavor, .also_event = true                                  \
        }                                                                                          \
    }
#define NARROW_EVENT(name)                                                                         \
    {                                                                                              \
        name, {                                                                                    \
            .role = ROLE_EVENT, .wraps = true                                                      \
        }                                                                                          \
    }

/* Only counters of the same meaning share an error. Near misses stay events. */
static const struct {
    const char *name;
    struct meaning meaning;
} known[] = {
    TRANSPORT_ERRORS(TAVOR)

    /* mlx5's queue counters */
    NARROW("resp_local_length_error", rq_num_lle),
    NARROW("req_cqe_error", sq_num_wrfe),
    NARROW("resp_cqe_error", rq_num_wrfe),
    NARROW("req_remote_invalid_request", sq_num_rire),
    NARROW("req_remote_access_errors", sq_num_rae),
    NARROW("resp_remote_access_errors", rq_num_rae),
    NARROW("req_transport_retries_exceeded", sq_num_tree),
    NARROW("req_rnr_retries_exceeded", sq_num_rree),
    NARROW("packet_seq_err", sq_num_oos),
    NARROW("out_of_sequence", rq_num_oos),
    NARROW("rnr_nak_retry_err", sq_num_rnr),
    NARROW("duplicate_request", rq_num_dup),
    NARROW("local_ack_timeout_err", sq_num_to),
    NARROW_EVENT("implied_nak_seq_err"),
    NARROW_EVENT("out_of_buffer"),
    NARROW_EVENT("req_cqe_flush_error"),
    NARROW_EVENT("resp_cqe_flush_error"),
    NARROW_EVENT("roce_adp_retrans"),
    NARROW_EVENT("roce_adp_retrans_to"),
    NARROW_EVENT("roce_slow_restart"),
    NARROW_EVENT("roce_slow_restart_cnps"),
    NARROW_EVENT("roce_slow_restart_trans"),
    NARROW_EVENT("rx_atomic_requests"),
    NARROW_EVENT("rx_dct_connect"),
    NARROW_EVENT("rx_read_requests"),
    NARROW_EVENT("rx_write_requests"),

    /* bnxt_re */
    WIDE("local_qp_op_err", sq_num_lqpoe),
    WIDE("local_protection_err", sq_num_lpe),
    WIDE("bad_resp_err", sq_num_bre),
    WIDE("remote_invalid_req_err", sq_num_rire),
    WIDE("remote_access_err", sq_num_rae),
    WIDE("remote_op_err", sq_num_roe),
    WIDE("max_retry_exceeded", sq_num_tree),
    WIDE("seq_err_naks_rcvd", sq_num_oos),
    WIDE("oos_drop_count", rq_num_oos),
    WIDE("rnr_naks_rcvd", sq_num_rnr),
    WIDE("dup_req", rq_num_dup),
    WIDE("to_retransmits", sq_num_to),

    /* rxe */
    WIDE("retry_exceeded_err", sq_num_tree),
    WIDE("retry_rnr_exceeded_err", sq_num_rree),
    WIDE("rcvd_rnr_err", sq_num_rnr),
    WIDE("send_rnr_err", rq_num_rnr),

    /* ionic */
    BOTH("req_tx_loc_oper_err", sq_num_lqpoe),
    BOTH("resp_rx_loc_oper_err", rq_num_lqpoe),
    BOTH("resp_rx_loc_len_err", rq_num_lle),
    BOTH("req_tx_loc_acc_err", sq_num_lpe),
    BOTH("req_rx_cqe_err", sq_num_wrfe),
    BOTH("resp_rx_cqe_err", rq_num_wrfe),
    BOTH("req_rx_rmt_req_err", sq_num_rire),
    BOTH("resp_tx_rmt_inval_req_err", rq_num_rire),
    BOTH("req_rx_rmt_acc_err", sq_num_rae),
    BOTH("resp_tx_rmt_acc_err", rq_num_rae),
    BOTH("req_rx_oper_err", sq_num_roe),
    BOTH("resp_tx_rmt_oper_err", rq_num_roe),
    BOTH("req_tx_retry_excd_err", sq_num_tree),
    BOTH("req_rx_pkt_seq_err", sq_num_oos),
    BOTH("resp_rx_outouf_seq", rq_num_oos),
    BOTH("req_rx_rnr_retry_err", sq_num_rnr),
    BOTH("resp_tx_rnr_retry_err", rq_num_rnr),
    BOTH("resp_rx_dup_request", rq_num_dup),
    BOTH("tx_rdma_ack_timeout", sq_num_to),

    /* mana */
    BOTH("responder_local_len_error", rq_num_lle),
    BOTH("responder_local_qp_error", rq_num_lqpoe),
    BOTH("requestor_local_prot_error", sq_num_lpe),
    BOTH("nak_inv_req", sq_num_rire),
    BOTH("nak_access_error", sq_num_rae),
    BOTH("responder_rem_access_error", rq_num_rae),
    BOTH("nak_opp_error", sq_num_roe),
    BOTH("requester_retries_exceeded", sq_num_tree),
    BOTH("requester_rnr_nak_retries_exceeded", sq_num_rree),
    BOTH("requester_oos_nak", sq_num_oos),
    BOTH("responder_oos", rq_num_oos),
    BOTH("requester_rnr_nak", sq_num_rnr),
    BOTH("responder_rnr_nak", rq_num_rnr),
    BOTH("responder_dup_request", rq_num_dup),
    BOTH("requester_timeout", sq_num_to),

    /* irdma's third generation */
    BOTH("Nak Sequence Error", sq_num_oos),
    BOTH("Rcvd Out of order packets", rq_num_oos),
    BOTH("RNR received", sq_num_rnr),
    BOTH("RNR sent", rq_num_rnr),
    BOTH("RTO", sq_num_to),

    /* hfi1 */
    BOTH("SeqNak", sq_num_oos),
    BOTH("RcSeqNak", rq_num_oos),
    BOTH("RnrNak", sq_num_rnr),
    BOTH("RcDupRew", rq_num_dup),
    BOTH("RcTimeOut", sq_num_to),

    /* efa */
    BOTH("retrans_timeout_events", sq_num_to),

    {"db_fifo_register", {.role = ROLE_GAUGE}}, /* bnxt_re */
    {"current_rate", {.role = ROLE_GAUGE}},     /* mana */
    {"DRIVER_CtxtsOpen", {.role = ROLE_GAUGE}}, /* hfi1 */

    {"lifespan", {.role = ROLE_NONE}},
    {"clear_diag", {.role = ROLE_NONE}},
};

static const char *const gauge_prefixes[] = {"active_", "watermark_"};

struct meaning names_meaning(const char *name) {
    for (size_t i = 0; i < PLUGIN_COUNT(known); i++)
        if (strcmp(name, known[i].name) == 0)
            return known[i].meaning;
    for (size_t i = 0; i < PLUGIN_COUNT(gauge_prefixes); i++)
        if (strncmp(name, gauge_prefixes[i], strlen(gauge_prefixes[i])) == 0)
            return (struct meaning){.role = ROLE_GAUGE};
    return (struct meaning){.role = ROLE_EVENT};
}

/* What the name of a driver's counter says about it. */
#include "plugins/hca/names.h"

#include <string.h>

#include "plugin.h"

#define TAVOR(name, ...) {#name, {ROLE_TRANSPORT, TRANSPORT_##name, true}},
#define NARROW(name, tavor)                                                                        \
    {                                                                                              \
        name, {                                                                                    \
            ROLE_TRANSPORT, TRANSPORT_##tavor, true                                                \
        }                                                                                          \
    }
#define WIDE(name, tavor)                                                                          \
    {                                                                                              \
        name, {                                                                                    \
            ROLE_TRANSPORT, TRANSPORT_##tavor, false                                               \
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

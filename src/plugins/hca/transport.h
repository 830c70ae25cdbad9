/* The transport and channel interface errors, under one name whichever driver counts them. */
#ifndef HCA_TRANSPORT_H
#define HCA_TRANSPORT_H

/* X(Tavor name, side, error, SNMP name, meaning): the 36 counters of the InfiniHost (Tavor) manual,
 * then mlx4's four more. The order numbers the SNMP columns, so it never changes. */
#define TRANSPORT_ERRORS(X)                                                                        \
    X(sq_num_lle, "requester", "local_length", "ReqLength",                                        \
      "Sends longer than the port allows, or read responses that did not fit their buffers.")      \
    X(rq_num_lle, "responder", "local_length", "RspLength",                                        \
      "Messages that did not fit the receive buffer posted for them.")                             \
    X(sq_num_lqpoe, "requester", "local_qp_operation", "ReqQpOperation",                           \
      "Send work requests that were inconsistent with their queue pair.")                          \
    X(rq_num_lqpoe, "responder", "local_qp_operation", "RspQpOperation",                           \
      "Receive work requests that were inconsistent with their queue pair.")                       \
    X(sq_num_leeoe, "requester", "local_ee_operation", "ReqEeOperation",                           \
      "Sends that were inconsistent with their reliable datagram end-to-end context.")             \
    X(rq_num_leeoe, "responder", "local_ee_operation", "RspEeOperation",                           \
      "Receives that were inconsistent with their reliable datagram end-to-end context.")          \
    X(sq_num_lpe, "requester", "local_protection", "ReqProtection",                                \
      "Sends from memory that was not registered for that use.")                                   \
    X(rq_num_lpe, "responder", "local_protection", "RspProtection",                                \
      "Receives into memory that was not registered for that use.")                                \
    X(sq_num_wrfe, "requester", "completion", "ReqCompletion",                                     \
      "Send completions in error, with those flushed when a job exits.")                           \
    X(rq_num_wrfe, "responder", "completion", "RspCompletion",                                     \
      "Receive completions in error, with those flushed when a job exits.")                        \
    X(sq_num_mwbe, "requester", "memory_window_bind", "ReqWindowBind",                             \
      "Memory windows that could not be bound to their region.")                                   \
    X(sq_num_bre, "requester", "bad_response", "ReqBadResponse",                                   \
      "Responses whose operation code did not match the request.")                                 \
    X(rq_num_lae, "responder", "local_access", "RspLocalAccess",                                   \
      "Incoming writes with immediate data that broke a local buffer's protection.")               \
    X(sq_num_rire, "requester", "remote_invalid_request", "ReqInvalidReq",                         \
      "Requests that the peer refused as invalid.")                                                \
    X(rq_num_rire, "responder", "remote_invalid_request", "RspInvalidReq",                         \
      "Peers' requests that were refused as invalid.")                                             \
    X(sq_num_rae, "requester", "remote_access", "ReqRemoteAccess",                                 \
      "Requests that the peer refused for a bad key, address or permission.")                      \
    X(rq_num_rae, "responder", "remote_access", "RspRemoteAccess",                                 \
      "Peers' requests that were refused for a bad key, address or permission.")                   \
    X(sq_num_roe, "requester", "remote_operation", "ReqRemoteOp",                                  \
      "Valid requests that the peer could not carry out.")                                         \
    X(rq_num_roe, "responder", "remote_operation", "RspRemoteOp",                                  \
      "Peers' valid requests that could not be carried out.")                                      \
    X(sq_num_tree, "requester", "transport_retries_exceeded", "ReqRetries",                        \
      "Connections that failed because the peer did not answer any retry.")                        \
    X(sq_num_rree, "requester", "rnr_retries_exceeded", "ReqRnrRetries",                           \
      "Connections that failed because the peer never posted a receive buffer.")                   \
    X(sq_num_lrdve, "requester", "local_rdd_violation", "ReqRddViolation",                         \
      "Sends whose queue pair and end-to-end context were in different domains.")                  \
    X(rq_num_rirdre, "responder", "remote_invalid_rd_request", "RspInvalidRdReq",                  \
      "Peers' reliable datagrams that were refused for their key or domain.")                      \
    X(sq_num_rabrte, "requester", "remote_aborted", "ReqAborted",                                  \
      "Operations that the peer aborted.")                                                         \
    X(sq_num_ieecne, "requester", "invalid_ee_context_number", "ReqEeNumber",                      \
      "Sends that named an end-to-end context that does not exist.")                               \
    X(sq_num_ieecse, "requester", "invalid_ee_context_state", "ReqEeState",                        \
      "Sends on an end-to-end context that was not ready.")                                        \
    X(sq_num_oos, "requester", "out_of_sequence", "ReqOutOfSequence",                              \
      "Reports from the peer that a packet was lost or overtaken on its way there.")               \
    X(rq_num_oos, "responder", "out_of_sequence", "RspOutOfSequence",                              \
      "Packets that arrived after a lost or overtaken one.")                                       \
    X(rq_num_mce, "responder", "bad_multicast", "RspBadMulticast",                                 \
      "Malformed multicast packets that arrived.")                                                 \
    X(sq_num_rsync, "requester", "resync", "ReqResync",                                            \
      "Reliable datagram resynchronizations that were asked for.")                                 \
    X(rq_num_rsync, "responder", "resync", "RspResync",                                            \
      "Reliable datagram resynchronizations that peers asked for.")                                \
    X(rq_num_udsdprd, "responder", "ud_no_receive_buffer", "RspUdNoBuffer",                        \
      "Unreliable datagrams dropped because no receive buffer was posted.")                        \
    X(rq_num_ucsdprd, "responder", "uc_no_receive_buffer", "RspUcNoBuffer",                        \
      "Packets of unreliable connections dropped because no receive buffer was posted.")           \
    X(num_cqovf, "adapter", "cq_overflow", "CqOverflow",                                           \
      "Completion queues that overflowed because they were not polled in time.")                   \
    X(num_eqovf, "adapter", "eq_overflow", "EqOverflow",                                           \
      "Event queues that overflowed because interrupts were not served in time.")                  \
    X(num_baddb, "adapter", "bad_doorbell", "BadDoorbell",                                         \
      "Doorbell writes that the adapter rejected.")                                                \
    X(sq_num_rnr, "requester", "rnr_nak", "ReqRnrNak",                                             \
      "Times that the peer had no receive buffer and asked for a retry.")                          \
    X(rq_num_rnr, "responder", "rnr_nak", "RspRnrNak",                                             \
      "Times that no receive buffer was posted and a peer was asked to retry.")                    \
    X(rq_num_dup, "responder", "duplicate_request", "RspDuplicate",                                \
      "Requests that arrived again, as their acknowledgement was lost or late.")                   \
    X(sq_num_to, "requester", "ack_timeout", "ReqAckTimeout",                                      \
      "Requests sent again because no acknowledgement came in time.")

#define TRANSPORT_ID(name, ...) TRANSPORT_##name,

enum transport_error { TRANSPORT_ERRORS(TRANSPORT_ID) TRANSPORT_COUNT };

#endif

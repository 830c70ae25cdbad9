/* A port's bytes and packets, and the queue that carries fast samples of them between threads. */
#include "plugins/hca/traffic.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* Longer than the collector's thread is ever away. */
#define QUEUED_TIME (3 * PLUGIN_SECOND / 2)

enum { DIRECTIONS = 2, SAMPLES_PER_CHECK = 15 };

/* Data is counted in words of four bytes at every link width, but in bytes by drivers. */
static const struct {
    const char *standard, *extended;
    uint8_t multiplier;
} places[TRAFFIC_COLUMNS] = {
    {"port_xmit_data", "port_xmit_data_64", 4},
    {"port_rcv_data", "port_rcv_data_64", 4},
    {"port_xmit_packets", "port_xmit_packets_64", 1},
    {"port_rcv_packets", "port_rcv_packets_64", 1},
};

/* Drivers that count their traffic in hw_counters. The first row is hidden among the events. */
static const char *const spellings[][TRAFFIC_COLUMNS][TRAFFIC_TERMS] = {
    /* bnxt_re, efa, and mana's bytes */
    {{"tx_bytes"}, {"rx_bytes"}, {"tx_pkts"}, {"rx_pkts"}},
    /* mana */
    {{NULL}, {NULL}, {"tx_packets"}, {"rx_packets"}},
    /* erdma, in the kernel and from its vendor */
    {{"tx_bytes_cnt"}, {"rx_bytes_cnt"}, {"tx_packets_cnt"}, {"rx_packets_cnt"}},
    {{"hw_tx_bytes_cnt"}, {"hw_rx_bytes_cnt"}, {"hw_tx_packets_cnt"}, {"hw_rx_packets_cnt"}},
    /* hns */
    {{NULL}, {NULL}, {"tx_pkt"}, {"rx_pkt"}},
    /* rxe */
    {{"sent_bytes"}, {"rcvd_bytes"}, {"sent_pkts"}, {"rcvd_pkts"}},
    /* ionic */
    {{"tx_rdma_ucast_bytes", "tx_rdma_mcast_bytes"},
     {"rx_rdma_ucast_bytes", "rx_rdma_mcast_bytes"},
     {"tx_rdma_ucast_pkts", "tx_rdma_mcast_pkts"},
     {"rx_rdma_ucast_pkts", "rx_rdma_mcast_pkts"}},
    /* irdma */
    {{"ip4OutOctets", "ip6OutOctets"},
     {"ip4InOctets", "ip6InOctets"},
     {"ip4OutPkts", "ip6OutPkts"},
     {"ip4InPkts", "ip6InPkts"}},
};

static void find_terms(struct counter_file *terms, const struct folder *folder, size_t column) {
    for (size_t row = 0; row < PLUGIN_COUNT(spellings) && !terms[0].file.folder; row++) {
        const char *const *names = spellings[row][column];
        if (!names[0] || !folder_has(folder, names[0]))
            continue;
        for (size_t i = 0; i < TRAFFIC_TERMS && names[i]; i++)
            terms[i] = counter_file_find(folder, names[i],
                                         (struct plugin_format){.source = ORIGIN_DRIVER_FILE});
    }
}

void traffic_init(struct traffic *traffic, struct counter_folders folders, uint64_t interval) {
    bool wide = folder_has(folders.standard, "unicast_rcv_packets");
    for (size_t i = 0; i < TRAFFIC_COLUMNS; i++) {
        uint8_t multiplier = places[i].multiplier;
        traffic->files[i][!wide] = counter_file_find(
            folders.standard, places[i].standard,
            (struct plugin_format){wide ? 0 : 32, multiplier, ORIGIN_COUNTERS, false});
        traffic->files[i][wide] =
            counter_file_find(folders.extended, places[i].extended,
                              (struct plugin_format){0, multiplier, ORIGIN_COUNTERS_EXT, false});
        find_terms(traffic->terms[i], folders.driver, i);
    }
    if (interval) {
        traffic->depth = QUEUED_TIME / interval + 4;
        traffic->queue = memory_new(traffic->depth, sizeof *traffic->queue);
    }
}

void traffic_free(struct traffic *traffic) {
    for (size_t i = 0; i < TRAFFIC_COLUMNS; i++) {
        for (size_t place = 0; place < TRAFFIC_PLACES; place++)
            file_close(&traffic->files[i][place].file);
        for (size_t term = 0; term < TRAFFIC_TERMS; term++)
            file_close(&traffic->terms[i][term].file);
    }
    free(traffic->queue);
}

bool traffic_is_standard_file(const char *name) {
    for (size_t i = 0; i < TRAFFIC_COLUMNS; i++)
        if (strcmp(name, places[i].standard) == 0)
            return true;
    return false;
}

const char *traffic_stand_in(const struct traffic *traffic, size_t column) {
    const struct counter_file *files = traffic->files[column];
    return files[0].file.folder || files[1].file.folder ? NULL : spellings[0][column][0];
}

/* A sum that lacks a term would look like a reset, so it is absent. */
static struct plugin_value read_sum(struct counter_file *terms, struct attempt *attempt) {
    struct plugin_value sum = counter_file_read(&terms[0], attempt);
    for (size_t i = 1; i < TRAFFIC_TERMS && sum.kind && terms[i].file.folder; i++) {
        struct plugin_value term = counter_file_read(&terms[i], attempt);
        sum = term.kind ? plugin_reading(sum.count + term.count, sum.format) : term;
    }
    return sum;
}

/* No packet passes without bytes. A narrow counter may stand still because it is full. */
static bool has_no_new_packets(const struct traffic *traffic, const struct plugin_value *values,
                               size_t direction) {
    struct plugin_value bytes = values[direction], before = traffic->last[direction];
    return bytes.kind && before.kind && traffic->last[DIRECTIONS + direction].kind &&
           bytes.count == before.count && !bytes.format.bits &&
           bytes.format.source == before.format.source && bytes.format.source != ORIGIN_DRIVER_FILE;
}

void traffic_read_files(struct traffic *traffic, struct plugin_value *values,
                        struct attempt *attempt) {
    bool checks = traffic->samples++ % SAMPLES_PER_CHECK == 0; /* that the files still work */
    for (size_t i = 0; i < TRAFFIC_COLUMNS; i++) {
        bool stands =
            i >= DIRECTIONS && !checks && has_no_new_packets(traffic, values, i - DIRECTIONS);
        values[i] = stands ? traffic->last[i] : (struct plugin_value){0};
        for (size_t place = 0; place < TRAFFIC_PLACES && !values[i].kind; place++)
            values[i] = counter_file_read(&traffic->files[i][place], attempt);
        if (!values[i].kind)
            values[i] = read_sum(traffic->terms[i], attempt);
    }
    memcpy(traffic->last, values, sizeof traffic->last);
}

bool traffic_read(struct traffic *traffic, struct mads *mads, const struct plugin_host *host,
                  struct attempt *attempt, struct traffic_sample *sample,
                  struct plugin_value *all) {
    sample->began = host->now();
    bool by_mad = mads && mads_read_counters(mads, MAD_READ_TRAFFIC, all, attempt);
    if (by_mad)
        memcpy(sample->values, &all[MAD_TRANSMIT_BYTES], sizeof sample->values);
    else
        traffic_read_files(traffic, sample->values, attempt);
    sample->ended = host->now();
    sample->failures = attempt->failures;
    return by_mad;
}

void traffic_push(struct traffic *traffic, struct mads *mads, const struct plugin_host *host) {
    size_t pushed = atomic_load_explicit(&traffic->pushed, memory_order_relaxed);
    if (pushed - atomic_load_explicit(&traffic->popped, memory_order_acquire) == traffic->depth)
        return;
    struct plugin_value all[MAD_COUNTER_COUNT];
    attempt_begin(&traffic->attempt, host->now());
    traffic_read(traffic, mads, host, &traffic->attempt, &traffic->queue[pushed % traffic->depth],
                 all);
    attempt_end(&traffic->attempt, host);
    atomic_store_explicit(&traffic->pushed, pushed + 1, memory_order_release);
}

bool traffic_pop(struct traffic *traffic, struct traffic_sample *sample) {
    size_t popped = atomic_load_explicit(&traffic->popped, memory_order_relaxed);
    if (popped == atomic_load_explicit(&traffic->pushed, memory_order_acquire))
        return false;
    *sample = traffic->queue[popped % traffic->depth];
    atomic_store_explicit(&traffic->popped, popped + 1, memory_order_release);
    return true;
}

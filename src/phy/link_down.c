/* The reasons of PDDR's page 6. Firmware adds more, which are given by number. */
#include "phy/link_down.h"

#include <stdio.h>

enum { NO_REASON, UNKNOWN_REASON, REASON_SIZE = 48 };

static const char *const REASONS[] = {
    [2] = "too many bit errors",
    [3] = "block lock was lost",
    [4] = "lane alignment was lost",
    [5] = "FEC lock was lost",
    [6] = "the clock's lock was lost",
    [7] = "a FIFO overflowed",
    [8] = "a false SKIP was received",
    [9] = "too many minor errors",
    [10] = "retransmission timed out",
    [11] = "heartbeats were missed",
    [12] = "no flow control credits came",
    [13] = "too many link integrity errors",
    [14] = "a buffer overran",
    [15] = "a command",
    [16] = "a command, with many bit errors",
    [17] = "a command from the fabric",
    [18] = "a command from the fabric, with many bit errors",
    [20] = "the peer signalled a fault",
    [21] = "the peer began to retrain",
    [22] = "a management command",
    [23] = "the cable was unplugged",
    [24] = "the module could not be read",
    [25] = "the module overheated",
    [26] = "the module drew too much current",
    [27] = "the module needs more power than there is",
    [28] = "fast recovery, on raw bit errors",
    [29] = "fast recovery, on effective bit errors",
    [30] = "fast recovery, on symbol errors",
    [32] = "the peer's own doing (code 32)",
    [33] = "the peer's own doing (code 33)",
    [34] = "the peer's own doing (code 34)",
    [35] = "the peer's own doing (code 35)",
    [36] = "the peer's own doing (code 36)",
    [37] = "the peer's own doing (code 37)",
    [43] = "too many recoveries",
};

static const char *spell(uint8_t reason, char room[REASON_SIZE]) {
    if (reason < PLUGIN_COUNT(REASONS) && REASONS[reason])
        return REASONS[reason];
    snprintf(room, REASON_SIZE, reason > UNKNOWN_REASON ? "reason %u" : "no reason is given",
             reason);
    return room;
}

bool phy_link_down_words(struct phy_link_down down, const char *near, const char *far,
                         char words[PHY_WORDS_SIZE]) {
    bool own_known = down.own_reason > UNKNOWN_REASON, far_known = down.far_reason > UNKNOWN_REASON;
    if (down.side == PHY_NEITHER && !own_known && !far_known)
        return false;
    bool by_far = down.side == PHY_FAR_END || (down.side == PHY_NEITHER && !own_known);
    uint8_t first = by_far ? down.far_reason : down.own_reason;
    uint8_t second = by_far ? down.own_reason : down.far_reason;
    char room[REASON_SIZE];
    int length =
        snprintf(words, PHY_WORDS_SIZE, "%.16s %s: %s", by_far ? far : near,
                 down.side == PHY_NEITHER ? "reports" : "took it down", spell(first, room));
    if (second > UNKNOWN_REASON && second != first)
        snprintf(words + length, PHY_WORDS_SIZE - (size_t)length, " (at %.16s: %s)",
                 by_far ? near : far, spell(second, room));
    return true;
}

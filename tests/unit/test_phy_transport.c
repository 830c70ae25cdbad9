/* What the MAD transport does differently for a register: it waits longer, asks once, and takes an
 * odd reply for no refusal. */
#include <infiniband/mad.h>

#include "mad/transport.h"
#include "unit/harmless.h"
#include "unit/unit.h"

enum { STATUS_BYTE = 5, NO_REGISTER = 0x14, BAD_INDEX = 0x1c };

/* One chip, on a simulated clock. Its reply is the request, changed as the fields say. */
static struct chip {
    enum mad_event_kind kind;
    size_t length;
    uint8_t status, other_port;
    uint64_t delay;

    uint64_t now, arrives;
    struct mad_event reply;
    unsigned asked;
} chip;
static struct mad_query query;
static enum mad_status outcome;

static int open_port(struct mad_wire *wire, const char *device, unsigned port) {
    (void)wire, (void)device, (void)port;
    return 0;
}

static void close_port(struct mad_wire *wire, int handle) {
    (void)wire, (void)handle;
}

static bool send_packet(struct mad_wire *wire, int handle, uint16_t lid, const uint8_t *packet,
                        uint64_t timeout) {
    (void)wire, (void)lid;
    assert_null(harmless_fault(packet));
    chip.asked++;
    chip.arrives = chip.now + (chip.kind == MAD_EVENT_EXPIRED ? timeout : chip.delay);
    chip.reply = (struct mad_event){chip.kind, handle, .length = chip.length};
    memcpy(chip.reply.packet, packet, MAD_PACKET_SIZE);
    chip.reply.packet[3] = IB_MAD_METHOD_GET_RESPONSE;
    chip.reply.packet[STATUS_BYTE] = chip.status;
    chip.reply.packet[MAD_REGISTER_OFFSET + 1] += chip.other_port;
    return true;
}

static void receive(struct mad_wire *wire, uint64_t deadline, struct mad_event *event) {
    (void)wire;
    bool arrived = chip.reply.kind != MAD_EVENT_NONE && chip.arrives <= deadline;
    chip.now = arrived ? chip.arrives : deadline;
    *event = arrived ? chip.reply : (struct mad_event){.kind = MAD_EVENT_NONE};
    if (arrived)
        chip.reply.kind = MAD_EVENT_NONE;
}

static uint64_t read_clock(struct mad_wire *wire) {
    (void)wire;
    return chip.now;
}

static void destroy(struct mad_wire *wire) {
    (void)wire;
}

static void note_answer(struct mad_query *answered, enum mad_status status, const uint8_t *data) {
    (void)answered;
    assert_int_equal(data != NULL, status == MAD_OK);
    outcome = status;
}

static enum mad_status ask(struct chip behaviour) {
    struct mad_wire wire = {open_port, close_port, send_packet, receive, read_clock, destroy};
    chip = behaviour;
    struct mad_transport *transport = mad_transport_new(&wire, (struct mad_options){0});
    query = (struct mad_query){.via = mad_port_open(transport, "mlx5_0", 1),
                               .to.lid = 7,
                               .attribute = MAD_REGISTER,
                               .request = {MAD_PPCNT_ERRORS, .index = 1},
                               .done = note_answer};
    mad_get(&query);
    assert_int_equal(mad_run(transport, UINT64_MAX), 0);
    mad_transport_free(transport);
    return outcome;
}

#define REPLY(...) ((struct chip){.kind = MAD_EVENT_REPLY, .length = MAD_PACKET_SIZE, __VA_ARGS__})

TEST(a_slow_reply_is_waited_for) {
    assert_int_equal(ask(REPLY(.delay = MAD_REGISTER_TIMEOUT - 1)), MAD_OK);
    assert_int_equal(chip.asked, 1);
}

TEST(a_query_that_times_out_is_not_sent_again) {
    const struct chip silent[] = {{.kind = MAD_EVENT_NONE},
                                  {.kind = MAD_EVENT_EXPIRED, .length = 24}};
    for (size_t i = 0; i < sizeof silent / sizeof *silent; i++) {
        assert_int_equal(ask(silent[i]), MAD_TIMED_OUT);
        assert_int_equal(chip.asked, 1);
        assert_int_equal(query.answered, MAD_REGISTER_TIMEOUT);
    }
}

TEST(a_busy_chip_is_asked_once_more) {
    assert_int_equal(ask(REPLY(.status = IB_MAD_STS_BUSY)), MAD_TIMED_OUT);
    assert_int_equal(chip.asked, 2);
}

TEST(a_reply_that_is_short_or_of_another_port_is_garbled) {
    assert_int_equal(ask((struct chip){MAD_EVENT_REPLY, .length = MAD_PACKET_SIZE - 1}),
                     MAD_GARBLED);
    assert_int_equal(chip.asked, 1);
    assert_int_equal(ask(REPLY(.other_port = 1)), MAD_GARBLED);
}

TEST(a_refusal_says_whether_it_is_of_the_register_or_of_the_index) {
    assert_int_equal(ask(REPLY(.status = NO_REGISTER)), MAD_REFUSED);
    assert_true(query.unsupported);
    assert_int_equal(ask(REPLY(.status = BAD_INDEX)), MAD_REFUSED);
    assert_false(query.unsupported);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_reply_is_waited_for),
        cmocka_unit_test(a_query_that_times_out_is_not_sent_again),
        cmocka_unit_test(a_busy_chip_is_asked_once_more),
        cmocka_unit_test(a_reply_that_is_short_or_of_another_port_is_garbled),
        cmocka_unit_test(a_refusal_says_whether_it_is_of_the_register_or_of_the_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

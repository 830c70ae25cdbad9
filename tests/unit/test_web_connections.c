/* Which connection is closed when a limit is reached. */
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "http/connections.h"
#include "unit/unit.h"

enum { ROOM = 100, MOST_CLIENTS = 200 };

static struct connections *connections;
static struct client {
    int socket;
    struct connection *connection;
} clients[MOST_CLIENTS];
static size_t client_count;

static int set_up(void **state) {
    (void)state;
    connections = connections_new();
    client_count = 0;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 2 * ROOM;
    return setrlimit(RLIMIT_NOFILE, &limit);
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < client_count; i++) {
        connections_remove(connections, clients[i].connection);
        close(clients[i].socket);
    }
    connections_free(connections);
    return 0;
}

static struct client *arrive(void) {
    struct client *client = &clients[client_count++];
    client->socket = socket(AF_UNIX, SOCK_DGRAM, 0);
    assert_true(client->socket >= 0);
    client->connection = connections_add(connections, client->socket);
    return client;
}

static struct client *ask(enum connection_load load, size_t pinned_bytes) {
    struct client *client = arrive();
    connections_answering(connections, client->connection, load, pinned_bytes);
    return client;
}

static bool is_closed(const struct client *client) {
    return poll(&(struct pollfd){client->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

TEST(new_connections_give_way_before_an_older_admitted_one) {
    const struct client *admitted = ask(CONNECTION_IDLE, 0);
    for (int i = 0; i < ROOM; i++)
        arrive();
    assert_false(is_closed(admitted));
    assert_true(is_closed(&clients[1]));
    assert_false(is_closed(&clients[2]));
}

TEST(admitted_connections_give_way_before_an_older_new_one) {
    const struct client *unadmitted = arrive();
    for (int i = 0; i < ROOM; i++)
        ask(CONNECTION_IDLE, 0);
    assert_false(is_closed(unadmitted));
    assert_true(is_closed(&clients[1]));
}

TEST(a_new_connection_has_10_seconds_and_an_admitted_one_150) {
    uint64_t before = clock_now();
    const struct client *unadmitted = arrive();
    const struct client *admitted = ask(CONNECTION_SHARED_BODY, 0);
    uint64_t first = connections_expire(connections, before);
    assert_in_range(first - 10 * PLUGIN_SECOND, before, clock_now());
    assert_false(is_closed(unadmitted));
    uint64_t second = connections_expire(connections, first);
    assert_in_range(second - 150 * PLUGIN_SECOND, before, clock_now());
    assert_true(is_closed(unadmitted) && !is_closed(admitted));
    assert_true(connections_expire(connections, second) == PLUGIN_FOREVER);
    assert_true(is_closed(admitted));
}

TEST(only_32_unfinished_answers_are_kept) {
    const struct client *finished = ask(CONNECTION_OWN_BODY, 0);
    connections_answered(connections, finished->connection);
    for (int i = 0; i < 32; i++)
        ask(CONNECTION_OWN_BODY, 0);
    assert_false(is_closed(&clients[1]));
    ask(CONNECTION_OWN_BODY, 0);
    assert_true(is_closed(&clients[1]) && !is_closed(&clients[2]) && !is_closed(finished));
}

TEST(too_much_pinned_closes_the_older_half_of_the_readers) {
    for (int i = 0; i < 4; i++)
        ask(CONNECTION_SHARED_BODY, 64 << 20);
    assert_false(is_closed(&clients[0]));
    ask(CONNECTION_SHARED_BODY, (64 << 20) + 1);
    for (size_t i = 0; i < client_count; i++)
        assert_int_equal(is_closed(&clients[i]), i < 2);
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        CASE(new_connections_give_way_before_an_older_admitted_one),
        CASE(admitted_connections_give_way_before_an_older_new_one),
        CASE(a_new_connection_has_10_seconds_and_an_admitted_one_150),
        CASE(only_32_unfinished_answers_are_kept),
        CASE(too_much_pinned_closes_the_older_half_of_the_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

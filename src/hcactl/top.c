/* `hcactl top`: a thread asks the daemon, and passes each sample down a pipe to the one that draws,
 * so that keys and a resize work while the daemon hangs. */
#include <curses.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "hcactl/top_canvas.h"
#include "hcactl/top_screen.h"

enum { EXIT_TROUBLE = 2, PATIENCE_SECONDS = 2, REDRAW_MILLISECONDS = 1000 };

static const struct plugin_flag FLAGS[] = {
    {"interval", PLUGIN_FLAG_DURATION, "1s", "Time between updates, and a sparkline's step.",
     .minimum = 0.1, .maximum = 3600},
    {"help", PLUGIN_FLAG_SWITCH, .help = "Show this help."},
};

struct feed {
    struct sampler sampler;
    int pipe[2];
};

/* The daemon samples on the wall clock's ticks. Asking between them finds one new frame a time. */
static void *feed_samples(void *context) {
    struct feed *feed = context;
    uint64_t interval = feed->sampler.interval;
    for (;;) {
        void *sample = sample_take(&feed->sampler);
        if (write(feed->pipe[1], &sample, sizeof sample) < 0)
            return NULL;
        poll(NULL, 0, clock_timeout(clock_next_tick(interval) + interval / 4));
    }
}

/* Signals are left to the drawing thread, whose wait a resize must end. */
static bool start_feed(struct feed *feed) {
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started =
        pipe2(feed->pipe, O_CLOEXEC) == 0 && pthread_create(&thread, NULL, feed_samples, feed) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool read_keys(struct screen *screen) {
    for (int key = getch(); key != ERR; key = getch())
        if (!screen_press(screen, key))
            return false;
    return true;
}

/* Ends on q, or when the terminal goes away: under nohup no signal says so. */
static void watch(const struct feed *feed) {
    struct screen screen = {0};
    struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {feed->pipe[0], POLLIN, 0}};
    uint64_t patience = 2 * feed->sampler.interval + PATIENCE_SECONDS * PLUGIN_SECOND;
    uint64_t answered = clock_now();
    while (!(waits[0].revents & (POLLHUP | POLLERR)) && read_keys(&screen)) {
        screen.overdue = clock_now() - answered > patience;
        screen_draw(&screen);
        void *sample = NULL;
        if (poll(waits, PLUGIN_COUNT(waits), REDRAW_MILLISECONDS) > 0 && waits[1].revents &&
            read(feed->pipe[0], &sample, sizeof sample) == sizeof sample) {
            screen_accept(&screen, sample);
            answered = clock_now();
        }
    }
}

static bool open_terminal(void) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
        log_error("top needs a terminal (ssh -t gives one); in a script, use hcactl check");
        return false;
    }
    if (!newterm(NULL, stdout, stdin)) {
        log_error("top does not know this terminal; try TERM=xterm hcactl top");
        return false;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    nodelay(stdscr, true);
    canvas_setup();
    return true;
}

static int run(const struct flags *flags) {
    struct feed feed = {.sampler = {client_new(flags), flags_nanoseconds(flags, "interval")}};
    if (!feed.sampler.client || !open_terminal()) {
        client_free(feed.sampler.client);
        return EXIT_TROUBLE;
    }
    bool started = start_feed(&feed);
    if (started)
        watch(&feed);
    endwin();
    if (!started)
        log_error("top cannot start a thread");
    /* The other thread may be inside libcurl, which exit() would tear down around it. */
    _exit(started ? EXIT_SUCCESS : EXIT_TROUBLE);
}

static int print_help(const struct flags *flags) {
    puts("Usage: hcactl top [FLAGS]\n\n"
         "Shows this node's conditions, ports and OpenMP jobs, the worst first.\n\n"
         "Keys:\n"
         "  q     quit\n"
         "  a     show every condition, with what to try\n"
         "  z     scale sparklines to a port's own peak, or to its link's rate\n"
         "  j, k  scroll, as do the arrows, Page Up, Page Down, Home and End\n\n"
         "Flags:");
    flags_print_help(flags, stdout);
    return EXIT_SUCCESS;
}

int main(int count, char **words) {
    (void)count;
    log_setup("hcactl", NULL, PLUGIN_INFO);
    setlocale(LC_CTYPE, "");
    struct flags *flags = flags_new();
    client_define_flags(flags);
    flags_define(flags, FLAGS, PLUGIN_COUNT(FLAGS));
    int status = !flags_parse(flags, words + 1, 0) ? EXIT_TROUBLE
                 : flags_on(flags, "help")         ? print_help(flags)
                                                   : run(flags);
    flags_free(flags);
    return status;
}

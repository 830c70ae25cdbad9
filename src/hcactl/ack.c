/* `hcactl ack`: tells the daemon that a fault is known. */
#include <pwd.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/text.h"
#include "hcactl/command.h"
#include "hcactl/control.h"
#include "hcactl/member.h"

static const struct plugin_flag FLAGS[] = {
    {"for", PLUGIN_FLAG_DURATION, .help = "How long the acknowledgement lasts.", .minimum = 0.001},
    {"why", .help = "The reason, for whoever sees it next."},
    {"list", PLUGIN_FLAG_SWITCH, .help = "List the acknowledgements."},
    {"remove", PLUGIN_FLAG_SWITCH, .help = "Take back the one that has this very pattern."},
};

static void print_ack(const json_t *ack) {
    uid_t user = (uid_t)json_integer_value(json_object_get(ack, "user"));
    const struct passwd *account = getpwuid(user);
    command_print_text(member_text(ack, "pattern"));
    printf(": until %s, by ", text_time(member_number(ack, "until")).text);
    if (account)
        command_print_text(account->pw_name);
    else
        printf("user %u", user);
    fputs(": ", stdout);
    command_print_text(member_text(ack, "why"));
    putchar('\n');
}

static int list(const struct flags *flags) {
    json_t *answer = control_ask(flags, json_pack("{ss}", "command", "list"));
    const json_t *acks = json_object_get(answer, "acknowledgements");
    if (acks && flags_on(flags, "json"))
        command_print_json(acks);
    for (size_t i = 0; !flags_on(flags, "json") && i < json_array_size(acks); i++)
        print_ack(json_array_get(acks, i));
    int status = answer ? EXIT_SUCCESS : COMMAND_TROUBLE;
    json_decref(answer);
    return status;
}

static int remove_ack(const struct flags *flags, const char *pattern) {
    json_t *answer =
        control_ask(flags, json_pack("{ss ss}", "command", "remove", "pattern", pattern));
    if (!answer)
        return COMMAND_TROUBLE;
    bool removed = member_number(answer, "matched") > 0;
    if (flags_on(flags, "json"))
        command_print_json(answer);
    if (!removed)
        log_error("no acknowledgement has the pattern %s; see hcactl ack --list", pattern);
    json_decref(answer);
    return removed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int acknowledge(const struct flags *flags, const char *pattern) {
    json_t *answer = control_ask(flags, json_pack("{ss ss sf ss}", "command", "ack", "pattern",
                                                  pattern, "seconds", flags_number(flags, "for"),
                                                  "why", flags_text(flags, "why", 0)));
    if (!answer)
        return COMMAND_TROUBLE;
    double matched = member_number(answer, "matched");
    if (flags_on(flags, "json")) {
        command_print_json(answer);
    } else {
        print_ack(json_object_get(answer, "acknowledgement"));
        if (matched > 0)
            printf("It matches %.0f raised condition%s.\n", matched, matched > 1 ? "s" : "");
        else
            puts("It matches no raised condition yet, and covers any that comes.");
    }
    json_decref(answer);
    return EXIT_SUCCESS;
}

static int run(const struct flags *flags) {
    const char *pattern = flags_operand(flags, 0);
    bool lists = flags_on(flags, "list"), removes = flags_on(flags, "remove");
    int terms = flags_given(flags, "for") + flags_given(flags, "why");
    if (lists && !removes && !pattern && !terms)
        return list(flags);
    if (!lists && removes && pattern && !terms)
        return remove_ack(flags, pattern);
    if (!lists && !removes && pattern && terms == 2)
        return acknowledge(flags, pattern);
    log_error("give a pattern with --for and --why, or --list, or --remove and a pattern");
    return COMMAND_TROUBLE;
}

int main(int count, char **words) {
    static const struct command ACK = {
        "Usage: hcactl ack PATTERN --for=DURATION --why=TEXT\n"
        "       hcactl ack --list\n"
        "       hcactl ack --remove PATTERN\n\n"
        "A fault that is acknowledged is still listed, but fails no check and sends no\n"
        "notification until the time is up or it gets worse.\n"
        "PATTERN is CONDITION[/DEVICE[/PORT]], as in down/mlx5_3 or '*/mlx5_3/1'.",
        FLAGS,
        PLUGIN_COUNT(FLAGS),
        1,
        control_define_flags,
        run};
    return count ? command_main(&ACK, words) : COMMAND_TROUBLE;
}

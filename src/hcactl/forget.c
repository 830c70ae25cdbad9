/* `hcactl forget`: has the daemon drop what it holds against hardware that is sound now. */
#include <stdlib.h>

#include "common/log.h"
#include "hcactl/command.h"
#include "hcactl/control.h"
#include "hcactl/member.h"

static int run(const struct flags *flags) {
    const char *pattern = flags_operand(flags, 0);
    if (!pattern) {
        log_error("give a pattern, such as '*/mlx5_3'");
        return COMMAND_TROUBLE;
    }
    json_t *answer =
        control_ask(flags, json_pack("{ss ss}", "command", "forget", "pattern", pattern));
    if (!answer)
        return COMMAND_TROUBLE;
    double matched = member_number(answer, "matched");
    if (flags_on(flags, "json"))
        command_print_json(answer);
    else if (matched > 0)
        printf(
            "Forgotten for %.0f subject%s. A link that is slow or down now counts as normal. New "
            "errors, other faults that last, and what the flags ask for raise again.\n",
            matched, matched > 1 ? "s" : "");
    if (!(matched > 0))
        log_error("nothing matches %s; a pattern is CONDITION[/DEVICE[/PORT]]", pattern);
    json_decref(answer);
    return matched > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **words) {
    static const struct command FORGET = {
        "Usage: hcactl forget [FLAGS] PATTERN\n\n"
        "For hardware that was repaired, or is as it is meant to be: clears its conditions, and\n"
        "drops its error windows, its best rate, and the memory of it if it is gone.\n"
        "PATTERN is CONDITION[/DEVICE[/PORT]], as in link_errors/mlx5_3 or '*/mlx5_3/1'.",
        .max_operands = 1, .define_more = control_define_flags, .run = run};
    return count ? command_main(&FORGET, words) : COMMAND_TROUBLE;
}

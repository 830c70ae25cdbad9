/* `hcactl cable`: prints the text of a ticket for one cable. */
#include <stdlib.h>

#include "common/buffer.h"
#include "common/log.h"
#include "common/text.h"
#include "hcactl/command.h"
#include "hcactl/journal.h"
#include "hcactl/member.h"
#include "hcactl/phy_words.h"
#include "hcactl/ticket.h"
#include "hcactl/verdict.h"

static void print_line(const char *title, const char *text) {
    if (!*text)
        return;
    printf("%-13s", title);
    command_print_text(text);
    putchar('\n');
}

static void print_words(const char *title, void (*spell)(struct buffer *, const json_t *),
                        const json_t *values) {
    struct buffer line = {0};
    spell(&line, values);
    print_line(title, buffer_text(&line));
    buffer_free(&line);
}

static void spell_errors(struct buffer *line, const json_t *values) {
    json_t *errors = (json_t *)values;
    for (void *at = json_object_iter(errors); at; at = json_object_iter_next(errors, at))
        buffer_format(line, "%s%s %s", line->length ? ", " : "", json_object_iter_key(at),
                      text_number(json_number_value(json_object_iter_value(at))).text);
}

static void print_physical_layer(const json_t *end) {
    json_t *lanes = json_object_get(end, "lanes");
    const json_t *signal = json_object_get(end, "signal");
    print_words("  Module:", phy_words_module, json_object_get(end, "module"));
    for (void *at = json_object_iter(lanes); at; at = json_object_iter_next(lanes, at)) {
        char name[20], title[32];
        text_printable(name, sizeof name, json_object_iter_key(at));
        snprintf(title, sizeof title, "  Lane %s: ", name);
        print_words(title, phy_words_lane, json_object_iter_value(at));
    }
    print_words("  Bits:", phy_words_bit_errors, signal);
    print_words("  Repairs:", phy_words_recovery, signal);
    print_line("  Last down:", member_text(signal, "last_down"));
    print_line("  Diagnosis:", member_text(signal, "diagnosis"));
}

static void print_end(const char *title, const json_t *end) {
    print_line(title, end ? member_text(end, "name") : "unknown");
    print_line("  Connector:", member_text(end, "connector"));
    print_line("  Rack:", member_text(end, "rack"));
    print_line("  Label:", member_text(end, "label"));
    print_words("  Errors:", spell_errors, json_object_get(end, "errors"));
    print_physical_layer(end);
}

static void print_ticket(const json_t *ticket) {
    const json_t *ends = json_object_get(ticket, "ends"),
                 *history = json_object_get(ticket, "history");
    const json_t *conditions = json_object_get(ticket, "conditions");
    print_line("Cable:", member_text(ticket, "cable"));
    print_line("State:", *member_text(ticket, "state") ? member_text(ticket, "state") : "unknown");
    print_line("Rate:", member_text(ticket, "rate"));
    print_end("First end:", json_array_get(ends, 0));
    print_end("Second end:", json_array_get(ends, 1));
    puts(json_array_size(conditions) ? "\nConditions:" : "\nNo condition is raised.");
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        char *sentence =
            finding_sentence(&(struct finding){.facts = json_array_get(conditions, i)});
        fputs("  ", stdout);
        command_print_text(sentence);
        fputs("\n    ", stdout);
        command_print_text(member_text(json_array_get(conditions, i), "advice"));
        putchar('\n');
        free(sentence);
    }
    puts(json_array_size(history) ? "\nHistory:" : "\nThe journal has nothing on it.");
    for (size_t i = 0; i < json_array_size(history); i++) {
        fputs("  ", stdout);
        journal_print(json_array_get(history, i));
    }
}

static int run(const struct flags *flags) {
    const char *port = flags_operand(flags, 0);
    if (!port) {
        log_error("cable needs a PORT, such as mlx5_2/1 or leaf1/8");
        return COMMAND_TROUBLE;
    }
    struct client *client = client_new(flags);
    if (!client)
        return COMMAND_TROUBLE;
    json_t *ticket = ticket_gather(client, port);
    client_free(client);
    if (!ticket)
        return COMMAND_TROUBLE;
    if (flags_on(flags, "json"))
        command_print_json(ticket);
    else
        print_ticket(ticket);
    json_decref(ticket);
    return EXIT_SUCCESS;
}

int main(int count, char **words) {
    static const struct command CABLE = {
        "Usage: hcactl cable [FLAGS] PORT\n\n"
        "Prints what goes into a ticket: the cable's ends, its conditions and its history.\n"
        "PORT is this host's, as in mlx5_2/1; or the fabric's, as in leaf1/8, core/L01/U1/8 or,\n"
        "by the front panel, leaf1/17/1; or a cable's label, or its name, GUID/PORT.",
        .max_operands = 1, .define_more = client_define_flags, .run = run};
    return count ? command_main(&CABLE, words) : COMMAND_TROUBLE;
}

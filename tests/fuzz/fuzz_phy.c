/* Gives arbitrary replies to reads of ports and of a switch, and arbitrary bytes to the decoder of
 * EEPROMs. Every read must end, every request be harmless, and every value be sound. */
#include <math.h>
#include <stdlib.h>

#include "phy/eeprom.h"
#include "phy/read.h"
#include "phy/rows.h"
#include "unit/harmless.h"

enum { MOST_QUERIES = 148 + 2 * MAD_REGISTER_COUNT };

struct input {
    const uint8_t *next, *end;
};

static void require(bool holds) {
    if (!holds)
        abort();
}

static uint8_t take(struct input *input) {
    return input->next < input->end ? *input->next++ : 0;
}

/* A length and an offset come first, so that a short input can reach any field. */
static void fill(struct input *input, uint8_t *bytes, size_t size) {
    size_t length = take(input), offset = take(input);
    for (size_t i = 0; i < length; i++)
        bytes[(offset + i) % size] = take(input);
}

static void check_text(const char *text) {
    for (; *text; text++)
        require(*text >= ' ' && *text <= '~');
}

static void check_module(const struct phy_module *module) {
    char words[PHY_WORDS_SIZE] = "";
    for (const char *const *text = (const char *const[]){module->vendor, module->part,
                                                         module->serial, module->type, NULL};
         *text; text++)
        check_text(*text);
    for (size_t measure = 0; measure < PHY_MEASURES; measure++)
        for (size_t lane = 0; lane < PHY_LANES; lane++)
            require(!isinf(module->values[measure][lane]) &&
                    !isinf(module->limits[measure][lane % PHY_LIMITS]));
    require((phy_module_judge(module, true, words) >= PHY_ALARM) == (*words != '\0'));
    check_text(words);
    phy_module_blame((const struct phy_module *[]){module, module}, (const char *[]){"a", "b"},
                     words);
}

static void check_sample(const struct plugin_sample *sample) {
    require(sample->table < PHY_TABLES);
}

static void answer(struct input *input, struct phy_read *read) {
    uint8_t packet[MAD_PACKET_SIZE] = {1, MAD_REGISTER_CLASS, 1, 1}, data[MAD_REGISTER_SIZE] = {0};
    mad_register_build(packet, read->query.request);
    require(!harmless_fault(packet));
    require(read->chip->supported || read->query.request.name == MAD_GENERAL_INFO);
    uint8_t choice = take(input);
    enum mad_status status = choice & 0x80 ? choice % (MAD_GARBLED + 1) : MAD_OK;
    read->query.unsupported = choice & 0x40;
    data[125] = read->query.request.name == MAD_GENERAL_INFO ? 0x10 : 0;
    fill(input, data, sizeof data);
    phy_read_take(read, status, status == MAD_OK ? data : NULL);
}

static void read_registers(struct input input) {
    struct phy_chip chip = {MAD_REGISTER_VENDOR, .switch_ports = take(&input) % 4};
    struct phy_switch health = {0};
    struct phy_port port;
    phy_port_init(&port);
    for (uint64_t now = PLUGIN_SECOND; input.next < input.end; now += PLUGIN_SECOND) {
        uint8_t how = take(&input);
        phy_port_see_link(&port, (struct phy_link){!(how & 1), how & 2, how >> 5, 400, how & 32},
                          how & 4);
        struct phy_read read = {.chip = &chip, .number = 1, .detailed = how & 8};
        if (how & 16)
            read.health = &health;
        else
            read.port = &port;
        phy_read_begin(&read, now);
        for (unsigned queries = 0; phy_read_next(&read); answer(&input, &read))
            require(++queries <= MOST_QUERIES);
        check_module(&port.module);
        check_text(port.diagnosis.text);
        check_text(health.board);
        phy_rows_submit(&(struct plugin_host){.submit = check_sample}, (struct plugin_sample){0},
                        &port, true);
    }
}

static void read_eeprom(struct input input) {
    struct phy_eeprom eeprom = {.known = take(&input) ^ 0xffU};
    struct phy_module module = {0};
    for (size_t span = 0; span < EEPROM_SPANS; span++)
        fill(&input, eeprom.spans[span], EEPROM_MOST_BYTES);
    phy_eeprom_decode(&eeprom, &module);
    phy_module_select(&module, phy_first_lanes(take(&input)));
    check_module(&module);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_registers((struct input){data, data + size});
    read_eeprom((struct input){data, data + size});
    return 0;
}

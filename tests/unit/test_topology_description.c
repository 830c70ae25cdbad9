/* The vendors' ways of naming a node. */
#include "unit/unit.h"

#include <string.h>

#include "topology/description.h"

#define UNNAMED "0x0000000000000abc"

static const struct {
    const char *text;
    bool is_switch;
    const char *system, *board, *chip;
} examples[] = {
    {"MF0;core:IS5600/L34/U1", true, "core", "L34", "U1"},
    {"MF0;core:SXX536/L05:SX6001/U2", true, "core", "L05", "U2"},
    {"MF0;hall:2;row #4:MQM8700/U1", true, "hall:2;row #4", "", "U1"},
    {"MF0;:MQM8700/U1", true, UNNAMED, "", ""},
    {"QLogic 12800-180 GUID=0x00066a00e8001310 L112", true, "0x00066a00e8001310", "L112", ""},
    {"QLogic 12800-180 GUID=0x00066a00e8001310 S201B", true, "0x00066a00e8001310", "S201", "B"},
    {"QLogic 12300 GUID=0x00066a00e3002711", true, "0x00066a00e3002711", "", ""},
    {"SilverStorm 9120 GUID=0x00066a0002000178 Spine 1, Chip A", true, "0x00066a0002000178",
     "Spine 1", "A"},
    {"core/tray/a/U3", true, "core", "tray/a", "U3"},
    {" rack 7/top ", true, "rack 7/top", "", ""},
    {"SwitchIB Mellanox Technologies", true, UNNAMED, "", ""},
    {"ISR9024 Voltaire", true, UNNAMED, "", ""},
    {"node7 HCA-1", false, "node7", "", "HCA-1"},
    {"node7.cluster   mlx5_0 ", false, "node7.cluster", "", "mlx5_0"},
    {"node7/U2", false, "node7", "", "U2"},
    {"node7", false, "node7", "", ""},
    {"localhost HCA-1", false, UNNAMED, "", ""},
    {"MT4123 ConnectX6   Mellanox Technologies", false, UNNAMED, "", ""},
    {"  ", false, UNNAMED, "", ""},
};

TEST(each_convention_gives_its_parts) {
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        struct description parts;
        description_parse(&parts, examples[i].text, examples[i].is_switch, 0xabc);
        assert_string_equal(parts.system, examples[i].system);
        assert_string_equal(parts.board, examples[i].board);
        assert_string_equal(parts.chip, examples[i].chip);
        assert_int_equal(parts.named, strcmp(examples[i].system, UNNAMED) != 0);
    }
}

TEST(a_long_name_is_cut) {
    char text[3 * DESCRIPTION_SIZE] = {0};
    memset(text, 'n', sizeof text - 1);
    struct description parts;
    description_parse(&parts, text, false, 1);
    assert_int_equal(strlen(parts.system), DESCRIPTION_SIZE - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_convention_gives_its_parts),
                                       cmocka_unit_test(a_long_name_is_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

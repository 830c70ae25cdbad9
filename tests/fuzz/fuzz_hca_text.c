/* Any text as a file of sysfs, and as --collector.hca.expect. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/hca/expect.h"
#include "plugins/hca/parse.h"

/* The C library's compiler takes exponential time on some expressions, and is not under test. */
int __wrap_regcomp(regex_t *expression, const char *text, int flags) {
    (void)flags;
    memset(expression, 0, sizeof *expression);
    return *text == '(' ? REG_EPAREN : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    struct groups groups = {0};
    if (!expect_add(&groups, text))
        assert(groups.items[0].count > 0 && groups.items[0].gigabits >= 0);
    expect_free(&groups);

    parse_trim(text);
    uint64_t count = 0;
    if (parse_count(text, &count))
        assert(count == strtoull(text, NULL, 10));
    struct rate rate = parse_rate(text);
    assert(isnan(rate.gigabits) || (isfinite(rate.gigabits) && rate.gigabits >= 0));
    assert(strlen(rate.width) < sizeof rate.width && strlen(rate.speed) < sizeof rate.speed);
    assert(!parse_guid(text) || strlen(text) == 19 || strlen(text) == 39);
    free(text);
    return 0;
}

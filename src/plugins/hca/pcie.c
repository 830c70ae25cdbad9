/* The PCIe links from an adapter up to the root, and the errors of the functions on the way.
 *
 * In sysfs a function's folder is inside that of the port above it. A switch is two folders, its
 * upstream and its downstream port, with no link between them. So the folders pair up. */
#include "plugins/hca/pcie.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "plugins/hca/parse.h"
#include "plugins/hca/sysfs.h"

static const struct {
    const char *file, *total;
} error_files[PCIE_SEVERITIES] = {
    {"aer_dev_correctable", "TOTAL_ERR_COR "},
    {"aer_dev_nonfatal", "TOTAL_ERR_NONFATAL "},
    {"aer_dev_fatal", "TOTAL_ERR_FATAL "},
};

static double read_positive(const char *folder, const char *kind, const char *what) {
    char text[32];
    sysfs_read(text, sizeof text, "%s/%s_link_%s", folder, kind, what);
    double number = parse_leading_number(text);
    return number > 0 ? number : NAN;
}

/* A virtual function, or a device that has stopped answering, gives nonsense for its lanes. */
static struct pcie_rate read_rate(const char *folder, const char *kind) {
    double lanes = read_positive(folder, kind, "width");
    return (struct pcie_rate){lanes <= 32 ? lanes : NAN, read_positive(folder, kind, "speed")};
}

static void read_errors(struct pcie_end *end, const char *folder) {
    for (size_t i = 0; i < PCIE_SEVERITIES; i++) {
        char text[2048];
        uint64_t count = 0;
        int error = sysfs_read(text, sizeof text, "%s/%s", folder, error_files[i].file);
        const char *total = strstr(text, error_files[i].total);
        end->reports_errors |= error != ENOENT;
        end->errors[i] = total && parse_count(total + strlen(error_files[i].total), &count)
                             ? plugin_reading(count, (struct plugin_format){0})
                             : (struct plugin_value){0};
    }
}

static void read_end(struct pcie_end *end, const char *folder) {
    *end = (struct pcie_end){0};
    if (!function_is_address(basename(folder)))
        return;
    snprintf(end->address, sizeof end->address, "%s", basename(folder));
    read_errors(end, folder);
}

static void climb(char *folder) {
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
}

/* A subfunction's folder is inside its function's, and is no end of a link. */
static void climb_to_function(char *folder) {
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", folder);
    while (strchr(above, '/') && !function_is_address(basename(above)))
        climb(above);
    if (*above)
        folder[strlen(above)] = '\0';
}

static double lesser(double device, double slot) {
    return slot < device ? slot : device;
}

/* Leaves `folder` at the link's upper end. */
static void read_link(struct pcie_link *link, char *folder) {
    link->current = read_rate(folder, "current");
    struct pcie_rate lower = read_rate(folder, "max");
    read_end(&link->ends[0], folder);
    climb(folder);
    struct pcie_rate upper = read_rate(folder, "max");
    read_end(&link->ends[1], folder);
    /* A fast card in a slower slot is as it was built, and nothing to wake anyone for. */
    link->best =
        (struct pcie_rate){lesser(lower.lanes, upper.lanes), lesser(lower.speed, upper.speed)};
    if (isnan(upper.speed)) /* as in a guest, whose host may be a generation behind the card */
        link->best.speed = NAN;
}

static void survey(struct pcie_path *pcie, const char *path) {
    char link[PATH_MAX], folder[PATH_MAX];
    snprintf(link, sizeof link, "%s/device", path);
    pcie->count = 1;
    bool found = realpath(link, folder);
    if (found)
        climb_to_function(folder);
    if (!found || !pcie->folder || strcmp(folder, pcie->folder) != 0) {
        free(pcie->folder);
        pcie->folder = found ? memory_text(folder) : NULL;
    }
    pcie->links[0] = (struct pcie_link){.current = {NAN, NAN}, .best = {NAN, NAN}};
    if (!found)
        return;
    read_link(&pcie->links[0], folder);
    for (climb(folder); pcie->count < PCIE_MAX_LINKS && function_is_address(basename(folder));
         climb(folder)) {
        read_link(&pcie->links[pcie->count], folder);
        /* With nothing above it, that was a root port, and its link is not one to judge alone. */
        pcie->count += *pcie->links[pcie->count].ends[1].address != '\0';
    }
}

/* Fails at a link that is degraded. */
static bool follow(struct pcie_path *pcie) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", pcie->folder);
    for (struct pcie_link *link = pcie->links; link < pcie->links + pcie->count; link++) {
        link->current = read_rate(folder, "current");
        if (link->current.lanes < link->best.lanes || link->current.speed < link->best.speed)
            return false;
        for (struct pcie_end *end = link->ends; end < link->ends + 2; end++, climb(folder))
            if (end->reports_errors)
                read_errors(end, folder);
    }
    return true;
}

void pcie_read(struct pcie_path *pcie, const char *path, bool surveys) {
    if (surveys || !pcie->folder || !follow(pcie))
        survey(pcie, path);
}

void pcie_free(struct pcie_path *pcie) {
    free(pcie->folder);
}

struct plugin_value pcie_errors(const struct pcie_path *pcie, enum pcie_severity first,
                                enum pcie_severity last) {
    uint64_t sum = 0;
    uint8_t terms = 0;
    for (size_t i = 0; i < 2 * pcie->count; i++) {
        const struct plugin_value *errors = pcie->links[i / 2].ends[i % 2].errors;
        for (size_t severity = first; severity <= last; severity++) {
            sum += errors[severity].count;
            if (errors[severity].kind)
                terms++;
        }
    }
    /* A sum of fewer terms is another source, and not a reset. */
    return terms ? plugin_reading(sum, (struct plugin_format){.source = terms})
                 : (struct plugin_value){0};
}

/* The PCIe links from an adapter up to the root, and the errors of the functions on the way. */
#ifndef HCA_PCIE_H
#define HCA_PCIE_H

#include "plugin.h"
#include "plugins/hca/function.h"

enum { PCIE_MAX_LINKS = 8 };
enum pcie_severity { PCIE_CORRECTABLE, PCIE_NONFATAL, PCIE_FATAL, PCIE_SEVERITIES };

/* NaN if unknown. Speeds are in GT/s. */
struct pcie_rate {
    double lanes, speed;
};

struct pcie_end {
    char address[FUNCTION_ADDRESS_SIZE]; /* empty if it is no PCI function */
    bool reports_errors;
    struct plugin_value errors[PCIE_SEVERITIES];
};

struct pcie_link {
    struct pcie_rate current, best; /* the best that both ends allow */
    struct pcie_end ends[2];        /* the one nearer to the adapter first */
};

/* The adapter's own link is the first, and is always there. */
struct pcie_path {
    struct pcie_link links[PCIE_MAX_LINKS];
    size_t count;
    char *folder; /* the adapter's function's; NULL if it has none */
};

/* `path` is the RDMA device's folder. The way to the root, and what its links allow, are looked up
 * only with `surveys`, or if a link is degraded. */
void pcie_read(struct pcie_path *pcie, const char *path, bool surveys);
void pcie_free(struct pcie_path *pcie);
/* A reading of the sum over the whole path, from severity `first` to `last`; or absent. */
struct plugin_value pcie_errors(const struct pcie_path *pcie, enum pcie_severity first,
                                enum pcie_severity last);

#endif

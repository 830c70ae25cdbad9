/* The tables of `hcactl top`. */
#ifndef HCACTL_TOP_TABLES_H
#define HCACTL_TOP_TABLES_H

#include "hcactl/top_canvas.h"
#include "hcactl/top_sample.h"

/* `zoomed` scales each port's sparklines to its own highest rate, not to its link's. */
void tables_ports(struct canvas *canvas, const struct sample *sample, bool zoomed);
/* With a blank line after it; nothing if no port has a row. Light is the weakest lane's. */
void tables_physical_layer(struct canvas *canvas, const struct sample *sample);
void tables_jobs(struct canvas *canvas, const struct sample *sample);

enum ink tables_ink(enum level level);

#endif

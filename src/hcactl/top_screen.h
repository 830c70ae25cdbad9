/* The screen of `hcactl top`, and its keys. */
#ifndef HCACTL_TOP_SCREEN_H
#define HCACTL_TOP_SCREEN_H

#include "hcactl/top_sample.h"

/* All zero is the screen before the first answer. */
struct screen {
    struct sample *sample;  /* the latest good one */
    struct sample *failure; /* the latest, if it failed */
    bool overdue;           /* the next is taking long */
    int scroll;
    bool advice, zoomed;
};

/* Takes over the sample. */
void screen_accept(struct screen *screen, struct sample *sample);

/* Returns false for a key that quits. */
bool screen_press(struct screen *screen, int key);

void screen_draw(struct screen *screen);

#endif

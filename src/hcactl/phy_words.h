/* A port's physical layer in words, from the values of its rows. Each adds what is known to `line`,
 * with commas between. */
#ifndef HCACTL_PHY_WORDS_H
#define HCACTL_PHY_WORDS_H

#include "common/buffer.h"
#include "hcactl/member.h"

/* Down to -40, which stands for no light. NaN stays so. */
double phy_words_dbm(double watts);

void phy_words_module(struct buffer *line, const json_t *values);
void phy_words_lane(struct buffer *line, const json_t *values);
void phy_words_bit_errors(struct buffer *line, const json_t *values);
void phy_words_recovery(struct buffer *line, const json_t *values);

#endif

/* The cells that a series of keys or samples names, in the orders that simulations have. */
#ifndef TESTS_KEYS_H
#define TESTS_KEYS_H

#include "random.h"

typedef enum key_order {
    SCATTERED_KEYS, /* spread or piled up, singly or in runs */
    SORTED_KEYS,    /* in runs of 1 to 10^5 */
    HOT_KEYS,       /* a few cells, anywhere in the table, get most */
    CROWDED_KEYS,   /* many cells get hundreds each */
    ONE_FALL,       /* sorted but for one pair, at either end or where a warp or tile begins */
    KEY_ORDERS
} key_order;

/* `n` numbers below `cells`, or zeros if that is 0. They last as long as the case. */
int64_t *draw_cells(int64_t n, int64_t cells, key_order order);

#endif

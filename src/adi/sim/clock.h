/* clock.h - this rank's virtual clock.
 *
 * All CPU time outside the simulator is computation, the library's reductions and packing too. So
 * each entry into the simulator stops a stopwatch, and each exit starts it again.
 */
#pragma once

#include "adi/sim/engine.h"

void clock_begin(void);
void clock_enter(void);
void clock_leave(void);

void clock_spend(Spent kind, double seconds);

/* ---- What it calls */

/* Acts on the news of this rank's messages. True if there was any. */
bool messages_take_news(void);

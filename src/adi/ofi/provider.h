/* provider.h - which of libfabric's offers to take. */
#pragma once

#include "adi/ofi/library.h"

/* Finds the best provider. If it runs over IP, offers this host's addresses to the others. */
int provider_offer(void);

/* Picks the provider's interface that reaches other hosts. The caller frees the result. */
int provider_choose(struct fi_info **chosen);

/* Once all ranks have chosen. */
void provider_forget(void);

/* Whether it is the provider of that name, with nothing layered over it. */
bool provider_is(const struct fi_info *offer, const char *name);

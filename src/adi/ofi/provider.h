/* provider.h - which of libfabric's offers to take. */
#pragma once

#include "adi/ofi/library.h"

#include <sys/socket.h>

/* Finds the best provider. If it runs over IP, offers this host's addresses to the others. */
int provider_offer(void);

/* Picks the provider's interface that reaches the job's other hosts, or else the one with
 * `own_address` unless that is NULL. The caller frees the result. */
int provider_choose(const struct sockaddr *own_address, struct fi_info **chosen);

/* Whether no other machine can reach that interface. */
bool provider_is_on_loopback(const struct fi_info *offer);

/* Once all ranks have chosen. */
void provider_forget(void);

/* Whether it is the provider of that name, with nothing layered over it. */
bool provider_is(const struct fi_info *offer, const char *name);

/* launcher.h - tells from the environment which launcher started this process. */
#pragma once

#include "pmi/client.h"

/* The client that reaches the innermost launcher, or the singleton if there is no launcher. Fails,
 * naming the remedy, if the process may be one of several that cannot find each other.
 *
 * It marks the launchers' variables as taken, so that this process's children know that they are
 * no ranks of its job. So call it once. */
int MPIU_launcher_claim(const MPIU_Pmi_client **client);

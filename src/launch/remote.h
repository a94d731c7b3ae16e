/* remote.h - stands in for the proxy when the job is not all on this host: it turns the
 * controller's orders into frames, and frames into calls of the Uplink.
 *
 * New PMI keys gather here and go to every host when the barrier ends. So each host answers its
 * ranks' gets at once, whatever has become of the rank that put the key.
 */
#pragma once

#include "launch/proxy.h"

extern const Orders remote_orders;

/* route.h - finding, among a host's IP interfaces, one that really reaches the other hosts.
 *
 * Each host's leader listens on a port and publishes its addresses. Each rank tries all those of
 * the next host at once, and keeps the fastest interface that got through. No data is exchanged.
 */
#pragma once

#include "util/compiler.h"

#include <netinet/in.h>

enum {
    ROUTE_MOST_INTERFACES = 16
};

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Route_address;

typedef struct {
    int count;
    Route_address addresses[ROUTE_MOST_INTERFACES];
    long speeds[ROUTE_MOST_INTERFACES];
} Route_interfaces;

const char *route_host_name(void);
Route_address route_loopback(void);

/* Whether the IP addresses are equal, whatever the ports. */
bool route_same_host(const struct sockaddr *a, const struct sockaddr *b);

/* Leaves out what no other host could use. */
void route_add_interface(Route_interfaces *own, const struct sockaddr *address, const char *device);

/* Before a barrier, after it, and after the next. */
int route_offer(const Route_interfaces *own);
int route_find(const Route_interfaces *own, Route_address *chosen);
void route_close(void);

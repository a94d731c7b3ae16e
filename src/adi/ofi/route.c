#include "adi/ofi/route.h"

#include "adi/node.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/settings.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Once one interface has got through, the others have this long to follow. */
enum {
    GRACE = 20 * MPIU_MILLISECOND
};

typedef struct {
    char host[HOST_NAME_MAX + 1];
    int count;
    Route_address addresses[ROUTE_MOST_INTERFACES]; /* with their ports */
} Card;

static int listeners[ROUTE_MOST_INTERFACES], listener_count;

const char *route_host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    gethostname(name, sizeof name - 1);
    return name;
}

Route_address route_loopback(void)
{
    return (Route_address){.v4 = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
}

static socklen_t length_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
}

static const void *ip_of(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return &((const struct sockaddr_in *)address)->sin_addr;
    return &((const struct sockaddr_in6 *)address)->sin6_addr;
}

bool route_same_host(const struct sockaddr *a, const struct sockaddr *b)
{
    size_t bytes = a->sa_family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    return a->sa_family == b->sa_family && memcmp(ip_of(a), ip_of(b), bytes) == 0;
}

static int index_in(const Route_interfaces *own, const struct sockaddr *address)
{
    for (int i = 0; i < own->count; i++)
        if (route_same_host(&own->addresses[i].any, address))
            return i;
    return -1;
}

static bool is_for_others(const Route_address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET;
    return address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr) &&
           !IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
}

/* In Mbit/s, or less than 1 if the device does not say. */
static long speed_of(const char *device)
{
    char path[PATH_MAX], text[32];
    snprintf(path, sizeof path, "/sys/class/net/%s/speed", device);
    FILE *file = fopen(path, "re");
    long speed = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return speed;
}

void route_add_interface(Route_interfaces *own, const struct sockaddr *address, const char *device)
{
    Route_address copy = {0};
    memcpy(&copy, address, length_of(address));
    if (own->count == ROUTE_MOST_INTERFACES || !is_for_others(&copy) || index_in(own, address) >= 0)
        return;
    own->speeds[own->count] = speed_of(device);
    own->addresses[own->count++] = copy;
}

static int open_socket(const Route_address *address)
{
    return socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* The kernel completes connections by itself, so nothing is ever accepted. */
int route_offer(const Route_interfaces *own)
{
    if (MPIU_job.rank != MPID_placement.host_leader)
        return MPI_SUCCESS;
    Card card = {0};
    snprintf(card.host, sizeof card.host, "%s", route_host_name());
    for (int i = 0; i < own->count; i++) {
        Route_address address = own->addresses[i];
        socklen_t length = length_of(&address.any);
        int listener = open_socket(&address);
        if (listener < 0)
            return MPIR_Error(MPI_ERR_OTHER, "cannot open a socket: %s", strerror(errno));
        listeners[listener_count++] = listener;
        if (!bind(listener, &address.any, length) && !listen(listener, SOMAXCONN) &&
            !getsockname(listener, &address.any, &length))
            card.addresses[card.count++] = address;
    }
    return MPIU_pmi_put("route", &card, sizeof card);
}

void route_close(void)
{
    while (listener_count)
        close(listeners[--listener_count]);
}

typedef struct {
    Card card;
    struct pollfd attempts[ROUTE_MOST_INTERFACES];
    const char *outcomes[ROUTE_MOST_INTERFACES];
    int pending;
} Probe;

static void end_attempt(Probe *probe, int i, const char *outcome)
{
    close(probe->attempts[i].fd);
    probe->attempts[i].fd = -1;
    probe->outcomes[i] = outcome;
    probe->pending--;
}

/* Hosts may be containers with one address between them, so an own address is tried too. */
static void start_attempts(Probe *probe)
{
    for (int i = 0; i < probe->card.count; i++) {
        const Route_address *address = &probe->card.addresses[i];
        int attempt = open_socket(address);
        probe->attempts[i] = (struct pollfd){attempt, POLLOUT, 0};
        probe->pending++;
        if (attempt < 0 ||
            (connect(attempt, &address->any, length_of(&address->any)) && errno != EINPROGRESS))
            end_attempt(probe, i, strerror(errno));
    }
}

/* Gives the own interface through which a finished attempt got through, or -1. */
static int conclude_attempt(Probe *probe, int i, const Route_interfaces *own)
{
    int failure = 0;
    Route_address source = {0};
    socklen_t failure_length = sizeof failure, source_length = sizeof source;
    getsockopt(probe->attempts[i].fd, SOL_SOCKET, SO_ERROR, &failure, &failure_length);
    getsockname(probe->attempts[i].fd, &source.any, &source_length);
    end_attempt(probe, i, failure ? strerror(failure) : "not through the provider's interfaces");
    return failure ? -1 : index_in(own, &source.any);
}

static int unreachable_error(const Probe *probe)
{
    char tried[MPI_MAX_ERROR_STRING] = " nothing: it has no address but loopback";
    size_t used = 0;
    for (int i = 0; i < probe->card.count && used < sizeof tried; i++) {
        const struct sockaddr *address = &probe->card.addresses[i].any;
        char text[INET6_ADDRSTRLEN] = "";
        inet_ntop(address->sa_family, ip_of(address), text, sizeof text);
        used += (size_t)snprintf(tried + used, sizeof tried - used, "%s %s (%s)", i ? "," : "",
                                 text, probe->outcomes[i]);
    }
    return MPIR_Error(MPI_ERR_OTHER, "host %s cannot reach host %s; it tried%s", route_host_name(),
                      probe->card.host, tried);
}

/* `old` may be -1. Ties go to libfabric's order, so that hosts agree. */
static int better_of(const Route_interfaces *own, int old, int new)
{
    if (old < 0 || own->speeds[new] > own->speeds[old])
        return new;
    return own->speeds[new] == own->speeds[old] ? MPIU_MIN(old, new) : old;
}

int route_find(const Route_interfaces *own, Route_address *chosen)
{
    Probe probe = {0};
    MPIR_TRY(MPIU_pmi_get(node_next_host_leader(), "route", &probe.card, sizeof probe.card));
    probe.card.count = MPIU_MIN(probe.card.count, ROUTE_MOST_INTERFACES);
    start_attempts(&probe);

    int best = -1, shared = -1;
    int64_t deadline = MPIU_now() + MPIR_cvar.connect_time * MPIU_SECOND;
    for (int64_t left; probe.pending && (left = deadline - MPIU_now()) > 0;) {
        if (poll(probe.attempts, probe.card.count, (int)(left / MPIU_MILLISECOND) + 1) <= 0)
            continue;
        for (int i = 0; i < probe.card.count; i++) {
            int through = probe.attempts[i].revents ? conclude_attempt(&probe, i, own) : -1;
            if (through < 0)
                continue;
            /* An own address is a last resort: this host may just happen to use that port too. */
            if (index_in(own, &probe.card.addresses[i].any) >= 0) {
                shared = better_of(own, shared, through);
                continue;
            }
            best = better_of(own, best, through);
            deadline = MPIU_MIN(deadline, MPIU_now() + GRACE);
        }
    }
    for (int i = 0; i < probe.card.count; i++)
        if (probe.attempts[i].fd >= 0)
            end_attempt(&probe, i, "no answer");

    best = best < 0 ? shared : best;
    if (best < 0)
        return unreachable_error(&probe);
    *chosen = own->addresses[best];
    return MPI_SUCCESS;
}

#include "util/door.h"

#include "util/clock.h"
#include "util/descriptor.h"
#include "util/error.h"
#include "util/hash.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <limits.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

enum {
    MOST_ATTEMPTS = 24, /* more than an address can name */
    SECONDS_TO_TELL_SECRET = 10
};

typedef struct {
    uint64_t machine, tag;
} Greeting;

typedef struct {
    char host[33], port[6], secret[MPIU_SECRET_DIGITS + 1];
    Greeting greeting;
    char ips[MPI_MAX_PORT_NAME];
} Address;

int64_t MPIU_deadline(double seconds)
{
    return MPIU_now() + (int64_t)(seconds * MPIU_SECOND);
}

uint64_t MPIU_machine(void)
{
    char name[HOST_NAME_MAX + 1] = "";
    FILE *boot_id = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!boot_id || !fgets(name, sizeof name, boot_id))
        gethostname(name, sizeof name - 1);
    if (boot_id)
        fclose(boot_id);
    struct stat space;
    return MPIU_hash(MPIU_hash_text(name), stat("/proc/self/ns/net", &space) ? 0 : space.st_ino);
}

/* ---- Streams */

bool MPIU_await(struct pollfd watched[], nfds_t count, MPIU_Patience patience)
{
    for (int64_t left = 1; left;) {
        if (patience.deadline)
            left = MPIU_MAX(patience.deadline - MPIU_now(), 0);
        int nap = patience.deadline ? (int)MPIU_MIN(left / MPIU_MILLISECOND + 1, 1000) : 1000;
        if ((patience.poll ? patience.poll : poll)(watched, count, left ? nap : 0) > 0)
            return true;
    }
    errno = ETIMEDOUT;
    return false;
}

/* Counts the result of a send or receive. */
static bool goes_on(ssize_t result, size_t *moved)
{
    if (result == 0)
        errno = ECONNRESET;
    *moved += (size_t)MPIU_MAX(result, 0);
    return result > 0 || errno == EAGAIN || errno == EINTR;
}

bool MPIU_swap(int connection, const void *mine, size_t my_bytes, void *theirs, size_t their_bytes,
               MPIU_Patience patience)
{
    for (size_t sent = 0, got = 0;;) {
        if (sent < my_bytes && !goes_on(send(connection, (const char *)mine + sent, my_bytes - sent,
                                             MSG_DONTWAIT | MSG_NOSIGNAL),
                                        &sent))
            return false;
        if (got < their_bytes &&
            !goes_on(recv(connection, (char *)theirs + got, their_bytes - got, MSG_DONTWAIT), &got))
            return false;
        short events = (short)((sent < my_bytes ? POLLOUT : 0) | (got < their_bytes ? POLLIN : 0));
        if (!events)
            return true;
        if (!MPIU_await(&(struct pollfd){connection, events, 0}, 1, patience))
            return false;
    }
}

static int open_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* A host that vanishes is noticed after about a minute. Accepted connections inherit this. */
static void tune_tcp(int descriptor)
{
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &(int){20}, sizeof(int));
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &(int){5}, sizeof(int));
}

static socklen_t name_socket(struct sockaddr_un *name, uint64_t tag)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "meridian-%" PRIx64, tag);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* ---- The door's side */

static int cannot_listen(int *listener)
{
    int err = MPIR_Error(MPI_ERR_OTHER, "cannot listen for other jobs: %s", strerror(errno));
    if (*listener >= 0)
        close(*listener);
    *listener = -1;
    return err;
}

static bool bind_to_new_tag(MPIU_Door *door)
{
    uint64_t drawn[3];
    struct sockaddr_un name;
    if (getrandom(drawn, sizeof drawn, 0) != sizeof drawn)
        return false;
    door->tag = (uint32_t)(drawn[0] >> 33);
    snprintf(door->secret, sizeof door->secret, "%016" PRIx64 "%016" PRIx64, drawn[1], drawn[2]);
    socklen_t length = name_socket(&name, door->tag);
    return bind(door->listeners[0], (struct sockaddr *)&name, length) == 0;
}

int MPIU_door_open(MPIU_Door *door)
{
    *door = (MPIU_Door){.listeners = {open_socket(AF_UNIX), -1}};
    bool bound = false;
    while (door->listeners[0] >= 0 && !(bound = bind_to_new_tag(door)) && errno == EADDRINUSE)
        continue;
    if (!bound || listen(door->listeners[0], SOMAXCONN))
        return cannot_listen(&door->listeners[0]);

    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    host[strspn(host, HOST_CHARACTERS)] = '\0';
    snprintf(door->address, sizeof door->address, "meridian/%.32s/%" PRIx64 "/%" PRIx32 "/%s",
             *host ? host : "unnamed", MPIU_machine(), door->tag, door->secret);
    return MPI_SUCCESS;
}

/* Appends as many as fit. */
static void list_ips(char address[MPI_MAX_PORT_NAME], const struct ifaddrs *interfaces, int family)
{
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
        char ip[NI_MAXHOST];
        size_t used = strlen(address);
        if (each->ifa_addr && each->ifa_addr->sa_family == family &&
            (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP &&
            !getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), ip, sizeof ip, NULL, 0,
                         NI_NUMERICHOST) &&
            !strchr(ip, '%') && used + 1 + strlen(ip) < MPI_MAX_PORT_NAME)
            stpcpy(stpcpy(address + used, address[used - 1] == '/' ? "" : ","), ip);
    }
}

int MPIU_door_open_to_network(MPIU_Door *door)
{
    int *listener = &door->listeners[1];
    if (*listener >= 0)
        return MPI_SUCCESS;
    /* All zeros are any address and any port, in both families, whose ports lie alike. */
    struct sockaddr_in6 name = {.sin6_family = AF_INET6};
    if ((*listener = open_socket(AF_INET6)) >= 0)
        setsockopt(*listener, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    else
        *listener = open_socket(name.sin6_family = AF_INET);

    struct ifaddrs *interfaces;
    if (*listener < 0 || bind(*listener, (struct sockaddr *)&name, sizeof name) ||
        listen(*listener, SOMAXCONN) ||
        getsockname(*listener, (struct sockaddr *)&name, &(socklen_t){sizeof name}) ||
        getifaddrs(&interfaces))
        return cannot_listen(listener);
    tune_tcp(*listener);

    size_t used = strlen(door->address);
    snprintf(door->address + used, sizeof door->address - used, "/%d/", ntohs(name.sin6_port));
    list_ips(door->address, interfaces, AF_INET);
    if (name.sin6_family == AF_INET6)
        list_ips(door->address, interfaces, AF_INET6);
    freeifaddrs(interfaces);
    return MPI_SUCCESS;
}

void MPIU_door_close(MPIU_Door *door)
{
    for (int i = 0; i < 2; i++) {
        if (door->listeners[i] >= 0)
            close(door->listeners[i]);
        door->listeners[i] = -1;
    }
}

static bool knows_secret(const MPIU_Door *door, int connection, MPIU_Patience patience)
{
    char secret[MPIU_SECRET_DIGITS];
    Greeting greeting = {MPIU_machine(), door->tag};
    patience.deadline = MPIU_deadline(SECONDS_TO_TELL_SECRET);
    if (!MPIU_swap(connection, &greeting, sizeof greeting, secret, sizeof secret, patience))
        return false;
    int difference = 0; /* in constant time */
    for (int i = 0; i < MPIU_SECRET_DIGITS; i++)
        difference |= secret[i] ^ door->secret[i];
    char verdict = (char)!difference;
    return MPIU_swap(connection, &verdict, 1, NULL, 0, patience) && verdict;
}

int MPIU_door_admit(const MPIU_Door *door, int listener, MPIU_Patience patience)
{
    int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0)
        return -1;
    if ((listener != door->listeners[0] || MPIU_is_same_user(connection)) &&
        knows_secret(door, connection, patience))
        return connection;
    close(connection);
    errno = ECONNABORTED;
    return -1;
}

/* ---- The caller's side */

static bool parse(const char *text, Address *address)
{
    char machine[17], tag[9];
    int end = 0;
    *address = (Address){0};
    if (strnlen(text, MPI_MAX_PORT_NAME) == MPI_MAX_PORT_NAME ||
        sscanf(text, "meridian/%32[" HOST_CHARACTERS "]/%16[0-9a-f]/%8[0-9a-f]/%32[0-9a-f]%n",
               address->host, machine, tag, address->secret, &end) != 4)
        return false;
    address->greeting = (Greeting){strtoull(machine, NULL, 16), strtoull(tag, NULL, 16)};
    /* A name that was read from a file may end in blanks or a line break. */
    sscanf(text + end, "/%5[0-9]/%255[0-9a-f.:,]", address->port, address->ips);
    return strlen(address->secret) == MPIU_SECRET_DIGITS;
}

typedef struct {
    struct pollfd sockets[MOST_ATTEMPTS];
    int count, failure; /* the last one's error number */
} Attempts;

static void attempt(Attempts *attempts, const struct sockaddr *name, socklen_t length)
{
    int descriptor = open_socket(name->sa_family);
    if (descriptor >= 0 && (!connect(descriptor, name, length) || errno == EINPROGRESS)) {
        if (name->sa_family != AF_UNIX)
            tune_tcp(descriptor);
        attempts->sockets[attempts->count++] = (struct pollfd){descriptor, POLLIN, 0};
        return;
    }
    attempts->failure = errno;
    if (descriptor >= 0)
        close(descriptor);
}

static void attempt_each_ip(Attempts *attempts, Address *address)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    for (char *rest = address->ips; rest && attempts->count < MOST_ATTEMPTS;) {
        if (getaddrinfo(strsep(&rest, ","), address->port, &hints, &found) == 0) {
            attempt(attempts, found->ai_addr, found->ai_addrlen);
            freeaddrinfo(found);
        }
    }
}

static void give_up(Attempts *attempts, int i)
{
    close(attempts->sockets[i].fd);
    attempts->sockets[i] = attempts->sockets[--attempts->count];
}

/* The first connection that the right door greets, or -1. Closes the others. */
static int await_greeting(Attempts *attempts, Greeting expected, MPIU_Patience patience)
{
    int greeted = -1;
    while (greeted < 0 && attempts->count) {
        if (!MPIU_await(attempts->sockets, attempts->count, patience)) {
            attempts->failure = errno;
            break;
        }
        int i = 0;
        while (!attempts->sockets[i].revents)
            i++;
        Greeting heard;
        int connection = attempts->sockets[i].fd;
        bool has_spoken = MPIU_swap(connection, NULL, 0, &heard, sizeof heard, patience);
        if (has_spoken && heard.machine == expected.machine && heard.tag == expected.tag) {
            greeted = connection;
            attempts->sockets[i] = attempts->sockets[--attempts->count];
        } else {
            attempts->failure = has_spoken ? ECONNREFUSED : errno;
            give_up(attempts, i);
        }
    }
    while (attempts->count)
        give_up(attempts, 0);
    return greeted;
}

static int call_failed(const Address *address, int failure)
{
    const char *cause = strerror(failure);
    if (failure == ECONNREFUSED || failure == ECONNRESET || failure == EPIPE)
        cause = "it has been closed, or its process has ended";
    else if (failure == ETIMEDOUT)
        cause = "nobody accepted in time";
    else if (failure == EPERM)
        cause = "it belongs to another user";
    else if (failure == EKEYREJECTED)
        cause = "the secret in its name is wrong";
    int err = MPIR_Error(MPI_ERR_PORT, "cannot connect to a port on %s: %s", address->host, cause);
    errno = failure;
    return err;
}

int MPIU_door_call(const char *text, MPIU_Patience patience, int *connection)
{
    Address address;
    if (!parse(text, &address))
        return MPIR_Error(MPI_ERR_PORT, "\"%.40s\" is not a name from MPI_Open_port", text);

    Attempts attempts = {.failure = EHOSTUNREACH};
    if (address.greeting.machine == MPIU_machine()) {
        struct sockaddr_un name;
        socklen_t length = name_socket(&name, address.greeting.tag);
        attempt(&attempts, (struct sockaddr *)&name, length);
        if (attempts.count && !MPIU_is_same_user(attempts.sockets[0].fd)) {
            give_up(&attempts, 0);
            attempts.failure = EPERM;
        }
    } else {
        attempt_each_ip(&attempts, &address);
    }
    int greeted = await_greeting(&attempts, address.greeting, patience);
    if (greeted < 0)
        return call_failed(&address, attempts.failure);

    char verdict = 0;
    bool has_answered =
        MPIU_swap(greeted, address.secret, MPIU_SECRET_DIGITS, &verdict, 1, patience);
    if (verdict) {
        *connection = greeted;
        return MPI_SUCCESS;
    }
    int failure = has_answered ? EKEYREJECTED : errno;
    close(greeted);
    return call_failed(&address, failure);
}

/* door.h - where a process of another job can reach this one, before any message can.
 *
 * A door is an abstract Unix socket, and if need be a TCP one too. Its address is a line of text:
 *
 *     meridian/HOST/MACHINE/TAG/SECRET/TCP PORT/IP ADDRESS,...
 *
 * Invariants:
 *  - A caller on the door's machine uses the Unix socket, and both ends must be of one user.
 *  - A caller tells the secret only once the door has greeted it with its machine and tag, so a
 *    stranger who happens to have one of the IP addresses learns nothing.
 *  - No two open doors of a machine have the same tag.
 */
#pragma once

#include "util/compiler.h"

#include <mpi.h>
#include <poll.h>

enum {
    MPIU_SECRET_DIGITS = 32
};

typedef struct {
    int listeners[2]; /* Unix and TCP; -1 if not open */
    uint32_t tag;     /* 31 bits */
    char secret[MPIU_SECRET_DIGITS + 1];
    char address[MPI_MAX_PORT_NAME];
} MPIU_Door;

typedef struct {
    int64_t deadline; /* as MPIU_now; 0 if there is none */
    /* Stands in for poll unless NULL. It may return 0 early. */
    int (*poll)(struct pollfd watched[], nfds_t count, int milliseconds);
} MPIU_Patience;

/* A deadline so many seconds from now. */
int64_t MPIU_deadline(double seconds);

/* The same in processes that can reach each other's abstract sockets, and in no others. */
uint64_t MPIU_machine(void);

int MPIU_door_open(MPIU_Door *door);

/* Adds the TCP socket, unless the door has it. That extends the address. */
int MPIU_door_open_to_network(MPIU_Door *door);
void MPIU_door_close(MPIU_Door *door);

/* Takes a caller from a listener. Gives the connection, or -1 if it was no rightful caller. */
int MPIU_door_admit(const MPIU_Door *door, int listener, MPIU_Patience patience);

/* Waits until the door has admitted this process. Failures are of the class MPI_ERR_PORT, and set
 * errno if the address is well formed: ECONNREFUSED if the door is gone. */
int MPIU_door_call(const char *address, MPIU_Patience patience, int *connection);

/* Waits for one of the descriptors. False, with errno, at the deadline. */
bool MPIU_await(struct pollfd watched[], nfds_t count, MPIU_Patience patience);

/* Sends and receives at once, on any stream socket. False, with errno, unless all has moved. */
bool MPIU_swap(int connection, const void *mine, size_t my_bytes, void *theirs, size_t their_bytes,
               MPIU_Patience patience);

/* sharing.c - segments for some of a node's processes.
 *
 * The maker leaves the descriptor in each taker's mailbox, an abstract socket, so neither ever
 * blocks on the other. Both check that the other belongs to the same user.
 */
#include "adi/shm/sharing.h"

#include "util/descriptor.h"
#include "util/error.h"
#include "util/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    WORTH_CHECKING = 4 << 20, /* from here on, taking memory costs more than asking about it */
    SOCKET_TYPE = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK
};

static int failure(const char *action)
{
    return MPIR_Error(errno == ENOMEM || errno == ENOSPC ? MPI_ERR_NO_MEM : MPI_ERR_OTHER,
                      "cannot %s shared memory: %s", action, strerror(errno));
}

static void close_if_open(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

size_t MPID_page_bytes(void)
{
    return (size_t)getpagesize();
}

int MPID_mapping_reserve(size_t bytes, size_t alignment, MPID_Mapping *mapping)
{
    size_t slack = alignment - MPID_page_bytes();
    char *start = mmap(NULL, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return failure("find addresses for");
    size_t before = -(uintptr_t)start & (alignment - 1);
    if (before)
        munmap(start, before);
    if (before < slack)
        munmap(start + before + bytes, slack - before);
    *mapping = (MPID_Mapping){start + before, bytes};
    return MPI_SUCCESS;
}

void MPID_mapping_end(MPID_Mapping *mapping)
{
    if (mapping->base)
        munmap(mapping->base, mapping->bytes);
    mapping->base = NULL;
}

bool MPID_memory_is_left(size_t bytes)
{
    return bytes < WORTH_CHECKING || (double)bytes <= MPIU_memory_left();
}

int MPID_memory_check(size_t bytes)
{
    if (!MPID_memory_is_left(bytes))
        return MPIR_Error(MPI_ERR_NO_MEM,
                          "%zu bytes are needed on this node, and only %.0f are free", bytes,
                          MPIU_memory_left());
    return MPI_SUCCESS;
}

int MPID_segment_grow(int *descriptor, uint64_t bytes)
{
    /* Growing a file past this limit would raise a signal. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return MPIR_Error(MPI_ERR_NO_MEM,
                          "shared memory needs a file size limit (ulimit -f) of %llu bytes",
                          (unsigned long long)bytes);
    if (*descriptor < 0)
        *descriptor = memfd_create("meridian-mpi", MFD_CLOEXEC);
    return *descriptor < 0 || ftruncate(*descriptor, (off_t)bytes) ? failure("make") : MPI_SUCCESS;
}

bool MPID_mailbox_bind(int socket, MPID_Mailbox *mailbox)
{
    /* Binding to no name makes the kernel pick one. */
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t length = sizeof name;
    if (bind(socket, (struct sockaddr *)&name, sizeof name.sun_family) ||
        getsockname(socket, (struct sockaddr *)&name, &length))
        return false;
    memcpy(mailbox->name, name.sun_path, sizeof mailbox->name);
    return true;
}

unsigned MPID_mailbox_address(MPID_Mailbox mailbox, struct sockaddr_un *address)
{
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, mailbox.name, sizeof mailbox.name);
    return offsetof(struct sockaddr_un, sun_path) + sizeof mailbox.name;
}

int MPID_segment_expect(MPID_Segment *segment, MPID_Mailbox *mailbox)
{
    segment->mailbox = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (segment->mailbox < 0 || !MPID_mailbox_bind(segment->mailbox, mailbox) ||
        listen(segment->mailbox, SOMAXCONN))
        return failure("open a socket for");
    return MPI_SUCCESS;
}

int MPID_segment_send(const MPID_Segment *segment, MPID_Mailbox mailbox)
{
    struct sockaddr_un name;
    socklen_t length = MPID_mailbox_address(mailbox, &name);
    int err = MPI_SUCCESS, connection = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&name, length))
        err = failure("hand out");
    else if (!MPIU_is_same_user(connection))
        err = MPIR_Error(MPI_ERR_OTHER, "cannot share memory with a process of another user");
    if (!err && !MPIU_send_descriptor(connection, "", 1, segment->descriptor))
        err = failure("hand out");
    close_if_open(&connection);
    return err;
}

int MPID_segment_take(MPID_Segment *segment)
{
    for (;;) {
        int connection = accept4(segment->mailbox, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (connection < 0)
            return failure("receive");
        char byte;
        bool is_trusted = MPIU_is_same_user(connection);
        if (is_trusted)
            MPIU_receive_descriptor(connection, &byte, 1, &segment->descriptor);
        int err = is_trusted && segment->descriptor < 0 ? failure("receive") : MPI_SUCCESS;
        close(connection);
        if (is_trusted)
            return err;
    }
}

int MPID_segment_map(const MPID_Segment *segment, MPID_Mapping mapping)
{
    int kind = segment->descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    void *mapped = mmap(mapping.base, mapping.bytes, PROT_READ | PROT_WRITE, kind | MAP_FIXED,
                        segment->descriptor, 0);
    return mapped == MAP_FAILED ? failure("map") : MPI_SUCCESS;
}

int MPID_segment_commit(int descriptor, uint64_t offset, size_t bytes)
{
    /* A signal undoes a call's work, so a frequent one must not find the call long. */
    const size_t most = 1 << 20;
    for (size_t done = 0; done < bytes && descriptor >= 0; done += most)
        if (TEMP_FAILURE_RETRY(fallocate(descriptor, 0, (off_t)(offset + done),
                                         (off_t)MPIU_MIN(bytes - done, most))))
            return failure("allocate");
    return MPI_SUCCESS;
}

void MPID_segment_close(MPID_Segment *segment)
{
    close_if_open(&segment->descriptor);
    close_if_open(&segment->mailbox);
}

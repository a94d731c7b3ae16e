/* segment.c - the leader hands the segment's descriptor out over an abstract socket, whose address
 * goes through the launcher. Both ends check that the other belongs to the same user. */
#include "adi/shm/segment.h"

#include "adi/node.h"
#include "pmi/pmi.h"
#include "util/descriptor.h"
#include "util/error.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char address_key[] = "shm";

static int own = -1;      /* stays open, for other jobs */
static int listener = -1; /* the leader's, while it hands out */

typedef struct {
    struct sockaddr_un name;
    socklen_t length;
} Address;

static int failure(const char *action)
{
    return MPIR_Error(errno == ENOMEM ? MPI_ERR_NO_MEM : MPI_ERR_OTHER,
                      "cannot %s the job's shared memory: %s", action, strerror(errno));
}

static int publish_address(void)
{
    /* Binding to no name makes the kernel pick a free abstract one. */
    Address address = {.name.sun_family = AF_UNIX, .length = sizeof address.name};
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 ||
        bind(listener, (struct sockaddr *)&address.name, sizeof address.name.sun_family) ||
        getsockname(listener, (struct sockaddr *)&address.name, &address.length) ||
        listen(listener, MPID_placement.node_size))
        return failure("offer");
    return MPIU_pmi_put(address_key, &address, sizeof address);
}

static int serve(void)
{
    for (int waiting = MPID_placement.node_size - 1; waiting;) {
        int connection = (int)TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
        if (connection < 0)
            return failure("offer");
        int err = MPI_SUCCESS;
        if (MPIU_is_same_user(connection)) {
            err = MPIU_send_descriptor(connection, "", 1, own) ? MPI_SUCCESS : failure("hand out");
            waiting--;
        }
        close(connection);
        MPIR_TRY(err);
    }
    return MPI_SUCCESS;
}

static int receive(int connection, int *descriptor)
{
    char byte;
    MPIU_receive_descriptor(connection, &byte, 1, descriptor);
    return *descriptor < 0 ? failure("receive") : MPI_SUCCESS;
}

static int fetch(int connection, int *descriptor)
{
    Address address;
    MPIR_TRY(MPIU_pmi_get(MPID_placement.node_leader, address_key, &address, sizeof address));
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address.name, address.length)))
        return failure("reach the node's first rank for");
    if (!MPIU_is_same_user(connection))
        return MPIR_Error(MPI_ERR_OTHER, "rank %d runs as another user, so cannot share memory",
                          MPID_placement.node_leader);
    return receive(connection, descriptor);
}

static int create(size_t bytes, int *descriptor)
{
    /* Growing a file past this limit would raise a signal. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return MPIR_Error(MPI_ERR_NO_MEM,
                          "the job's shared memory needs a file size limit (ulimit -f) of %zu "
                          "bytes, or a lower DCMF_RINGS",
                          bytes);
    *descriptor = memfd_create("meridian-mpi", MFD_CLOEXEC);
    return *descriptor < 0 || ftruncate(*descriptor, (off_t)bytes) ? failure("make") : MPI_SUCCESS;
}

static int map(int descriptor, Segment *segment)
{
    struct stat file;
    if (fstat(descriptor, &file))
        return failure("map");
    size_t bytes = (size_t)file.st_size;
    void *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (base == MAP_FAILED)
        return failure("map");
    /* A core dump would touch, and so allocate, every page. */
    madvise(base, bytes, MADV_DONTDUMP);
    *segment = (Segment){base, bytes};
    return MPI_SUCCESS;
}

int segment_offer(size_t bytes, Segment *segment)
{
    MPIR_TRY(create(bytes, &own));
    MPIR_TRY(map(own, segment));
    return MPID_placement.node_size > 1 ? publish_address() : MPI_SUCCESS;
}

int segment_hand_out(void)
{
    int err = serve();
    if (listener >= 0)
        close(listener);
    return err;
}

int segment_fetch(Segment *segment)
{
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return failure("open a socket for");
    int err = fetch(connection, &own);
    close(connection);
    return err ? err : map(own, segment);
}

int segment_descriptor(void)
{
    return own;
}

int segment_receive(int connection, Segment *segment)
{
    int descriptor;
    MPIR_TRY(receive(connection, &descriptor));
    int err = map(descriptor, segment);
    close(descriptor);
    return err;
}

void segment_unmap(const Segment *segment)
{
    if (segment->base)
        munmap(segment->base, segment->bytes);
}

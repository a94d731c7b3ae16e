/* segment.c - the leader hands the segment's descriptor out over an abstract socket, whose address
 * goes through the launcher. Both ends check that the other belongs to the same user. */
#include "adi/shm/segment.h"

#include "adi/node.h"
#include "pmi/pmi.h"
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

static int offered = -1, listener = -1; /* the leader's, while it hands out */

typedef struct {
    struct sockaddr_un name;
    socklen_t length;
} Address;

/* A message of one byte with room for one descriptor. */
typedef struct {
    struct msghdr header;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} Parcel;

static void parcel_init(Parcel *parcel)
{
    *parcel = (Parcel){.vector = {&parcel->byte, 1},
                       .header = {.msg_iov = &parcel->vector,
                                  .msg_iovlen = 1,
                                  .msg_control = parcel->control,
                                  .msg_controllen = sizeof parcel->control}};
}

static int failure(const char *action)
{
    return MPIR_Error(errno == ENOMEM ? MPI_ERR_NO_MEM : MPI_ERR_OTHER,
                      "cannot %s the job's shared memory: %s", action, strerror(errno));
}

static bool is_same_user(int connection)
{
    struct ucred other;
    socklen_t length = sizeof other;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &other, &length) == 0 &&
           other.uid == geteuid();
}

static bool send_descriptor(int connection, int descriptor)
{
    Parcel parcel;
    parcel_init(&parcel);
    struct cmsghdr *control = (struct cmsghdr *)parcel.control;
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(connection, &parcel.header, MSG_NOSIGNAL)) == 1;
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
        if (is_same_user(connection)) {
            err = send_descriptor(connection, offered) ? MPI_SUCCESS : failure("hand out");
            waiting--;
        }
        close(connection);
        MPIR_TRY(err);
    }
    return MPI_SUCCESS;
}

static int fetch(int connection, int *descriptor)
{
    Address address;
    MPIR_TRY(MPIU_pmi_get(MPID_placement.node_leader, address_key, &address, sizeof address));
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address.name, address.length)))
        return failure("reach the node's first rank for");
    if (!is_same_user(connection))
        return MPIR_Error(MPI_ERR_OTHER, "rank %d runs as another user, so cannot share memory",
                          MPID_placement.node_leader);

    Parcel parcel;
    parcel_init(&parcel);
    if (TEMP_FAILURE_RETRY(recvmsg(connection, &parcel.header, MSG_CMSG_CLOEXEC)) < 0)
        return failure("receive");
    struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    if (!control) {
        errno = parcel.header.msg_flags & MSG_CTRUNC ? EMFILE : ECONNRESET;
        return failure("receive");
    }
    memcpy(descriptor, CMSG_DATA(control), sizeof *descriptor);
    return MPI_SUCCESS;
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

static int map(int descriptor, void **base)
{
    struct stat file;
    if (fstat(descriptor, &file))
        return failure("map");
    *base = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (*base == MAP_FAILED)
        return failure("map");
    /* A core dump would touch, and so allocate, every page. */
    madvise(*base, (size_t)file.st_size, MADV_DONTDUMP);
    return MPI_SUCCESS;
}

int segment_offer(size_t bytes, void **base)
{
    MPIR_TRY(create(bytes, &offered));
    MPIR_TRY(map(offered, base));
    return MPID_placement.node_size > 1 ? publish_address() : MPI_SUCCESS;
}

int segment_hand_out(void)
{
    int err = serve();
    if (listener >= 0)
        close(listener);
    close(offered);
    return err;
}

int segment_fetch(void **base)
{
    int descriptor = -1, connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return failure("open a socket for");
    int err = fetch(connection, &descriptor);
    close(connection);
    MPIR_TRY(err);
    err = map(descriptor, base);
    close(descriptor);
    return err;
}

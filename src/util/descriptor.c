#include "util/descriptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A message with room for one descriptor. */
typedef struct {
    struct msghdr header;
    struct iovec vector;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} Parcel;

static void parcel_init(Parcel *parcel, const void *data, size_t bytes)
{
    *parcel = (Parcel){.vector = {(void *)data, bytes},
                       .header = {.msg_iov = &parcel->vector,
                                  .msg_iovlen = 1,
                                  .msg_control = parcel->control,
                                  .msg_controllen = CMSG_LEN(sizeof(int))}};
}

bool MPIU_is_same_user(int connection)
{
    struct ucred other;
    socklen_t length = sizeof other;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &other, &length) == 0 &&
           other.uid == geteuid();
}

bool MPIU_send_descriptor(int connection, const void *data, size_t bytes, int descriptor)
{
    Parcel parcel;
    parcel_init(&parcel, data, bytes);
    struct cmsghdr *control = (struct cmsghdr *)parcel.control;
    control->cmsg_len = CMSG_LEN(sizeof descriptor);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), &descriptor, sizeof descriptor);
    if (descriptor < 0)
        parcel.header.msg_controllen = 0;
    return TEMP_FAILURE_RETRY(sendmsg(connection, &parcel.header, MSG_NOSIGNAL)) == (ssize_t)bytes;
}

ssize_t MPIU_receive_descriptor(int connection, void *data, size_t bytes, int *descriptor)
{
    Parcel parcel;
    parcel_init(&parcel, data, bytes);
    *descriptor = -1;
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(connection, &parcel.header, MSG_CMSG_CLOEXEC));
    if (got < 0)
        return got;
    const struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    if (control)
        memcpy(descriptor, CMSG_DATA(control), sizeof *descriptor);
    else
        errno = parcel.header.msg_flags & MSG_CTRUNC ? EMFILE : ECONNRESET;
    return got;
}

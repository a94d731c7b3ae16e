/* stranger.c - not part of the job: sends a well-formed message, with a wrong key, to the libfabric
 * endpoint at a loopback port. It poses as rank 0's first frame, with the int 13 under tag 0. */
#include "../mpi/expect.h"
#include "adi/ofi/endpoint.h"
#include "adi/ofi/frames.h"
#include "adi/ofi/route.h"
#include "pmi/pmi.h"

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    EXPECT_EQ(MPIU_pmi_init(), MPI_SUCCESS);
    EXPECT_EQ(ofi_offer(), MPI_SUCCESS);
    EXPECT_EQ(ofi_attach(), MPI_SUCCESS);

    Route_address address = route_loopback();
    address.v4.sin_port = htons((uint16_t)strtol(argv[1], NULL, 10));
    fi_addr_t target;
    EXPECT_EQ(fi_av_insert(ofi.av, &address, 1, &target, 0, NULL), 1);

    Frame_header header = {.key = 1};
    MPID_Packet packet = {.kind = MPID_PACKET_SHORT, .length = sizeof(int), .payload = {13}};
    char frame[sizeof header + sizeof packet];
    memcpy(frame, &header, sizeof header);
    memcpy(frame + sizeof header, &packet, sizeof packet);

    struct fi_context2 context;
    struct fi_cq_msg_entry done;
    struct fi_msg message = {&(struct iovec){frame, sizeof frame}, NULL, 1, target, &context, 0};
    while (fi_sendmsg(ofi.ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE) == -FI_EAGAIN)
        fi_cq_read(ofi.cq, &done, 0);
    ssize_t result;
    while ((result = fi_cq_read(ofi.cq, &done, 1)) == -FI_EAGAIN)
        usleep(100);
    EXPECT_EQ(result, 1);
    return 0;
}

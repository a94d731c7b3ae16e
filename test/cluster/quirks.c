/* quirks.c - makes the provider at hand behave as those for hardware may, while rank 0 sends to
 * rank 1. The argument names the quirk:
 *   register  buffers must be registered, bound and enabled; read-only ones only for sending
 *   report    an injected message fails, with an error that has no context
 *   lose      an injected message vanishes
 */
#include "../mpi/expect.h"
#include "adi/adi.h"
#include "adi/ofi/endpoint.h"
#include "pmi/pmi.h"

static const char constants[1 << 20] = {1, 2, 3, [sizeof constants - 1] = 4};
static struct fi_ops_mr regions;
static struct fi_ops_msg messages;
static struct fi_ops_cq completions;
static int registered, bound, enabled, closed;

static int close_region(struct fid *region)
{
    closed++;
    free(region);
    return 0;
}

static int bind_region(struct fid *region [[maybe_unused]], struct fid *to,
                       uint64_t flags [[maybe_unused]])
{
    bound += to == &ofi.ep->fid;
    return 0;
}

static int control_region(struct fid *region [[maybe_unused]], int command,
                          void *data [[maybe_unused]])
{
    enabled += command == FI_ENABLE && bound == registered;
    return 0;
}

static int register_region(struct fid *domain [[maybe_unused]], const void *memory,
                           size_t bytes [[maybe_unused]], uint64_t access,
                           uint64_t offset [[maybe_unused]], uint64_t key [[maybe_unused]],
                           uint64_t flags [[maybe_unused]], struct fid_mr **region,
                           void *context [[maybe_unused]])
{
    static struct fi_ops operations = {
        .close = close_region, .bind = bind_region, .control = control_region};
    if ((uintptr_t)memory - (uintptr_t)constants < sizeof constants && (access & FI_RECV))
        return -FI_EFAULT;
    *region = zeroed(1, sizeof **region);
    (*region)->fid.ops = &operations;
    registered++;
    return 0;
}

static ssize_t read_failure(struct fid_cq *queue [[maybe_unused]], struct fi_cq_err_entry *error,
                            uint64_t flags [[maybe_unused]])
{
    *error = (struct fi_cq_err_entry){.flags = FI_MSG | FI_SEND, .err = FI_EHOSTUNREACH};
    return 1;
}

static ssize_t announce_failure(struct fid_cq *queue [[maybe_unused]],
                                void *entries [[maybe_unused]], size_t count [[maybe_unused]])
{
    return -FI_EAVAIL;
}

static ssize_t swallow(struct fid_ep *endpoint [[maybe_unused]], const void *data [[maybe_unused]],
                       size_t bytes [[maybe_unused]], fi_addr_t address [[maybe_unused]])
{
    return 0;
}

static void adopt(const char *quirk)
{
    if (strcmp(quirk, "register") == 0) {
        ofi.info->domain_attr->mr_mode |= FI_MR_LOCAL | FI_MR_ENDPOINT;
        ofi.info->tx_attr->inject_size = 0;
        regions.reg = register_region;
        ofi.domain->mr = &regions;
    } else if (world_rank == 0) {
        ofi.info->tx_attr->inject_size = 128;
        messages = *ofi.ep->msg;
        messages.inject = swallow;
        ofi.ep->msg = &messages;
    }
    if (strcmp(quirk, "report") == 0 && world_rank == 0) {
        completions = *ofi.cq->ops;
        completions.read = announce_failure;
        completions.readerr = read_failure;
        ofi.cq->ops = &completions;
    }
}

int main(int argc, char **argv)
{
    static char copy[sizeof constants];
    EXPECT(argc == 2);
    MPID_lock();
    EXPECT_EQ(MPID_init(), MPI_SUCCESS);
    world_rank = MPIU_job.rank;
    adopt(argv[1]);

    MPID_Envelope envelope = {0};
    if (world_rank == 0) {
        send_and_wait(1, envelope, &(MPIU_Buffer){(char *)constants, sizeof constants, NULL},
                      false);
    } else {
        recv_and_wait(0, envelope, &(MPIU_Buffer){copy, sizeof copy, NULL});
        EXPECT(memcmp(copy, constants, sizeof copy) == 0);
    }
    MPID_leave();
    MPID_unlock();
    EXPECT(closed > 0);
    EXPECT_EQ(enabled, registered);
    return 0;
}

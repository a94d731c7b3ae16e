#include "adi/ofi/endpoint.h"

#include "adi/guest.h"
#include "adi/ofi/provider.h"
#include "adi/ofi/route.h"
#include "pmi/pmi.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/settings.h"

#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <unistd.h>

typedef MPID_Fabric_card Card;

static_assert(sizeof((Card *)0)->address >= FI_NAME_MAX, "a card holds any address");

Ofi_endpoint ofi;

static int step_failed(const char *step, int result)
{
    return MPIR_Error(MPI_ERR_OTHER, "libfabric's provider %s cannot be used on %s, at %s: %s: %s",
                      ofi.info->fabric_attr->prov_name, route_host_name(),
                      ofi.info->domain_attr->name, step, ofi_library.strerror(-result));
}

#define STEP(name, call) \
    do { \
        int result_ = (call); \
        if (result_) \
            return step_failed(name, result_); \
    } while (0)

/* With a descriptor to sleep on if possible. The net provider's stays readable for ever unless it
 * belongs to a wait set, which other providers have deprecated. */
static int open_completion_queue(void)
{
    struct fi_cq_attr attributes = {.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (provider_is(ofi.info, "net")) {
        struct fi_wait_attr wait = {.wait_obj = FI_WAIT_FD};
        STEP("wait set", fi_wait_open(ofi.fabric, &wait, &ofi.wait_set));
        attributes.wait_obj = FI_WAIT_SET;
        attributes.wait_set = ofi.wait_set;
    }
    if (fi_cq_open(ofi.domain, &attributes, &ofi.cq, NULL) == 0) {
        struct fid *waited = ofi.wait_set ? &ofi.wait_set->fid : &ofi.cq->fid;
        if (fi_control(waited, FI_GETWAIT, &ofi.wait_descriptor))
            ofi.wait_descriptor = -1;
        return MPI_SUCCESS;
    }
    attributes = (struct fi_cq_attr){.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_NONE};
    ofi.wait_descriptor = -1;
    STEP("completion queue", fi_cq_open(ofi.domain, &attributes, &ofi.cq, NULL));
    return MPI_SUCCESS;
}

static int open_objects(void)
{
    struct fi_av_attr table = {.type = ofi.info->domain_attr->av_type};
    STEP("fabric", ofi_library.fabric(ofi.info->fabric_attr, &ofi.fabric, NULL));
    STEP("domain", fi_domain(ofi.fabric, ofi.info, &ofi.domain, NULL));
    STEP("address vector", fi_av_open(ofi.domain, &table, &ofi.av, NULL));
    MPIR_TRY(open_completion_queue());
    STEP("endpoint", fi_endpoint(ofi.domain, ofi.info, &ofi.ep, NULL));
    STEP("binding addresses", fi_ep_bind(ofi.ep, &ofi.av->fid, 0));
    STEP("binding completions", fi_ep_bind(ofi.ep, &ofi.cq->fid, FI_TRANSMIT | FI_RECV));
    STEP("enabling", fi_enable(ofi.ep));
    return MPI_SUCCESS;
}

int endpoint_open(const struct sockaddr *own_address)
{
    MPIR_TRY(provider_choose(own_address, &ofi.info));
    ofi.is_stream = provider_is(ofi.info, "tcp") || provider_is(ofi.info, "net");
    MPIR_TRY(ofi_shielding_signals(open_objects));

    Card card = {0};
    size_t length = sizeof card.address;
    STEP("own address", fi_getname(&ofi.ep->fid, card.address, &length));
    snprintf(card.provider, sizeof card.provider, "%s", ofi.info->fabric_attr->prov_name);
    snprintf(card.host, sizeof card.host, "%s", route_host_name());
    ofi.card = card;
    return MPID_placement.many_nodes ? MPIU_pmi_put("fabric", &card, sizeof card) : MPI_SUCCESS;
}

int ofi_own_card(Card *card, bool for_other_machines)
{
    if (for_other_machines && provider_is_on_loopback(ofi.info))
        return MPIR_Error(MPI_ERR_OTHER, "this process uses the loopback interface, for virtual "
                                         "nodes, so a job on another host cannot reach it");
    *card = ofi.card;
    return MPI_SUCCESS;
}

void endpoint_register(Ofi_operation *operation, const void *memory, size_t bytes, uint64_t access)
{
    static uint32_t last_key;
    int mode = ofi.info->domain_attr->mr_mode;
    operation->region = NULL;
    operation->descriptor = NULL;
    if (!(mode & FI_MR_LOCAL))
        return;

    int result =
        fi_mr_reg(ofi.domain, memory, bytes, access, 0, ++last_key, 0, &operation->region, NULL);
    if (!result && (mode & FI_MR_ENDPOINT)) {
        result = fi_mr_bind(operation->region, &ofi.ep->fid, 0);
        result = result ? result : fi_mr_enable(operation->region);
    }
    if (result)
        MPIR_fatal("cannot register %zu bytes with the fabric on %s: %s (see ulimit -l)", bytes,
                   route_host_name(), ofi_library.strerror(-result));
    operation->descriptor = fi_mr_desc(operation->region);
}

void endpoint_deregister(Ofi_operation *operation)
{
    if (operation->region)
        fi_close(&operation->region->fid);
}

static Card card_of(const MPID_Peer *peer)
{
    Card card;
    int rank = peer->index;
    char cause[MPI_MAX_ERROR_STRING] = "";
    if (peer->ofi.guest_key)
        card = guest_of(peer)->fabric;
    int err = peer->ofi.guest_key ? MPI_SUCCESS : MPIU_pmi_get(rank, "fabric", &card, sizeof card);
    if (err) {
        MPIR_error_message(err, cause);
        MPIR_fatal("rank %d cannot get the address of rank %d: %s", MPIU_job.rank, rank, cause);
    }
    card.provider[sizeof card.provider - 1] = card.host[sizeof card.host - 1] = '\0';
    return card;
}

[[noreturn]] static void give_up_on(const MPID_Peer *peer, const char *cause)
{
    Card cards[2] = {ofi.card, card_of(peer)};
    char addresses[2][128] = {"", ""};
    for (int i = 0; i < 2; i++)
        fi_av_straddr(ofi.av, cards[i].address, addresses[i], &(size_t){sizeof addresses[i]});
    MPIR_fatal("rank %d on %s (%s, %s) cannot reach rank %d%s on %s (%s, %s): %s", MPIU_job.rank,
               cards[0].host, cards[0].provider, addresses[0],
               (int)MPID_process_of(peer->index).rank, peer->ofi.guest_key ? " of another job" : "",
               cards[1].host, cards[1].provider, addresses[1], cause);
}

bool endpoint_resolve(MPID_Peer *peer)
{
    if (likely(peer->ofi.has_address) || ofi.leaving)
        return peer->ofi.has_address;
    Card card = card_of(peer);
    if (!card.provider[0])
        return false; /* a guest has been quicker to finish the meeting */
    if (strncmp(card.provider, ofi.info->fabric_attr->prov_name, sizeof card.provider - 1) != 0)
        give_up_on(peer, "the providers differ; set FI_PROVIDER to one that both hosts have");
    if (fi_av_insert(ofi.av, card.address, 1, &peer->ofi.address, 0, NULL) != 1)
        give_up_on(peer, "the provider refuses the address");
    peer->ofi.first_attempt = MPIU_now();
    return peer->ofi.has_address = true;
}

bool endpoint_took(MPID_Peer *peer, ssize_t result)
{
    if (likely(result == 0))
        return peer->ofi.has_answered = true;
    /* Providers connect in the background, and some never say that it has failed. */
    if (result != -FI_EAGAIN)
        endpoint_lost(peer, (int)-result);
    else if (!peer->ofi.has_answered &&
             MPIU_now() - peer->ofi.first_attempt > MPIR_cvar.connect_time * MPIU_SECOND)
        endpoint_lost(peer, FI_ETIMEDOUT);
    return false;
}

void endpoint_lost(MPID_Peer *peer, int failure)
{
    if ((peer && guest_may_be_lost(peer)) || ofi.leaving)
        return;
    /* If the peer has died, let the launcher report that first: it is the cause. */
    sleep(1);
    if (peer)
        give_up_on(peer, ofi_library.strerror(failure));
    MPIR_fatal("rank %d on %s cannot deliver a message: %s", MPIU_job.rank, route_host_name(),
               ofi_library.strerror(failure));
}

static void take_error(void)
{
    struct fi_cq_err_entry error = {0};
    if (fi_cq_readerr(ofi.cq, &error, 0) != 1)
        return;
    Ofi_operation *operation = error.op_context;
    int failure = error.err ? abs(error.err) : FI_EOTHER;
    if (operation)
        operation->finish(operation, 0, failure);
    else if (error.flags & FI_SEND) /* fi_inject has no context */
        endpoint_lost(NULL, failure);
}

bool ofi_poll(void)
{
    /* All that can have arrived: rxm takes in more at each call, and buffers what has no receive.
     */
    struct fi_cq_msg_entry entries[2 * OFI_RECEIVING_FRAMES];
    ssize_t count = fi_cq_read(ofi.cq, entries, MPIU_LENGTH(entries));
    for (ssize_t i = 0; i < count; i++) {
        Ofi_operation *operation = entries[i].op_context;
        operation->finish(operation, entries[i].len, 0);
    }
    if (likely(count >= 0 || count == -FI_EAGAIN))
        return count > 0;

    if (count != -FI_EAVAIL)
        MPIR_fatal("the fabric has failed on %s: %s", route_host_name(),
                   ofi_library.strerror((int)-count));
    take_error();
    return true;
}

Ofi_rest ofi_prepare_to_sleep(void)
{
    struct fid *queue = &ofi.cq->fid;
    bool is_quiet =
        ofi.wait_descriptor >= 0 && (ofi.wait_set ? fi_wait(ofi.wait_set, 0) == -FI_ETIMEDOUT
                                                  : fi_trywait(ofi.fabric, &queue, 1) == 0);
    /* Connecting raises no event. */
    return (Ofi_rest){is_quiet ? ofi.wait_descriptor : -1, !is_quiet || ofi_is_sending()};
}

void ofi_set_leaving(bool leaving)
{
    ofi.leaving = leaving;
    ofi.peers_may_be_gone |= leaving;
}

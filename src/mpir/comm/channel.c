/* channel.c - messages between processes that share no communicator of their own yet.
 *
 * A message's source stands for its sender's process id, which means the same to every receiver.
 * So calls on overlapping groups may follow each other on one channel without mixing.
 */
#include "adi/adi.h"
#include "mpir/comm/internal.h"
#include "pmi/pmi.h"

#include <limits.h>

/* Added to the source. */
enum {
    BROADCASTING = 0,
    SWAPPING = 1 << 30,
    STRINGTAG_MAX = 1024 /* as in the standard ABI, which allows more than MPICH's */
};

/* 46 bits of the tag's FNV-1a hash. They need only tell apart calls that run at the same time. */
int channel_of_stringtag(const char *stringtag, Channel *channel)
{
    if (strnlen(stringtag, STRINGTAG_MAX + 1) > STRINGTAG_MAX)
        return MPIR_Error(MPI_ERR_ARG, "stringtag is longer than %d characters", STRINGTAG_MAX);
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *c = stringtag; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    *channel = (Channel){CONTEXTS_OF_STRINGTAGS + (hash >> 32) % CONTEXTS_OF_STRINGTAGS,
                         (int)(hash & INT_MAX)};
    return MPI_SUCCESS;
}

static MPID_Envelope sent_by(Channel channel, int peer, int purpose)
{
    MPID_Process sender = MPID_process_of(peer);
    int source = (int)((sender.job + (uint64_t)sender.rank) % SWAPPING);
    return (MPID_Envelope){channel.context, purpose + source, channel.tag};
}

/* Down a binomial tree: a rank's parent is the rank without its lowest bit. */
void channel_broadcast(Channel channel, const MPIR_Group *group, MPIU_Buffer data)
{
    int rank = group->rank;
    if (rank > 0) {
        int parent = MPIR_Group_peer(group, rank & (rank - 1));
        MPID_recv(parent, sent_by(channel, parent, BROADCASTING), data);
    }
    for (int step = (rank > 0 ? rank & -rank : 1 << 30) / 2; step > 0; step /= 2)
        if (step < group->size - rank)
            MPID_send(MPIR_Group_peer(group, rank + step),
                      sent_by(channel, MPIU_job.rank, BROADCASTING), data, false);
}

void channel_swap(Channel channel, int peer, MPIU_Buffer mine, MPIU_Buffer theirs)
{
    MPID_Request send = {0};
    MPID_send_start(&send, peer, sent_by(channel, MPIU_job.rank, SWAPPING), &mine, false);
    MPID_recv(peer, sent_by(channel, peer, SWAPPING), theirs);
    MPID_wait(&send);
}

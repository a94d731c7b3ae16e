#include "adi/summons.h"

#include "adi/adi.h"
#include "adi/wait.h"
#include "util/clock.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    PATIENCE = 3 * MPIU_MICROSECOND,
    CROWDED_PATIENCE = 200 * MPIU_MICROSECOND /* the peer may only be waiting for its turn */
};

MPID_Link MPID_awaited = MPID_EMPTY_LIST(MPID_awaited);

static int bell = -1;
static int64_t idle_since; /* 0 after an answer */

void MPID_expect_answer(int peer_index, int change)
{
    if (unlikely(MPID_simulated))
        return;
    MPID_Peer *peer = MPID_peer(peer_index);
    if (peer->is_remote)
        return;
    if (!peer->answers_due)
        list_append(&MPID_awaited, &peer->awaited);
    peer->answers_due += change;
    if (!peer->answers_due) {
        list_remove(&peer->awaited);
        idle_since = 0;
    }
}

void summons_open(void)
{
    if (bell >= 0)
        return;
    bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bell >= 0 && !MPID_mailbox_bind(bell, &shm_receiver.inbox->helper_bell))
        summons_close();
}

void summons_close(void)
{
    if (bell < 0)
        return;
    shm_receiver.inbox->helper_listens = false;
    close(bell);
    bell = -1;
}

static void summon(Shm_inbox *inbox)
{
    if (!atomic_load_explicit(&inbox->helper_listens, memory_order_relaxed) ||
        !atomic_exchange(&inbox->helper_listens, false))
        return;
    if (!MPID_helper_is_running())
        summons_open();
    struct sockaddr_un name;
    socklen_t length = MPID_mailbox_address(inbox->helper_bell, &name);
    sendto(bell, "", 1, MSG_NOSIGNAL, (struct sockaddr *)&name, length);
}

void summons_consider(void)
{
    int64_t now = MPIU_now();
    if (!idle_since)
        idle_since = now;
    if (now - idle_since < (MPID_waiting.crowded ? CROWDED_PATIENCE : PATIENCE))
        return;
    for (MPID_Link *link = MPID_awaited.next; link != &MPID_awaited; link = link->next)
        summon(MPIU_CONTAINER(link, MPID_Peer, awaited)->shm.inbox);
    idle_since = 0;
}

int summons_listen(void)
{
    shm_receiver.inbox->helper_listens = bell >= 0;
    return bell;
}

void summons_take(void)
{
    recv(bell, &(char){0}, 1, 0);
}

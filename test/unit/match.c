/* The matching engine against a model that searches plain arrays from the start. */
#include "adi/match.h"

#include "run.h"

#include <stdlib.h>

enum {
    MOST = 3000,
    STEPS = 60000
};

typedef struct {
    MPID_Envelope envelope;
    void *item;
} Waiting;

typedef struct {
    Waiting entries[MOST];
    int count;
} Model;

static Model receives, messages;
static unsigned seed;

static int below(int bound)
{
    return rand_r(&seed) % bound;
}

static bool fits(MPID_Envelope pattern, MPID_Envelope message)
{
    if (pattern.source == MPI_ANY_SOURCE)
        pattern.source = message.source;
    if (pattern.tag == MPI_ANY_TAG)
        pattern.tag = message.tag;
    return memcmp(&pattern, &message, sizeof pattern) == 0;
}

static void *remove_at(Model *model, int at)
{
    void *item = model->entries[at].item;
    memmove(&model->entries[at], &model->entries[at + 1], (--model->count - at) * sizeof(Waiting));
    return item;
}

static void arrive(MPID_Envelope envelope)
{
    int at = 0;
    while (at < receives.count && !fits(receives.entries[at].envelope, envelope))
        at++;
    MPID_Request *expected = at < receives.count ? remove_at(&receives, at) : NULL;
    if (match_take_receive(envelope) != expected)
        ck_abort_msg("a message took the wrong receive");
    if (!expected && messages.count < MOST) {
        MPID_Message *message = calloc(1, sizeof *message);
        message->envelope = envelope;
        match_add_message(message);
        messages.entries[messages.count++] = (Waiting){envelope, message};
    }
    free(expected);
}

static void post(MPID_Envelope pattern)
{
    int at = 0;
    while (at < messages.count && !fits(pattern, messages.entries[at].envelope))
        at++;
    MPID_Message *expected = at < messages.count ? remove_at(&messages, at) : NULL;
    bool take = below(2);
    if (match_find_message(pattern, take) != expected)
        ck_abort_msg("a receive found the wrong message");
    if (expected) {
        if (!take)
            match_remove_message(expected);
        free(expected);
    } else if (receives.count < MOST) {
        MPID_Request *receive = calloc(1, sizeof *receive);
        receive->envelope = pattern;
        match_post(receive);
        receives.entries[receives.count++] = (Waiting){pattern, receive};
    }
}

static void cancel_some(void)
{
    if (receives.count) {
        MPID_Request *receive = remove_at(&receives, below(receives.count));
        match_unpost(receive);
        free(receive);
    }
    if (messages.count) {
        MPID_Message *message = remove_at(&messages, below(messages.count));
        match_remove_message(message);
        free(message);
    }
}

START_TEST(agrees_with_the_model)
{
    seed = (unsigned)_i;
    int tags = 1 << 3 * (_i % 4), wildcard_odds = _i < 4 ? 3 : 200;
    for (int step = 0; step < STEPS; step++) {
        MPID_Envelope envelope = {4 * (uint64_t)below(2), below(3), below(tags)};
        /* The tide turns now and then, so that both queues grow deep and run empty. */
        int arrivals_in_ten = step / 4000 % 2 ? 8 : 2;
        if (below(50) == 0) {
            cancel_some();
        } else if (below(10) < arrivals_in_ten) {
            arrive(envelope);
        } else {
            envelope.source = below(wildcard_odds) ? envelope.source : MPI_ANY_SOURCE;
            envelope.tag = below(wildcard_odds) ? envelope.tag : MPI_ANY_TAG;
            post(envelope);
        }
    }
    while (receives.count || messages.count)
        cancel_some();
    ck_assert(!match_has_receives() && !match_has_messages());
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("matching");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, agrees_with_the_model, 0, 8);
    return run_test_case(cases);
}

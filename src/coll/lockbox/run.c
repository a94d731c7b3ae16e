/* run.c - takes a twin's steps: at once for a blocking call, or from a task for those in the queue.
 */
#include "coll/lockbox/lockbox.h"

/* A post that may have been made ahead does not show that its rank has finished earlier rounds. */
typedef enum {
    BLOCKS,
    POLLS,
    POSTS_AHEAD /* polls, and stops after its first post */
} Manner;

/* ---- Data */

MPIU_INLINE bool is_users(const Span *span)
{
    return span->area == COLL_INPUT || span->area == COLL_OUTPUT;
}

MPIU_INLINE char *address(Coll_lockbox *lockbox, const MPIU_Buffer *areas, size_t shift,
                          const Span *span)
{
    if (span->area >= COLL_FIRST_BLOCK)
        return MPID_lockbox_data(lockbox->box, lockbox_poster(span),
                                 lockbox_is_in_slab(span) ? MPID_SLAB_BYTES : 0) +
               span->offset;
    return (is_users(span) ? areas[span->area].base + shift : lockbox->scratch) + span->offset;
}

/* At most a slab, of which one end at least is the user's. */
static MPIU_NOINLINE void copy_scattered(Coll_lockbox *lockbox, const MPIU_Buffer *areas,
                                         size_t shift, const Coll_step *step)
{
    const Span *to = &step->data, *from = &step->left;
    if (!is_users(to)) {
        (from->bytes > MPIU_MEDIUM_COPY && areas[from->area].layout
             ? MPIU_buffer_read_staged
             : MPIU_buffer_read)(&areas[from->area], from->offset + shift, from->bytes,
                                 address(lockbox, areas, shift, to));
        return;
    }
    const char *source = lockbox->scratch;
    if (is_users(from) && areas[from->area].layout)
        MPIU_buffer_read(&areas[from->area], from->offset + shift, from->bytes, lockbox->scratch);
    else
        source = address(lockbox, areas, shift, from);
    MPIU_buffer_write(&areas[to->area], to->offset + shift, to->bytes, source);
}

/* What is too long to stay in the caches passes them by. */
MPIU_INLINE void store(const MPIU_Buffer *output, size_t at, size_t bytes, const char *from)
{
    if (unlikely(output->bytes >= MPIU_BEYOND_CACHES) && !output->layout)
        MPIU_copy_uncached(output->base + at, from, bytes);
    else
        MPIU_buffer_write(output, at, bytes, from);
}

MPIU_INLINE void collect(const MPID_Lockbox *box, MPIU_Buffer output, size_t shift, Coll_step step)
{
    size_t room = lockbox_is_in_slab(&step.left) ? MPID_SLAB_BYTES : 0;
    for (int seat = 0; seat < box->size; seat++)
        if (seat != box->seat)
            store(&output, shift + seat * step.items, step.data.bytes,
                  MPID_lockbox_data(box, seat, room) + step.left.offset);
}

MPIU_INLINE void copy(Coll_lockbox *lockbox, const MPIU_Buffer *areas, size_t shift,
                      const Coll_step *step)
{
    if (unlikely(areas[COLL_INPUT].layout || areas[COLL_OUTPUT].layout) &&
        (is_users(&step->data) || is_users(&step->left))) {
        copy_scattered(lockbox, areas, shift, step);
        return;
    }
    const char *from = address(lockbox, areas, shift, &step->left);
    if (step->data.area == COLL_OUTPUT)
        store(&areas[COLL_OUTPUT], step->data.offset + shift, step->data.bytes, from);
    else
        MPIU_copy(address(lockbox, areas, shift, &step->data), from, step->data.bytes);
}

/* ---- Steps that wait. Each is false if it would, but may not. */

MPIU_INLINE bool await(MPID_Lockbox *box, const Lockbox_run *run, int seat, bool all_post,
                       Manner manner)
{
    if (manner != BLOCKS && !MPID_lockbox_has_post(box, seat))
        return false;
    uint64_t label = MPID_lockbox_await(box, seat, all_post);
    Coll_call *call = run->messages->call;
    if (unlikely(label != run->label) && !call->error)
        call->error = lockbox_labels_differ(call->comm, seat, label, run->label);
    return true;
}

MPIU_INLINE bool meet(MPID_Lockbox *box, const Lockbox_run *run, Manner manner)
{
    if (box->size > 2)
        for (int seat = 0; seat < box->size; seat++)
            MPID_lockbox_expect(box, seat);
    for (int seat = 0; seat < box->size; seat++)
        if (seat != box->seat && !await(box, run, seat, true, manner))
            return false;
    if (manner == BLOCKS)
        MPID_lockbox_met(box, box->round);
    return true;
}

/* Takes the messages that follow `wire`. Gives their STEP_END, or NULL. */
static MPIU_NOINLINE const Coll_step *cross_wire(Coll_run *messages, const Coll_step *wire,
                                                 Manner manner)
{
    if (manner == BLOCKS) {
        coll_run_to_end(messages->call, wire + 1, messages->tag);
    } else {
        messages->next = messages->next ? messages->next : wire + 1;
        if (messages->awaited || !coll_advance(messages))
            return NULL;
    }
    while (wire->action != STEP_END)
        wire++;
    return wire;
}

/* True at the end, or after the post that was to be made ahead. */
MPIU_INLINE bool take_steps(Coll_lockbox *lockbox, Lockbox_run *run, Manner manner)
{
    MPID_Lockbox *box = lockbox->box;
    const Coll_call *call = run->messages->call;
    const MPIU_Buffer *areas = call->areas;
    for (const Coll_step *step = run->next;; run->next = ++step) {
        switch (step->action) {
        case STEP_COPY:
            copy(lockbox, areas, run->shift, step);
            break;
        case STEP_REDUCE:
            call->kernel(address(lockbox, areas, run->shift, &step->data),
                         address(lockbox, areas, run->shift, &step->left),
                         address(lockbox, areas, run->shift, &step->right), step->items);
            break;
        case STEP_CLAIM:
            if (manner == BLOCKS)
                MPID_lockbox_claim(box, step->data.bytes);
            else if (!MPID_lockbox_has_room(box, step->data.bytes))
                return false;
            break;
        case STEP_PUBLISH:
            MPID_lockbox_post(box, run->label);
            if (manner == POSTS_AHEAD) {
                run->next++;
                return true;
            }
            break;
        case STEP_MEET:
            if (!meet(box, run, manner))
                return false;
            break;
        case STEP_COLLECT:
            collect(box, areas[COLL_OUTPUT], run->shift, *step);
            break;
        case STEP_AWAIT:
            if (!await(box, run, step->peer, false, manner))
                return false;
            break;
        case STEP_FINISH:
            if (step->items && manner == BLOCKS)
                MPID_lockbox_met(box, box->round + 1 - step->items);
            MPID_lockbox_finish(box, manner == BLOCKS);
            break;
        case STEP_END:
            return true;

        case STEP_WIRE:
            if (!(step = cross_wire(run->messages, step, manner)))
                return false;
            break;
        default:
            if (run->shift) {
                run->shift -= step->data.offset;
                step -= step->items;
            }
        }
    }
}

int lockbox_run(Coll_lockbox *lockbox, Coll_call *call, const Coll_schedule *twin, int tag)
{
    Coll_run messages = {.call = call, .tag = tag};
    Lockbox_run run = {&messages, twin, .next = twin->steps, .shift = twin->first_shift,
                       .label = lockbox_next_label(lockbox, &twin->problem)};
    take_steps(lockbox, &run, BLOCKS);
    return call->error;
}

/* ---- The queue */

static bool poll_steps(Coll_lockbox *lockbox, Lockbox_run *run, Manner manner)
{
    return take_steps(lockbox, run, manner);
}

/* Calls that wait for their turn make their first posts, so that a batch of them overlaps. */
static void post_ahead(Coll_lockbox *lockbox)
{
    uint64_t round = lockbox->box->round;
    for (Lockbox_run *run; (run = lockbox->unposted); lockbox->unposted = run->behind) {
        lockbox->box->round = run->first_round;
        if (run->next == run->twin->steps && run->next->action == STEP_CLAIM &&
            !poll_steps(lockbox, run, POSTS_AHEAD))
            break;
    }
    lockbox->box->round = round;
}

static void turn_away(Lockbox_run *queue)
{
    for (Lockbox_run *behind; queue; queue = behind) {
        behind = queue->behind;
        queue->end(queue, false);
    }
}

static void serve_queue(MPID_Task *task)
{
    Coll_lockbox *lockbox = MPIU_CONTAINER(task, Coll_lockbox, task);
    Lockbox_run *first = lockbox->queue;
    if (unlikely(lockbox->agreement)) {
        if (!lockbox->agreement->device.done) {
            MPID_retry(task);
            return;
        }
        if (!lockbox_conclude(lockbox)) {
            turn_away(first);
            return;
        }
    }

    const Coll_step *step = first->next;
    uint64_t round = lockbox->box->round;
    for (Lockbox_run *run = first; run && poll_steps(lockbox, run, POLLS); run = lockbox->queue) {
        lockbox->queue = run->behind;
        if (lockbox->unposted == run)
            lockbox->unposted = run->behind;
        run->end(run, true);
    }
    if (!lockbox->queue)
        return;
    post_ahead(lockbox);
    bool moved = lockbox->queue != first || first->next != step || lockbox->box->round != round;
    (moved ? MPID_defer : MPID_retry)(task);
}

void lockbox_enqueue(Coll_lockbox *lockbox, Lockbox_run *run)
{
    run->messages->next = NULL;
    run->messages->resume = &lockbox->task;
    run->next = run->twin->steps;
    run->shift = run->twin->first_shift;
    run->label = lockbox_next_label(lockbox, &run->twin->problem);
    run->behind = NULL;
    if (lockbox->queue) {
        run->first_round = lockbox->last->first_round + lockbox->last->twin->rounds;
        lockbox->last = lockbox->last->behind = run;
        lockbox->unposted = lockbox->unposted ? lockbox->unposted : run;
        if (!lockbox->agreement)
            post_ahead(lockbox);
        return;
    }

    run->first_round = lockbox->agreement ? 1 : lockbox->box->round;
    if (likely(!lockbox->agreement) && poll_steps(lockbox, run, POLLS)) {
        run->end(run, true);
        return;
    }
    lockbox->queue = lockbox->last = run;
    lockbox->task.run = serve_queue;
    MPID_defer(&lockbox->task);
    MPID_wake_threads(); /* one that sleeps has not asked to be woken for this */
}

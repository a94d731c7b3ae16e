/* mpitune.c - finds the fastest protocol for each collective and size, by prediction or by trial.
 */
#include "adi/adi.h"
#include "mpir/runtime.h"
#include "tune/results.h"
#include "util/error.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

enum {
    TURNS = 7, /* of a live duel */
    MOST_LIVE_BYTES = 64 << 20,
    MOST_PREDICTED_BYTES = 1 << 30 /* these two for the blocks of one rank */
};

static Tune_options options;
static Model_machine machine;
static Tune_results results = {.options = &options};
static bool speaks = true;

void tune_fail(const char *format, ...)
{
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    fprintf(stderr, "mpitune: %s\n", cause);
    exit(1);
}

void *tune_allocate(size_t count, size_t size)
{
    void *memory = count && size ? calloc(count, size) : malloc(1);
    if (!memory)
        tune_fail("out of memory");
    return memory;
}

void tune_check(int error)
{
    char cause[MPI_MAX_ERROR_STRING];
    if (error)
        tune_fail("%s", MPIR_error_message(error, cause) ? cause : "the library has failed");
}

/* ---- The search */

static Tune_offer costed(const Tune_call *call, Tune_offer offer)
{
    offer.seconds =
        options.machine ? tune_predict(&machine, call, &offer) : tune_measure(call, &offer);
    return offer;
}

/* Starts from the selector's radix, and goes by powers of two for as long as that gains. */
static Tune_offer at_best_radix(const Tune_call *call, Tune_offer best)
{
    int first = best.choice.radix, most = MPIU_MIN(call->problem.shape.size, COLL_MAX_RADIX);
    for (int up = 0; up < 2 && best.choice.protocol->has_radix && best.choice.radix == first;
         up++) {
        for (Tune_offer next = best; next.seconds <= best.seconds && isfinite(next.seconds);) {
            best = next;
            int radix = best.choice.radix;
            next.choice.radix = up ? MPIU_MIN(2 << ilogb(radix), most) : 1 << ilogb(radix - 1);
            if (next.choice.radix < 2 || next.choice.radix == radix)
                break;
            next = costed(call, next);
            if (next.seconds == best.seconds)
                break;
        }
    }
    return best;
}

static int by_value(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

/* The least of many noisy times flatters. So the winner meets the default again, turn by turn, and
 * most of its turns must beat most of the default's. */
static bool wins_duel(const Tune_call *call, Tune_offer *const offers[2])
{
    double seconds[2][TURNS];
    for (int turn = 0; turn < 2 * TURNS; turn++)
        seconds[turn % 2][turn / 2] = tune_measure(call, offers[turn % 2]);
    for (int i = 0; i < 2; i++) {
        qsort(seconds[i], TURNS, sizeof **seconds, by_value);
        offers[i]->seconds = seconds[i][TURNS / 2];
    }
    return seconds[1][TURNS - 2] < seconds[0][1] && 1.1 * offers[1]->seconds < offers[0]->seconds;
}

static bool beats_default(const Tune_call *call, Tune_offer *usual, Tune_offer *best)
{
    Coll_choice one = tune_what_runs(call, usual), other = tune_what_runs(call, best);
    if (one.protocol == other.protocol && one.radix == other.radix)
        return false;
    if (!options.machine)
        return wins_duel(call, (Tune_offer *[]){usual, best});
    return isfinite(usual->seconds) && 1.02 * best->seconds < usual->seconds;
}

/* Some ways to move blocks take a collective for each rank, and minutes to cost. */
static bool is_hopeless(const Coll_problem *problem, const Tune_offer *offer,
                        const Tune_offer *usual)
{
    return !options.shows_all && offer->backend >= MPIR_PROTOCOL_ALLREDUCE &&
           tune_has_blocks(problem->kind) && offer->choice.cost > 4 * usual->choice.cost;
}

static void search(const Tune_call *call, Tune_result *result)
{
    const Coll_problem *problem = &call->problem;
    Tune_offer *offers = result->offers;
    offers[result->count++] = costed(call, (Tune_offer){.choice = coll_select(problem)});
    result->default_name = tune_what_runs(call, offers).protocol->name;
    for (MPIR_Protocol backend = 0; backend < MPIR_PROTOCOLS; backend++) {
        const Coll_protocol *protocol = coll_backends[backend].protocols;
        for (; protocol && protocol->name && result->count < TUNE_MOST_OFFERS; protocol++) {
            Tune_offer offer = {backend, .choice = coll_bid(protocol, problem, 0)};
            if (!offer.choice.protocol || is_hopeless(problem, &offer, offers))
                continue;
            offers[result->count] = at_best_radix(call, costed(call, offer));
            if (offers[result->count].seconds < offers[result->best].seconds)
                result->best = result->count;
            result->count++;
        }
    }

    if (!beats_default(call, offers, &offers[result->best]))
        result->best = 0;
}

static void tune_job(const MPIU_Torus *torus, const Coll_layout *layout, bool crowded)
{
    if (!layout)
        tune_fail("out of memory");
    Tune_call call = {{{0, layout->size, 0, crowded, layout->id}, .layout = layout}, torus};
    Coll_problem *problem = &call.problem;
    for (int k = 0; k < options.kinds.count; k++) {
        problem->kind = (Coll_kind)options.kinds.at[k];
        problem->unit = problem->kind >= COLL_REDUCE ? sizeof(double) : 0;
        for (int i = 0; i < (problem->kind == COLL_BARRIER ? 1 : options.sizes.count); i++) {
            problem->bytes = problem->kind == COLL_BARRIER ? 0 : options.sizes.at[i];
            size_t most = options.machine ? MOST_PREDICTED_BYTES : MOST_LIVE_BYTES;
            if (tune_has_blocks(problem->kind) && coll_total_bytes(problem) > most)
                break;
            Tune_result *result = &results.at[results.count++];
            *result =
                (Tune_result){problem->kind, layout->size, layout->places, .bytes = problem->bytes};
            search(&call, result);
            if (speaks)
                tune_print(&options, result);
        }
    }
}

/* ---- The two modes */

static void predict_job(int ranks)
{
    int per_node = options.per_node ? options.per_node : MPIU_MAX(machine.ranks_per_node, 1);
    MPIU_Torus_plan plan = {ranks, .ranks_per_node = per_node, .complaints = stderr,
                            .mapping = MPIR_cvar_string(MPIR_cvar.mapping)};
    const int *extent = machine.torus.extent;
    if ((double)extent[0] * extent[1] * extent[2] > 64.0 * TUNE_MOST_RANKS)
        tune_fail("the torus has more than %d nodes", 64 * TUNE_MOST_RANKS);
    if (extent[0] && (int64_t)extent[0] * extent[1] * extent[2] * per_node < ranks)
        tune_fail("%d ranks do not fit the torus of %s", ranks, options.machine);
    memcpy(plan.extent, extent, sizeof plan.extent);

    MPIU_Torus torus;
    tune_check(MPIU_torus_create(&plan, &torus));
    Coll_layout *layout = coll_layout_create(&torus, &(MPIR_Rank_map){.stride = 1}, ranks);
    tune_job(&torus, layout, false);
    free(layout);
    MPIU_torus_destroy(&torus);
}

static void join_job(void)
{
    MPID_lock();
    tune_check(MPIR_Init(NULL, NULL));
    if (MPIR_comm_world.size < 2)
        tune_fail("there is nothing to measure on one rank; use mpiexec, or --machine and --ranks");
    options.ranks = (Tune_list){1, {MPIR_comm_world.size}};
    speaks = MPIR_comm_world.rank == 0;
}

/* The default is the one that holds when nothing is set. */
static void forget_choices(void)
{
    unsetenv("DCMF_TUNING");
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++)
        if (cvar->type == MPIR_CVAR_KEYWORD || cvar->type == MPIR_CVAR_NETWORKS)
            for (MPIU_Word name = {cvar->variables, 0}; MPIU_next_word(&name);)
                unsetenv(MPIR_cvar_variable(name).text);
}

/* With no `write`, only makes sure that it could, and leaves an older file as it is. */
static void save(const char *path, void (*write)(FILE *, const Tune_results *))
{
    if (!path || !speaks)
        return;
    FILE *file = fopen(path, write ? "we" : "ae");
    if (file && write)
        write(file, &results);
    if (!file || fflush(file) || ferror(file) || fclose(file))
        tune_fail("cannot write %s: %s", path, strerror(errno));
}

int main(int argc, char **argv)
{
    options = tune_options_parse(argc, argv);
    forget_choices();
    char fault[MODEL_FAULT_BYTES];
    if (!options.machine)
        join_job();
    else if (model_machine_read(options.machine, &machine, fault))
        MPIR_settings_load(stderr);
    else
        tune_fail("%s", fault);
    save(options.table, NULL);
    save(options.plot, NULL);

    results.at =
        tune_allocate((size_t)options.ranks.count * options.kinds.count * options.sizes.count,
                      sizeof *results.at);
    if (speaks)
        tune_print_heading(&options);
    for (int i = 0; options.machine && i < options.ranks.count; i++)
        predict_job((int)options.ranks.at[i]);
    if (!options.machine) {
        tune_job(&MPID_torus, coll_layout_of(MPIR_comm_world.group), MPID_job_is_crowded());
        tune_check(MPIR_Finalize());
    }
    save(options.table, tune_write_table);
    save(options.plot, tune_write_plot);
    return 0;
}

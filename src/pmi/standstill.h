/* standstill.h - what a rank that has waited for long tells our mpiexec, twice a second.
 *
 * It travels as "cmd=standstill record=HEX", which has no reply. Without a record, the rank has
 * been woken. A rank that runs sends one just before it aborts, to say where.
 * A launcher that takes records says so with their size in its reply to get_maxes.
 */
#pragma once

#include <stdint.h>

enum {
    MPIU_STANDSTILL_PERIOD_MS = 500,
    MPIU_STANDSTILL_PEERS = 6,
    MPIU_STANDSTILL_COMMS = 8
};

typedef enum {
    MPIU_RANK_RUNS,
    MPIU_RANK_WAITS,
    MPIU_RANK_LINGERS, /* has finalized, and stays until all have */
    MPIU_RANK_FINALIZED,
    MPIU_RANK_EXITED
} MPIU_Rank_state;

/* Why a wait might yet end although all ranks wait. */
enum {
    MPIU_DOUBT_THREADS = 1,  /* another thread may call MPI */
    MPIU_DOUBT_OUTSIDE = 2,  /* a file, a port or another job */
    MPIU_DOUBT_NETWORK = 4,  /* data is on its way */
    MPIU_DOUBT_SESSIONS = 8, /* a rank that has finalized may open one */
};

/* The values of DCMF_DEADLOCK. */
enum {
    MPIU_DEADLOCK_IGNORE,
    MPIU_DEADLOCK_REPORT,
    MPIU_DEADLOCK_END
};

/* In `text`, each of these stands for the next of `peers`. */
#define MPIU_AWAITED_PEER "\1"
#define MPIU_OTHER_PEER "\2"

typedef struct {
    /* Nanoseconds on the host's clock. The rank has done nothing from `since` on, and has found no
     * reason to go on when it looked after `checked`. */
    int64_t since, checked;
    uint64_t balance; /* the job's add up to 0 if no frame is between two nodes */
    int32_t patience; /* seconds before a doubtful standstill is reported */
    uint8_t state, doubts, action;
    uint8_t is_settled; /* the proxy's: all ranks of the host stood still together */
    uint8_t is_checked; /* DCMF_CHECK */

    char call[47];
    char file[256];   /* the program or library that made the call */
    uint64_t address; /* within that */

    /* The present blocking collective, or else the world's last. Ranks with one `context` and
     * `number` should have one `arguments`. */
    struct {
        uint64_t context, number, arguments; /* `context` is 0 if there is none */
        uint8_t is_past;
        char comm[64], details[63]; /* if it is past, these begin with its kind */
    } collective;

    /* How many collectives it has left behind on some communicators. Both are the low bits. */
    struct {
        uint32_t context, calls;
    } passed[MPIU_STANDSTILL_COMMS];

    int32_t peers[MPIU_STANDSTILL_PEERS]; /* ranks of the job */
    char text[400];                       /* lines, each with its newline */
} MPIU_Standstill;

/* False unless the launcher is our mpiexec. */
bool MPIU_pmi_takes_standstills(void);

/* NULL if the rank has been woken. Never blocks, and may overlap any other call. */
void MPIU_pmi_tell_standstill(const MPIU_Standstill *record);

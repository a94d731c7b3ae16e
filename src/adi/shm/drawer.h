/* drawer.h - one process's part of a lockbox: memory that it writes and the other members read. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>

enum {
    MPID_SHELF = 8, /* drawers. Kinds of user have a shelf each, so none starves another. */
    MPID_DRAWERS = 2 * MPID_SHELF, /* of each process */
    MPID_NOTES = 64,
    MPID_NOTE_BYTES = 496,
    MPID_SLABS = 4,
    MPID_SLAB_BYTES = 64 << 10
};

typedef struct {
    _Atomic uint64_t round;
    uint64_t label;
    char data[MPID_NOTE_BYTES];
} MPID_Note;

/* A post of one word, between two members. */
typedef struct {
    _Atomic uint64_t stamp; /* the round, with the label in the 16 bits below it */
    uint64_t word;
} MPID_Slip;

typedef struct {
    /* Two lines apart, since processors fetch lines in pairs. */
    alignas(2 * MPIU_CACHE_LINE) _Atomic uint64_t finished; /* the owner's last round */
    alignas(2 * MPIU_CACHE_LINE) _Atomic uint64_t sleepers; /* a bit for each seat, modulo 64 */
    atomic_int cpu;                                         /* where the owner last ran */
    atomic_int users;                                       /* 0 if the drawer is free */
    alignas(2 * MPIU_CACHE_LINE) MPID_Slip slips[2][2];     /* by seat and round; both write here */
    alignas(2 * MPIU_CACHE_LINE) MPID_Note notes[MPID_NOTES];
    alignas(4096) char slabs[MPID_SLABS][MPID_SLAB_BYTES]; /* for data that no note holds */
} MPID_Drawer;

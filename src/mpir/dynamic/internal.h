/* internal.h - what the files of this folder share. */
#pragma once

#include "adi/adi.h"
#include "mpir/dynamic.h"
#include "util/error.h"

/* ---- port.c */

/* The deadline that the info's "timeout" sets, or else so many seconds. 0 seconds set none. */
int port_deadline(const MPIR_Info *info, double seconds, int64_t *deadline);

/* Waits a moment for a caller, or for `other` unless that is -1. The connection is -1 if no caller
 * has come. */
int port_admit(const MPIU_Door *door, int other, int *connection);

int port_call(const char *name, int64_t deadline, int *connection);

/* Collective. Closes the connection, which like the error is the root's. */
int port_meet(MPIR_Comm *comm, int root, int err, int connection, MPIR_Comm **out);

void ports_close_all(void);

/* ---- names.c */

/* Stands for a job that a user started, and all that it has spawned. */
uint64_t names_family(void);
void names_join_family(uint64_t family);

void names_withdraw_all(void);

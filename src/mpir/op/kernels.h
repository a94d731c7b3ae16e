/* kernels.h - what kernels.c offers beside the table in op.h. */
#pragma once

#include "mpir/op.h"

/* Compares two numbers, which need no alignment. Each integer and floating format has one. */
typedef bool MPIR_Less(const void *left, const void *right);

extern MPIR_Less *const MPIR_less[MPIR_FORMATS];

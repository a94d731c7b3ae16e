/* env.h - the small calls about the environment: time, versions, memory, addresses, the ABI. */
#pragma once

#include "mpir/info.h"

/* Withdraws the handles of communicators and windows that the program has not freed. So a valid one
 * proves that the runtime is active, and calls that have one need not ask. */
void MPIR_env_finalize(void);

double MPIR_Wtime(void);
double MPIR_Wtick(void);

int MPIR_Get_version(int *version, int *subversion);
int MPIR_Get_library_version(char *version, int *length);
int MPIR_Get_processor_name(char *name, int *length);
int MPIR_Pcontrol(int level);

/* What the hint mpi_minimum_memory_alignment asks for, and at least a cache line. */
int MPIR_requested_alignment(const MPIR_Info *info, size_t *alignment);

int MPIR_Alloc_mem(MPI_Aint size, const MPIR_Info *info, void *base_out);
int MPIR_Free_mem(void *base);
int MPIR_Get_address(const void *location, MPI_Aint *address);
MPI_Aint MPIR_Aint_add(MPI_Aint base, MPI_Aint displacement);
MPI_Aint MPIR_Aint_diff(MPI_Aint address, MPI_Aint base);

/* No kind of GPU memory is supported. */
int MPIR_GPU_query_support(int gpu_type, int *supported);
int MPIR_Query_gpu_support(void);

int MPIR_Abi_get_version(int *major, int *minor);
int MPIR_Abi_get_info(MPIR_Info **out);
int MPIR_Abi_get_fortran_info(MPIR_Info **out);
int MPIR_Abi_set_fortran_info(const MPIR_Info *info);
int MPIR_Abi_get_fortran_booleans(int size, void *logical_true, void *logical_false, int *is_set);
int MPIR_Abi_set_fortran_booleans(int size, const void *logical_true, const void *logical_false);

/* Converts between any two of the three forms of a status, which share one layout. */
int MPIR_Status_convert(const void *from, void *to);

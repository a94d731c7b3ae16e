/* env.c - time, versions, names, memory and addresses. */
#include "mpir/env.h"

#include "adi/adi.h"
#include "mpir/comm.h"
#include "mpir/win.h"
#include "util/error.h"

#include <mpix.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>

static void withdraw_handles(const MPIU_Pool *pool)
{
    for (unsigned i = 0; i < pool->used; i++)
        pool->slots[i]->key = ~pool->slots[i]->handle;
}

void MPIR_env_finalize(void)
{
    withdraw_handles(&MPIR_comm_pool);
    withdraw_handles(&MPIR_win_pool);
}

static double seconds(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double MPIR_Wtime(void)
{
    if (unlikely(MPID_simulated))
        return MPID_simulated_time(true);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return seconds(now);
}

double MPIR_Wtick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return seconds(tick);
}

int MPIR_Get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int MPIR_Get_library_version(char *version, int *length)
{
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING,
                       "Meridian MPI %s (MPI %d.%d, libmpi.so.12)", MERIDIAN_MPI_VERSION,
                       MPI_VERSION, MPI_SUBVERSION);
    return MPI_SUCCESS;
}

int MPIR_Get_processor_name(char *name, int *length)
{
    struct utsname system;
    static_assert(sizeof system.nodename <= MPI_MAX_PROCESSOR_NAME, "any host name fits");
    uname(&system);
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", system.nodename);
    return MPI_SUCCESS;
}

/* Only a profiling library gives this call a meaning. */
int MPIR_Pcontrol([[maybe_unused]] int level)
{
    return MPI_SUCCESS;
}

int MPIR_requested_alignment(const MPIR_Info *info, size_t *alignment)
{
    const char *key = "mpi_minimum_memory_alignment", *text = MPIR_Info_value(info, key);
    *alignment = MPIU_CACHE_LINE;
    if (!text)
        return MPI_SUCCESS;

    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value <= 0 || (value & (value - 1)))
        return MPIR_Error(MPI_ERR_INFO_VALUE, "%s is \"%s\", but must be a power of two", key,
                          text);
    *alignment = MPIU_MAX(*alignment, (size_t)value);
    return MPI_SUCCESS;
}

int MPIR_Alloc_mem(MPI_Aint size, const MPIR_Info *info, void *base_out)
{
    size_t alignment;
    MPIR_TRY(MPIR_requested_alignment(info, &alignment));
    void *block = alignment <= MPID_page_bytes() ? MPID_heap_allocate((size_t)size) : NULL;
    if (block) {
        *(void **)base_out = block;
        return MPI_SUCCESS;
    }
    if (posix_memalign(base_out, alignment, (size_t)size))
        return MPIR_Error(MPI_ERR_NO_MEM, "size is %ld, and there is not that much memory", size);
    return MPI_SUCCESS;
}

int MPIR_Free_mem(void *base)
{
    if (!MPID_heap_free(base))
        free(base);
    return MPI_SUCCESS;
}

int MPIR_Get_address(const void *location, MPI_Aint *address)
{
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

/* Addresses wrap around, as signed integers must not. */
MPI_Aint MPIR_Aint_add(MPI_Aint base, MPI_Aint displacement)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)displacement);
}

MPI_Aint MPIR_Aint_diff(MPI_Aint address, MPI_Aint base)
{
    return (MPI_Aint)((uintptr_t)address - (uintptr_t)base);
}

int MPIR_GPU_query_support(int gpu_type, int *supported)
{
    if (gpu_type < MPIX_GPU_SUPPORT_CUDA || gpu_type > MPIX_GPU_SUPPORT_HIP)
        return MPIR_Error(MPI_ERR_ARG, "gpu_type is %d, which is no kind of GPU", gpu_type);
    *supported = MPIR_Query_gpu_support();
    return MPI_SUCCESS;
}

int MPIR_Query_gpu_support(void)
{
    return false;
}

/* cpus.h - how much processor time this process may use. */
#pragma once

#include "util/compiler.h"

/* The tightest CPU quota of the process's control groups, in CPUs. Infinite if there is none. */
double MPIU_cpu_quota(void);

/* Asks for a cache line in a state that allows writing. */
MPIU_INLINE void MPIU_prefetch_to_write(const void *address)
{
#ifdef __x86_64__ /* where the compiler would emit a plain prefetch */
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Tells the processor that this is a spin loop. */
MPIU_INLINE void MPIU_cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

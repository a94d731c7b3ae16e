/* compiler.h - short names for the compiler's hints, and arithmetic that every layer uses. */
#pragma once

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

/* At the default of 90%, the end of a path with thirty checks would count as cold. */
#define likely(condition) __builtin_expect_with_probability(!!(condition), 1, 0.999)
#define unlikely(condition) __builtin_expect_with_probability(!!(condition), 0, 0.999)

#define MPIU_INLINE static inline __attribute__((always_inline))
#define MPIU_NOINLINE __attribute__((noinline))
#define MPIU_COLD __attribute__((cold, noinline))
#define MPIU_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* For variables that the fast path reads: spares a load through the global offset table. */
#define MPIU_EXTERN extern __attribute__((visibility("hidden")))

/* Compiles a function for each x86 instruction set too; the loader picks one. It would do that
 * before ThreadSanitizer is ready for the code that does the picking. */
#if defined __x86_64__ && defined __GLIBC__ && !defined __SANITIZE_THREAD__ && !defined __clang__
#define MPIU_CLONED(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#else
#define MPIU_CLONED(...)
#endif

#define MPIU_CACHE_LINE 64

#define MPIU_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MPIU_MAX(a, b) ((a) > (b) ? (a) : (b))
#define MPIU_ROUND_UP(value, unit) (((value) + (unit) - 1) / (unit) * (unit))
#define MPIU_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MPIU_CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

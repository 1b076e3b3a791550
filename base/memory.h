/* Heap memory. No function here returns NULL: a failed allocation is made again from a reserve,
 * and noted as a breach (see breach.h). Past the reserve, the allocator's handler is called. */
#ifndef WEIR_BASE_MEMORY_H
#define WEIR_BASE_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(test) __builtin_expect(!!(test), 1)
#define UNLIKELY(test) __builtin_expect(!!(test), 0)
#define NEVER_INLINE static __attribute__((noinline)) /* keeps a fast path's frame small */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define RETURNS_NONNULL __attribute__((returns_nonnull))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

RETURNS_NONNULL void *mem_alloc(size_t size);
RETURNS_NONNULL void *mem_zalloc(size_t count, size_t size); /* zeroed */
RETURNS_NONNULL void *mem_resize(void *block, size_t count, size_t size);
/* For an array that grows to `*count` items. If it is large and memory is short, it settles for a
 * little more than `least`, and lowers `*count`. */
RETURNS_NONNULL void *mem_grow(void *block, size_t *count, size_t least, size_t size);
RETURNS_NONNULL char *mem_text(const char *text, size_t length); /* a copy, zero-terminated */
char *mem_string(const char *string);                            /* a copy; NULL for NULL */
void mem_free(void *block);

#define MEM_NEW(Type) ((Type *)mem_zalloc(1, sizeof(Type)))

#endif

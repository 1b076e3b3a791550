#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#define SYSTEM_SIZE_OF malloc_usable_size
#else
#define SYSTEM_SIZE_OF NULL
#endif

#include "base/breach.h"
#include "base/error.h"
#include "weir/memory.h"

static WeirAllocator current = {realloc, free, NULL, SYSTEM_SIZE_OF, 0};
static _Atomic(void *) reserve;
static _Atomic ptrdiff_t bytes_in_use;
_Atomic bool memory_is_tight;

static bool release_reserve(void) {
  void *block = atomic_exchange(&reserve, NULL);
  if (block)
    current.release(block);
  return block != NULL;
}

static bool hold_reserve(void) {
  if (!current.reserve || atomic_load(&reserve))
    return true;
  void *block = current.reallocate(NULL, current.reserve), *none = NULL;
  if (block && !atomic_compare_exchange_strong(&reserve, &none, block))
    current.release(block);
  return block != NULL;
}

void weir_set_allocator(const WeirAllocator *allocator) {
  release_reserve();
  current = *allocator;
  current.reallocate = allocator->reallocate ? allocator->reallocate : realloc;
  current.release = allocator->release ? allocator->release : free;
  if (!allocator->size_of && !allocator->reallocate)
    current.size_of = SYSTEM_SIZE_OF;
  memory_is_tight = !hold_reserve();
}

static _Noreturn void exhausted(size_t size) {
  if (current.exhausted)
    current.exhausted(size);
  abort();
}

static int64_t admitted_bytes(void) {
  return (int64_t)(limit_of(LIMIT_MEMORY) - limit_of(LIMIT_MEMORY) / 8);
}

WeirStatus memory_make_room(WeirError *error) {
  if (breach_memory_is_overlooked())
    return WEIR_OK;
  if (!hold_reserve())
    return error_set(error, WEIR_LIMIT, "out of memory: the system's limit was reached");
  if (bytes_in_use > admitted_bytes())
    return error_set(error, WEIR_LIMIT, "memory is full (%s)", LIMIT_LABEL(LIMIT_MEMORY));
  memory_is_tight = false;
  return WEIR_OK;
}

static bool is_out(uint64_t most) {
  return !breach_memory_is_overlooked() && (bytes_in_use > (int64_t)most || !hold_reserve());
}

bool memory_is_out(void) {
  return is_out(limit_of(LIMIT_MEMORY));
}

bool memory_is_far_out(void) {
  return is_out(limit_of(LIMIT_MEMORY) + limit_of(LIMIT_MEMORY) / 16);
}

static ptrdiff_t size_of(void *block) {
  return block && current.size_of ? (ptrdiff_t)current.size_of(block) : 0;
}

static void count_growth(ptrdiff_t growth) {
  int64_t total = atomic_fetch_add_explicit(&bytes_in_use, growth, memory_order_relaxed) + growth;
  if (LIKELY(total <= admitted_bytes()))
    return;
  memory_is_tight = true;
  if (total > (int64_t)limit_of(LIMIT_MEMORY))
    breach_note(LIMIT_MEMORY);
}

/* Another thread may have just released the reserve, so it is worth a try even if there is none. */
NEVER_INLINE void *resize_on_reserve(void *block, size_t bytes) {
  release_reserve();
  memory_is_tight = true;
  breach_note_refusal();
  void *resized = current.reallocate(block, bytes);
  if (!resized)
    exhausted(bytes);
  return resized;
}

void *mem_resize(void *block, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes))
    exhausted(SIZE_MAX);
  bytes = bytes ? bytes : 1;
  ptrdiff_t before = size_of(block);
  void *resized = current.reallocate(block, bytes);
  if (UNLIKELY(!resized))
    resized = resize_on_reserve(block, bytes);
  count_growth(size_of(resized) - before);
  return resized;
}

void *mem_grow(void *block, size_t *count, size_t least, size_t size) {
  enum { STEP_BYTES = 1 << 20 };
  size_t bytes = 0;
  if (__builtin_mul_overflow(*count, size, &bytes) || (*count - least) * size <= STEP_BYTES)
    return mem_resize(block, *count, size);
  ptrdiff_t before = size_of(block);
  if (bytes_in_use - before + (int64_t)bytes > admitted_bytes() && *count - least > least / 8)
    *count = least + least / 8;
  void *grown = current.reallocate(block, *count * size);
  if (grown) {
    count_growth(size_of(grown) - before);
    return grown;
  }
  /* The reserve has room for many such steps, so the work can go on to where it stops. */
  *count = least + STEP_BYTES / size;
  return mem_resize(block, *count, size);
}

void *mem_alloc(size_t size) {
  return mem_resize(NULL, 1, size);
}

void *mem_zalloc(size_t count, size_t size) {
  return memset(mem_resize(NULL, count, size), 0, count * size);
}

char *mem_text(const char *text, size_t length) {
  char *copy = mem_alloc(length + 1);
  if (length)
    memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

char *mem_string(const char *string) {
  return string ? mem_text(string, strlen(string)) : NULL;
}

void mem_free(void *block) {
  if (!block)
    return;
  atomic_fetch_sub_explicit(&bytes_in_use, size_of(block), memory_order_relaxed);
  current.release(block);
}

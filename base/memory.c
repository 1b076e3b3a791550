#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "weir/memory.h"

static WeirAllocator current = {realloc, free, NULL};

void weir_set_allocator(const WeirAllocator *allocator) {
  current.reallocate = allocator->reallocate ? allocator->reallocate : realloc;
  current.release = allocator->release ? allocator->release : free;
  current.exhausted = allocator->exhausted;
}

static _Noreturn void exhausted(size_t size) {
  if (current.exhausted)
    current.exhausted(size);
  abort();
}

void *mem_resize(void *block, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes))
    exhausted(SIZE_MAX);
  void *resized = current.reallocate(block, bytes ? bytes : 1);
  if (!resized)
    exhausted(bytes);
  return resized;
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
  if (block)
    current.release(block);
}

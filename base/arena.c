#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/vec.h"

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 1 << 20 };

struct ArenaChunk {
  ArenaChunk *older;
  size_t size;
  _Alignas(16) char bytes[];
};

void *arena_refill(Arena *arena, size_t size) {
  size_t chunk_size = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK;
  if (chunk_size > LARGEST_CHUNK)
    chunk_size = LARGEST_CHUNK;
  if (chunk_size < size)
    chunk_size = size;
  ArenaChunk *chunk = mem_alloc(sizeof *chunk + chunk_size);
  chunk->older = arena->chunks;
  chunk->size = chunk_size;
  *arena = (Arena){chunk->bytes + size, chunk_size - size, chunk};
  return chunk->bytes;
}

void *arena_zalloc(Arena *arena, size_t count, size_t size) {
  return memset(arena_alloc(arena, count * size), 0, count * size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  void *copy = arena_alloc(arena, size);
  return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(Arena *arena, const char *text, size_t length) {
  char *copy = arena_alloc(arena, length + 1);
  if (length)
    memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

const char *arena_keep(Arena *arena, Buffer *text) {
  const char *kept = arena_text(arena, buffer_string(text), text->length);
  buffer_free(text);
  return kept;
}

const char *arena_printf(Arena *arena, const char *format, ...) {
  Buffer text = {0};
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&text, format, arguments);
  va_end(arguments);
  return arena_keep(arena, &text);
}

void *arena_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity)
    return items;
  *capacity = count ? 2 * count : 4;
  void *larger = arena_zalloc(arena, *capacity, size);
  return count ? memcpy(larger, items, count * size) : larger;
}

static void free_chunks(ArenaChunk *chunk) {
  while (chunk) {
    ArenaChunk *older = chunk->older;
    mem_free(chunk);
    chunk = older;
  }
}

void arena_reset(Arena *arena) {
  ArenaChunk *newest = arena->chunks;
  if (!newest)
    return;
  free_chunks(newest->older);
  newest->older = NULL;
  *arena = (Arena){newest->bytes, newest->size, newest};
}

void arena_free(Arena *arena) {
  free_chunks(arena->chunks);
  *arena = (Arena){0};
}

struct CensusChunk {
  uintptr_t start, end;
  bool is_used;
};

/* Equal if they overlap. */
static int compare_chunks(const void *left, const void *right) {
  const struct CensusChunk *a = left, *b = right;
  return (a->start >= b->end) - (a->end <= b->start);
}

ArenaCensus arena_census_start(const Arena *arena) {
  VEC(struct CensusChunk) all = {0};
  for (const ArenaChunk *chunk = arena->chunks; chunk; chunk = chunk->older)
    VEC_PUSH(all, (struct CensusChunk){(uintptr_t)chunk, (uintptr_t)(chunk->bytes + chunk->size),
                                       chunk == arena->chunks});
  if (all.count)
    qsort(all.items, all.count, sizeof *all.items, compare_chunks);
  return (ArenaCensus){all.items, all.count};
}

bool *arena_census_mark(const ArenaCensus *census, const void *block) {
  struct CensusChunk key = {(uintptr_t)block, (uintptr_t)block + 1, false};
  struct CensusChunk *found =
      bsearch(&key, census->chunks, census->count, sizeof key, compare_chunks);
  return &found->is_used;
}

void arena_census_end(Arena *arena, ArenaCensus *census) {
  for (ArenaChunk **link = &arena->chunks; *link;) {
    ArenaChunk *chunk = *link;
    if (*arena_census_mark(census, chunk)) {
      link = &chunk->older;
    } else {
      *link = chunk->older;
      mem_free(chunk);
    }
  }
  mem_free(census->chunks);
}

/* Memory that is freed all at once. All zero is an empty arena. Blocks never move. */
#ifndef WEIR_BASE_ARENA_H
#define WEIR_BASE_ARENA_H

#include <stddef.h>

#include "base/memory.h"

typedef struct ArenaChunk ArenaChunk;

typedef struct {
  char *next;
  size_t left;
  ArenaChunk *chunks; /* newest first */
} Arena;

RETURNS_NONNULL void *arena_refill(Arena *arena, size_t size);

/* Aligned to 16 bytes, and not cleared. */
static inline void *arena_alloc(Arena *arena, size_t size) {
  size = (size + 15) & ~(size_t)15;
  if (UNLIKELY(size >= arena->left))
    return arena_refill(arena, size);
  char *block = arena->next;
  arena->next += size;
  arena->left -= size;
  return block;
}

RETURNS_NONNULL void *arena_zalloc(Arena *arena, size_t count, size_t size);
RETURNS_NONNULL void *arena_copy(Arena *arena, const void *bytes, size_t size);
RETURNS_NONNULL char *arena_text(Arena *arena, const char *text, size_t length); /* terminated */

/* Frees every block, and keeps the newest chunk for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_zalloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_zalloc(arena, count, sizeof(Type)))

#endif

/* Memory that is freed all at once. All zero is an empty arena. Blocks never move. */
#ifndef WEIR_BASE_ARENA_H
#define WEIR_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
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
PRINTF_LIKE(2, 3) RETURNS_NONNULL const char *arena_printf(Arena *arena, const char *format, ...);

/* Moves a buffer's text to the arena, and leaves the buffer empty. */
RETURNS_NONNULL const char *arena_keep(Arena *arena, Buffer *text);

/* Adds to a VEC whose items live in the arena. The item must not mention the list's count. */
#define ARENA_PUSH(arena, list, ...)                                                               \
  ((list).items = arena_room(arena, (list).items, (list).count, &(list).capacity,                  \
                             sizeof(__typeof__(*(list).items))),                                   \
   (void)((list).items[(list).count++] = (__VA_ARGS__)))
RETURNS_NONNULL void *arena_room(Arena *arena, void *items, size_t count, size_t *capacity,
                                 size_t size);

/* Frees every block, and keeps the newest chunk for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

/* Frees the chunks in which no block is still used. Start a census, mark the blocks that are, and
 * end it. The arena gives no block meanwhile. */
typedef struct {
  struct CensusChunk *chunks; /* in the order of their addresses */
  size_t count;
} ArenaCensus;

ArenaCensus arena_census_start(const Arena *arena);
/* Set it to keep the block's chunk. */
bool *arena_census_mark(const ArenaCensus *census, const void *block);
void arena_census_end(Arena *arena, ArenaCensus *census);

#define ARENA_NEW(arena, Type) ((Type *)arena_zalloc(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_zalloc(arena, count, sizeof(Type)))

#endif

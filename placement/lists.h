/* Lists and strings that live in an arena, as all of a catalogue and of a plan does. */
#ifndef WEIR_PLACEMENT_LISTS_H
#define WEIR_PLACEMENT_LISTS_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"
#include "rdf/term.h"

/* The item must not mention the list's count. */
#define APPEND(arena, list, ...)                                                                   \
  ((list).items = list_room(arena, (list).items, (list).count, &(list).capacity,                   \
                            sizeof(__typeof__(*(list).items))),                                    \
   (void)((list).items[(list).count++] = (__VA_ARGS__)))
RETURNS_NONNULL void *list_room(Arena *arena, void *items, size_t count, size_t *capacity,
                                size_t size);

typedef VEC(Term) Terms;

/* The list's count if it lacks the term. */
size_t terms_find(const Terms *terms, Term term);
bool terms_have(const Terms *terms, Term term);
bool terms_meet(const Terms *a, const Terms *b);

/* Unless it is there. Returns its index. */
size_t terms_add(Arena *arena, Terms *terms, Term term);

PRINTF_LIKE(2, 3) RETURNS_NONNULL const char *text_format(Arena *arena, const char *format, ...);

/* Moves a buffer's text to the arena. */
RETURNS_NONNULL const char *text_keep(Arena *arena, Buffer *text);

/* What follows an IRI's last '/', '#' or ':', or all of it if nothing does. */
const char *local_name(Term iri);

/* False unless it is a finite number. */
bool term_number(Term term, double *out);

#endif

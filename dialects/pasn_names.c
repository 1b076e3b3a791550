/* Which definition a name means: the text's own, or one of another text. */
#include "dialects/pasn.h"

enum { TEXTS_DEPTH_MAX = 20 };

Definition *pasn_find(const Pasn *pasn, const char *name) {
  VEC_EACH (each, pasn->definitions)
    if (strcmp((*each)->step->name.text, name) == 0)
      return *each;
  return NULL;
}

/* Adds the names that a text leaves defined, without reading it closely. */
static void list_definitions(Scanner *scanner, const WeirSource *source, Names *names) {
  Scanner reader = {.source = source};
  Names own = {0};
  for (scan_range(&reader, 0, source->length); scan_goes_on(&reader);) {
    bool removes = scan_sees(&reader, "remove");
    const char *first = scan_take(&reader).text;
    if (scan_sees(&reader, "="))
      LIST_PUSH(scanner, own, scan_format(scanner, "%s", first));
    else if (removes && scan_accept(&reader, "("))
      VEC_EACH (name, own)
        *name = *name && strcmp(*name, reader.next.text) != 0 ? *name : NULL;
    while (scan_goes_on(&reader) && !scan_accept(&reader, ";"))
      scan_take(&reader);
  }
  VEC_EACH (name, own)
    if (*name)
      LIST_PUSH(scanner, *names, *name);
  arena_free(&reader.arena);
}

static bool is_being_read(const Pasn *pasn, const KnownText *text) {
  return pasn && (pasn->known == text || is_being_read(pasn->outer, text));
}

/* Later errors about its steps are placed at `offset`, where this text names it. */
static const Pasn *read_other(Pasn *pasn, KnownText *text, size_t offset) {
  Scanner *scanner = pasn->scanner;
  VEC_EACH (other, pasn->others)
    if ((*other)->known == text)
      return *other;
  size_t depth = 0;
  for (const Pasn *at = pasn; at; at = at->outer)
    depth++;
  if (depth > TEXTS_DEPTH_MAX)
    scan_fail(scanner, WEIR_LIMIT, offset,
              "texts may name each other's definitions %d deep (fixed limit language-parts)",
              TEXTS_DEPTH_MAX);
  Pasn *other = ARENA_NEW(&scanner->arena, Pasn);
  *other = (Pasn){scanner, pasn->flow, pasn, text, .shows = 0};
  text->is_used = true;
  size_t first_step = pasn->flow->steps.count;
  Scanner before = scan_enter(scanner, &text->source);
  while (scan_goes_on(scanner))
    pasn_parse_command(other);
  scan_leave(scanner, &before);
  for (size_t i = first_step; i < pasn->flow->steps.count; i++) {
    pasn->flow->steps.items[i]->name.offset = offset;
    VEC_EACH (attribute, pasn->flow->steps.items[i]->attributes)
      attribute->offset = offset;
  }
  LIST_PUSH(scanner, pasn->others, other);
  return other;
}

/* The definition of that name in the other texts, or NULL. Adds all their names to `known`. */
static Definition *find_elsewhere(Pasn *pasn, Word name, Names *known) {
  Scanner *scanner = pasn->scanner;
  Definition *first = NULL;
  VEC_EACH (text, pasn->flow->draft->context->library) {
    Names names = {0};
    if (!is_being_read(pasn, text) && language_of(&text->source) == LANGUAGE_PASN)
      list_definitions(scanner, &text->source, &names);
    VEC_EACH (each, names)
      LIST_PUSH(scanner, *known, *each);
    Definition *found = scanner->status == WEIR_OK && names_have(&names, name.text)
                            ? pasn_find(read_other(pasn, text, name.offset), name.text)
                            : NULL;
    if (!found)
      continue;
    found->home = text->source.file;
    if (first && first->digest != found->digest)
      scan_fail(scanner, WEIR_BAD_INPUT, name.offset,
                "both %.100s and %.100s define '%s', differently; rename one, or define it here",
                first->home, found->home, name.text);
    first = first ? first : found;
  }
  return first;
}

Definition *pasn_parse_defined(Pasn *pasn) {
  Scanner *scanner = pasn->scanner;
  Word name = scan_word(scanner, WORD_NAME, "the name of a definition");
  Definition *found = pasn_find(pasn, name.text);
  if (found || scanner->status != WEIR_OK)
    return found;
  Names known = {0};
  VEC_EACH (each, pasn->definitions)
    LIST_PUSH(scanner, known, (*each)->step->name.text);
  found = find_elsewhere(pasn, name, &known);
  if (!found) {
    scan_unknown(scanner, name, "no data() or other definition above is named", known.items,
                 known.count);
    return NULL;
  }
  found->shows = 0;
  LIST_PUSH(scanner, pasn->definitions, found);
  return found;
}

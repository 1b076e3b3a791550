/* An open hash table of entries, with their hashes in an array of their own so that a miss
 * touches no entry.
 *
 * While a shared dictionary has overlays, other threads read its table, so its own thread takes
 * the lock to change it. With none it takes no lock. */
#include "rdf/dict.h"
#include "rdf/iri.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/keyed_hash.h"
#include "base/vec.h"
#include "rdf/calendar.h"

enum { FIRST_SLOTS = 64, SIZE_STEP = 16, CACHED_SLOTS = 32768, SWEEP_AHEAD = 8 };
/* Shrinking visits every slot, so it waits until enough has gone to pay for that. */
enum { SLOTS_PER_SWEPT = 64 };

/* Freed entries are kept for reuse, by size. The address sanitizer needs to see each go. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define HAS_ADDRESS_SANITIZER /* as clang says it */
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(HAS_ADDRESS_SANITIZER)
enum { POOLED_SIZES = 1 };
#else
enum { POOLED_SIZES = 17 };
#endif

typedef struct Spare {
  struct Spare *next;
} Spare;

struct Dict {
  uint32_t *hashes; /* 0 marks an empty slot */
  TermEntry **entries;
  size_t mask, count, entry_bytes;
  Arena arena;
  bool is_private;

  Spare *spares[POOLED_SIZES];
  VEC(TermEntry *) listed; /* may have no reference */
  size_t swept;            /* entries since the last dict_shrink */
  size_t overlays;
  pthread_mutex_t lock;

  Dict *shared;            /* of an overlay */
  VEC(TermEntry *) pinned; /* entries of `shared` that are in this table too */
};

typedef struct {
  const char *text, *suffix;
  size_t length, suffix_length;
  uint8_t kind, datatype;
  uint32_t hash;
} Key;

static Dict *new_dict(bool is_private) {
  Dict *dict = MEM_NEW(Dict);
  dict->hashes = mem_zalloc(FIRST_SLOTS, sizeof(uint32_t));
  dict->entries = mem_zalloc(FIRST_SLOTS, sizeof(TermEntry *));
  dict->mask = FIRST_SLOTS - 1;
  dict->is_private = is_private;
  pthread_mutex_init(&dict->lock, NULL);
  return dict;
}

Dict *dict_new(void) {
  return new_dict(false);
}

Dict *dict_new_private(void) {
  return new_dict(true);
}

Dict *dict_new_overlay(Dict *shared) {
  Dict *dict = new_dict(true);
  dict->shared = shared;
  shared->overlays++;
  return dict;
}

static size_t entry_size(size_t length, size_t suffix_length) {
  size_t size = sizeof(TermEntry) + length + 1 + suffix_length + (suffix_length != 0);
  return (size + SIZE_STEP - 1) / SIZE_STEP * SIZE_STEP;
}

static bool is_pooled(size_t size) {
  return size / SIZE_STEP < POOLED_SIZES;
}

static void unpin_all(Dict *overlay) {
  Dict *shared = overlay->shared;
  pthread_mutex_lock(&shared->lock);
  VEC_EACH (entry, overlay->pinned)
    if (--(*entry)->pins == 0 && !(*entry)->references && !(*entry)->is_listed)
      dict_list_unreferenced(shared, *entry);
  pthread_mutex_unlock(&shared->lock);
  shared->overlays--;
}

void dict_free(Dict *dict) {
  if (!dict)
    return;
  if (dict->shared)
    unpin_all(dict);
  for (size_t slot = 0; !dict->is_private && slot <= dict->mask; slot++) {
    TermEntry *entry = dict->entries[slot];
    if (dict->hashes[slot] && !is_pooled(entry_size(entry->length, entry->suffix_length)))
      mem_free(entry);
  }
  pthread_mutex_destroy(&dict->lock);
  VEC_FREE(dict->pinned);
  VEC_FREE(dict->listed);
  arena_free(&dict->arena);
  mem_free(dict->hashes);
  mem_free(dict->entries);
  mem_free(dict);
}

ALWAYS_INLINE TermEntry *find(const Dict *dict, const Key *key) {
  for (size_t slot = key->hash & dict->mask; dict->hashes[slot]; slot = (slot + 1) & dict->mask) {
    if (dict->hashes[slot] != key->hash)
      continue;
    TermEntry *entry = dict->entries[slot];
    if (entry->length == key->length && entry->kind == key->kind &&
        entry->datatype == key->datatype && entry->suffix_length == key->suffix_length &&
        memcmp(entry->text, key->text, key->length) == 0 &&
        (!key->suffix_length || memcmp(entry_suffix(entry), key->suffix, key->suffix_length) == 0))
      return entry;
  }
  return NULL;
}

static void place(Dict *dict, TermEntry *entry, uint32_t hash) {
  size_t slot = hash & dict->mask;
  while (dict->hashes[slot])
    slot = (slot + 1) & dict->mask;
  dict->hashes[slot] = hash;
  dict->entries[slot] = entry;
}

static void resize(Dict *dict, size_t wanted) {
  uint32_t *hashes = dict->hashes;
  TermEntry **entries = dict->entries;
  size_t slots = dict->mask + 1;
  dict->hashes = mem_zalloc(wanted, sizeof(uint32_t));
  dict->entries = mem_resize(NULL, wanted, sizeof(TermEntry *));
  dict->mask = wanted - 1;
  for (size_t slot = 0; slot < slots; slot++)
    if (hashes[slot])
      place(dict, entries[slot], hashes[slot]);
  mem_free(hashes);
  mem_free(entries);
}

void dict_reserve(Dict *dict, size_t count) {
  size_t wanted = dict->mask + 1;
  while (wanted < count * 4)
    wanted *= 2;
  if (wanted > dict->mask + 1)
    resize(dict, wanted);
}

static void lock_for_change(Dict *dict) {
  if (dict->overlays)
    pthread_mutex_lock(&dict->lock);
}

static void unlock_after_change(Dict *dict) {
  if (dict->overlays)
    pthread_mutex_unlock(&dict->lock);
}

static inline void add(Dict *dict, TermEntry *entry) {
  lock_for_change(dict);
  if (++dict->count * 2 > dict->mask)
    resize(dict, (dict->mask + 1) * (dict->mask < 4095 ? 4 : 2));
  place(dict, entry, entry->hash);
  unlock_after_change(dict);
}

/* Of one byte, or of a vector of them. */
#define NEEDS_ESCAPE(byte) (((byte) < 0x20) | ((byte) == '"') | ((byte) == '\\') | ((byte) == 0x7f))

static bool needs_no_escape(const char *text, size_t length) {
  typedef unsigned char Bytes __attribute__((vector_size(16)));
  typedef uint64_t Words __attribute__((vector_size(16)));
  Words found = {0};
  if (length < sizeof(Bytes)) {
    for (size_t i = 0; i < length; i++)
      found[0] |= NEEDS_ESCAPE((unsigned char)text[i]);
    return !found[0];
  }
  /* The last block overlaps the one before it. */
  for (size_t at = 0; at < length; at += sizeof(Bytes)) {
    Bytes bytes;
    memcpy(&bytes, text + (at < length - sizeof bytes ? at : length - sizeof bytes), sizeof bytes);
    found |= (Words)NEEDS_ESCAPE(bytes);
  }
  return !(found[0] | found[1]);
}

static inline TermEntry *allocate(Dict *dict, size_t size) {
  dict->entry_bytes += size;
  if (dict->is_private)
    return arena_alloc(&dict->arena, size);
  if (!is_pooled(size))
    return mem_alloc(size);
  Spare *spare = dict->spares[size / SIZE_STEP];
  if (!spare)
    return arena_alloc(&dict->arena, size);
  dict->spares[size / SIZE_STEP] = spare->next;
  return (TermEntry *)spare;
}

ALWAYS_INLINE TermEntry *create(Dict *dict, const Key *key, bool is_plain) {
  TermEntry *entry = allocate(dict, entry_size(key->length, key->suffix_length));
  *entry = (TermEntry){.hash = key->hash,
                       .length = (uint32_t)key->length,
                       .suffix_length = (uint32_t)key->suffix_length,
                       .kind = key->kind,
                       .datatype = key->datatype,
                       .is_plain = is_plain};
  memcpy(entry->text, key->text, key->length);
  entry->text[key->length] = '\0';
  if (key->suffix_length) {
    memcpy(entry->text + key->length + 1, key->suffix, key->suffix_length);
    entry->text[key->length + 1 + key->suffix_length] = '\0';
  }
  if (!dict->is_private)
    dict_list_unreferenced(dict, entry);
  add(dict, entry);
  return entry;
}

static TermEntry *pin(Dict *overlay, Key key) {
  pthread_mutex_lock(&overlay->shared->lock);
  TermEntry *entry = find(overlay->shared, &key);
  if (entry)
    entry->pins++;
  pthread_mutex_unlock(&overlay->shared->lock);
  if (entry) {
    VEC_PUSH(overlay->pinned, entry);
    add(overlay, entry);
  }
  return entry;
}

ALWAYS_INLINE TermEntry *look_up(Dict *dict, const Key *key) {
  TermEntry *entry = find(dict, key);
  return entry || !dict->shared ? entry : pin(dict, *key);
}

ALWAYS_INLINE void set_hash(Key *key) {
  if (!key->length)
    key->text = "";
  uint64_t hash =
      keyed_hash_bytes(key->text, key->length) + key->kind + (uint64_t)key->datatype * 4;
  if (key->suffix_length)
    hash =
        keyed_hash_add(keyed_hash_add(hash, 0), keyed_hash_bytes(key->suffix, key->suffix_length));
  key->hash = (uint32_t)hash ? (uint32_t)hash : 1;
}

/* Inlined, so that each kind of term gets code of its own with the key in registers. */
ALWAYS_INLINE Term intern(Dict *dict, Key key) {
  set_hash(&key);
  TermEntry *entry = look_up(dict, &key);
  return (Term)(uintptr_t)(entry ? entry
                                 : create(dict, &key, needs_no_escape(key.text, key.length)));
}

Term dict_iri(Dict *dict, const char *iri, size_t length) {
  return intern(dict, (Key){.text = iri, .length = length, .kind = WEIR_IRI});
}

Term dict_find_iri(Dict *dict, const char *iri, size_t length) {
  Key key = {.text = iri, .length = length, .kind = WEIR_IRI};
  set_hash(&key);
  return (Term)(uintptr_t)look_up(dict, &key);
}

Term dict_iri_string(Dict *dict, const char *iri) {
  return dict_iri(dict, iri, strlen(iri));
}

Term dict_resolve(Dict *dict, Term term, const char *base) {
  if (!base || term_kind(term) != WEIR_IRI)
    return term;
  const char *text = term_entry(term)->text;
  size_t length = strlen(text);
  if (iri_is_absolute(text, length))
    return term;
  Buffer iri = {0};
  iri_resolve(&iri, base, text, length);
  Term resolved = dict_iri(dict, iri.bytes, iri.length);
  buffer_free(&iri);
  return resolved;
}

Term dict_blank(Dict *dict, const char *label, size_t length) {
  return intern(dict, (Key){.text = label, .length = length, .kind = WEIR_BLANK});
}

Term dict_literal(Dict *dict, const char *text, size_t length, Datatype datatype) {
  Term term = term_try_inline(text, length, datatype);
  return term ? term : intern(dict, (Key){text, NULL, length, 0, WEIR_LITERAL, datatype, 0});
}

Term dict_typed_literal(Dict *dict, const char *text, size_t length, const char *datatype,
                        size_t datatype_length) {
  Datatype known = datatype_of_iri(datatype, datatype_length);
  if (known != TYPE_OTHER)
    return dict_literal(dict, text, length, known);
  return intern(dict, (Key){text, datatype, length, datatype_length, WEIR_LITERAL, TYPE_OTHER, 0});
}

/* RFC 5646, 2.1.1: past the first subtag and before any singleton, a region is in capitals and a
 * script starts with one. */
static void set_usual_case(char *tag, size_t length) {
  bool after_singleton = false;
  for (size_t start = 0, end = 0; start < length; start = ++end) {
    while (end < length && tag[end] != '-')
      end++;
    size_t size = end - start;
    size_t capitals = !start || after_singleton ? 0 : size == 2 ? 2 : size == 4;
    for (size_t i = start; i < end; i++)
      if ((tag[i] | 32) >= 'a' && (tag[i] | 32) <= 'z')
        tag[i] = (char)(i - start < capitals ? tag[i] & ~32 : tag[i] | 32);
    after_singleton = after_singleton || size == 1;
  }
}

Term dict_language_literal(Dict *dict, const char *text, size_t length, const char *tag,
                           size_t tag_length) {
  char small[32];
  char *copy = tag_length <= sizeof small ? small : mem_alloc(tag_length);
  memcpy(copy, tag, tag_length);
  set_usual_case(copy, tag_length);
  Term term =
      intern(dict, (Key){text, copy, length, tag_length, WEIR_LITERAL, TYPE_LANG_STRING, 0});
  if (copy != small)
    mem_free(copy);
  return term;
}

Term dict_integer(Dict *dict, int64_t value) {
  if (value >= -INLINE_INTEGER_MAX && value <= INLINE_INTEGER_MAX)
    return term_inline_integer(value);
  char text[24];
  int length = snprintf(text, sizeof text, "%" PRId64, value);
  return dict_literal(dict, text, (size_t)length, TYPE_INTEGER);
}

Term dict_seconds(Dict *dict, WeirDuration duration) {
  Buffer text = {0};
  buffer_printf(&text, "PT%" PRId64 ".%06d", duration / WEIR_SECOND, (int)(duration % WEIR_SECOND));
  while (text.bytes[text.length - 1] == '0')
    text.length--;
  text.length -= text.bytes[text.length - 1] == '.';
  buffer_add_char(&text, 'S');
  Term term = dict_literal(dict, text.bytes, text.length, TYPE_DAY_TIME_DURATION);
  buffer_free(&text);
  return term;
}

Term dict_date_time(Dict *dict, WeirTime time) {
  if (time % WEIR_MILLISECOND == 0 && time >= TIME_MIN && time <= TIME_MAX)
    return term_inline_utc(time / WEIR_MILLISECOND);
  char text[TIME_TEXT_SIZE];
  return dict_literal(dict, text, time_format(time, text), TYPE_DATE_TIME);
}

static size_t add_base32(char *out, size_t length, uint64_t value) {
  do {
    out[length++] = "0123456789abcdefghijklmnopqrstuv"[value & 31];
    value >>= 5;
  } while (value);
  return length;
}

/* Readers put a document's labels in a scope, and no scoped label starts with 'z'. */
Term dict_fresh_blank(Dict *dict, uint64_t high, uint64_t low) {
  char label[32] = "z";
  size_t length = add_base32(label, 1, high);
  label[length++] = 'z';
  return dict_blank(dict, label, add_base32(label, length, low));
}

static Key key_of(const TermEntry *entry) {
  return (Key){entry->text, entry_suffix(entry), entry->length, entry->suffix_length,
               entry->kind, entry->datatype,     entry->hash};
}

Term dict_import(Dict *dict, Term foreign) {
  if (!term_has_entry(foreign))
    return foreign;
  Key key = key_of(term_entry(foreign));
  TermEntry *entry = look_up(dict, &key);
  return (Term)(uintptr_t)(entry ? entry : create(dict, &key, term_entry(foreign)->is_plain));
}

void dict_import_triples(Dict *dict, Triple *triples, size_t count) {
  for (size_t i = 0; i < count; i++)
    triples[i] = (Triple){dict_import(dict, triples[i].s), dict_import(dict, triples[i].p),
                          dict_import(dict, triples[i].o)};
}

bool dict_is_large(const Dict *dict) {
  return dict->mask >= CACHED_SLOTS;
}

void dict_prefetch(const Dict *dict, const TermEntry *foreign) {
  __builtin_prefetch(&dict->hashes[foreign->hash & dict->mask]);
  __builtin_prefetch((const void *)&dict->entries[foreign->hash & dict->mask]);
}

Term dict_find(Dict *dict, Term foreign) {
  if (!term_has_entry(foreign))
    return foreign;
  Key key = key_of(term_entry(foreign));
  return (Term)(uintptr_t)look_up(dict, &key);
}

void dict_list_unreferenced(Dict *dict, TermEntry *entry) {
  entry->is_listed = true;
  VEC_PUSH(dict->listed, entry);
}

/* Shifts later entries back over the gap, so that constant churn leaves no tombstones. */
static void remove_entry(Dict *dict, TermEntry *entry) {
  size_t gap = entry->hash & dict->mask;
  while (dict->hashes[gap] != entry->hash || dict->entries[gap] != entry)
    gap = (gap + 1) & dict->mask;
  for (size_t slot = (gap + 1) & dict->mask; dict->hashes[slot]; slot = (slot + 1) & dict->mask) {
    if (((slot - dict->hashes[slot]) & dict->mask) >= ((slot - gap) & dict->mask)) {
      dict->hashes[gap] = dict->hashes[slot];
      dict->entries[gap] = dict->entries[slot];
      gap = slot;
    }
  }
  dict->hashes[gap] = 0;
  dict->count--;
  size_t size = entry_size(entry->length, entry->suffix_length);
  dict->entry_bytes -= size;
  if (!is_pooled(size)) {
    mem_free(entry);
    return;
  }
  Spare *spare = (Spare *)entry;
  spare->next = dict->spares[size / SIZE_STEP];
  dict->spares[size / SIZE_STEP] = spare;
}

void dict_sweep(Dict *dict) {
  if (!dict->listed.count)
    return;
  lock_for_change(dict);
  size_t before = dict->count;
  VEC_EACH (entry, dict->listed) {
    if (&VEC_LAST(dict->listed) - entry >= SWEEP_AHEAD)
      dict_prefetch(dict, entry[SWEEP_AHEAD]);
    (*entry)->is_listed = false;
    if (!(*entry)->references && !(*entry)->pins)
      remove_entry(dict, *entry);
  }
  dict->listed.count = 0;
  dict->swept += before - dict->count;
  unlock_after_change(dict);
}

static void free_spare_chunks(Dict *dict) {
  ArenaCensus census = arena_census_start(&dict->arena);
  for (size_t slot = 0; slot <= dict->mask; slot++) {
    const TermEntry *entry = dict->hashes[slot] ? dict->entries[slot] : NULL;
    if (entry && is_pooled(entry_size(entry->length, entry->suffix_length)))
      *arena_census_mark(&census, entry) = true;
  }
  for (size_t size = 0; size < POOLED_SIZES; size++) {
    for (Spare **link = &dict->spares[size]; *link;) {
      if (*arena_census_mark(&census, *link))
        link = &(*link)->next;
      else
        *link = (*link)->next;
    }
  }
  arena_census_end(&dict->arena, &census);
}

void dict_shrink(Dict *dict) {
  dict_sweep(dict);
  if (dict->swept <= dict->mask / SLOTS_PER_SWEPT)
    return;
  dict->swept = 0;
  lock_for_change(dict);
  VEC_FREE(dict->listed);
  free_spare_chunks(dict);
  size_t slots = dict->mask + 1;
  while (slots > FIRST_SLOTS && slots / 8 > dict->count)
    slots /= 2;
  if (slots <= dict->mask)
    resize(dict, slots);
  unlock_after_change(dict);
}

size_t dict_count(const Dict *dict) {
  return dict->count;
}

size_t dict_bytes(const Dict *dict) {
  return dict->entry_bytes + (dict->mask + 1) * (sizeof(uint32_t) + sizeof(TermEntry *));
}

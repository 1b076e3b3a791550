/* The records that are retained. */
#include "engine/provenance/record.h"

/* A large record counts once more for each TERMS_PER_WEIGHT of its terms, so that the limit bounds
 * memory too. */
enum { PAGE_WORDS = 4096, PAGE_WEIGHT = 256, TERMS_PER_WEIGHT = 32 };

void archive_init(Archive *archive, Dict *dict, size_t limit) {
  *archive = (Archive){.dict = dict, .limit = limit};
  table_init(&archive->repeats, 1, sizeof(size_t));
}

void page_release(Dict *dict, Page *page) {
  if (--page->references)
    return;
  RECORDS_EACH (record, page->words, page->used) {
    term_release(dict, record->name);
    terms_release(dict, record->terms, record_term_count(record));
  }
  mem_free(page);
}

void archive_free(Archive *archive) {
  VEC_EACH (page, archive->pages)
    page_release(archive->dict, *page);
  VEC_FREE(archive->pages);
  table_free(&archive->repeats);
}

bool archive_claim_name(Archive *archive, Term name) {
  bool is_new = !term_entry(name)->is_marked;
  term_entry(name)->is_marked = true;
  if (!is_new)
    ++*(size_t *)table_payload(&archive->repeats,
                               table_insert(&archive->repeats, &name, &(bool){false}));
  return is_new;
}

void archive_drop_name(Archive *archive, const Record *record) {
  if (record->kind != RECORD_EVENT || term_kind(record->name) != WEIR_IRI)
    return;
  uint32_t id = table_find(&archive->repeats, &record->name);
  if (!id)
    term_entry(record->name)->is_marked = false;
  else if (!--*(size_t *)table_payload(&archive->repeats, id))
    table_remove(&archive->repeats, id);
}

static void drop_oldest(Archive *archive) {
  Page **pages = archive->pages.items, *oldest = pages[0];
  RECORDS_EACH (record, oldest->words, oldest->used)
    archive_drop_name(archive, record);
  archive->weight -= oldest->weight;
  memmove((void *)pages, (void *)(pages + 1), --archive->pages.count * sizeof(Page *));
  page_release(archive->dict, oldest);
}

static Page *page_with_room(Archive *archive, size_t words) {
  Page *page = archive->pages.count ? VEC_LAST(archive->pages) : NULL;
  if (page && page->used + words <= page->capacity && page->weight < PAGE_WEIGHT &&
      page->weight <= archive->limit / 8)
    return page;
  while (archive->pages.count &&
         archive->weight - archive->pages.items[0]->weight >= archive->limit)
    drop_oldest(archive);
  size_t capacity = words > PAGE_WORDS ? words : PAGE_WORDS;
  page = mem_alloc(sizeof *page + capacity * sizeof(uint64_t));
  *page = (Page){.references = 1, .capacity = capacity};
  VEC_PUSH(archive->pages, page);
  return page;
}

void archive_add(Archive *archive, const Record *record) {
  size_t words = record_words(record), terms = record_term_count(record);
  term_retain(record->name);
  terms_retain(record->terms, terms);
  Page *page = page_with_room(archive, words);
  memcpy(page->words + page->used, record, words * sizeof(uint64_t));
  page->used += words;
  page->weight += 1 + terms / TERMS_PER_WEIGHT;
  archive->weight += 1 + terms / TERMS_PER_WEIGHT;
}

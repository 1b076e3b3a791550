/* The journal: process provenance and posted accounts, as dated quads.
 *
 * An entry never changes once it is written, so a snapshot shares it. Only the entries of
 * statements that have ended are ever dropped. The journal has a dictionary of its own, so that it
 * leaves no trace in the engine's. */
#ifndef WEIR_ENGINE_PROVENANCE_JOURNAL_H
#define WEIR_ENGINE_PROVENANCE_JOURNAL_H

#include "engine/provenance/provenance.h"
#include "engine/provenance/record.h"
#include "engine/state.h"

typedef struct {
  Quad quad;
  WeirTime since;
} DatedQuad;

typedef struct {
  size_t references;
  uint64_t transient; /* the number of the thing with which it expires, or 0 */
  size_t count;
  DatedQuad quads[]; /* retained */
} Entry;

typedef VEC(Entry *) Entries;
typedef VEC(uint64_t) Numbers;

struct Provenance {
  char prefix[sizeof NS_WEIR "0123456789ab:"];
  char entity_prefix[sizeof NS_WEIR "0123456789ab:entity-"];
  const char *agent;
  WeirTime wall;
  bool is_stopped;

  Dict *dict;
  Entries entries;
  VEC(DatedQuad) draft;       /* of the entry that is being written */
  uint64_t statements, ends;  /* how many have been numbered. An end is a source, load or sink */
  Table described;            /* the hashes of streams and agents, which are described once */
  Numbers sources;            /* that have not ended */
  Table fed;                  /* their hashes */
  Numbers ended, ended_named; /* statements of subscriptions and of sets, oldest first */
  Table posted;               /* the quads of others' accounts */
  Table owners;               /* from an account to its agent */

  void (*follower)(void *data, const Quad *quad);
  void *follower_data;
  WeirStream *stream; /* weir:provenance, once something has named it */
  Quads news; /* for that stream: retained in the engine's dictionary; a zero ends an event */
  bool is_announcing;

  Lineage *lineage; /* NULL until a statement is traced */
};

struct ProvenanceSnapshot {
  WeirEngine *engine;
  Entries entries;
  Pages pages;
  size_t last_used; /* words of the last page, which may still grow */
};

static inline size_t snapshot_page_words(const ProvenanceSnapshot *snapshot, Page *const *page) {
  return page == &VEC_LAST(snapshot->pages) ? snapshot->last_used : (*page)->used;
}

/* The time of what is recorded now. */
WeirTime journal_now(const WeirEngine *engine);

/* Begins an entry in the engine's account, dated now. It is written with the scribe. */
void journal_open(WeirEngine *engine, Scribe *scribe);
void journal_close(WeirEngine *engine, Scribe *scribe, uint64_t transient);

/* Makes an entry of the draft. */
void journal_add_draft(WeirEngine *engine, uint64_t transient);
void entry_release(Dict *dict, Entry *entry);

/* True the first time that it is given the hash. */
bool journal_is_first(Provenance *provenance, uint64_t hash);

/* The caller, who is described on first use. */
Term journal_agent(WeirEngine *engine, Scribe *scribe);

/* A statement has ended. The entries of those that ended long ago are dropped. */
void journal_expire(Provenance *provenance, uint64_t transient, bool is_named);

/* Whether something listens to weir:provenance, and what is recorded now is news to it. */
bool news_is_wanted(const WeirEngine *engine);
void news_add(WeirEngine *engine, const Quad *quad);
void news_end_event(WeirEngine *engine);

/* Finds the statements that weir:provenance feeds, directly or through other streams. */
void news_find_readers(WeirEngine *engine);

#endif

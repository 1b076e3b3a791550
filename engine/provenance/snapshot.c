/* A snapshot shares the journal's entries and lineage's pages, neither of which changes. */
#include "engine/provenance/journal.h"
#include "engine/provenance/lineage.h"

ProvenanceSnapshot *provenance_snapshot(WeirEngine *engine) {
  const Provenance *provenance = engine->provenance;
  ProvenanceSnapshot *snapshot = MEM_NEW(ProvenanceSnapshot);
  snapshot->engine = engine;
  VEC_EACH (entry, provenance->entries) {
    (*entry)->references++;
    VEC_PUSH(snapshot->entries, *entry);
  }
  if (!provenance->lineage)
    return snapshot;
  VEC_EACH (page, provenance->lineage->archive.pages) {
    (*page)->references++;
    snapshot->last_used = (*page)->used;
    VEC_PUSH(snapshot->pages, *page);
  }
  return snapshot;
}

void provenance_snapshot_free(ProvenanceSnapshot *snapshot) {
  if (!snapshot)
    return;
  VEC_EACH (entry, snapshot->entries)
    entry_release(snapshot->engine->provenance->dict, *entry);
  VEC_EACH (page, snapshot->pages)
    page_release(snapshot->engine->dict, *page);
  VEC_FREE(snapshot->entries);
  VEC_FREE(snapshot->pages);
  mem_free(snapshot);
}

const char *provenance_snapshot_prefix(const ProvenanceSnapshot *snapshot) {
  return provenance_prefix(snapshot->engine);
}

typedef struct {
  QuadSink sink;
  void *data;
  WeirStatus status;
} Relay;

static void relay_quad(void *data, const Quad *quad) {
  Relay *relay = data;
  if (relay->status == WEIR_OK)
    relay->status = relay->sink(relay->data, quad);
}

WeirStatus provenance_snapshot_read(const ProvenanceSnapshot *snapshot, WeirTime time, Dict *dict,
                                    QuadSink sink, void *data) {
  const WeirEngine *engine = snapshot->engine;
  Relay relay = {sink, data, WEIR_OK};
  VEC_EACH (entry, snapshot->entries) {
    for (size_t i = 0; i < (*entry)->count && relay.status == WEIR_OK; i++) {
      const Quad *quad = &(*entry)->quads[i].quad;
      if ((*entry)->quads[i].since <= time)
        relay_quad(&relay, &(Quad){dict_import(dict, quad->s), dict_import(dict, quad->p),
                                   dict_import(dict, quad->o), dict_import(dict, quad->g)});
    }
  }
  Scribe scribe = {dict, provenance_prefix(engine), engine->options.vocabulary, relay_quad,
                   .data = &relay};
  VEC_EACH (page, snapshot->pages) {
    RECORDS_EACH (record, (*page)->words, snapshot_page_words(snapshot, page))
      if (record->time <= time && relay.status == WEIR_OK)
        record_describe(record, &scribe);
  }
  scribe_free(&scribe);
  return relay.status;
}

static WeirStatus collect(void *quads, const Quad *quad) {
  VEC_PUSH(*(Quads *)quads, *quad);
  return WEIR_OK;
}

Store *provenance_snapshot_store(const ProvenanceSnapshot *snapshot, WeirTime time, Dict *dict) {
  Quads quads = {0};
  Store *store = store_new(NULL);
  provenance_snapshot_read(snapshot, time, dict, collect, &quads);
  store_insert_all(store, quads.items, quads.count);
  VEC_FREE(quads);
  return store;
}

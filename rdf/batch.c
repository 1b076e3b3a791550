#include "rdf/batch.h"

WeirBatch *batch_new(const char *source) {
  WeirBatch *batch = MEM_NEW(WeirBatch);
  batch->terms = dict_new_private();
  batch->source = mem_string(source ? source : "");
  return batch;
}

void weir_batch_free(WeirBatch *batch) {
  if (!batch)
    return;
  terms_release(batch->importer, batch->imported.items, batch->imported.count);
  dict_free(batch->terms);
  mem_free(batch->source);
  VEC_FREE(batch->items);
  VEC_FREE(batch->triples);
  VEC_FREE(batch->errors);
  VEC_FREE(batch->imported);
  mem_free(batch);
}

size_t weir_batch_count(const WeirBatch *batch) {
  return batch->items.count;
}

const WeirError *weir_batch_error(const WeirBatch *batch, size_t item) {
  uint32_t error = batch->items.items[item].error;
  return error ? &batch->errors.items[error - 1] : NULL;
}

WeirTime weir_batch_time(const WeirBatch *batch, size_t item) {
  return batch->items.items[item].time;
}

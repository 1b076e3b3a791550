/* Looking keys up. Those that gather during one request go together in the next. */
#include "connect/federation.h"
#include "connect/follow/watcher.h"
#include "connect/system_time.h"
#include "rdf/write.h"

#define HEARTBEAT (250 * WEIR_MILLISECOND) /* the engine's thread has no timer for stale keys */

typedef struct {
  Draft draft; /* first, as the sink is given it */
  KeyIds ids;
  Table keys; /* entry n + 1 is the n-th */
  VEC(Term) terms;
  Buffer table;
} Batch;

static void add_key(Batch *batch, WantedKey *wanted) {
  size_t width = batch->draft.watcher->address.key_width;
  RecordReader reader = record_reader(wanted->terms.bytes, wanted->terms.length, batch->draft.dict);
  VEC_RESERVE(batch->terms, width);
  Term *key = batch->terms.items + batch->terms.count;
  batch->terms.count += width;
  get_terms(&reader, key, width);
  record_reader_free(&reader);
  buffer_free(&wanted->terms);
  buffer_add_char(&batch->table, '(');
  for (size_t i = 1; i < width; i++) {
    write_term(&batch->table, key[i]);
    buffer_add_char(&batch->table, ' ');
  }
  buffer_printf(&batch->table, "%zu)\n", batch->ids.count);
  bool is_new = false;
  table_insert(&batch->keys, key + 1, &is_new);
  VEC_PUSH(batch->ids, wanted->id);
}

/* Leaves the batch empty if none has come for a while. */
static void gather(Batch *batch) {
  Watcher *watcher = batch->draft.watcher;
  struct timespec until = timespec_of(steady_time() + HEARTBEAT);
  WantedKey taken[SERVICE_BATCH];
  size_t count = 0;
  pthread_mutex_lock(&watcher->exchange->lock);
  for (int waited = 0; !waited && !watcher->wanted.count && !watcher->is_cancelled;)
    waited = pthread_cond_timedwait(&watcher->changed, &watcher->exchange->lock, &until);
  for (size_t bytes = 0;
       count < watcher->wanted.count && count < SERVICE_BATCH && bytes < SERVICE_KEY_BYTES;
       count++) {
    taken[count] = watcher->wanted.items[count];
    bytes += taken[count].terms.length;
  }
  watcher->wanted.count -= count;
  if (count)
    memmove(watcher->wanted.items, watcher->wanted.items + count,
            watcher->wanted.count * sizeof(WantedKey));
  pthread_mutex_unlock(&watcher->exchange->lock);
  for (size_t i = 0; i < count; i++)
    add_key(batch, &taken[i]);
}

/* The row is the key's values, the other columns, and the key's number. That tells whose it is,
 * since an endpoint may give a literal back in another spelling. */
static WeirStatus add_row(void *data, const Term *row) {
  Batch *batch = data;
  const ServiceAddress *address = &batch->draft.watcher->address;
  const Term *others = row + address->key_width - 1;
  Term number = others[address->width];
  size_t key = number ? service_read_number(number, batch->ids.count)
                      : (size_t)table_find(&batch->keys, row) - 1;
  if (key < batch->ids.count)
    answer_put_row(&batch->draft.writer, key, 1, others, address->width);
  return WEIR_OK;
}

static void write_query(Batch *batch, Buffer *query) {
  const Watcher *watcher = batch->draft.watcher;
  size_t sent = watcher->address.key_width - 1;
  buffer_add_string(query, "SELECT * WHERE { VALUES (");
  for (size_t i = 0; i < sent; i++)
    buffer_printf(query, "?%s ", watcher->names[i]);
  buffer_printf(query, "?%s) {\n", watcher->names[sent + watcher->address.width]);
  buffer_add(query, batch->table.bytes, batch->table.length);
  buffer_add_string(query, "} ");
  buffer_add(query, watcher->pattern.text, watcher->pattern.length);
  buffer_add_string(query, " }");
}

static void ask(Batch *batch) {
  Draft *draft = &batch->draft;
  Watcher *watcher = draft->watcher;
  Buffer query = {0};
  write_query(batch, &query);
  ServiceCall call = draft_call(draft, &query, add_row);
  call.width += watcher->address.key_width;
  answer_put_head(&draft->writer, &watcher->address, ANSWER_WHOLE, NULL, batch->terms.items,
                  batch->ids.count);
  watcher->requests++;
  WeirError error;
  WeirStatus status = federation_ask(&watcher->remotes, &call, federation_scope(&call), &error);
  if (status == WEIR_OK) {
    watcher_succeed(watcher);
  } else {
    watcher_count_failure(watcher);
    record_writer_free(&draft->writer);
    draft->writer = record_writer();
    answer_put_head(&draft->writer, &watcher->address, watcher_failure_kind(watcher, status),
                    error.message, batch->terms.items, batch->ids.count);
  }
  draft_send(draft, &batch->ids, status != WEIR_OK);
  buffer_free(&query);
}

void watch_keys(Watcher *watcher) {
  while (!watcher->is_cancelled) {
    Batch batch = {.draft = draft_start(watcher)};
    table_init(&batch.keys, watcher->address.key_width - 1, 0);
    gather(&batch);
    if (batch.ids.count)
      ask(&batch);
    else
      exchange_wake(watcher->exchange);
    table_free(&batch.keys);
    VEC_FREE(batch.terms);
    buffer_free(&batch.table);
    draft_free(&batch.draft);
  }
}

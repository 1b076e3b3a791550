/* The librdf storage `weir`: a model whose statements are in a weir server's store.
 *
 * It caches nothing. Each change, or each transaction, is one update and so one tick. Statements
 * with no context are the default graph, and a context is the named graph of its URI. Functions
 * that librdf calls return 0 for success. */
#include <stdlib.h>

#include "connect/redland/nodes.h"
#include "connect/redland/session.h"

/* After librdf.h, which it needs. */
#include <rdf_storage_module.h>

enum { BATCH_BYTES = 1 << 20 };
enum { SUBJECT, PREDICATE, OBJECT, CONTEXT, PLACES };
static const char *const variables[PLACES] = {"s", "p", "o", "g"};

static Session *session_of(librdf_storage *storage) {
  return librdf_storage_get_instance(storage);
}

static int storage_init(librdf_storage *storage, const char *name, librdf_hash *options) {
  char *server = options ? librdf_hash_get(options, "server") : NULL;
  char *password = options ? librdf_hash_get(options, "password") : NULL;
  const char *url = server ? server : name && strstr(name, "://") ? name : getenv("WEIR_SERVER");
  Session *session =
      session_new(librdf_storage_get_world(storage), url && *url ? url : "http://127.0.0.1:8000",
                  password ? password : getenv("WEIR_TOKEN"));
  if (session)
    session->has_contexts = options && librdf_hash_get_as_boolean(options, "contexts") > 0;
  librdf_storage_set_instance(storage, session);
  librdf_free_memory(server);
  librdf_free_memory(password);
  if (options)
    librdf_free_hash(options);
  return !session;
}

static void storage_terminate(librdf_storage *storage) {
  session_free(session_of(storage));
}

static int storage_open(librdf_storage *storage, librdf_model *model) {
  (void)storage, (void)model;
  return 0;
}

static int storage_close(librdf_storage *storage) {
  (void)storage;
  return 0;
}

static void nodes_of(librdf_statement *statement, librdf_node *context,
                     librdf_node *nodes[PLACES]) {
  nodes[SUBJECT] = statement ? librdf_statement_get_subject(statement) : NULL;
  nodes[PREDICATE] = statement ? librdf_statement_get_predicate(statement) : NULL;
  nodes[OBJECT] = statement ? librdf_statement_get_object(statement) : NULL;
  nodes[CONTEXT] = context;
}

/* Writing */

static bool add_quad(Session *session, librdf_node *context, librdf_statement *statement) {
  Buffer *out = &session->pending;
  librdf_node *nodes[PLACES];
  nodes_of(statement, context, nodes);
  buffer_add_string(out, context ? "GRAPH " : "");
  const char *refusal = context ? node_write(out, context) : NULL;
  buffer_add_string(out, context ? "{ " : "");
  for (int place = SUBJECT; !refusal && place <= OBJECT; place++)
    refusal = node_write(out, nodes[place]);
  buffer_add_string(out, context ? "}\n" : ".\n");
  return !refusal || session_fail(session, refusal);
}

/* Ends the operation that began at `start`, or drops it. */
static int conclude(Session *session, size_t start, bool is_written, const char *end) {
  if (!is_written) {
    session->pending.length = start;
    return 1;
  }
  buffer_add_string(&session->pending, end);
  return !session->is_in_transaction && !session_flush(session);
}

static int change(librdf_storage *storage, const char *verb, librdf_node *context,
                  librdf_statement *statement) {
  Session *session = session_of(storage);
  size_t start = session->pending.length;
  buffer_printf(&session->pending, "%s DATA { ", verb);
  return conclude(session, start, add_quad(session, context, statement), "} ;\n");
}

static int add_in(librdf_storage *storage, librdf_node *context, librdf_statement *statement) {
  return change(storage, "INSERT", context, statement);
}

static int remove_in(librdf_storage *storage, librdf_node *context, librdf_statement *statement) {
  return change(storage, "DELETE", context, statement);
}

static int add_one(librdf_storage *storage, librdf_statement *statement) {
  return add_in(storage, NULL, statement);
}

static int remove_one(librdf_storage *storage, librdf_statement *statement) {
  return remove_in(storage, NULL, statement);
}

static int add_all_in(librdf_storage *storage, librdf_node *context, librdf_stream *stream) {
  Session *session = session_of(storage);
  while (!librdf_stream_end(stream)) {
    size_t start = session->pending.length;
    buffer_add_string(&session->pending, "INSERT DATA { ");
    bool is_written = true;
    for (;
         is_written && !librdf_stream_end(stream) && session->pending.length < start + BATCH_BYTES;
         librdf_stream_next(stream))
      is_written = add_quad(session, context, librdf_stream_get_object(stream));
    if (conclude(session, start, is_written, "} ;\n"))
      return 1;
  }
  return 0;
}

static int add_all(librdf_storage *storage, librdf_stream *stream) {
  return add_all_in(storage, NULL, stream);
}

static int remove_context(librdf_storage *storage, librdf_node *context) {
  Session *session = session_of(storage);
  size_t start = session->pending.length;
  buffer_add_string(&session->pending, context ? "DROP SILENT GRAPH " : "CLEAR DEFAULT");
  const char *refusal = context ? node_write(&session->pending, context) : NULL;
  return conclude(session, start, !refusal || session_fail(session, refusal), ";\n");
}

static int transaction_start(librdf_storage *storage) {
  Session *session = session_of(storage);
  bool was_open = session->is_in_transaction;
  session->is_in_transaction = true;
  return was_open;
}

static int transaction_commit(librdf_storage *storage) {
  Session *session = session_of(storage);
  bool was_open = session->is_in_transaction;
  session->is_in_transaction = false;
  return !was_open || !session_flush(session);
}

static int transaction_rollback(librdf_storage *storage) {
  session_of(storage)->pending.length = 0;
  return transaction_commit(storage);
}

/* Reading */

typedef struct {
  librdf_world *world;
  json_t *rows;
  size_t next;
  librdf_node *wanted[PLACES]; /* owned; NULL matches any */
  librdf_statement *statement; /* NULL at the end */
  librdf_node *context;
} Cursor;

static void free_node(librdf_node *node) {
  if (node)
    librdf_free_node(node);
}

static void cursor_clear(Cursor *cursor) {
  if (cursor->statement)
    librdf_free_statement(cursor->statement);
  free_node(cursor->context);
  cursor->statement = NULL;
  cursor->context = NULL;
}

/* A foreign blank node was asked for as a variable, so rows with others are skipped here. */
static int cursor_next(void *data) {
  Cursor *cursor = data;
  bool is_match = false;
  while (!is_match && cursor->next < json_array_size(cursor->rows)) {
    const json_t *row = json_array_get(cursor->rows, cursor->next++);
    librdf_node *nodes[PLACES];
    is_match = true;
    for (int place = 0; place < PLACES; place++) {
      librdf_node *wanted = cursor->wanted[place];
      nodes[place] = node_read(cursor->world, json_object_get(row, variables[place]));
      if (wanted && nodes[place])
        is_match &= librdf_node_equals(wanted, nodes[place]) != 0;
      else if (wanted)
        nodes[place] = librdf_new_node_from_node(wanted);
    }
    cursor_clear(cursor);
    cursor->statement = librdf_new_statement_from_nodes(cursor->world, nodes[SUBJECT],
                                                        nodes[PREDICATE], nodes[OBJECT]);
    cursor->context = nodes[CONTEXT];
  }
  if (!is_match)
    cursor_clear(cursor);
  return !is_match;
}

static int cursor_is_end(void *data) {
  return !((Cursor *)data)->statement;
}

static void *cursor_get(void *data, int what) {
  Cursor *cursor = data;
  return what == LIBRDF_STREAM_GET_METHOD_GET_CONTEXT ? (void *)cursor->context : cursor->statement;
}

static void *cursor_get_context(void *data, int what) {
  return what == LIBRDF_ITERATOR_GET_METHOD_GET_OBJECT ? ((Cursor *)data)->context : NULL;
}

static void cursor_free(void *data) {
  Cursor *cursor = data;
  cursor_clear(cursor);
  for (int place = 0; place < PLACES; place++)
    free_node(cursor->wanted[place]);
  json_decref(cursor->rows);
  mem_free(cursor);
}

static const char *add_place(Buffer *out, librdf_node *const *nodes, int place) {
  if (nodes[place] && !node_is_foreign(nodes[place]))
    return node_write(out, nodes[place]);
  buffer_printf(out, "?%s ", variables[place]);
  return NULL;
}

/* With no context it looks in the default graph and, if contexts are on, in all the others. */
static json_t *select_rows(Session *session, const char *columns, librdf_node *const *nodes) {
  Buffer triple = {0};
  Buffer query = {0};
  const char *refusal = NULL;
  for (int place = SUBJECT; !refusal && place <= OBJECT; place++)
    refusal = add_place(&triple, nodes, place);
  buffer_printf(&query, "SELECT %s { { ", columns);
  if (!nodes[CONTEXT])
    buffer_add(&query, triple.bytes, triple.length);
  if (!refusal && (nodes[CONTEXT] || session->has_contexts)) {
    buffer_add_string(&query, nodes[CONTEXT] ? "GRAPH " : "} UNION { GRAPH ");
    refusal = add_place(&query, nodes, CONTEXT);
    buffer_add_char(&query, '{');
    buffer_add(&query, triple.bytes, triple.length);
    buffer_add_char(&query, '}');
  }
  buffer_add_string(&query, "} }");
  if (refusal)
    session_fail(session, refusal);
  json_t *rows = refusal ? NULL : session_select(session, &query);
  buffer_free(&triple);
  buffer_free(&query);
  return rows;
}

/* Takes the rows. NULL if they are. */
static Cursor *cursor_new(Session *session, json_t *rows, librdf_node *const *nodes) {
  if (!rows)
    return NULL;
  Cursor *cursor = MEM_NEW(Cursor);
  *cursor = (Cursor){.world = session->world, .rows = rows};
  for (int place = 0; nodes && place < PLACES; place++)
    cursor->wanted[place] = nodes[place] ? librdf_new_node_from_node(nodes[place]) : NULL;
  cursor_next(cursor);
  return cursor;
}

static librdf_stream *find_in(librdf_storage *storage, librdf_statement *pattern,
                              librdf_node *context) {
  Session *session = session_of(storage);
  librdf_node *nodes[PLACES];
  nodes_of(pattern, context, nodes);
  Cursor *cursor = cursor_new(session, select_rows(session, "*", nodes), nodes);
  return cursor ? librdf_new_stream(session->world, cursor, cursor_is_end, cursor_next, cursor_get,
                                    cursor_free)
                : NULL;
}

static librdf_stream *find(librdf_storage *storage, librdf_statement *pattern) {
  return find_in(storage, pattern, NULL);
}

static librdf_stream *list_in(librdf_storage *storage, librdf_node *context) {
  return find_in(storage, NULL, context);
}

static librdf_stream *list(librdf_storage *storage) {
  return find_in(storage, NULL, NULL);
}

static int contains(librdf_storage *storage, librdf_statement *statement) {
  librdf_stream *stream = find(storage, statement);
  int is_found = stream && !librdf_stream_end(stream);
  if (stream)
    librdf_free_stream(stream);
  return is_found;
}

static int size(librdf_storage *storage) {
  json_t *rows = select_rows(session_of(storage), "(COUNT(*) AS ?n)", (librdf_node *[PLACES]){0});
  const char *count =
      json_string_value(json_object_get(json_object_get(json_array_get(rows, 0), "n"), "value"));
  int result = count ? (int)strtol(count, NULL, 10) : -1;
  json_decref(rows);
  return result;
}

static librdf_iterator *get_contexts(librdf_storage *storage) {
  Session *session = session_of(storage);
  Buffer query = {0};
  buffer_add_string(&query, "SELECT ?g { GRAPH ?g { } }");
  Cursor *cursor = cursor_new(session, session_select(session, &query), NULL);
  buffer_free(&query);
  return cursor ? librdf_new_iterator(session->world, cursor, cursor_is_end, cursor_next,
                                      cursor_get_context, cursor_free)
                : NULL;
}

static librdf_node *get_feature(librdf_storage *storage, librdf_uri *feature) {
  Session *session = session_of(storage);
  if (!feature ||
      strcmp((const char *)librdf_uri_as_string(feature), LIBRDF_MODEL_FEATURE_CONTEXTS) != 0)
    return NULL;
  const char *value = session->has_contexts ? "1" : "0";
  return librdf_new_node_from_typed_literal(session->world, (const unsigned char *)value, NULL,
                                            NULL);
}

static void fill_factory(librdf_storage_factory *factory) {
  factory->version = LIBRDF_STORAGE_INTERFACE_VERSION;
  factory->init = storage_init;
  factory->terminate = storage_terminate;
  factory->open = storage_open;
  factory->close = storage_close;
  factory->size = size;
  factory->add_statement = add_one;
  factory->add_statements = add_all;
  factory->remove_statement = remove_one;
  factory->contains_statement = contains;
  factory->serialise = list;
  factory->find_statements = find;
  factory->context_add_statement = add_in;
  factory->context_add_statements = add_all_in;
  factory->context_remove_statement = remove_in;
  factory->context_remove_statements = remove_context;
  factory->context_serialise = list_in;
  factory->find_statements_in_context = find_in;
  factory->get_contexts = get_contexts;
  factory->get_feature = get_feature;
  factory->transaction_start = transaction_start;
  factory->transaction_commit = transaction_commit;
  factory->transaction_rollback = transaction_rollback;
}

__attribute__((visibility("default"))) void
librdf_storage_module_register_factory(librdf_world *world);

void librdf_storage_module_register_factory(librdf_world *world) {
  librdf_storage_register_factory(world, "weir", "The store of a weir server", fill_factory);
}

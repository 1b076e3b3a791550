/* A plain Redland program that sets a pond's depth in a weir server's store.
 *
 *   cc examples/redland.c $(pkg-config --cflags --libs redland) -o build/set-depth
 *   REDLAND_MODULE_PATH=build build/set-depth http://127.0.0.1:8000 2.5
 */
#include <redland.h>
#include <stdio.h>

#define TEXT(string) ((const unsigned char *)(string))

/* With no depth it is a pattern. */
static librdf_statement *depth_statement(librdf_world *world, const char *depth) {
  librdf_uri *decimal = librdf_new_uri(world, TEXT("http://www.w3.org/2001/XMLSchema#decimal"));
  librdf_statement *statement = librdf_new_statement_from_nodes(
      world, librdf_new_node_from_uri_string(world, TEXT("http://example.org/pond")),
      librdf_new_node_from_uri_string(world, TEXT("http://example.org/depth")),
      depth ? librdf_new_node_from_typed_literal(world, TEXT(depth), NULL, decimal) : NULL);
  librdf_free_uri(decimal);
  return statement;
}

/* In a transaction, so that standing queries see one change and never a pond with no depth. */
static int set_depth(librdf_world *world, librdf_model *model, const char *depth) {
  librdf_statement *pattern = depth_statement(world, NULL);
  librdf_statement *statement = depth_statement(world, depth);
  librdf_stream *old = librdf_model_find_statements(model, pattern);
  int failed = !old || librdf_model_transaction_start(model);
  for (; !failed && !librdf_stream_end(old); librdf_stream_next(old))
    failed = librdf_model_remove_statement(model, librdf_stream_get_object(old));
  failed = failed || librdf_model_add_statement(model, statement) ||
           librdf_model_transaction_commit(model);
  if (old)
    librdf_free_stream(old);
  librdf_free_statement(statement);
  librdf_free_statement(pattern);
  return failed;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    (void)fprintf(stderr, "usage: %s SERVER DEPTH\n", argv[0]);
    return 2;
  }
  librdf_world *world = librdf_new_world();
  librdf_world_open(world);
  librdf_storage *storage = librdf_new_storage(world, "weir", argv[1], NULL);
  librdf_model *model = storage ? librdf_new_model(world, storage, NULL) : NULL;
  int failed = !model || set_depth(world, model, argv[2]);
  if (!storage)
    (void)fputs("librdf has no storage 'weir'; set REDLAND_MODULE_PATH\n", stderr);
  if (model)
    librdf_free_model(model);
  if (storage)
    librdf_free_storage(storage);
  librdf_free_world(world);
  return failed;
}

#include "cli/provenance_file.h"

#include "cli/commands.h"
#include "cli/dump.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "rdf/input.h"
#include "rdf/iri.h"

enum { ACCOUNT_FILE_BYTES_MAX = 64 << 20 };

static bool format_of(const char *path, GraphFormat *format) {
  size_t end = strlen(path) - (path_is_gzip(path) ? strlen(".gz") : 0);
  size_t start = end;
  while (start && path[start - 1] != '.')
    start--;
  *format = GRAPH_TRIG;
  return strcmp(path, "-") == 0 || (start && graph_format_find(path + start, end - start, format));
}

bool provenance_file_is_possible(const char *path) {
  if (format_of(path, &(GraphFormat){0}))
    return dump_is_possible(path);
  complain("--provenance '%s': its extension gives the syntax; use .trig, .nq, .ttl, .nt, .rdf or "
           ".jsonld",
           path);
  return false;
}

static void write_quad_to(void *data, const Quad *quad) {
  ProvenanceFile *file = data;
  graph_writer_add(file->writer, quad, file->failure.status ? NULL : &file->failure);
  output_spill(&file->out);
}

static WeirStatus write_recorded(void *file, const Quad *quad) {
  write_quad_to(file, quad);
  return WEIR_OK;
}

bool provenance_file_open(ProvenanceFile *file, const char *path, WeirEngine *engine) {
  GraphFormat format;
  if (!format_of(path, &format) || !output_open(&file->out, path))
    return false;
  file->writer = graph_writer_new(format, &file->out.text);
  provenance_offer_prefixes(file->writer, provenance_prefix(engine));
  Dict *terms = dict_new_private();
  ProvenanceSnapshot *recorded = provenance_snapshot(engine);
  provenance_snapshot_read(recorded, WEIR_NEVER, terms, write_recorded, file);
  provenance_snapshot_free(recorded);
  dict_free(terms);
  provenance_follow(engine, write_quad_to, file);
  return true;
}

bool provenance_file_flush(ProvenanceFile *file) {
  if (!file->writer)
    return true;
  graph_writer_break(file->writer);
  return output_flush(&file->out);
}

int provenance_file_close(ProvenanceFile *file, WeirEngine *engine, int status) {
  if (!file->writer)
    return status;
  provenance_follow(engine, NULL, NULL);
  graph_writer_finish(file->writer);
  graph_writer_free(file->writer);
  if (file->failure.status)
    print_error(&file->failure);
  return output_close(&file->out, file->failure.status ? STATUS_FAILED : status);
}

bool provenance_post_file(WeirEngine *engine, const char *argument) {
  NamedFile file = named_file_split(argument);
  const char *refusal = file.iri ? iri_argument_refusal(file.iri) : NULL;
  Buffer text = {0};
  WeirError error;
  WeirStatus status =
      refusal ? WEIR_BAD_INPUT : input_read_file(file.path, ACCOUNT_FILE_BYTES_MAX, &text, &error);
  if (status == WEIR_OK) {
    Buffer base = {0};
    iri_from_path(&base, file.path);
    Posting posting = {buffer_string(&text), text.length, file.path,
                       buffer_string(&base), file.iri,    syntax_of_path(file.path),
                       WEIR_NO_TIME};
    status = provenance_post(engine, &posting, &(Receipt){0}, &error);
    buffer_free(&base);
  }
  if (refusal)
    complain("--account '%s': %s", argument, refusal);
  else if (status != WEIR_OK)
    print_error(&error);
  buffer_free(&text);
  mem_free(file.iri);
  return status == WEIR_OK;
}

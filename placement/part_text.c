/* The text of a part for a weir node. Its streams and graphs get names that no other part has, so
 * parts on one server meet only through their links. */
#include <inttypes.h>

#include "base/hash.h"
#include "placement/layout.h"
#include "placement/sparql_text.h"
#include "rdf/write.h"

PartNames unit_names(const GlobalQuery *query, const Unit *unit) {
  PartNames names = {query, .id = ""};
  VEC_EACH (stream, unit->reads)
    terms_add(query->arena, &names.streams, *stream);
  VEC_EACH (stream, unit->emits)
    terms_add(query->arena, &names.streams, *stream);
  VEC_EACH (graph, unit->graphs)
    if (terms_have(&query->own_graphs, *graph))
      terms_add(query->arena, &names.graphs, *graph);
  return names;
}

const char *part_stream_iri(const PartNames *names, Term stream) {
  size_t index = terms_find(&names->streams, stream);
  if (index == names->streams.count)
    return term_entry(stream)->text;
  if (index < names->published.count && names->published.items[index])
    return names->published.items[index];
  return arena_printf(names->query->arena, NS_PART "%s/stream%zu", names->id, index + 1);
}

const char *part_graph_iri(const PartNames *names, Term graph) {
  size_t index = terms_find(&names->graphs, graph);
  return index == names->graphs.count
             ? term_entry(graph)->text
             : arena_printf(names->query->arena, NS_PART "%s/graph%zu", names->id, index + 1);
}

static void write_stream(void *names, Buffer *out, Term stream) {
  const char *iri = part_stream_iri(names, stream);
  write_iri(out, iri, strlen(iri));
}

static void write_graph(void *names, Buffer *out, Term graph) {
  const char *iri = part_graph_iri(names, graph);
  write_iri(out, iri, strlen(iri));
}

static void write_legend(Buffer *out, const PartNames *names) {
  VEC_EACH (stream, names->streams)
    if (strcmp(part_stream_iri(names, *stream), term_entry(*stream)->text) != 0)
      buffer_printf(out, "# <%s> stands for <%s>\n", part_stream_iri(names, *stream),
                    term_entry(*stream)->text);
  VEC_EACH (graph, names->graphs)
    buffer_printf(
        out, *graph == TERM_DEFAULT_GRAPH ? "# <%s> stands for %s\n" : "# <%s> stands for <%s>\n",
        part_graph_iri(names, *graph),
        *graph == TERM_DEFAULT_GRAPH ? "the default graph" : term_entry(*graph)->text);
}

const char *part_text(const PartNames *names, const NamedJobs *jobs, bool is_canonical) {
  Naming naming = {write_stream, write_graph, (void *)names,
                   terms_have(&names->graphs, TERM_DEFAULT_GRAPH), is_canonical};
  Buffer out = {0};
  if (!is_canonical)
    write_legend(&out, names);
  DataQuads data = {0};
  VEC_EACH (quad, *names->query->data)
    if (terms_have(&names->graphs, quad->g))
      VEC_PUSH(data, *quad);
  if (data.count) {
    write_data(&out, data.items, data.count, &naming);
    buffer_add_string(&out, " ;\n");
  }
  VEC_FREE(data);
  const Script *script = NULL;
  VEC_EACH (each, *jobs) {
    buffer_add_string(&out, each == jobs->items ? "" : " ;\n");
    if (!is_canonical && script != each->job->statement->script)
      write_prologue(&out, script = each->job->statement->script);
    buffer_add_char(&out, '\n');
    write_statement(&out, each->job, is_canonical ? "" : each->name, &naming);
  }
  buffer_add_char(&out, '\n');
  return arena_keep(names->query->arena, &out);
}

const char *digest_of_text(Arena *arena, const char *text) {
  return arena_printf(arena, "%012" PRIx64, hash_bytes(text, strlen(text), 0) >> 16);
}

static const char *digest_of_jobs(const PartNames *names, Job *const *jobs, size_t count) {
  NamedJobs all = {0};
  for (size_t i = 0; i < count; i++)
    ARENA_PUSH(names->query->arena, all, (NamedJob){jobs[i], ""});
  return digest_of_text(names->query->arena, part_text(names, &all, true));
}

const char *unit_digest(const GlobalQuery *query, const Unit *unit) {
  PartNames names = unit_names(query, unit);
  return digest_of_jobs(&names, unit->jobs.items, unit->jobs.count);
}

const char *gate_digest(const GlobalQuery *query, const Gate *gate, Term stream) {
  PartNames names = {query, "", .streams = {&stream, 1, 1}};
  return digest_of_jobs(&names, gate->tests.items, gate->tests.count);
}

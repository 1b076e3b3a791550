#include "cli/wiring.h"

#include <string.h>

#include "base/suggest.h"
#include "cli/messages.h"
#include "cli/spelling.h"
#include "connect/url_label.h"
#include "dialects/languages.h"
#include "engine/inspect.h"
#include "rdf/vocab.h"

#define DEFAULT_STREAM NS_WEIR "input"

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static const char *add_feed(Feeds *feeds, NamedFile file) {
  VEC_PUSH(*feeds, (Feed){.file = {file.iri, url_label(file.path)}, .place = file.path});
  return NULL;
}

const char *feeds_take_file(void *feeds, const char *value) {
  if (ends_with(value, ".rq") || ends_with(value, ".ru") || ends_with(value, ".sparql") ||
      language_of_path(value) != LANGUAGE_SPARQL)
    return "a bare file is a stream of events; give statements with --query or --rules";
  return add_feed(feeds, (NamedFile){.path = value});
}

const char *feeds_take_stream(void *feeds, const char *value) {
  NamedFile file = named_file_split(value);
  return file.iri ? add_feed(feeds, file) : "expected IRI=FILE";
}

void feeds_free(Feeds *feeds) {
  VEC_EACH (feed, *feeds) {
    mem_free(feed->file.iri);
    mem_free((char *)feed->file.path);
  }
  VEC_FREE(*feeds);
}

static WeirStreamInfo info_of(const WeirStream *stream) {
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  return info;
}

static bool op_sees_every_stream(const Op *op);

static bool expr_sees_every_stream(const Expr *expr) {
  bool sees = expr->kind == EXPR_EXISTS && op_sees_every_stream(expr->pattern);
  for (size_t i = 0; i < expr->arg_count && !sees; i++)
    sees = expr_sees_every_stream(expr->args[i]);
  return sees;
}

/* STREAM ?s does, and so does GRAPH ?g outside a STREAM block. */
static bool op_sees_every_stream(const Op *op) {
  if (op->kind == OP_STREAM)
    return atom_is_variable(op->source.stream);
  bool sees = (op->kind == OP_GRAPH && atom_is_variable(op->name)) ||
              (op->expr && expr_sees_every_stream(op->expr));
  for (size_t i = 0; i < op->input_count && !sees; i++)
    sees = op_sees_every_stream(op->inputs[i]);
  return sees;
}

static bool sees_every_stream(const WeirProgram *program) {
  for (size_t i = 0; i < weir_program_count(program); i++) {
    const Op *where = statement_algebra(weir_program_statement(program, i))->where;
    if (where && op_sees_every_stream(where))
      return true;
  }
  return false;
}

/* Counts the streams that statements name, and sets *last. Those that rules feed as well count
 * only if there are no others. */
static size_t count_inputs(const WeirEngine *engine, WeirStream **last) {
  size_t counts[2] = {0};
  WeirStream *found[2] = {0};
  for (size_t i = 0; i < weir_engine_stream_count(engine); i++) {
    WeirStream *stream = weir_engine_stream_at(engine, i);
    WeirStreamInfo info = info_of(stream);
    if (info.is_read && strcmp(info.iri, NS_WEIR "late") != 0 &&
        strcmp(info.iri, NS_WEIR "provenance") != 0) {
      counts[info.is_emitted]++;
      found[info.is_emitted] = stream;
    }
  }
  *last = found[!counts[0]];
  return counts[!counts[0]];
}

bool wiring_needs_input(const WeirEngine *engine, const WeirProgram *program) {
  WeirStream *last = NULL;
  return count_inputs(engine, &last) || sees_every_stream(program);
}

static WeirStream *stream_of_bare_files(WeirEngine *engine, const WeirProgram *program) {
  WeirStream *only = NULL;
  /* Rules over GRAPH ?g that emit a stream and read it again do not mean it as their input. */
  if (count_inputs(engine, &only) == 1 && !(info_of(only).is_emitted && sees_every_stream(program)))
    return only;
  return weir_engine_stream(engine, DEFAULT_STREAM);
}

static void *find_read_stream(const void *engine, const char *iri) {
  for (size_t i = 0; i < weir_engine_stream_count(engine); i++) {
    WeirStreamInfo info = info_of(weir_engine_stream_at(engine, i));
    if (info.is_read && strcmp(info.iri, iri) == 0)
      return weir_engine_stream_at(engine, i);
  }
  return NULL;
}

/* The last part of the IRI of a stream that is read, or NULL if none is near the name. */
static const char *nearest_stream(const WeirEngine *engine, const char *name) {
  Suggestion suggestion = suggestion_start(name, strlen(name));
  for (size_t i = 0; i < weir_engine_stream_count(engine); i++) {
    WeirStreamInfo info = info_of(weir_engine_stream_at(engine, i));
    const char *last = info.iri + strlen(info.iri);
    while (last > info.iri && !strchr("/#:", last[-1]))
      last--;
    if (info.is_read && strcmp(last, name) != 0)
      suggestion_consider(&suggestion, last);
  }
  return suggestion.best;
}

static WeirStream *stream_named(WeirEngine *engine, const WeirProgram *program, const char *name) {
  const Script *tried = NULL;
  for (size_t i = 0; i < weir_program_count(program); i++) {
    const Script *script = statement_algebra(weir_program_statement(program, i))->script;
    WeirStream *found =
        script == tried ? NULL : spelling_find(script, name, find_read_stream, engine);
    if (found)
      return found;
    tried = script;
  }
  const char *refusal = iri_argument_refusal(name);
  const char *nearest = refusal ? nearest_stream(engine, name) : NULL;
  if (nearest)
    complain("--stream '%s': no statement reads a stream of this name, but one reads '%s'", name,
             nearest);
  else if (refusal)
    complain("--stream '%s': no statement reads a stream of this name; %s", name, refusal);
  return refusal ? NULL : weir_engine_stream(engine, name);
}

static void warn_of_loose_ends(const WeirEngine *engine, const WeirProgram *program,
                               const Feeds *feeds) {
  bool reads_all = sees_every_stream(program) || !weir_program_count(program);
  for (size_t i = 0; i < weir_engine_stream_count(engine); i++) {
    const WeirStream *stream = weir_engine_stream_at(engine, i);
    const char *path = NULL;
    VEC_EACH (feed, *feeds)
      path = feed->stream == stream ? feed->file.path : path;
    WeirStreamInfo info = info_of(stream);
    if (info.is_read && !info.is_emitted && !path)
      caution("nothing feeds the stream <%s>; give it a file with --stream '%s=FILE'", info.iri,
              info.iri);
    if (!info.is_read && !reads_all && path)
      caution("no statement reads the stream <%s>, which '%s' feeds", info.iri, path);
  }
}

bool wiring_connect(WeirEngine *engine, const WeirProgram *program, Feeds *feeds) {
  VEC_EACH (feed, *feeds) {
    feed->stream = feed->file.iri ? stream_named(engine, program, feed->file.iri)
                                  : stream_of_bare_files(engine, program);
    if (!feed->stream)
      return false;
  }
  warn_of_loose_ends(engine, program, feeds);
  return true;
}

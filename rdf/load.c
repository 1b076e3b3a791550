#include "rdf/load.h"

#include "base/breach.h"
#include "base/error.h"
#include "rdf/chars.h"
#include "rdf/input.h"
#include "rdf/iri.h"
#include "rdf/markup.h"
#include "rdf/turtle.h"

enum { TRIPLES_HELD = 256, SNIFFED_LENGTH = 1024 };

typedef struct {
  LoadOptions options;
  TurtleParser *parser; /* NULL until the syntax is known */
  BreachMark mark;
  Buffer held; /* the start of the text until then; all of it for markup */
} Loader;

WeirSyntax syntax_of_path(const char *path) {
  static const struct {
    const char *extension;
    WeirSyntax syntax;
  } known[] = {{".ttl", WEIR_TURTLE}, {".trig", WEIR_TRIG},     {".nt", WEIR_NTRIPLES},
               {".nq", WEIR_NQUADS},  {".nquads", WEIR_NQUADS}, {".rdf", WEIR_RDFXML},
               {".html", WEIR_RDFA},  {".htm", WEIR_RDFA},      {".xhtml", WEIR_RDFA}};
  size_t length = strlen(path);
  if (length > 3 && same_in_any_case(path + length - 3, ".gz", 3))
    length -= 3;
  for (size_t i = 0; i < COUNT_OF(known); i++) {
    size_t size = strlen(known[i].extension);
    if (length >= size && same_in_any_case(path + length - size, known[i].extension, size))
      return known[i].syntax;
  }
  return WEIR_SYNTAX_GUESS;
}

static bool holds(const char *text, size_t length, const char *word) {
  size_t size = strlen(word);
  for (size_t i = 0; i + size <= length; i++)
    if (same_in_any_case(text + i, word, size))
      return true;
  return false;
}

/* An IRI holds no white space, so a '<' that meets some before its '>' opens a tag. */
WeirSyntax syntax_of_text(const char *text, size_t length) {
  length = length < SNIFFED_LENGTH ? length : SNIFFED_LENGTH;
  size_t start = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  while (start < length && char_is_space((unsigned char)text[start]))
    start++;
  if (length - start < 2 || text[start] != '<')
    return WEIR_SYNTAX_GUESS;
  size_t end = start;
  while (end < length && text[end] != '>' && !char_is_space((unsigned char)text[end]))
    end++;
  bool is_tag = end < length && text[end] != '>' && !memchr(text + start, '/', end - start);
  if (!is_tag && text[start + 1] != '!' &&
      !holds(text + start, end - start + (end < length), "<html>"))
    return WEIR_SYNTAX_GUESS;
  return holds(text, length, "<html") || holds(text, length, "<!doctype html") ? WEIR_RDFA
                                                                               : WEIR_RDFXML;
}

static WeirStatus send_triples(Loader *loader) {
  TurtleParser *parser = loader->parser;
  Term graph = parser->graph ? parser->graph : TERM_DEFAULT_GRAPH;
  WeirStatus status = WEIR_OK;
  if (loader->options.line)
    *loader->options.line = parser->line;
  for (size_t i = 0; i < parser->triples.count && status == WEIR_OK; i++) {
    const Triple *triple = &parser->triples.items[i];
    status =
        loader->options.sink(loader->options.data, &(Quad){triple->s, triple->p, triple->o, graph});
  }
  parser->triples.count = 0;
  return status;
}

static WeirStatus parse(Loader *loader, WeirError *error) {
  for (;;) {
    TurtleEvent event = turtle_next(loader->parser);
    if (event == TURTLE_MORE || event == TURTLE_END)
      return WEIR_OK;
    if (event == TURTLE_ERROR) {
      if (error)
        *error = loader->parser->error;
      return loader->parser->error.status;
    }
    WeirStatus status = send_triples(loader);
    if (status != WEIR_OK)
      return status;
  }
}

static WeirStatus check_memory(const Loader *loader, WeirStatus status, WeirError *error) {
  if (status != WEIR_OK || breach_of_memory(loader->mark, error) == WEIR_OK)
    return status;
  error_place(error, loader->options.name, loader->parser ? loader->parser->line : 0, 0);
  return WEIR_LIMIT;
}

static WeirStatus parse_chunk(Loader *loader, const char *bytes, size_t length, WeirError *error) {
  WeirStatus status = WEIR_OK;
  for (size_t done = 0; done < length && status == WEIR_OK; done += TURTLE_SLICE) {
    turtle_push(loader->parser, bytes + done,
                length - done < TURTLE_SLICE ? length - done : TURTLE_SLICE);
    status = check_memory(loader, parse(loader, error), error);
  }
  return status;
}

static WeirStatus add_chunk(Loader *loader, const char *bytes, size_t length, bool is_last,
                            WeirError *error) {
  LoadOptions *options = &loader->options;
  Buffer *held = &loader->held;
  bool must_hold = !loader->parser || syntax_is_markup(options->syntax);
  if (must_hold && (held->length || !is_last)) {
    buffer_add(held, bytes, length);
    bytes = buffer_string(held);
    length = held->length;
  }
  if (!loader->parser) {
    if (length < SNIFFED_LENGTH && !is_last)
      return WEIR_OK;
    if (options->syntax == WEIR_SYNTAX_GUESS)
      options->syntax = syntax_of_text(bytes, length);
    loader->parser =
        turtle_new(options->syntax, options->name, options->base, options->scope, options->dict);
    loader->parser->triples_max = TRIPLES_HELD;
  }
  if (syntax_is_markup(options->syntax))
    return is_last || length > limit_of(LIMIT_MARKUP_SIZE)
               ? markup_read(bytes, length, options, &loader->parser->lexer.names, error)
               : WEIR_OK;
  WeirStatus status = parse_chunk(loader, bytes, length, error);
  if (status != WEIR_OK || !is_last)
    return status;
  turtle_finish(loader->parser);
  return parse(loader, error);
}

static void free_loader(Loader *loader) {
  turtle_free(loader->parser);
  buffer_free(&loader->held);
}

WeirStatus load_text(const char *text, size_t length, const LoadOptions *options,
                     WeirError *error) {
  Loader loader = {.options = *options, .mark = breach_mark()};
  WeirStatus status = check_memory(&loader, add_chunk(&loader, text, length, true, error), error);
  free_loader(&loader);
  return status;
}

WeirStatus load_file(const char *path, const LoadOptions *options, WeirError *error) {
  Loader loader = {.options = *options, .mark = breach_mark()};
  bool is_standard_input = strcmp(path, "-") == 0;
  Buffer base = {0};
  if (!options->name)
    loader.options.name = is_standard_input ? "<stdin>" : path;
  if (options->syntax == WEIR_SYNTAX_GUESS)
    loader.options.syntax = syntax_of_path(path);
  if (!options->base && !is_standard_input) {
    iri_from_path(&base, path);
    loader.options.base = buffer_string(&base);
  }
  Input *input = NULL;
  WeirStatus status = input_open(path, &input, error);
  while (status == WEIR_OK && !input_has_ended(input)) {
    const char *bytes = NULL;
    size_t length = 0;
    status = input_read(input, &bytes, &length, error);
    if (status == WEIR_OK)
      status = add_chunk(&loader, bytes, length, input_has_ended(input), error);
    status = check_memory(&loader, status, error);
  }
  input_close(input);
  free_loader(&loader);
  buffer_free(&base);
  return status;
}

/* Reading whole documents of static data, in any syntax. */
#ifndef WEIR_RDF_LOAD_H
#define WEIR_RDF_LOAD_H

#include "rdf/dict.h"
#include "weir/reader.h"

/* A status other than WEIR_OK stops the reading, and is returned by it. */
typedef WeirStatus (*QuadSink)(void *data, const Quad *quad);

typedef struct {
  WeirSyntax syntax; /* WEIR_SYNTAX_GUESS goes by the file's name, then by its content */
  const char *name;  /* for errors; NULL takes the path */
  const char *base;  /* NULL takes a file's own IRI, and leaves a text's IRIs as written */
  uint64_t scope;    /* documents with different scopes share no blank node */
  Dict *dict;        /* where the terms are made; the sink must not sweep it */
  QuadSink sink;
  void *data;
  unsigned *line; /* if not NULL: where the statement of the sink's quad starts, if that is known */
} LoadOptions;

/* Both stop at the first error. A file may be gzipped; "-" is standard input. */
WeirStatus load_file(const char *path, const LoadOptions *options, WeirError *error);
WeirStatus load_text(const char *text, size_t length, const LoadOptions *options, WeirError *error);

/* By the extension, ignoring ".gz"; WEIR_SYNTAX_GUESS if it says nothing. */
WeirSyntax syntax_of_path(const char *path);

/* WEIR_RDFXML or WEIR_RDFA if the text starts like one of them, else WEIR_SYNTAX_GUESS. */
WeirSyntax syntax_of_text(const char *text, size_t length);

#endif

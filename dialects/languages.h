/* The small languages, which become weir's SPARQL before anything else sees them. */
#ifndef WEIR_DIALECTS_LANGUAGES_H
#define WEIR_DIALECTS_LANGUAGES_H

#include "base/vec.h"
#include "dialects/translate.h"

typedef enum { LANGUAGE_SPARQL, LANGUAGE_PASN, LANGUAGE_SMC, LANGUAGE_AQL } Language;

/* By the extension of the source's file, or else by its first words. */
Language language_of(const WeirSource *source);

/* LANGUAGE_SPARQL unless the extension is another's. */
Language language_of_path(const char *path);

typedef struct {
  uint64_t name, content; /* hashes */
} KnownComponent;
typedef VEC(KnownComponent) KnownComponents;

/* What the texts of one registration share. All zero is a valid start. */
typedef struct {
  const char *base; /* of the names of streams and attributes; NULL takes each source's own */
  WarningSink warn; /* may be NULL */
  void *data;
  KnownComponents components; /* an equal one is left out; the caller frees the array */
} LanguageContext;

/* Appends the statements that a text in a small language stands for, or nothing on failure. */
WeirStatus language_translate(const WeirSource *source, LanguageContext *context, Buffer *out,
                              WeirError *error);

#endif

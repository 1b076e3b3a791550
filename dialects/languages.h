/* The small languages, which become weir's SPARQL before anything else sees them. */
#ifndef WEIR_DIALECTS_LANGUAGES_H
#define WEIR_DIALECTS_LANGUAGES_H

#include "dialects/expectations.h"
#include "dialects/schemas.h"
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

/* Another text in a small language, whose definitions and components a text may name. */
typedef struct {
  WeirSource source; /* borrowed */
  bool is_used;      /* set by the translation */
} KnownText;
typedef VEC(KnownText) KnownTexts;

/* Rules that other texts may have too, as a text of their own. Both members are owned. */
typedef struct {
  char *name;
  Buffer text;
} SharedPart;
typedef VEC(SharedPart) SharedParts;

/* What the texts of one registration share. All zero is a valid start. */
typedef struct {
  const char *base;  /* of the names of streams and attributes; NULL takes each source's own */
  const char *agent; /* as whom the texts run; NULL for an owner */
  WarningSink warn;  /* may be NULL */
  void *data;
  Expectations *expected;     /* is added to; may be NULL */
  KnownComponents components; /* an equal one is left out */
  KnownTexts library;
  bool may_show_nothing; /* other texts may show its definitions */
  bool is_served;        /* readers ask for its results at any time */
  bool is_subscription;  /* it is to report through one statement */
  bool is_placed;        /* a planner is to see through the statements */
  bool splits_parts;     /* rules go to `parts`, and no longer into the translation */
  SharedParts parts;
  AttributeLookup declared; /* by a catalogue */
  AttributeLookup seen;     /* in events. The stream "" is any that annotations may choose */
  bool can_wait;            /* the text will be translated again once `seen` knows more */
  VEC(char *) awaited;      /* the streams that it then waits for; owned */
  /* The text is from a database that weir's first release wrote. Its stored state and the names of
   * its parts fit only that release's statements, so it gets those, to the letter. */
  bool is_first_edition;
} LanguageContext;

void language_context_free(LanguageContext *context);

/* Appends the statements that a text in a small language stands for, or nothing on failure. */
WeirStatus language_translate(const WeirSource *source, LanguageContext *context, Buffer *out,
                              WeirError *error);

#endif

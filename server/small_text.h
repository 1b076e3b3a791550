/* A command's text in a small language.
 *
 * What its translation takes from the server is written into the command's `dataset`, under the
 * names below. So the command alone gives the same statements again, from a log or a checkpoint. */
#ifndef WEIR_SERVER_SMALL_TEXT_H
#define WEIR_SERVER_SMALL_TEXT_H

#include "dialects/languages.h"
#include "server/command.h"
#include "sparql/parser.h"

#define SMALL_SERVED "served" /* its value is the base. Older databases have none of these */
#define SMALL_MODE "mode"
#define SMALL_PART "part"   /* the name of a set that holds some of its rules */
#define SMALL_TEXT "text: " /* and a set's name: that set's text, whose definitions it uses */
#define SMALL_PAST "past"   /* it starts in the past for its windows' sake, and not by request */
#define SMALL_EDITION "edition" /* texts without it get the statements of weir's first release */
#define SMALL_DECLARED "declared: " /* and a stream: one of its attributes, from the catalogue */
#define SMALL_SEEN "seen: "         /* the same, from its events */
#define SMALL_AWAITS "awaits"       /* a stream whose first events are to give its attributes */

/* `kind` is SMALL_DECLARED or SMALL_SEEN. Both return the field with that index, or NULL. The
 * second first adds `iri` as that, unless it is NULL or the command has the field. */
const char *small_attribute_at(const Form *fields, const char *kind, const char *stream,
                               size_t index);
const char *small_note_attribute(Command *command, const char *kind, const char *stream,
                                 size_t index, const char *iri);

/* Borrowed from the command. */
WeirSource small_source(const Command *command);

/* As the command's fields say. Free it with language_context_free. */
LanguageContext small_context(const Command *command);

/* Translates and parses. */
WeirStatus small_parse(const WeirSource *source, LanguageContext *context,
                       const ParseOptions *options, Script **out, WeirError *error);

#endif

/* Reading one text in parts, on several threads.
 *
 * A fork starts somewhere ahead of its reader, on a guess. If both have the same fingerprint at one
 * place in the text, they would make the same of all that follows, and the fork can take over. */
#ifndef WEIR_RDF_READER_FORK_H
#define WEIR_RDF_READER_FORK_H

#include "rdf/text_window.h"
#include "weir/reader.h"

/* A fork must read this much before that place, because errors look back so far. */
enum { FORK_RUN_UP = TEXT_LOOKBACK };

/* How many blank nodes without a label it has read. Their labels are made from this count. */
uint64_t reader_anonymous_count(const WeirReader *reader);

/* It has the reader's options and prefixes, and expects the start of a statement on `line`, after
 * so many nodes without a label. Returns NULL for a syntax that cannot be read in parts. */
WeirReader *reader_fork(const WeirReader *reader, unsigned line, uint64_t anonymous_count);

/* Covers all that decides what it makes of further text. 0 if it is within a statement, or holds
 * something that a fork cannot have. Items that are finished are not part of it. */
uint64_t reader_fingerprint(const WeirReader *reader);

#endif

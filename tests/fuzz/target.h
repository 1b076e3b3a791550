/* A fuzz target takes any bytes, and aborts if the program breaks a promise on them. */
#ifndef WEIR_TESTS_FUZZ_TARGET_H
#define WEIR_TESTS_FUZZ_TARGET_H

#include <stdint.h>

#include "base/buffer.h"
#include "server/options.h"
#include "sparql/parse/lexer.h"

typedef void (*FuzzTarget)(Slice input);

void fuzz_rdf(Slice input);
void fuzz_sparql(Slice input);
void fuzz_languages(Slice input);
void fuzz_tables(Slice input);
void fuzz_messages(Slice input);
void fuzz_server(Slice input);
void fuzz_stored(Slice input);

/* Sets the process up for the target of that name. Exits if there is none. */
FuzzTarget target_start(const char *name);

#define REQUIRE(test) ((test) ? (void)0 : promise_broken(#test, __FILE__, __LINE__))
_Noreturn void promise_broken(const char *test, const char *file, int line);
void require_same(Buffer *one, Buffer *other);

/* Takes the first byte, by which a target picks its options; 0 if there is none. */
unsigned take_choice(Slice *input);

/* Takes what comes before the next byte 0x1e, and that byte. */
Slice take_part(Slice *input);

/* Takes from 1 to `longest` bytes, as a block of their own, so that a read past them is seen. */
Buffer take_chunk(Slice *input, uint64_t *random, size_t longest);

/* Appends a line for each item of the batch, which may be NULL, and frees it. */
void describe_batch(WeirBatch *batch, Buffer *out);

/* Registers the statements, if they are taken, and runs some data and events through them. */
void run_statements(const WeirSource *source, WeirEngineOptions options);

/* For a server that may fetch nothing, and is quick to refuse. */
ServerOptions small_server_options(void);

/* Appends an input for fuzz_stored: a checkpoint and a log, made with the rules and events. */
void stored_record(Slice rules, Slice events, Buffer *out);

#endif

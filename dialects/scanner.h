/* The tokens and the errors of the small languages: PASN-QL, state components and AQL.
 *
 * The first error is kept, and from then on every token is the end of the text. So a parser needs
 * no error paths: its loops run out, and its caller looks at `status`. */
#ifndef WEIR_DIALECTS_SCANNER_H
#define WEIR_DIALECTS_SCANNER_H

#include "base/arena.h"
#include "base/vec.h"
#include "dialects/translate.h"

typedef enum { WORD_END, WORD_NAME, WORD_NUMBER, WORD_STRING, WORD_SIGN } WordKind;

typedef struct {
  WordKind kind;
  const char *text; /* in the arena; a string's has no quotes or escapes */
  size_t offset;
} Word;

typedef struct {
  const WeirSource *source;
  size_t at, end;      /* what is still to be read */
  size_t previous_end; /* of the last word taken */
  Word next;
  Arena arena;
  WeirStatus status;
  WeirError *error;
  WarningSink warn; /* may be NULL */
  void *warn_data;
} Scanner;

/* Lists and strings that live in the scanner's arena. */
#define LIST_PUSH(scanner, list, ...) ARENA_PUSH(&(scanner)->arena, list, __VA_ARGS__)
#define scan_format(scanner, ...) arena_printf(&(scanner)->arena, __VA_ARGS__)
#define scan_keep(scanner, text) arena_keep(&(scanner)->arena, text)

/* Goes on to read the bytes start..end of the source. */
void scan_range(Scanner *scanner, size_t start, size_t end);

/* Reads another source from its start, with no warnings, until scan_leave is given the result. */
Scanner scan_enter(Scanner *scanner, const WeirSource *source);
void scan_leave(Scanner *scanner, const Scanner *before);

static inline bool scan_goes_on(const Scanner *scanner) {
  return scanner->next.kind != WORD_END;
}

Word scan_take(Scanner *scanner);

/* The word that comes `count` after the next one. */
Word scan_peek(Scanner *scanner, size_t count);

/* These compare the next word with a sign, or with a keyword in any case. */
bool scan_sees(const Scanner *scanner, const char *text);
bool scan_accept(Scanner *scanner, const char *text);
void scan_expect(Scanner *scanner, const char *text);

/* `what` completes "expected". */
void scan_expected(Scanner *scanner, const char *what);
Word scan_word(Scanner *scanner, WordKind kind, const char *what);

/* A name, or any text in quotes. */
Word scan_name(Scanner *scanner, const char *what);

/* The index of the word among the choices, which end with NULL; 0 after an error. */
size_t scan_choose(Scanner *scanner, Word word, const char *const *choices, const char *what);

enum { SCAN_COUNT_MAX = 1000000000 - 1 };
uint64_t scan_count(Scanner *scanner, const char *what);

/* A number and its unit. */
WeirDuration scan_duration(Scanner *scanner);
WeirDuration scan_unit(Scanner *scanner, Word number);

PRINTF_LIKE(4, 5)
void scan_fail(Scanner *scanner, WeirStatus status, size_t offset, const char *format, ...);
PRINTF_LIKE(3, 4) void scan_warn(Scanner *scanner, size_t offset, const char *format, ...);

/* Fails with "PROBLEM 'word'", and then the nearest of the known words, or else all of them. */
typedef VEC(const char *) Names;
void scan_unknown(Scanner *scanner, Word word, const char *problem, const char *const *known,
                  size_t count);

#endif

#include "dialects/scanner.h"

#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/suggest.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"

enum { NAME_BYTES_MAX = 128, LISTED_MAX = 12 };

void scan_fail(Scanner *scanner, WeirStatus status, size_t offset, const char *format, ...) {
  if (scanner->status != WEIR_OK)
    return;
  va_list arguments;
  va_start(arguments, format);
  scanner->status = error_vset(scanner->error, status, format, arguments);
  va_end(arguments);
  const WeirSource *source = scanner->source;
  error_locate(scanner->error, source->file, source->text, source->length, offset);
  scanner->next = (Word){WORD_END, "", offset};
}

void scan_warn(Scanner *scanner, size_t offset, const char *format, ...) {
  if (!scanner->warn || scanner->status != WEIR_OK)
    return;
  WeirError warning;
  va_list arguments;
  va_start(arguments, format);
  error_vset(&warning, WEIR_OK, format, arguments);
  va_end(arguments);
  const WeirSource *source = scanner->source;
  error_locate(&warning, source->file, source->text, source->length, offset);
  scanner->warn(scanner->warn_data, &warning);
}

static char byte_at(const Scanner *scanner, size_t ahead) {
  return scanner->at + ahead < scanner->end ? scanner->source->text[scanner->at + ahead] : '\0';
}

static bool digit_at(const Scanner *scanner, size_t ahead) {
  return char_is_digit((unsigned char)byte_at(scanner, ahead));
}

static bool starts(const Scanner *scanner, const char *text) {
  size_t length = strlen(text);
  return length <= scanner->end - scanner->at &&
         memcmp(scanner->source->text + scanner->at, text, length) == 0;
}

static bool skip(Scanner *scanner, const char *text) {
  bool is_there = starts(scanner, text);
  scanner->at += is_there ? strlen(text) : 0;
  return is_there;
}

static bool is_line_over(const Scanner *scanner) {
  return scanner->at == scanner->end || starts(scanner, "\n") || starts(scanner, "\r");
}

/* "#2" is an output in AQL, and so no comment. A no-break space comes with pasted text. */
static void skip_blanks(Scanner *scanner) {
  for (;;) {
    if (char_is_space((unsigned char)byte_at(scanner, 0))) {
      scanner->at++;
    } else if (starts(scanner, "//") || (starts(scanner, "#") && !digit_at(scanner, 1))) {
      while (!is_line_over(scanner))
        scanner->at++;
    } else if (!skip(scanner, "\u00a0") && !skip(scanner, "\ufeff")) {
      return;
    }
  }
}

static size_t decode(const Scanner *scanner, uint32_t *code) {
  return scanner->at < scanner->end
             ? utf8_decode(scanner->source->text + scanner->at, scanner->end - scanner->at, code)
             : 0;
}

static bool skip_name(Scanner *scanner) {
  size_t start = scanner->at;
  uint32_t code = 0;
  for (size_t length; (length = decode(scanner, &code)) != 0; scanner->at += length)
    if (!char_is_pn_start(code) && (scanner->at == start || code == '-' || !char_is_pn(code)))
      break;
  if (scanner->at - start > NAME_BYTES_MAX)
    scan_fail(scanner, WEIR_LIMIT, start, "a name is limited to %d bytes (fixed limit name-size)",
              NAME_BYTES_MAX);
  return scanner->at > start;
}

static void skip_digits(Scanner *scanner) {
  while (digit_at(scanner, 0))
    scanner->at++;
}

static void skip_number(Scanner *scanner) {
  skip_digits(scanner);
  if (digit_at(scanner, 1) && skip(scanner, "."))
    skip_digits(scanner);
  size_t mark = byte_at(scanner, 1) == '-' || byte_at(scanner, 1) == '+' ? 2 : 1;
  if ((byte_at(scanner, 0) | ' ') == 'e' && digit_at(scanner, mark)) {
    scanner->at += mark;
    skip_digits(scanner);
  }
}

/* Word processors curl the quotes. Returns NULL where no string starts. */
static const char *read_string(Scanner *scanner) {
  static const char *const quotes[][2] = {
      {"'", "'"}, {"\"", "\""}, {"\u2018", "\u2019"}, {"\u201c", "\u201d"}};
  size_t start = scanner->at;
  const char *closing = NULL;
  for (size_t i = 0; i < COUNT_OF(quotes) && !closing; i++)
    closing = skip(scanner, quotes[i][0]) ? quotes[i][1] : NULL;
  if (!closing)
    return NULL;
  Buffer text = {0};
  while (scanner->status == WEIR_OK && !skip(scanner, closing)) {
    if (starts(scanner, "\\\\") || starts(scanner, "\\'") || starts(scanner, "\\\""))
      scanner->at++;
    if (is_line_over(scanner) || !byte_at(scanner, 0))
      scan_fail(scanner, WEIR_BAD_SYNTAX, start, "this text has no closing %s on its line",
                closing);
    else
      buffer_add_char(&text, scanner->source->text[scanner->at++]);
  }
  return scan_keep(scanner, &text);
}

static void skip_sign(Scanner *scanner) {
  static const char *const pairs[] = {"=>", "..", "<=", ">=", "==", "!=", "<>", "&&", "||", ";;"};
  for (size_t i = 0; i < COUNT_OF(pairs); i++)
    if (skip(scanner, pairs[i]))
      return;
  uint32_t code = 0;
  size_t length = decode(scanner, &code);
  scanner->at += length ? length : 1;
}

static void advance(Scanner *scanner) {
  if (scanner->status != WEIR_OK)
    return;
  scanner->previous_end = scanner->at;
  skip_blanks(scanner);
  Word word = {WORD_SIGN, NULL, scanner->at};
  if (scanner->at == scanner->end) {
    word = (Word){WORD_END, "", scanner->previous_end};
  } else if (digit_at(scanner, 0)) {
    word.kind = WORD_NUMBER;
    skip_number(scanner);
  } else if (skip_name(scanner)) {
    word.kind = WORD_NAME;
  } else {
    word.text = read_string(scanner);
    if (word.text)
      word.kind = WORD_STRING;
    else
      skip_sign(scanner);
  }
  if (!word.text)
    word.text =
        arena_text(&scanner->arena, scanner->source->text + word.offset, scanner->at - word.offset);
  if (scanner->status == WEIR_OK)
    scanner->next = word;
}

void scan_range(Scanner *scanner, size_t start, size_t end) {
  scanner->at = start;
  scanner->end = end;
  advance(scanner);
}

Scanner scan_enter(Scanner *scanner, const WeirSource *source) {
  Scanner before = *scanner;
  scanner->source = source;
  scanner->warn = NULL;
  scan_range(scanner, 0, source->length);
  return before;
}

void scan_leave(Scanner *scanner, const Scanner *before) {
  Scanner inner = *scanner;
  *scanner = *before;
  scanner->arena = inner.arena;
  scanner->status = inner.status;
  if (inner.status != WEIR_OK)
    scanner->next = (Word){WORD_END, "", before->next.offset};
}

Word scan_take(Scanner *scanner) {
  Word word = scanner->next;
  advance(scanner);
  return word;
}

/* A fault that lies ahead is reported when the scanner gets there. */
Word scan_peek(Scanner *scanner, size_t count) {
  Scanner ahead = *scanner;
  ahead.error = &(WeirError){0};
  ahead.warn = NULL;
  while (count--)
    scan_take(&ahead);
  scanner->arena = ahead.arena;
  return ahead.next;
}

bool scan_sees(const Scanner *scanner, const char *text) {
  return scanner->next.kind != WORD_STRING && strcasecmp(scanner->next.text, text) == 0;
}

bool scan_accept(Scanner *scanner, const char *text) {
  bool is_there = scan_sees(scanner, text);
  if (is_there)
    advance(scanner);
  return is_there;
}

void scan_expected(Scanner *scanner, const char *what) {
  Word found = scanner->next;
  if (found.kind == WORD_END)
    scan_fail(scanner, WEIR_BAD_SYNTAX, found.offset, "expected %s, but the text ends", what);
  else
    scan_fail(scanner, WEIR_BAD_SYNTAX, found.offset, "expected %s, found %s'%.60s'", what,
              found.kind == WORD_STRING ? "the text " : "", found.text);
}

void scan_expect(Scanner *scanner, const char *text) {
  if (!scan_accept(scanner, text))
    scan_expected(scanner, scan_format(scanner, "'%s'", text));
}

Word scan_word(Scanner *scanner, WordKind kind, const char *what) {
  if (scanner->next.kind != kind)
    scan_expected(scanner, what);
  return scan_take(scanner);
}

Word scan_name(Scanner *scanner, const char *what) {
  bool is_quoted = scanner->next.kind == WORD_STRING && *scanner->next.text;
  return scan_word(scanner, is_quoted ? WORD_STRING : WORD_NAME, what);
}

void scan_unknown(Scanner *scanner, Word word, const char *problem, const char *const *known,
                  size_t count) {
  Suggestion suggestion = suggestion_start(word.text, strlen(word.text));
  Buffer advice = {0};
  for (size_t i = 0; i < count; i++) {
    suggestion_consider(&suggestion, known[i]);
    if (i <= LISTED_MAX)
      buffer_printf(&advice, "%s%s", i ? ", " : "; choose from ",
                    i < LISTED_MAX ? known[i] : "...");
  }
  if (suggestion.best) {
    advice.length = 0;
    buffer_printf(&advice, "; did you mean '%s'?", suggestion.best);
  }
  scan_fail(scanner, WEIR_BAD_INPUT, word.offset, "%s '%.60s'%s", problem, word.text,
            buffer_string(&advice));
  buffer_free(&advice);
}

size_t scan_choose(Scanner *scanner, Word word, const char *const *choices, const char *what) {
  size_t count = 0;
  for (; choices[count]; count++)
    if (strcasecmp(choices[count], word.text) == 0)
      return count;
  scan_unknown(scanner, word, scan_format(scanner, "there is no %s", what), choices, count);
  return 0;
}

uint64_t scan_count(Scanner *scanner, const char *what) {
  Word word = scan_word(scanner, WORD_NUMBER, what);
  char *end = NULL;
  uint64_t count = strtoull(word.text, &end, 10);
  if (*end || count > SCAN_COUNT_MAX)
    scan_fail(scanner, WEIR_BAD_INPUT, word.offset, "expected %s: a whole number up to %d", what,
              SCAN_COUNT_MAX);
  return scanner->status == WEIR_OK ? count : 0;
}

WeirDuration scan_unit(Scanner *scanner, Word number) {
  static const char *const units[] = {"ms", "s", "m", "min", "h", "d", NULL};
  Word unit = scan_word(scanner, WORD_NAME, "a unit of time: ms, s, m, h or d");
  const char *text =
      scan_format(scanner, "%s%s", number.text, units[scan_choose(scanner, unit, units, "unit")]);
  WeirDuration duration = 0;
  const char *refusal = duration_parse(text, strlen(text), &duration);
  if (refusal)
    scan_fail(scanner, WEIR_BAD_INPUT, number.offset, "%s", refusal);
  return duration;
}

WeirDuration scan_duration(Scanner *scanner) {
  return scan_unit(scanner, scan_word(scanner, WORD_NUMBER, "a length of time, such as 30s"));
}

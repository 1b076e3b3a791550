/* Functions on strings (SPARQL 1.1 section 17.4.3). Lengths and positions count code points. */
#define _GNU_SOURCE /* memmem, which takes linear time */
#include <math.h>
#include <string.h>
#include <utf8proc.h>

#include "rdf/arithmetic.h"
#include "rdf/chars.h"
#include "rdf/percent.h"
#include "sparql/value.h"

static const String *string_argument(const Call *call, size_t index) {
  return value_decode(&call->args[index]) == VALUE_STRING ? &call->args[index].string : NULL;
}

static bool same_language(const char *a, const char *b) {
  return a && b && strcmp(a, b) == 0;
}

static void run_strlen(const Call *call, Value *result) {
  const String *string = string_argument(call, 0);
  if (!string)
    return;
  int64_t count = 0;
  for (size_t i = 0; i < string->length; i++)
    count += !utf8_is_continuation(string->text[i]);
  value_set_term(result, term_inline_integer(count));
}

static bool position_argument(const Call *call, size_t index, double *out) {
  Value *value = &call->args[index];
  if (value_decode(value) != VALUE_NUMBER)
    return false;
  Number rounded = number_real(number_to_real(&value->number, NUMBER_DOUBLE), NUMBER_DOUBLE);
  number_round(&rounded, ROUND_HALF_UP, &rounded);
  *out = rounded.real;
  return true;
}

/* The byte offset that is `count` characters after `offset`, or the end. */
static size_t skip_characters(const String *string, size_t offset, double count) {
  for (size_t skipped = 0; (double)skipped < count && offset < string->length; skipped++)
    do
      offset++;
    while (offset < string->length && utf8_is_continuation(string->text[offset]));
  return offset;
}

static void run_substr(const Call *call, Value *result) {
  const String *string = string_argument(call, 0);
  double start = 0;
  double count = 0;
  bool has_count = call_count(call) > 2;
  if (!string || !position_argument(call, 1, &start) ||
      (has_count && !position_argument(call, 2, &count)))
    return;
  double end = has_count ? start + count : INFINITY;
  double first = start < 1 ? 1 : start;
  size_t from = skip_characters(string, 0, first - 1);
  size_t to = skip_characters(string, from, end - first);
  value_set_string(result, string->text + from, to - from, string->language);
}

/* The character at `at`, and its length. A stray byte stands for U+FFFD. */
static size_t character_at(const String *string, size_t at, int32_t *code) {
  uint32_t decoded = 0;
  size_t length = utf8_decode(string->text + at, string->length - at, &decoded);
  *code = length ? (int32_t)decoded : 0xfffd;
  return length ? length : 1;
}

static void add_character(Buffer *out, int32_t code) {
  utf8_add(out, (uint32_t)code);
}

/* A letter with no capital of its own, such as ß or ﬁ, takes those of its case folding. */
static void add_upper(Buffer *out, int32_t code) {
  int32_t folded[4];
  int boundary = 0;
  utf8proc_ssize_t count =
      utf8proc_category(code) == UTF8PROC_CATEGORY_LU
          ? 0
          : utf8proc_decompose_char(code, folded, COUNT_OF(folded), UTF8PROC_CASEFOLD, &boundary);
  if (count < 2 || count > (utf8proc_ssize_t)COUNT_OF(folded)) {
    folded[0] = code;
    count = 1;
  }
  for (utf8proc_ssize_t i = 0; i < count; i++)
    add_character(out, utf8proc_toupper(folded[i]));
}

static bool is_case_ignorable(int32_t code) {
  utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
         category == UTF8PROC_CATEGORY_SK || code == '\'' || code == '.' || code == ':' ||
         code == 0xb7 || code == 0x2019;
}

static bool is_cased(int32_t code) {
  utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

static bool has_cased_next(const String *string, size_t at) {
  int32_t code = '.';
  while (at < string->length && is_case_ignorable(code))
    at += character_at(string, at, &code);
  return is_cased(code);
}

/* Unicode's default case conversion. The variant is true for capitals. */
static void run_case(const Call *call, Value *result) {
  enum { DOTTED_I = 0x130, DOT_ABOVE = 0x307, SIGMA = 0x3a3, FINAL_SIGMA = 0x3c2 };
  const String *string = string_argument(call, 0);
  if (!string)
    return;
  Buffer *out = call_buffer(call);
  bool to_upper = call_variant(call);
  bool follows_cased = false;
  for (size_t at = 0; at < string->length;) {
    int32_t code = (unsigned char)string->text[at];
    if (char_is_letter((uint32_t)code)) {
      buffer_add_char(out, (char)(to_upper ? code & ~0x20 : code | 0x20));
      follows_cased = true;
      at++;
      continue;
    }
    at += character_at(string, at, &code);
    if (to_upper)
      add_upper(out, code);
    else if (code == SIGMA && follows_cased && !has_cased_next(string, at))
      add_character(out, FINAL_SIGMA);
    else
      add_character(out, utf8proc_tolower(code));
    if (!to_upper && code == DOTTED_I)
      add_character(out, DOT_ABOVE);
    follows_cased = is_case_ignorable(code) ? follows_cased : is_cased(code);
  }
  call_return_string(call, result, out->bytes, out->length, string->language);
}

typedef enum { FIND_START, FIND_END, FIND_ANYWHERE, FIND_BEFORE, FIND_AFTER } Search;

static void run_search(const Call *call, Value *result) {
  const String *string = string_argument(call, 0);
  const String *part = string_argument(call, 1);
  if (!string || !part || (part->language && !same_language(string->language, part->language)))
    return;
  Search search = (Search)call_variant(call);
  if (search <= FIND_END) {
    value_set_truth(
        result,
        (Truth)(part->length <= string->length &&
                memcmp(string->text + (search == FIND_END ? string->length - part->length : 0),
                       part->text, part->length) == 0));
    return;
  }
  const char *found = memmem(string->text, string->length, part->text, part->length);
  size_t before = found ? (size_t)(found - string->text) : 0;
  if (search == FIND_ANYWHERE)
    value_set_truth(result, (Truth)(found != NULL));
  else if (!found)
    value_set_string(result, "", 0, NULL);
  else if (search == FIND_BEFORE)
    value_set_string(result, string->text, before, string->language);
  else
    value_set_string(result, found + part->length, string->length - before - part->length,
                     string->language);
}

static void run_encode_for_uri(const Call *call, Value *result) {
  const String *string = string_argument(call, 0);
  if (!string)
    return;
  Buffer *out = call_buffer(call);
  percent_encode_bytes(out, string->text, string->length);
  call_return_string(call, result, out->bytes, out->length, NULL);
}

static void run_concat(const Call *call, Value *result) {
  size_t length = 0;
  const char *language = NULL;
  for (size_t i = 0; i < call_count(call); i++) {
    const String *part = string_argument(call, i);
    if (!part)
      return;
    length += part->length;
    language = i == 0 || same_language(language, part->language) ? part->language : NULL;
  }
  if (!fits_term(length))
    return;
  char *text = call_alloc(call, length);
  value_set_string(result, text, length, language);
  for (size_t i = 0; i < call_count(call); i++) {
    memcpy(text, call->args[i].string.text, call->args[i].string.length);
    text += call->args[i].string.length;
  }
}

/* Basic filtering, RFC 4647 section 3.3.1. */
static bool language_matches(const String *tag, const String *range) {
  if (range->length == 1 && *range->text == '*')
    return tag->length > 0;
  if (range->length > tag->length ||
      (range->length < tag->length && tag->text[range->length] != '-'))
    return false;
  for (size_t i = 0; i < range->length; i++) {
    int ignored = char_is_letter((unsigned char)tag->text[i]) ? 0x20 : 0;
    if ((tag->text[i] | ignored) != (range->text[i] | ignored))
      return false;
  }
  return true;
}

static void run_lang_matches(const Call *call, Value *result) {
  if (value_is_simple_string(&call->args[0]) && value_is_simple_string(&call->args[1]))
    value_set_truth(result, (Truth)language_matches(&call->args[0].string, &call->args[1].string));
}

const Builtin string_builtins[] = {{"STRLEN", 1, 1, 0, CALL_OTHER, run_strlen, 0},
                                   {"SUBSTR", 2, 3, 0, CALL_OTHER, run_substr, 0},
                                   {"UCASE", 1, 1, 0, CALL_OTHER, run_case, true},
                                   {"LCASE", 1, 1, 0, CALL_OTHER, run_case, false},
                                   {"STRSTARTS", 2, 2, 0, CALL_OTHER, run_search, FIND_START},
                                   {"STRENDS", 2, 2, 0, CALL_OTHER, run_search, FIND_END},
                                   {"CONTAINS", 2, 2, 0, CALL_OTHER, run_search, FIND_ANYWHERE},
                                   {"STRBEFORE", 2, 2, 0, CALL_OTHER, run_search, FIND_BEFORE},
                                   {"STRAFTER", 2, 2, 0, CALL_OTHER, run_search, FIND_AFTER},
                                   {"ENCODE_FOR_URI", 1, 1, 0, CALL_OTHER, run_encode_for_uri, 0},
                                   {"CONCAT", 0, ARGUMENTS_UNLIMITED, 0, CALL_OTHER, run_concat, 0},
                                   {"LANGMATCHES", 2, 2, 0, CALL_OTHER, run_lang_matches, 0},
                                   {0}};

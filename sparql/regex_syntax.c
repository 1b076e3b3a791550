/* The two syntaxes differ in the dot, the class escapes, Unicode blocks, class subtraction and the
 * x flag. The rest is copied, so lookaround and \b work too. */
#include "sparql/regex_syntax.h"

#include <stdint.h>

#include "rdf/chars.h"

enum { SUBTRACTION_DEPTH_MAX = 32 };

typedef struct {
  uint32_t first, last;
} Range;

typedef struct {
  const char *at, *end;
  Buffer *out;
} Translator;

static const Range spaces[] = {{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}};

/* XML's NameStartChar and NameChar. */
#define NAME_LETTERS_PAST_GREEK                                                                    \
  {0x2070, 0x218f}, {0x2c00, 0x2fef}, {0x3001, 0xd7ff}, {0xf900, 0xfdcf}, {0xfdf0, 0xfffd}, {      \
    0x10000, 0xeffff                                                                               \
  }
static const Range name_starts[] = {{':', ':'},
                                    {'A', 'Z'},
                                    {'_', '_'},
                                    {'a', 'z'},
                                    {0xc0, 0xd6},
                                    {0xd8, 0xf6},
                                    {0xf8, 0x2ff},
                                    {0x370, 0x37d},
                                    {0x37f, 0x1fff},
                                    {0x200c, 0x200d},
                                    NAME_LETTERS_PAST_GREEK};
static const Range name_characters[] = {{'-', '.'},
                                        {'0', ':'},
                                        {'A', 'Z'},
                                        {'_', '_'},
                                        {'a', 'z'},
                                        {0xb7, 0xb7},
                                        {0xc0, 0xd6},
                                        {0xd8, 0xf6},
                                        {0xf8, 0x37d},
                                        {0x37f, 0x1fff},
                                        {0x200c, 0x200d},
                                        {0x203f, 0x2040},
                                        NAME_LETTERS_PAST_GREEK};

static const struct {
  const char *name;
  Range range;
} blocks[] = {{"BasicLatin", {0, 0x7f}},
              {"Latin-1Supplement", {0x80, 0xff}},
              {"LatinExtended-A", {0x100, 0x17f}},
              {"LatinExtended-B", {0x180, 0x24f}},
              {"IPAExtensions", {0x250, 0x2af}},
              {"CombiningDiacriticalMarks", {0x300, 0x36f}},
              {"Greek", {0x370, 0x3ff}},
              {"GreekandCoptic", {0x370, 0x3ff}},
              {"Cyrillic", {0x400, 0x4ff}},
              {"Armenian", {0x530, 0x58f}},
              {"Hebrew", {0x590, 0x5ff}},
              {"Arabic", {0x600, 0x6ff}},
              {"Devanagari", {0x900, 0x97f}},
              {"Thai", {0xe00, 0xe7f}},
              {"LatinExtendedAdditional", {0x1e00, 0x1eff}},
              {"GreekExtended", {0x1f00, 0x1fff}},
              {"GeneralPunctuation", {0x2000, 0x206f}},
              {"CurrencySymbols", {0x20a0, 0x20cf}},
              {"Arrows", {0x2190, 0x21ff}},
              {"MathematicalOperators", {0x2200, 0x22ff}},
              {"Hiragana", {0x3040, 0x309f}},
              {"Katakana", {0x30a0, 0x30ff}},
              {"CJKUnifiedIdeographs", {0x4e00, 0x9fff}},
              {"HangulSyllables", {0xac00, 0xd7af}}};

static bool next_is(const Translator *translator, const char *text) {
  size_t length = strlen(text);
  return (size_t)(translator->end - translator->at) >= length &&
         memcmp(translator->at, text, length) == 0;
}

static void add_range(Buffer *out, uint32_t first, uint32_t last) {
  first = char_is_scalar(first) ? first : 0xe000; /* PCRE2 refuses a surrogate as a bound */
  buffer_printf(out, "\\x{%x}-\\x{%x}", first, last);
}

/* Writes the ranges, which ascend, or the gaps between them. */
static void add_ranges(Buffer *out, const Range *ranges, size_t count, bool complement) {
  uint32_t next = 0;
  for (size_t i = 0; i < count; i++) {
    if (!complement)
      add_range(out, ranges[i].first, ranges[i].last);
    else if (ranges[i].first > next)
      add_range(out, next, ranges[i].first - 1);
    next = ranges[i].last + 1;
  }
  if (complement)
    add_range(out, next, 0x10ffff);
}

/* After \p or \P. A block that is not listed is taken as the script of that name. */
static bool add_property(Translator *translator, char letter) {
  const char *close = memchr(translator->at, '}', (size_t)(translator->end - translator->at));
  if (!close || *translator->at != '{')
    return false;
  bool is_block = next_is(translator, "{Is");
  const char *name = translator->at + (is_block ? 3 : 1);
  size_t length = (size_t)(close - name);
  translator->at = close + 1;
  for (size_t i = 0; is_block && i < COUNT_OF(blocks); i++) {
    if (strlen(blocks[i].name) == length && memcmp(blocks[i].name, name, length) == 0) {
      add_ranges(translator->out, &blocks[i].range, 1, letter == 'P');
      return true;
    }
  }
  buffer_printf(translator->out, "\\%c{%.*s}", letter, (int)length, name);
  return true;
}

/* Writes the members of the class that `letter` names. */
static bool add_members(Translator *translator, char letter) {
  Buffer *out = translator->out;
  bool complement = letter < 'a';
  switch (letter | 0x20) {
  case 'd':
    buffer_add_string(out, complement ? "\\P{Nd}" : "\\p{Nd}");
    return true;
  case 'w':
    /* XPath leaves out connectors such as '_', but patterns written for other engines count on
     * them. */
    buffer_add_string(out, complement ? "\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{Po}\\p{Z}\\p{C}"
                                      : "\\p{L}\\p{M}\\p{N}\\p{S}\\p{Pc}");
    return true;
  case 's':
    add_ranges(out, spaces, COUNT_OF(spaces), complement);
    return true;
  case 'i':
    add_ranges(out, name_starts, COUNT_OF(name_starts), complement);
    return true;
  case 'c':
    add_ranges(out, name_characters, COUNT_OF(name_characters), complement);
    return true;
  default:
    return add_property(translator, letter);
  }
}

/* After a backslash. */
static bool add_escape(Translator *translator, bool in_class) {
  if (translator->at == translator->end)
    return false;
  char letter = *translator->at++;
  if (!letter || !strchr("dDwWsSiIcCpP", letter)) {
    buffer_add_char(translator->out, '\\');
    buffer_add_char(translator->out, letter);
    return true;
  }
  buffer_add_string(translator->out, in_class ? "" : "[");
  bool is_valid = add_members(translator, letter);
  buffer_add_string(translator->out, in_class ? "" : "]");
  return is_valid;
}

static bool has_subtraction(Translator class) {
  for (; class.at < class.end && *class.at != ']'; class.at++) {
    if (next_is(&class, "-["))
      return true;
    class.at += *class.at == '\\' && class.at + 1 < class.end;
  }
  return false;
}

/* After a '['. [a-z-[aeiou]] becomes (?:[a-z](?<![aeiou])). */
static bool add_class(Translator *translator, int depth) {
  Buffer *out = translator->out;
  bool subtracts = has_subtraction(*translator);
  buffer_add_string(out, subtracts ? "(?:" : "");
  buffer_add_string(out, next_is(translator, "^") ? "[^" : "[");
  translator->at += next_is(translator, "^");
  const char *first = translator->at;
  while (translator->at < translator->end && *translator->at != ']' && !next_is(translator, "-[")) {
    char byte = *translator->at++;
    if (byte == '[' || (byte == ':' && translator->at == first + 1))
      buffer_add_char(out, '\\'); /* or PCRE2 would see a POSIX class */
    if (byte != '\\')
      buffer_add_char(out, byte);
    else if (!add_escape(translator, true))
      return false;
  }
  if (translator->at == first)
    return false;
  buffer_add_char(out, ']');
  if (subtracts) {
    if (!next_is(translator, "-["))
      return false;
    translator->at += 2;
    buffer_add_string(out, "(?<!");
    if (depth == SUBTRACTION_DEPTH_MAX || !add_class(translator, depth + 1))
      return false;
    buffer_add_string(out, "))");
  }
  if (!next_is(translator, "]"))
    return false;
  translator->at++;
  return true;
}

bool regex_translate(Buffer *out, const char *pattern, size_t length, bool drops_spaces,
                     bool dot_is_all) {
  Translator translator = {pattern, pattern + length, out};
  bool is_valid = true;
  while (is_valid && translator.at < translator.end) {
    char byte = *translator.at++;
    if (byte == '\\') {
      while (drops_spaces && translator.at < translator.end &&
             char_is_space((unsigned char)*translator.at))
        translator.at++;
      is_valid = add_escape(&translator, false);
    } else if (byte == '[') {
      is_valid = add_class(&translator, 0);
    } else if (byte == '.' && !dot_is_all) {
      buffer_add_string(out, "[^\\n\\r]");
    } else if (!drops_spaces || !char_is_space((unsigned char)byte)) {
      buffer_add_char(out, byte);
    }
  }
  return is_valid;
}

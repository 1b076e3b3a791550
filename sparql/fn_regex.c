/* REGEX and REPLACE. Each context keeps the patterns that it has compiled. A match that needs too
 * many steps or too much memory is an error. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/hash.h"
#include "base/table.h"
#include "rdf/chars.h"
#include "sparql/regex_syntax.h"
#include "sparql/value.h"

enum {
  PATTERNS_KEPT = 4096,
  PATTERN_LENGTH_MAX = 32768,
  MATCH_STEPS_MAX = 10000000,
  MATCH_KIBIBYTES_MAX = 65536
};

/* Bits, in the order of FLAG_LETTERS. */
enum { FLAG_S = 1, FLAG_M = 2, FLAG_I = 4, FLAG_X = 8, FLAG_Q = 16 };
#define FLAG_LETTERS "smixq"

typedef struct {
  char *pattern;
  size_t length;
  unsigned flags;
  pcre2_code *code; /* NULL if the pattern is malformed */
  pcre2_match_data *match;
  uint32_t group_count;
  bool matches_empty;
} Regex;

struct RegexCache {
  Table regexes; /* from the hash of the pattern and flags to a Regex */
  pcre2_general_context *memory;
  pcre2_compile_context *options;
  pcre2_match_context *limits;
};

static void *allocate(size_t size, void *data) {
  (void)data;
  return mem_alloc(size);
}

static void release(void *block, void *data) {
  (void)data;
  mem_free(block);
}

static RegexCache *cache_new(void) {
  RegexCache *cache = MEM_NEW(RegexCache);
  table_init(&cache->regexes, 1, sizeof(Regex));
  cache->memory = pcre2_general_context_create(allocate, release, NULL);
  cache->options = pcre2_compile_context_create(cache->memory);
  cache->limits = pcre2_match_context_create(cache->memory);
  pcre2_set_newline(cache->options, PCRE2_NEWLINE_LF);
  pcre2_set_match_limit(cache->limits, MATCH_STEPS_MAX);
  pcre2_set_heap_limit(cache->limits, MATCH_KIBIBYTES_MAX);
  return cache;
}

static void regex_free(Regex *regex) {
  mem_free(regex->pattern);
  pcre2_match_data_free(regex->match);
  pcre2_code_free(regex->code);
}

static void cache_clear(RegexCache *cache) {
  TABLE_EACH (id, &cache->regexes)
    regex_free(table_payload(&cache->regexes, id));
  table_free(&cache->regexes);
}

void regex_cache_free(RegexCache *cache) {
  if (!cache)
    return;
  cache_clear(cache);
  pcre2_match_context_free(cache->limits);
  pcre2_compile_context_free(cache->options);
  pcre2_general_context_free(cache->memory);
  mem_free(cache);
}

/* Positive for a match, PCRE2_ERROR_NOMATCH for none, and otherwise a failure. The subject's
 * encoding is checked by the search that starts at 0. */
static int search(const RegexCache *cache, const Regex *regex, const String *subject, size_t from) {
  uint32_t options = from ? PCRE2_NO_UTF_CHECK : 0;
  PCRE2_SPTR text = (PCRE2_SPTR)subject->text;
  int found =
      pcre2_match(regex->code, text, subject->length, from, options, regex->match, cache->limits);
  if (found == PCRE2_ERROR_JIT_STACKLIMIT)
    found = pcre2_match(regex->code, text, subject->length, from, options | PCRE2_NO_JIT,
                        regex->match, cache->limits);
  return found;
}

static void compile(const RegexCache *cache, Regex *regex, Buffer *translated) {
  unsigned flags = regex->flags;
  uint32_t options = PCRE2_UTF | (flags & FLAG_I ? PCRE2_CASELESS : 0);
  if (flags & FLAG_Q) {
    options |= PCRE2_LITERAL;
    buffer_add(translated, regex->pattern, regex->length);
  } else if (regex_translate(translated, regex->pattern, regex->length, flags & FLAG_X,
                             flags & FLAG_S)) {
    options |= PCRE2_UCP | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_MATCH_UNSET_BACKREF |
               PCRE2_NEVER_BACKSLASH_C | (flags & FLAG_M ? PCRE2_MULTILINE : 0);
  } else {
    return;
  }
  int error = 0;
  PCRE2_SIZE offset = 0;
  regex->code = pcre2_compile((PCRE2_SPTR)translated->bytes, translated->length, options, &error,
                              &offset, cache->options);
  if (!regex->code)
    return;
  pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE); /* if it fails, the interpreter runs */
  pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
  regex->match = pcre2_match_data_create_from_pattern(regex->code, cache->memory);
  regex->matches_empty = search(cache, regex, &(String){"", 0, NULL}, 0) > 0;
}

static bool read_flags(Value *value, unsigned *flags) {
  if (!value_is_simple_string(value))
    return false;
  for (size_t i = 0; i < value->string.length; i++) {
    static const char letters[] = FLAG_LETTERS;
    const char *letter = memchr(letters, value->string.text[i], sizeof letters - 1);
    if (!letter)
      return false;
    *flags |= 1U << (letter - letters);
  }
  return true;
}

/* For a call whose subject and pattern come first. NULL if any of them is wrong. */
static const Regex *regex_argument(const Call *call, size_t flags_index) {
  const String *pattern = &call->args[1].string;
  unsigned flags = 0;
  if (value_decode(&call->args[0]) != VALUE_STRING || !value_is_simple_string(&call->args[1]) ||
      pattern->length > PATTERN_LENGTH_MAX ||
      (call_count(call) > flags_index && !read_flags(&call->args[flags_index], &flags)))
    return NULL;
  ExprScratch *scratch = expr_scratch(call->context);
  if (!scratch->regexes)
    scratch->regexes = cache_new();
  RegexCache *cache = scratch->regexes;
  if (cache->regexes.count > PATTERNS_KEPT)
    cache_clear(cache);
  uint64_t key = hash_bytes(pattern->text, pattern->length, flags);
  bool is_new = false;
  Regex *regex = table_payload(&cache->regexes, table_insert(&cache->regexes, &key, &is_new));
  if (is_new || regex->flags != flags || regex->length != pattern->length ||
      memcmp(regex->pattern, pattern->text, pattern->length) != 0) {
    regex_free(regex);
    *regex = (Regex){.pattern = mem_text(pattern->text, pattern->length),
                     .length = pattern->length,
                     .flags = flags};
    compile(cache, regex, call_buffer(call));
  }
  return regex->code ? regex : NULL;
}

static void run_regex(const Call *call, Value *result) {
  const Regex *regex = regex_argument(call, 2);
  if (!regex)
    return;
  int found = search(call->context->scratch->regexes, regex, &call->args[0].string, 0);
  if (found > 0 || found == PCRE2_ERROR_NOMATCH)
    value_set_truth(result, (Truth)(found > 0));
}

/* A '$' needs a digit after it, and a backslash needs a '$' or another backslash. */
static bool is_replacement(const String *replacement) {
  for (size_t i = 0; i < replacement->length; i++) {
    char byte = replacement->text[i];
    if (byte != '$' && byte != '\\')
      continue;
    if (++i == replacement->length)
      return false;
    char next = replacement->text[i];
    if (byte == '$' ? !char_is_digit((unsigned char)next) : next != '$' && next != '\\')
      return false;
  }
  return true;
}

static void add_replacement(Buffer *out, const Regex *regex, const String *subject,
                            const String *replacement) {
  const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match);
  const char *end = replacement->text + replacement->length;
  for (const char *at = replacement->text; at < end && out->length <= TERM_LENGTH_MAX;) {
    char byte = *at++;
    if (regex->flags & FLAG_Q || (byte != '$' && byte != '\\')) {
      buffer_add_char(out, byte);
    } else if (byte == '\\') {
      buffer_add_char(out, *at++);
    } else {
      /* Further digits belong to the number only while it still names a group. */
      size_t group = (size_t)(*at++ - '0');
      while (at < end && char_is_digit((unsigned char)*at) &&
             group * 10 + (size_t)(*at - '0') <= regex->group_count)
        group = group * 10 + (size_t)(*at++ - '0');
      if (group <= regex->group_count && bounds[2 * group] != PCRE2_UNSET)
        buffer_add(out, subject->text + bounds[2 * group],
                   bounds[2 * group + 1] - bounds[2 * group]);
    }
  }
}

static void run_replace(const Call *call, Value *result) {
  const Regex *regex = regex_argument(call, 3);
  const String *subject = &call->args[0].string;
  const String *replacement = &call->args[2].string;
  if (!regex || regex->matches_empty || !value_is_simple_string(&call->args[2]) ||
      (!(regex->flags & FLAG_Q) && !is_replacement(replacement)))
    return;
  const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match);
  Buffer *out = call_buffer(call);
  size_t done = 0;
  int found = 0;
  while ((found = search(call->context->scratch->regexes, regex, subject, done)) > 0) {
    /* Only lookaround, which XPath lacks, can match nothing here. */
    if (bounds[1] <= bounds[0] || out->length > TERM_LENGTH_MAX)
      return;
    buffer_add(out, subject->text + done, bounds[0] - done);
    add_replacement(out, regex, subject, replacement);
    done = bounds[1];
  }
  buffer_add(out, subject->text + done, subject->length - done);
  if (found == PCRE2_ERROR_NOMATCH)
    call_return_string(call, result, out->bytes, out->length, subject->language);
}

const Builtin regex_builtins[] = {{"REGEX", 2, 3, 0, CALL_OTHER, run_regex, 0},
                                  {"REPLACE", 3, 4, 0, CALL_OTHER, run_replace, 0},
                                  {0}};

/* REGEX and REPLACE. Each context keeps the patterns that it has compiled. A match that needs too
 * many steps or too much memory is an error, and a breach. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/keyed_hash.h"
#include "base/table.h"
#include "rdf/chars.h"
#include "sparql/regex_syntax.h"
#include "sparql/value.h"

enum { PATTERNS_KEPT = 4096, MATCH_KIBIBYTES_MAX = 65536, STEPS_AT_EACH_PLACE = 8 };

/* Bits, in the order of FLAG_LETTERS. */
enum { FLAG_S = 1, FLAG_M = 2, FLAG_I = 4, FLAG_X = 8, FLAG_Q = 16 };
#define FLAG_LETTERS "smixq"

typedef struct {
  char *pattern;
  size_t length;
  unsigned flags;
  pcre2_code *code;     /* NULL if the pattern is malformed */
  pcre2_code *anchored; /* the same search from one start; NULL until it is needed */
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
  pcre2_set_heap_limit(cache->limits, MATCH_KIBIBYTES_MAX);
  return cache;
}

static void regex_free(Regex *regex) {
  mem_free(regex->pattern);
  pcre2_match_data_free(regex->match);
  pcre2_code_free(regex->code);
  pcre2_code_free(regex->anchored);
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

/* NULL if the pattern is malformed. */
static pcre2_code *compile_between(const RegexCache *cache, const Regex *regex, const char *before,
                                   const char *after, uint32_t options) {
  unsigned flags = regex->flags;
  Buffer text = {0};
  bool is_translated = true;
  options |= PCRE2_UTF | (flags & FLAG_I ? PCRE2_CASELESS : 0);
  buffer_add_string(&text, before);
  if (flags & FLAG_Q) {
    options |= PCRE2_LITERAL;
    buffer_add(&text, regex->pattern, regex->length);
  } else {
    options |= PCRE2_UCP | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_MATCH_UNSET_BACKREF |
               PCRE2_NEVER_BACKSLASH_C | (flags & FLAG_M ? PCRE2_MULTILINE : 0);
    is_translated =
        regex_translate(&text, regex->pattern, regex->length, flags & FLAG_X, flags & FLAG_S);
  }
  buffer_add_string(&text, after);
  pcre2_code *code = is_translated
                         ? pcre2_compile((PCRE2_SPTR)buffer_string(&text), text.length, options,
                                         &(int){0}, &(PCRE2_SIZE){0}, cache->options)
                         : NULL;
  if (code)
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* if it fails, the interpreter runs */
  buffer_free(&text);
  return code;
}

/* The interpreter's heap stays with its match data, so that of a cached regex must not get it. */
static int interpret(const RegexCache *cache, const Regex *regex, const pcre2_code *code,
                     const String *subject, size_t from, uint32_t options) {
  pcre2_match_data *own = pcre2_match_data_create_from_pattern(code, cache->memory);
  int found = pcre2_match(code, (PCRE2_SPTR)subject->text, subject->length, from,
                          options | PCRE2_NO_JIT, own, cache->limits);
  if (found > 0)
    memcpy(pcre2_get_ovector_pointer(regex->match), pcre2_get_ovector_pointer(own),
           2 * sizeof(PCRE2_SIZE) * pcre2_get_ovector_count(own));
  pcre2_match_data_free(own);
  return found;
}

/* The subject's encoding is checked by the search that starts at 0. */
static int match(const RegexCache *cache, const Regex *regex, const pcre2_code *code,
                 const String *subject, size_t from, uint64_t steps) {
  uint32_t options = from ? PCRE2_NO_UTF_CHECK : 0;
  PCRE2_SPTR text = (PCRE2_SPTR)subject->text;
  pcre2_set_match_limit(cache->limits, (uint32_t)steps);
  int found = pcre2_match(code, text, subject->length, from, options, regex->match, cache->limits);
  return found == PCRE2_ERROR_JIT_STACKLIMIT ? interpret(cache, regex, code, subject, from, options)
                                             : found;
}

/* Positive for a match, PCRE2_ERROR_NOMATCH for none, and otherwise a failure.
 *
 * PCRE2 counts its steps afresh at each place where a match may start. So each place gets its share
 * of the limit, and if that is too little, the search is made again as one match that skips ahead
 * by itself. `slow_searches` counts those for one subject: the nth gets an nth of the limit. */
static int search(const RegexCache *cache, Regex *regex, const String *subject, size_t from,
                  unsigned *slow_searches) {
  uint64_t steps = limit_of(LIMIT_REGEX_WORK);
  bool is_literal = regex->flags & FLAG_Q;
  uint32_t share = (uint32_t)steps / (uint32_t)(subject->length + 1) + STEPS_AT_EACH_PLACE;
  int found = match(cache, regex, regex->code, subject, from, is_literal ? steps : share);
  if (found == PCRE2_ERROR_MATCHLIMIT && !is_literal) {
    if (!regex->anchored)
      regex->anchored = compile_between(cache, regex, ".*?\\K(?:", ")", PCRE2_ANCHORED);
    if (regex->anchored)
      found = match(cache, regex, regex->anchored, subject, from,
                    steps / ++*slow_searches + subject->length * STEPS_AT_EACH_PLACE / 2);
  }
  if (found == PCRE2_ERROR_MATCHLIMIT || found == PCRE2_ERROR_HEAPLIMIT ||
      found == PCRE2_ERROR_DEPTHLIMIT)
    breach_note(LIMIT_REGEX_WORK);
  return found;
}

static void compile(const RegexCache *cache, Regex *regex) {
  regex->code = compile_between(cache, regex, "", "", 0);
  if (!regex->code)
    return;
  pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
  regex->match = pcre2_match_data_create_from_pattern(regex->code, cache->memory);
  regex->matches_empty = search(cache, regex, &(String){"", 0, NULL}, 0, &(unsigned){0}) > 0;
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
static Regex *regex_argument(const Call *call, size_t flags_index) {
  const String *pattern = &call->args[1].string;
  unsigned flags = 0;
  if (value_decode(&call->args[0]) != VALUE_STRING || !value_is_simple_string(&call->args[1]) ||
      (call_count(call) > flags_index && !read_flags(&call->args[flags_index], &flags)))
    return NULL;
  if (pattern->length > limit_of(LIMIT_REGEX_SIZE)) {
    breach_note(LIMIT_REGEX_SIZE);
    return NULL;
  }
  ExprScratch *scratch = expr_scratch(call->context);
  if (!scratch->regexes)
    scratch->regexes = cache_new();
  RegexCache *cache = scratch->regexes;
  if (cache->regexes.count > PATTERNS_KEPT)
    cache_clear(cache);
  uint64_t key = keyed_hash_bytes(pattern->text, pattern->length) + flags;
  bool is_new = false;
  Regex *regex = table_payload(&cache->regexes, table_insert(&cache->regexes, &key, &is_new));
  if (is_new || regex->flags != flags || regex->length != pattern->length ||
      memcmp(regex->pattern, pattern->text, pattern->length) != 0) {
    regex_free(regex);
    *regex = (Regex){.pattern = mem_text(pattern->text, pattern->length),
                     .length = pattern->length,
                     .flags = flags};
    compile(cache, regex);
  }
  return regex->code ? regex : NULL;
}

static void run_regex(const Call *call, Value *result) {
  Regex *regex = regex_argument(call, 2);
  if (!regex)
    return;
  int found =
      search(call->context->scratch->regexes, regex, &call->args[0].string, 0, &(unsigned){0});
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
  for (const char *at = replacement->text; at < end && fits_term(out->length);) {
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
  Regex *regex = regex_argument(call, 3);
  const String *subject = &call->args[0].string;
  const String *replacement = &call->args[2].string;
  if (!regex || regex->matches_empty || !value_is_simple_string(&call->args[2]) ||
      (!(regex->flags & FLAG_Q) && !is_replacement(replacement)))
    return;
  const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(regex->match);
  Buffer *out = call_buffer(call);
  size_t done = 0;
  int found = 0;
  unsigned slow_searches = 0;
  while ((found = search(call->context->scratch->regexes, regex, subject, done, &slow_searches)) >
         0) {
    /* Only lookaround, which XPath lacks, can match nothing here. */
    if (bounds[1] <= bounds[0] || !fits_term(out->length))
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

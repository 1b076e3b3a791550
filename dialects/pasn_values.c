/* PASN-QL's intervals: of values, as conditions, and of time or tuples, as windows. */
#include <stdlib.h>

#include "dialects/pasn.h"
#include "rdf/calendar.h"

/* ISO 8601, or the thesis's 31.01.2009 12:00:00. Returns NULL, or the cause of the refusal. */
static const char *read_time(Scanner *scanner, const char *text, WeirTime *time) {
  static const char digits[] = "0123456789";
  size_t day = strspn(text, digits);
  if (day && day <= 2 && text[day] == '.') {
    const char *month = text + day + 1;
    const char *year = month + strspn(month, digits);
    if (*year == '.' && year - month <= 2)
      text = scan_format(scanner, "%.4s-%02ld-%02ld%s", year + 1, strtol(month, NULL, 10),
                         strtol(text, NULL, 10), year + 1 + strnlen(year + 1, 4));
  }
  if (strlen(text) == strlen("2009-01-31 12:00") && text[strlen("2009-01-31 12")] == ':')
    text = scan_format(scanner, "%s:00", text);
  return time_parse(text, strlen(text), 0, time);
}

static WeirTime parse_time(Scanner *scanner) {
  Word word = scan_word(scanner, WORD_STRING, "a time in quotes, such as '31.01.2009 12:00:00'");
  WeirTime time = 0;
  if (read_time(scanner, word.text, &time))
    scan_fail(scanner, WEIR_BAD_INPUT, word.offset,
              "'%.60s' is no time; write '31.01.2009 12:00:00' or '2009-01-31T12:00:00Z'",
              word.text);
  return time;
}

typedef struct {
  enum { VALUE_NUMBER, VALUE_TEXT, VALUE_TIME } kind;
  const char *sparql;
  double size; /* of a number or a time */
} Bound;

/* A text with a date and a time of day is a time; for `timed`, a date is enough. */
static Bound parse_value(Scanner *scanner, Word attribute) {
  WeirTime time = 0;
  if (strcmp(attribute.text, FLOW_TIME) == 0 ||
      (scanner->next.kind == WORD_STRING && strchr(scanner->next.text, ':') &&
       !read_time(scanner, scanner->next.text, &time))) {
    time = parse_time(scanner);
    return (Bound){VALUE_TIME, scan_format(scanner, "%s^^xsd:dateTime", spell_time(scanner, time)),
                   (double)time};
  }
  if (scanner->next.kind == WORD_STRING)
    return (Bound){VALUE_TEXT, spell_string(scanner, scan_take(scanner).text), 0};
  const char *sign = scan_accept(scanner, "-") ? "-" : "";
  const char *number = scan_format(
      scanner, "%s%s", sign, scan_word(scanner, WORD_NUMBER, "a number, or a text in quotes").text);
  return (Bound){VALUE_NUMBER, number, strtod(number, NULL)};
}

/* Returns whether the bracket is square. */
static bool parse_bracket(Scanner *scanner, const char *square, const char *round) {
  bool is_square = scan_accept(scanner, square);
  if (!is_square && !scan_accept(scanner, round))
    scan_expected(scanner, scan_format(scanner, "'%s' or '%s'", square, round));
  return is_square;
}

static Formula *compare(Scanner *scanner, Word attribute, const char *sign, const char *sparql) {
  return formula_operator(scanner, formula_name(scanner, attribute, 0), sign,
                          formula_constant(scanner, sparql));
}

static Formula *parse_range(Scanner *scanner, Word attribute, Bound low, bool holds_low) {
  size_t offset = scanner->next.offset;
  Bound high = parse_value(scanner, attribute);
  bool holds_high = parse_bracket(scanner, "]", ")");
  if (low.kind != high.kind)
    scan_fail(scanner, WEIR_BAD_INPUT, offset,
              "the ends of an interval are both numbers, both texts or both times");
  if (low.size > high.size || (strcmp(low.sparql, high.sparql) == 0 && !(holds_low && holds_high)))
    scan_fail(scanner, WEIR_BAD_INPUT, offset,
              "this interval is empty: the lower end comes first, and ( ) leave the ends out");
  return formula_operator(scanner, compare(scanner, attribute, holds_low ? ">=" : ">", low.sparql),
                          "&&", compare(scanner, attribute, holds_high ? "<=" : "<", high.sparql));
}

Formula *pasn_condition(Scanner *scanner, Word attribute) {
  if (!scan_sees(scanner, "[") && !scan_sees(scanner, "("))
    return compare(scanner, attribute, "=", parse_value(scanner, attribute).sparql);
  bool holds_low = parse_bracket(scanner, "[", "(");
  Bound first = parse_value(scanner, attribute);
  if (scan_accept(scanner, ".."))
    return parse_range(scanner, attribute, first, holds_low);
  Names values = {0};
  LIST_PUSH(scanner, values, first.sparql);
  while (scan_accept(scanner, ","))
    LIST_PUSH(scanner, values, parse_value(scanner, attribute).sparql);
  parse_bracket(scanner, "]", ")");
  return compare(scanner, attribute, "IN",
                 scan_format(scanner, "(%s)", spell_joined(scanner, &values, ", ")));
}

/* One end of a window or a trigger: how far it lies behind the clock or the newest tuple, or when
 * it is. */
typedef struct {
  SpanKind kind;
  int64_t amount;
} End;

/* A window may end after its mark, though nothing has come from there yet. */
static End parse_end(Scanner *scanner, const char *newest, bool may_lie_ahead) {
  if (scanner->next.kind == WORD_STRING)
    return (End){SPAN_FROM, parse_time(scanner)};
  Word word =
      scan_word(scanner, WORD_NAME, scan_format(scanner, "NOW, %s or a time in quotes", newest));
  bool counts = scan_choose(scanner, word, (const char *[]){"NOW", newest, NULL}, "mark");
  End end = {counts ? SPAN_COUNT : SPAN_RANGE, 0};
  bool is_ahead = scan_sees(scanner, "+");
  if (is_ahead && !may_lie_ahead)
    scan_fail(scanner, WEIR_UNSUPPORTED, scanner->next.offset,
              "nothing lies after %s; did you mean '-'?", word.text);
  if (scan_accept(scanner, "-") || scan_accept(scanner, "+"))
    end.amount =
        counts ? (int64_t)scan_count(scanner, "a number of tuples") : scan_duration(scanner);
  end.amount = is_ahead ? 0 : end.amount;
  return end;
}

/* The two ends need not be of one kind: a window holds what lies after its start and before its
 * end. Only ends of one kind can show it to be always empty. */
Span pasn_window(Scanner *scanner) {
  size_t offset = scanner->next.offset;
  bool holds_start = parse_bracket(scanner, "[", "(");
  End start = parse_end(scanner, "MAX_ID", false);
  scan_expect(scanner, "..");
  End end = parse_end(scanner, "MAX_ID", true);
  bool holds_end = parse_bracket(scanner, "]", ")");
  Span span = {.kind = start.kind, .leaves_end = !holds_end, .to = WEIR_NEVER};
  if (end.kind == SPAN_RANGE) {
    span.delay = end.amount;
  } else if (end.kind == SPAN_COUNT) {
    span.skip = end.amount ? (uint64_t)end.amount + !holds_end : 0;
  } else {
    span.to = end.amount + holds_end;
    span.has_fixed_end = start.kind != SPAN_FROM;
  }
  bool is_empty = false;
  if (start.kind == SPAN_RANGE) {
    span.holds_start = holds_start;
    span.range = start.amount - span.delay;
    is_empty = span.range + holds_start <= (span.delay && !holds_end);
  } else if (start.kind == SPAN_COUNT) {
    span.count = (uint64_t)start.amount + holds_start - span.skip;
    is_empty = (uint64_t)start.amount + holds_start <= span.skip;
  } else {
    span.from = start.amount + !holds_start;
    is_empty = span.to <= span.from;
  }
  if (is_empty)
    scan_fail(scanner, WEIR_BAD_INPUT, offset, "this window is empty: the earlier end comes first");
  return span;
}

void pasn_trigger(Scanner *scanner, Step *step) {
  scan_expect(scanner, "LAST");
  bool is_strict = scan_accept(scanner, "<");
  if (!is_strict && !scan_accept(scanner, "<=") && !scan_accept(scanner, "="))
    scan_expected(scanner, "'<', '<=' or '='");
  size_t offset = scanner->next.offset;
  End end = parse_end(scanner, "MAX_SID", false);
  step->is_once = end.kind == SPAN_FROM;
  if (step->is_once && end.amount <= 0)
    scan_fail(scanner, WEIR_UNSUPPORTED, offset, "a trigger's time must lie after 01.01.1970");
  else if (end.kind != SPAN_COUNT)
    step->period = end.amount;
  else if (end.amount + is_strict > 1)
    step->every = (uint64_t)end.amount + is_strict;
}

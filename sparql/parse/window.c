/* Windows in brackets, in every dialect's spelling. */
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "sparql/parse/state.h"

typedef struct {
  Window window;
  bool is_foreign; /* spelled as the native form does not */
} WrittenWindow;

static bool at_count_unit(const Parser *parser) {
  return parser_at(parser, "TRIPLES") || parser_at(parser, "EVENTS") ||
         parser_at(parser, "ELEMENTS");
}

static bool ends_duration(const Parser *parser) {
  static const char *const followers[] = {"STEP", "SLIDE", "TUMBLING", "DELAY",    "TO",
                                          "EMIT", "AS",    "FUTURE",   "LATENESS", "CACHE"};
  for (size_t i = 0; i < COUNT_OF(followers); i++)
    if (parser_at(parser, followers[i]))
      return true;
  return !parser_run(parser).length;
}

/* Such as "10s", "1m 30s" or "5 min", with one space between the parts. */
static Slice take_duration_text(Parser *parser) {
  Buffer *text = &parser->duration;
  text->length = 0;
  for (bool has_more = true; has_more;) {
    Slice part = parser_take_run(parser);
    buffer_add_string(text, text->length ? " " : "");
    buffer_add(text, part.text, part.length);
    bool lacks_unit = char_is_digit((unsigned char)part.text[part.length - 1]);
    has_more = !ends_duration(parser) && (lacks_unit || parser->token.kind == TOKEN_NUMBER);
  }
  return (Slice){buffer_string(text), text->length};
}

static bool at_quoted(const Parser *parser) {
  return parser->token.kind == TOKEN_STRING || parser->token.kind == TOKEN_PARAMETER;
}

static WeirDuration parse_duration_or_zero(Parser *parser, const char *what) {
  size_t offset = parser->token.start;
  WeirTermText quoted;
  Slice text = {0};
  if (at_quoted(parser)) {
    weir_term_text(parse_constant(parser), &quoted);
    text = (Slice){quoted.text, quoted.length};
  } else if (ends_duration(parser)) {
    parser_expected(parser, "a duration such as 10s");
  } else {
    text = take_duration_text(parser);
  }
  WeirDuration duration = 0;
  const char *cause = duration_parse(text.text, text.length, &duration);
  if (cause)
    PARSER_FAIL(parser, offset, "bad %s '%.*s': %s", what, slice_shown(text), text.text, cause);
  return duration;
}

WeirDuration parse_duration(Parser *parser, const char *what) {
  Token token = parser->token;
  WeirDuration duration = parse_duration_or_zero(parser, what);
  Slice written = {parser->text.text + token.start, parser->previous_end - token.start};
  if (!duration)
    PARSER_FAIL(parser, token.start, "bad %s '%.*s': it must be longer than zero", what,
                slice_shown(written), written.text);
  return duration;
}

static int64_t parse_size(Parser *parser, const char *what) {
  Token token = parser->token;
  int64_t count = parse_count(parser, what);
  Slice written = parser_spelling(parser, token);
  if (count < 1 || count > WINDOW_COUNT_MAX)
    PARSER_FAIL(parser, token.start, "bad %s '%.*s': it must be more than zero, and at most %d",
                what, slice_shown(written), written.text, WINDOW_COUNT_MAX);
  return count;
}

static bool accept_step(Parser *parser) {
  return parser_accept(parser, "STEP") || parser_accept(parser, "SLIDE");
}

static void parse_count_step(Parser *parser, Window *window) {
  size_t offset = parser->token.start;
  if (accept_step(parser)) {
    window->step = parse_size(parser, "step");
    if (at_count_unit(parser))
      parser_advance(parser);
  } else if (parser_accept(parser, "TUMBLING")) {
    window->step = window->size;
  }
  if (window->step && window->kind == WINDOW_TRIPLES)
    parser_refuse(parser, offset, WEIR_UNSUPPORTED,
                  "a TRIPLES window has no step; count events with [EVENTS n STEP k]");
}

/* "EVENTS 10" or "10 EVENTS". */
static Window parse_counted(Parser *parser) {
  Window window = {0};
  if (!at_count_unit(parser))
    window.size = parse_size(parser, "count");
  window.kind = parser_at(parser, "TRIPLES") ? WINDOW_TRIPLES : WINDOW_EVENTS;
  parser_advance(parser);
  if (!window.size)
    window.size = parse_size(parser, "count");
  parse_count_step(parser, &window);
  return window;
}

static bool at_counted(Parser *parser) {
  Token token = parser->token;
  size_t previous_end = parser->previous_end;
  if (token.kind == TOKEN_NUMBER || token.kind == TOKEN_PARAMETER)
    parser_advance(parser);
  bool is_counted = at_count_unit(parser);
  parser->token = token;
  parser->previous_end = previous_end;
  return is_counted;
}

static Window parse_range(Parser *parser) {
  Window window = {WINDOW_RANGE, .size = parse_duration(parser, "range")};
  if (accept_step(parser))
    window.step = parse_duration(parser, "step");
  else if (parser_accept(parser, "TUMBLING"))
    window.step = window.size;
  size_t offset = parser->token.start;
  if (parser_accept(parser, "DELAY"))
    window.delay = parse_duration_or_zero(parser, "delay");
  if (window.delay && !window.step)
    PARSER_FAIL(parser, offset, "DELAY needs a window with a STEP");
  return window;
}

static WeirTime parse_time(Parser *parser) {
  size_t offset = parser->token.start;
  WeirTermText quoted;
  Slice text = {parser->text.text + offset, 0};
  if (at_quoted(parser)) {
    weir_term_text(parse_constant(parser), &quoted);
    text = (Slice){quoted.text, quoted.length};
  } else if (parser->token.kind == TOKEN_NUMBER) {
    text.length = strcspn(text.text, "] \t\r\n");
    parser_seek(parser, offset + text.length);
  } else {
    parser_expected(parser, "a time such as \"2026-01-01T00:00:00Z\"");
  }
  WeirTime time = 0;
  const char *cause = time_parse(text.text, text.length, 0, &time);
  if (cause)
    PARSER_FAIL(parser, offset, "bad time '%.*s': %s", slice_shown(text), text.text, cause);
  return time;
}

static Window parse_fixed(Parser *parser) {
  Window window = {WINDOW_FIXED, .from = parse_time(parser), .to = WEIR_NEVER};
  size_t offset = parser->token.start;
  if (parser_accept(parser, "TO"))
    window.to = parse_time(parser);
  if (window.to <= window.from)
    PARSER_FAIL(parser, offset, "the window is empty: TO must be later than FROM");
  return window;
}

/* "NOW" or "NOW-PT2H": how long ago. */
static WeirDuration parse_ago(Parser *parser) {
  parser_expect(parser, "NOW");
  if (parser->text.text[parser->token.start] != '-')
    return 0;
  parser_seek(parser, parser->token.start + 1);
  return parse_duration_or_zero(parser, "duration");
}

static Window parse_relative(Parser *parser) {
  size_t offset = parser->token.start;
  WeirDuration from = parse_ago(parser);
  WeirDuration to = parser_accept(parser, "TO") ? parse_ago(parser) : 0;
  Window window = {WINDOW_RANGE, .size = from - to, .delay = to};
  if (accept_step(parser))
    window.step = parse_duration(parser, "step");
  if (window.size <= 0)
    PARSER_FAIL(parser, offset, "the window is empty: TO must be later than FROM");
  if (window.delay && !window.step)
    parser_refuse(parser, offset, WEIR_UNSUPPORTED, "a window that ends before NOW needs a STEP");
  return window;
}

static Window parse_partition(Parser *parser) {
  parser_expect(parser, "BY");
  VarList keys = {0};
  VarSet seen = {0};
  do {
    Var key = parse_variable(parser);
    if (!varset_has(&seen, key))
      LIST_PUSH(parser, keys, key);
    varset_add(&seen, key);
  } while (parser_accept(parser, ",") || parser->token.kind == TOKEN_VARIABLE);
  parser_expect(parser, "EVENTS");
  return (Window){WINDOW_PARTITION, parse_size(parser, "count"), .keys = keys.items,
                  .key_count = keys.count};
}

static WrittenWindow parse_inside(Parser *parser) {
  if (parser_accept(parser, "RANGE")) {
    bool is_counted = at_counted(parser);
    return (WrittenWindow){is_counted ? parse_counted(parser) : parse_range(parser), is_counted};
  }
  if (at_count_unit(parser)) {
    bool is_foreign = parser_at(parser, "ELEMENTS");
    return (WrittenWindow){parse_counted(parser), is_foreign};
  }
  if (parser_accept(parser, "SLIDE"))
    return (WrittenWindow){parse_range(parser), true};
  if (parser_accept(parser, "FROM")) {
    bool is_relative = parser_at(parser, "NOW");
    return (WrittenWindow){is_relative ? parse_relative(parser) : parse_fixed(parser), is_relative};
  }
  if (parser_accept(parser, "PARTITION"))
    return (WrittenWindow){parse_partition(parser), false};
  if (parser_accept(parser, "NOW"))
    return (WrittenWindow){{.kind = WINDOW_NOW}, false};
  if (parser_accept(parser, "ALL"))
    return (WrittenWindow){{.kind = WINDOW_ALL}, false};
  if (parser_at(parser, "PAST"))
    parser_refuse(parser, parser->token.start, WEIR_UNSUPPORTED,
                  "CQELS-QL 2.0's [PAST d FUTURE d] is not supported; use a RANGE window, and "
                  "compare weir:time of the two events");
  parser_expected(parser, "RANGE, NOW, EVENTS, TRIPLES, ALL, FROM or PARTITION BY");
}

/* CQELS-QL 2.0's EMIT and LATENESS. Returns whether there was one. */
static bool parse_suffix(Parser *parser, const Window *window) {
  size_t offset = parser->token.start;
  bool has_emit = parser_accept(parser, "EMIT");
  if (has_emit && !parser_accept(parser, window->step ? "ON_CLOSE" : "ON_UPDATE")) {
    Slice policy = parser_spelling(parser, parser->token);
    parser_refuse(parser, offset, WEIR_UNSUPPORTED,
                  "CQELS-QL 2.0's EMIT %.*s is not supported on this window: one with a step "
                  "reports when it closes, and any other at each change",
                  slice_shown(policy), policy.text);
  }
  if (parser_at(parser, "LATENESS"))
    parser_refuse(parser, parser->token.start, WEIR_UNSUPPORTED,
                  "CQELS-QL 2.0's LATENESS is not supported on a window; lateness belongs to the "
                  "stream's clock, so use --lateness");
  return has_emit;
}

Window parse_window(Parser *parser, bool tumbles) {
  size_t start = parser->token.start;
  if (!parser_accept(parser, "["))
    parser_expected(parser, "a window such as [RANGE 10s STEP 5s]");
  WrittenWindow written = parse_inside(parser);
  Window window = written.window;
  if (tumbles && window.kind == WINDOW_RANGE && !window.step) {
    window.step = window.size;
    parser_remark(parser, start, "CQELS-QL 2.0: a RANGE with no STEP tumbles");
  }
  written.is_foreign |= parse_suffix(parser, &window);
  parser_expect(parser, "]");
  written.is_foreign |= parse_suffix(parser, &window);
  if (written.is_foreign && window.kind == WINDOW_TRIPLES)
    parser_remark(parser, start,
                  "weir keeps the last n triples that match each triple pattern, and reports each "
                  "change; C-SPARQL counts all the stream's triples");
  if (written.is_foreign)
    parser_depart(parser, (Departure){DEPARTURE_WINDOW, .start = start, .end = parser->previous_end,
                                      .window = window});
  return window;
}

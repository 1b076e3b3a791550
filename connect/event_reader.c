/* Until the format is known, the input is kept twice: as lines to judge by, and as the bytes that
 * an RDF reader would need. Text that is neither goes to that reader, for its errors. */
#include "connect/event_reader.h"

#include <strings.h>

#include "connect/tables/format.h"
#include "connect/tables/layout.h"
#include "rdf/chars.h"
#include "rdf/load.h"

enum { SNIFF_STEP = 512, SLICE_BYTES = 1 << 16 };

struct EventReader {
  WeirReaderOptions reading;
  TableOptions tables;
  WeirReader *rdf;
  const Format *format;
  void *state;
  Emitter emitter;
  Lines lines;
  Buffer head;
  size_t sniffed; /* lines that settled nothing */
  bool has_text, has_separator, has_brace, is_paused;
};

bool path_names_table(const char *path) {
  Span name = span_of(path);
  if (name.length > 3 && strcasecmp(path + name.length - 3, ".gz") == 0)
    name.length -= 3;
  size_t start = name.length;
  while (start && path[start - 1] != '.')
    start--;
  return start &&
         span_is_among((Span){path + start, name.length - start}, "csv tsv jsonl ndjson tra ddf");
}

bool type_names_table(const char *type) {
  return type && span_is_among(span_trim((Span){type, strcspn(type, ";")}),
                               "text/csv application/csv text/tab-separated-values "
                               "application/json application/jsonl application/x-ndjson "
                               "application/vnd.ms-excel csv tsv json jsonl toa5 tra ddf");
}

static void choose_rdf(EventReader *reader) {
  reader->rdf = weir_reader_new(&reader->reading);
  if (reader->head.length)
    weir_reader_push(reader->rdf, reader->head.bytes, reader->head.length);
  buffer_free(&reader->head);
  lines_free(&reader->lines);
}

static void choose(EventReader *reader, const Format *format) {
  emitter_init(&reader->emitter, &reader->reading, &reader->tables);
  reader->format = format;
  reader->state = format->open(&reader->emitter);
  buffer_free(&reader->head);
}

EventReader *event_reader_new(const WeirReaderOptions *reading, const TableOptions *tables) {
  EventReader *reader = MEM_NEW(EventReader);
  reader->reading = *reading;
  reader->reading.name = mem_string(reading->name ? reading->name : "");
  reader->reading.base = mem_string(reading->base);
  reader->tables = *tables;
  reader->tables.path = mem_string(tables->path);
  if (reading->syntax != WEIR_SYNTAX_GUESS)
    choose_rdf(reader);
  return reader;
}

void event_reader_free(EventReader *reader) {
  if (!reader)
    return;
  if (reader->format) {
    reader->format->close(reader->state);
    emitter_free(&reader->emitter);
  }
  weir_reader_free(reader->rdf);
  lines_free(&reader->lines);
  buffer_free(&reader->head);
  mem_free((char *)reader->reading.name);
  mem_free((char *)reader->reading.base);
  mem_free((char *)reader->tables.path);
  mem_free(reader);
}

static bool is_known(const EventReader *reader) {
  return reader->rdf || reader->format;
}

static bool has_any(Span text, const char *bytes) {
  for (; *bytes; bytes++)
    if (memchr(text.bytes, *bytes, text.length))
      return true;
  return false;
}

/* Only the start of the line counts, so that it need not be whole. */
static bool starts_rdf(Span line, bool is_first) {
  size_t length = 0;
  while (length < line.length && !strchr(" \t,;|", line.bytes[length]))
    length++;
  Span word = {line.bytes, length};
  bool is_spaced = length < line.length && line.bytes[length] == ' ';
  if (span_starts(line, "<") || span_starts(line, "@prefix") || span_starts(line, "@base") ||
      span_starts(line, "_:") || (is_spaced && span_is_among(word, "prefix @version")))
    return true;
  if (!is_first || !length)
    return false;
  if (is_spaced && span_is_among(word, "base graph version"))
    return has_any(line, "<{:\"") && !has_any(line, ",;\t");
  const char *colon = memchr(word.bytes, ':', length);
  return line.bytes[0] == ':' || (is_spaced && colon && colon + 1 < word.bytes + length &&
                                  colon[1] != '/' && char_is_letter((unsigned char)word.bytes[0]));
}

static bool is_section(Span line) {
  for (size_t i = 1; i + 1 < line.length; i++)
    if (!char_is_pn((unsigned char)line.bytes[i]) && line.bytes[i] != '.')
      return false;
  return line.length > 2 && line.bytes[0] == '[' && line.bytes[line.length - 1] == ']';
}

static void sniff_brackets(EventReader *reader, Span line) {
  size_t at = 0;
  while (at < line.length && line.bytes[at] && strchr("[{ \t", line.bytes[at]))
    at++;
  reader->has_brace = true;
  if (at < line.length && (line.bytes[at] == '"' || reader->tables.is_expected))
    choose(reader, &json_format);
  else if (at < line.length)
    choose_rdf(reader);
}

static void sniff_line(EventReader *reader, Span line) {
  line = span_trim(line);
  if (line_is_aside(line))
    return;
  bool is_first = !reader->has_text;
  reader->has_text = true;
  if (is_first && is_section(line))
    choose(reader, &tra_format);
  else if (span_starts(line, DDF_FIRST_WORDS))
    choose(reader, &ddf_format);
  else if (reader->has_brace || (is_first && has_any((Span){line.bytes, 1}, "[{")))
    sniff_brackets(reader, line);
  else if (memchr(line.bytes, 0, line.length) ||
           (!reader->tables.is_expected && starts_rdf(line, is_first)))
    choose_rdf(reader);
  else if (reader->tables.is_expected || (has_any(line, ",;\t|") && has_any(line, "0123456789")))
    choose(reader, &separated_format);
  else
    reader->has_separator |= has_any(line, ",;\t|");
}

static void sniff(EventReader *reader, Flow flow) {
  Lines *lines = &reader->lines;
  while (!is_known(reader) && reader->sniffed < lines_count(lines))
    sniff_line(reader, lines_text(lines, reader->sniffed++));
  if (is_known(reader))
    return;
  bool is_expected = reader->tables.is_expected;
  Span partial = span_trim((Span){lines->partial.bytes, lines->partial.length});
  bool is_final = flow == FLOW_ENDED || reader->head.length > 2 * limit_of(LIMIT_LINE_SIZE) ||
                  (reader->has_text && layout_sample_is_full(lines));
  if (is_final && (reader->has_separator || is_expected))
    choose(reader, &separated_format);
  else if (is_final ||
           (!is_expected && !reader->has_text && partial.length && partial.length < SLICE_BYTES &&
            starts_rdf(partial, true)) ||
           (flow == FLOW_PAUSED && reader->has_text && !reader->has_separator &&
            !reader->has_brace))
    choose_rdf(reader);
}

static void go_on(EventReader *reader, Flow flow) {
  if (!is_known(reader))
    sniff(reader, flow);
  if (!reader->format)
    return;
  if (!reader->emitter.has_given_up)
    reader->format->read(reader->state, &reader->lines, flow);
  if (reader->emitter.has_given_up)
    lines_drop(&reader->lines, lines_count(&reader->lines));
}

void event_reader_push(EventReader *reader, const char *bytes, size_t length) {
  reader->is_paused = false;
  while (length && !reader->rdf) {
    size_t step = reader->format || reader->head.length >= SLICE_BYTES ? SLICE_BYTES : SNIFF_STEP;
    step = step < length ? step : length;
    if (!reader->format)
      buffer_add(&reader->head, bytes, step);
    lines_push(&reader->lines, bytes, step);
    go_on(reader, FLOW_GOING);
    bytes += step;
    length -= step;
  }
  if (length)
    weir_reader_push(reader->rdf, bytes, length);
}

bool event_reader_is_waiting(const EventReader *reader) {
  return reader->rdf ? weir_reader_is_waiting(reader->rdf)
                     : !reader->is_paused && lines_count(&reader->lines);
}

void event_reader_pause(EventReader *reader) {
  reader->is_paused = true;
  go_on(reader, FLOW_PAUSED);
  if (reader->rdf)
    weir_reader_pause(reader->rdf);
}

void event_reader_end(EventReader *reader) {
  if (!reader->rdf)
    lines_end(&reader->lines);
  go_on(reader, FLOW_ENDED);
  if (reader->rdf)
    weir_reader_end(reader->rdf);
}

WeirBatch *event_reader_take(EventReader *reader) {
  return reader->rdf      ? weir_reader_take(reader->rdf)
         : reader->format ? emitter_take(&reader->emitter)
                          : NULL;
}

WeirReader *event_reader_for_rdf(const EventReader *reader, const char *start, size_t length) {
  EventReader *trial = event_reader_new(&reader->reading,
                                        &(TableOptions){.is_expected = reader->tables.is_expected});
  for (size_t at = 0; at < length && !is_known(trial); at += SNIFF_STEP)
    event_reader_push(trial, start + at, length - at < SNIFF_STEP ? length - at : SNIFF_STEP);
  bool is_rdf = trial->rdf;
  event_reader_free(trial);
  return is_rdf ? weir_reader_new(&reader->reading) : NULL;
}

bool event_reader_has_rows(const EventReader *reader) {
  return reader->format;
}

RowShape rows_shape(const char *path, const Buffer *start, const TableOptions *tables) {
  TableOptions options = *tables;
  options.path = path;
  options.is_expected = path_names_table(path);
  options.mapping = (WeirSource){0};
  EventReader *reader =
      event_reader_new(&(WeirReaderOptions){.syntax = syntax_of_path(path)}, &options);
  event_reader_push(reader, start->bytes, start->length);
  event_reader_pause(reader);
  const Emitter *emitter = &reader->emitter;
  RowShape shape = {.first_line = emitter->first_row_line};
  if (emitter->spelling)
    shape.spelling = *emitter->spelling;
  if (emitter->has_given_up && emitter->batch->errors.count)
    shape.refusal = VEC_LAST(emitter->batch->errors);
  event_reader_free(reader);
  return shape;
}

/* The separator is the one that makes the most numbers and times. The rows are the lines of the
 * usual width, and the header is the nearest line above them that could not be one of them. */
#include "connect/tables/layout.h"

#include "connect/tables/headings.h"
#include "connect/tables/stamps.h"

enum { TOA5_LINES = 4, DATUM_WEIGHT = 1000 };

typedef struct {
  Layout *layout;
  const Lines *lines;
  Row *row;
} Sample;

bool line_is_aside(Span line) {
  line = span_trim(line);
  if (!line.length || span_starts(line, "```") || span_starts(line, "// "))
    return true;
  Span first = {line.bytes, 0};
  while (first.length < line.length && !strchr(",;\t|", line.bytes[first.length]))
    first.length++;
  return line.bytes[0] == '#' && !text_is_missing(first, false);
}

bool line_starts_toa5(Span line) {
  return span_starts(line, "\"TOA5\"") || span_starts(line, "TOA5,") ||
         span_starts(line, "TOA5;") || span_starts(line, "TOA5\t");
}

static Kind kind_of(Span text) {
  Numeral numeral;
  Stamp stamp;
  if (numeral_read(text, 0, &numeral))
    return KIND_NUMBER;
  if (stamp_read(text, &stamp))
    return !stamp.has_date ? KIND_CLOCK : stamp.has_clock ? KIND_DATE_TIME : KIND_DATE;
  return text_is_missing(text, true) ? KIND_UNKNOWN : KIND_TEXT;
}

static bool is_datum(Kind kind) {
  return kind != KIND_UNKNOWN && kind != KIND_TEXT;
}

/* False unless the line has cells that are not empty. */
static bool split(const Sample *sample, size_t line) {
  Span text = lines_text(sample->lines, line);
  return !line_is_aside(text) && row_split(sample->row, text, sample->layout->separator) &&
         row_width(sample->row);
}

void layout_split_heading(const Layout *layout, Span line, Row *row) {
  if (line.length > 1 && line.bytes[0] == '#' && line.bytes[1] != layout->separator.first)
    line = (Span){line.bytes + 1, line.length - 1};
  row_split(row, line, layout->separator);
}

/* Two separators would part "1,5" too, so only numbers with a point speak for them. */
static size_t weigh(const Sample *sample) {
  Separator separator = sample->layout->separator;
  size_t weight = 1;
  VEC_EACH (cell, sample->row->cells)
    if (is_datum(kind_of(cell->text)) &&
        (separator.first == separator.second || separator.first == ' ' ||
         memchr(cell->text.bytes, '.', cell->text.length)))
      weight += DATUM_WEIGHT;
  return weight;
}

/* The width with the most weight, which is returned. A width of one counts only if it is asked. */
static size_t usual_width(const Sample *sample, size_t least, size_t *width) {
  size_t widths[SAMPLE_LINES];
  size_t weights[SAMPLE_LINES];
  size_t count = 0;
  size_t best = 0;
  for (size_t line = 0; line < sample->layout->sampled; line++) {
    if (!split(sample, line) || sample->row->cells.count < least)
      continue;
    size_t at = 0;
    while (at < count && widths[at] != sample->row->cells.count)
      at++;
    if (at == count)
      weights[count++] = 0;
    widths[at] = sample->row->cells.count;
    weights[at] += weigh(sample);
    if (weights[at] >= best) {
      best = weights[at];
      *width = widths[at];
    }
  }
  return best;
}

static bool first_line_has(const Sample *sample, char byte) {
  for (size_t line = 0; line < sample->layout->sampled; line++) {
    Span text = lines_text(sample->lines, line);
    if (!line_is_aside(text))
      return memchr(text.bytes, byte, text.length);
  }
  return false;
}

static size_t choose_separator(const Sample *sample) {
  static const Separator separators[] = {{'\t', '\t'}, {';', ';'},   {'|', '|'}, {',', ','},
                                         {'|', ','},   {'\n', '\n'}, {' ', '\t'}};
  Separator chosen = separators[0];
  size_t best = 0;
  size_t width = 0;
  for (size_t i = 0; i < COUNT_OF(separators); i++) {
    char first = separators[i].first;
    /* One column, and columns parted by spaces, must not win on a mere tie or over real ones. */
    if (first == ' ' && chosen.first != '\n' && best >= DATUM_WEIGHT)
      break;
    sample->layout->separator = separators[i];
    size_t found = 0;
    size_t weight = usual_width(sample, first == '\n' ? 1 : 2, &found);
    bool is_last_resort = first == '\n' || first == ' ';
    bool is_lone_column = first == '\n' && chosen.first == ',' && !first_line_has(sample, ',') &&
                          width == 2 && 2 * (weight / DATUM_WEIGHT) >= best / DATUM_WEIGHT &&
                          weight >= DATUM_WEIGHT;
    if (is_lone_column ||
        (is_last_resort && best ? weight / DATUM_WEIGHT > best / DATUM_WEIGHT : weight > best)) {
      best = weight;
      width = found;
      chosen = separators[i];
    }
  }
  sample->layout->separator = chosen;
  return width;
}

static void find_kinds(const Sample *sample, size_t from, size_t width) {
  Layout *layout = sample->layout;
  uint16_t(*votes)[KIND_COUNT] = mem_zalloc(width + 1, sizeof *votes);
  for (size_t line = from; line < layout->sampled; line++) {
    if (!split(sample, line) || sample->row->cells.count < width || row_width(sample->row) > width)
      continue;
    for (size_t i = 0; i < width; i++)
      votes[i][kind_of(row_text(sample->row, i))]++;
  }
  layout->kinds.count = 0;
  for (size_t i = 0; i < width; i++) {
    Kind best = KIND_UNKNOWN;
    votes[i][KIND_UNKNOWN] = 0;
    for (Kind kind = KIND_NUMBER; kind < KIND_COUNT; kind++)
      best = votes[i][kind] > votes[i][best] ? kind : best;
    VEC_PUSH(layout->kinds, best);
  }
  mem_free(votes);
}

static size_t count_data(const Row *row) {
  size_t count = 0;
  VEC_EACH (cell, row->cells)
    count += is_datum(kind_of(cell->text));
  return count;
}

static size_t count_filled(const Row *row) {
  size_t count = 0;
  VEC_EACH (cell, row->cells)
    count += cell->text.length > 0;
  return count;
}

/* Whether it has what the columns have: their time, or else a number and no word among numbers. */
static bool fits(const Sample *sample) {
  const Layout *layout = sample->layout;
  bool has_number = false;
  bool has_misfit = false;
  for (size_t i = 0; i < layout->kinds.count; i++) {
    Kind wanted = layout->kinds.items[i];
    Kind found = kind_of(row_text(sample->row, i));
    if (wanted == KIND_DATE_TIME || wanted == KIND_DATE)
      return found == KIND_DATE_TIME || found == KIND_DATE;
    has_number |= is_datum(wanted) && found == wanted;
    has_misfit |= is_datum(wanted) && found == KIND_TEXT;
  }
  return has_number && !has_misfit;
}

static size_t find_first_row(const Sample *sample, size_t width) {
  size_t first = NO_LINE;
  for (size_t line = sample->layout->sampled; line-- > 0;)
    if (split(sample, line) && sample->row->cells.count == width && count_data(sample->row))
      first = line;
  if (first == NO_LINE)
    return NO_LINE;
  find_kinds(sample, first, width);
  for (size_t line = first; line < sample->layout->sampled; line++)
    if (split(sample, line) && sample->row->cells.count == width && fits(sample))
      return line;
  return first;
}

static bool is_topmost(const Sample *sample, size_t line, size_t width) {
  Row other = {0};
  bool has_peer = false;
  while (line-- > 0 && !has_peer)
    has_peer = row_split(&other, lines_text(sample->lines, line), sample->layout->separator) &&
               count_filled(&other) == width;
  row_free(&other);
  return !has_peer;
}

/* A column may be named by a number, such as a depth, if a word stands above the times. */
static bool could_be_heading(const Sample *sample, size_t line, size_t width) {
  const Layout *layout = sample->layout;
  Row *row = sample->row;
  Span text = lines_text(sample->lines, line);
  layout_split_heading(layout, text, row);
  if (!row_width(row) || (width > 1 && row->cells.count < 2) ||
      (line_is_aside(text) && row->cells.count != width))
    return false;
  for (size_t i = 0; i < width && row->cells.count == width; i++)
    if (layout->kinds.items[i] == KIND_DATE_TIME && kind_of(row_text(row, i)) == KIND_TEXT &&
        !span_has_digit(row_text(row, i)) && count_filled(row) == width &&
        is_topmost(sample, line, width))
      return true;
  return !count_data(row);
}

/* Whether the line gives the units of the names in the one above it. */
static bool is_units(const Sample *sample, size_t line, size_t above) {
  Row *row = sample->row;
  layout_split_heading(sample->layout, lines_text(sample->lines, line), row);
  size_t width = row->cells.count;
  size_t filled = count_filled(row);
  size_t units = 0;
  VEC_EACH (cell, row->cells)
    units += looks_like_unit(cell->text);
  layout_split_heading(sample->layout, lines_text(sample->lines, above), row);
  return row->cells.count == width && count_filled(row) >= filled &&
         (count_filled(row) > filled || 2 * units >= width);
}

static bool names_time(const Sample *sample, size_t line, size_t width) {
  layout_split_heading(sample->layout, lines_text(sample->lines, line), sample->row);
  for (size_t i = 0; i < width && count_filled(sample->row) == width; i++)
    if (sample->layout->kinds.items[i] == KIND_DATE_TIME &&
        role_of_name(row_text(sample->row, i)) == ROLE_TIME)
      return true;
  return false;
}

static void find_heading(const Sample *sample, size_t first_row, size_t width) {
  Layout *layout = sample->layout;
  layout->body = 0;
  size_t line = first_row;
  while (line > 0 && !could_be_heading(sample, line - 1, width))
    line--;
  if (!line) {
    while (layout->body < first_row && !(split(sample, layout->body) && count_data(sample->row)))
      layout->body++;
    return;
  }
  layout->body = line--;
  layout->names = line;
  if (!line || !could_be_heading(sample, line - 1, width))
    return;
  if (is_units(sample, line, line - 1)) {
    layout->units = line;
    layout->names = line - 1;
  } else if (names_time(sample, line - 1, width) && !names_time(sample, line, width)) {
    layout->body = line; /* a first row with nothing right in it */
    layout->names = line - 1;
  }
}

static bool find_toa5(const Sample *sample) {
  Layout *layout = sample->layout;
  size_t found[TOA5_LINES];
  size_t count = 0;
  for (size_t line = 0; line < layout->sampled && count < TOA5_LINES; line++) {
    Span text = lines_text(sample->lines, line);
    if (count ? split(sample, line) : line_starts_toa5(text))
      found[count++] = line;
    else if (!count && split(sample, line) && count_data(sample->row) > 1)
      return false;
  }
  if (count < 3)
    return false;
  layout->station = found[0];
  layout->names = found[1];
  layout->units = found[2];
  bool has_processing = count == TOA5_LINES && !count_data(sample->row);
  layout->body = found[has_processing ? 3 : 2] + 1;
  return true;
}

bool layout_sample_is_full(const Lines *lines) {
  return lines_count(lines) >= SAMPLE_LINES || lines_bytes(lines) > 2 * limit_of(LIMIT_LINE_SIZE);
}

static size_t sample_size(const Lines *lines) {
  size_t count = 0;
  size_t bytes = 0;
  bool has_toa5 = false;
  for (; count < lines_count(lines) && count < SAMPLE_LINES; count++) {
    Span text = lines_text(lines, count);
    if ((bytes > SAMPLE_BYTES && count > TOA5_LINES) || (has_toa5 && line_starts_toa5(text)))
      break;
    has_toa5 |= line_starts_toa5(text);
    bytes += text.length;
  }
  return count;
}

void layout_find(Layout *layout, const Lines *lines, Row *row) {
  Sample sample = {layout, lines, row};
  layout->sampled = sample_size(lines);
  layout->station = layout->names = layout->units = NO_LINE;
  size_t width = choose_separator(&sample);
  size_t first_row = find_first_row(&sample, width);
  layout->has_data = first_row != NO_LINE;
  if (find_toa5(&sample)) {
    layout->has_data &= layout->body < layout->sampled;
  } else if (layout->has_data) {
    find_heading(&sample, first_row, width);
  } else {
    size_t line = 0;
    while (line < layout->sampled && !(split(&sample, line) && row->cells.count == width))
      line++;
    layout->names = line < layout->sampled ? line : NO_LINE;
    layout->body = line < layout->sampled ? line + 1 : line;
  }
  if (layout->names != NO_LINE) {
    layout_split_heading(layout, lines_text(lines, layout->names), row);
    width = row->cells.count;
  }
  size_t named = layout->names != NO_LINE ? row_width(row) : 0;
  find_kinds(&sample, layout->body, width);
  while (layout->kinds.count > named && VEC_LAST(layout->kinds) == KIND_UNKNOWN && named)
    layout->kinds.count--;
}

void layout_free(Layout *layout) {
  VEC_FREE(layout->kinds);
}

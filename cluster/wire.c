#include "cluster/wire.h"

/* A triple begins with these. */
enum { SAME_SUBJECT = 1, INLINE_OBJECT = 2 };

int moment_compare(const TickMoment *a, const TickMoment *b) {
  for (size_t i = 0; i < MOMENT_WORDS; i++)
    if (a->words[i] != b->words[i])
      return a->words[i] < b->words[i] ? -1 : 1;
  return 0;
}

void put_difference(RecordWriter *writer, int64_t value, int64_t base) {
  put_signed(writer, (int64_t)((uint64_t)value - (uint64_t)base));
}

int64_t get_difference(RecordReader *reader, int64_t base) {
  return (int64_t)((uint64_t)get_signed(reader) + (uint64_t)base);
}

void put_moment(RecordWriter *writer, const TickMoment *moment, TickMoment *last) {
  for (size_t i = 0; i < MOMENT_WORDS; i++)
    put_difference(writer, moment->words[i], last->words[i]);
  *last = *moment;
}

void get_moment(RecordReader *reader, TickMoment *last) {
  for (size_t i = 0; i < MOMENT_WORDS; i++)
    last->words[i] = get_difference(reader, last->words[i]);
}

static void put_triples(RecordWriter *writer, const Triple *triples, size_t count, Term subject) {
  put_count(writer, count);
  for (const Triple *triple = triples; triple < triples + count; subject = triple++->s) {
    bool is_inline = !term_has_entry(triple->o);
    buffer_add_char(&writer->out, (char)((triple->s == subject ? SAME_SUBJECT : 0) |
                                         (is_inline ? INLINE_OBJECT : 0)));
    if (triple->s != subject)
      put_term(writer, triple->s);
    put_term(writer, triple->p);
    if (is_inline)
      put_signed(writer, (int64_t)triple->o);
    else
      put_term(writer, triple->o);
  }
}

void put_wire_event(RecordWriter *writer, const Event *event, WeirTime now) {
  put_term(writer, event->stream);
  put_term(writer, event->name);
  put_difference(writer, event->time, now);
  put_triples(writer, event->triples, event->count, event->name);
  put_triples(writer, event->meta, event->meta_count, event->name);
}

static Term get_inline(RecordReader *reader) {
  Term term = (Term)get_signed(reader);
  bool is_valid = term_tag(term) != TAG_ENTRY && term_tag(term) <= TAG_BOOLEAN &&
                  (term_tag(term) != TAG_DECIMAL || term_decimal_scale(term) <= INLINE_SCALE_MAX);
  return is_valid ? term : record_damaged(reader);
}

static size_t get_triples(RecordReader *reader, Term subject) {
  size_t count = get_length(reader);
  VEC_RESERVE(reader->triples, count + 1);
  for (size_t i = 0; i < count; i++) {
    uint64_t flags = get_count(reader);
    subject = flags & SAME_SUBJECT ? subject : get_term(reader);
    Term predicate = get_term(reader);
    Term object = flags & INLINE_OBJECT ? get_inline(reader) : get_term(reader);
    reader->triples.items[reader->triples.count++] = (Triple){subject, predicate, object};
  }
  return count;
}

Event get_wire_event(RecordReader *reader, WeirTime now) {
  Event event = {.stream = get_term(reader)};
  event.name = get_term(reader);
  event.time = get_difference(reader, now);
  reader->triples.count = 0;
  event.count = get_triples(reader, event.name);
  event.meta_count = get_triples(reader, event.name);
  event.triples = reader->triples.items;
  event.meta = event.triples + event.count;
  return event;
}

void put_error(RecordWriter *writer, const WeirError *error) {
  const uint64_t numbers[] = {error->status, error->line, error->column, error->caret};
  const char *texts[] = {error->file, error->message, error->excerpt};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    put_count(writer, numbers[i]);
  for (size_t i = 0; i < COUNT_OF(texts); i++)
    put_bytes(writer, texts[i], strlen(texts[i]));
}

void get_error(RecordReader *reader, WeirError *error) {
  error->status = (WeirStatus)get_count(reader);
  error->line = (unsigned)get_count(reader);
  error->column = (unsigned)get_count(reader);
  error->caret = (unsigned)get_count(reader);
  get_text(reader, error->file, sizeof error->file);
  get_text(reader, error->message, sizeof error->message);
  get_text(reader, error->excerpt, sizeof error->excerpt);
}

Buffer writer_take(HoldingWriter *writer, Dict *dict) {
  for (; writer->retained; writer->retained--)
    term_release(dict, *table_key(&writer->record.terms, writer->retained));
  Buffer bytes = writer->record.out;
  Table terms = writer->record.terms;
  table_clear(&terms);
  writer->record = (RecordWriter){.terms = terms};
  return bytes;
}

#include "engine/record.h"

#include "rdf/calendar.h"

enum { SPILL_BYTES = 256 << 10, VARINT_BYTES_MAX = 10 };

/* How a term begins. From CODE_KNOWN on, the codes number the terms that have been spelled. */
enum {
  CODE_UNBOUND,
  CODE_MARK,
  CODE_INTEGER,
  CODE_IRI,
  CODE_BLANK,
  CODE_LANGUAGE,
  CODE_OTHER_TYPE,
  CODE_TYPED,
  CODE_TYPED_ONCE, /* gets no number */
  CODE_KNOWN
};

/* A quad begins with a bit for each position that differs from the quad before. */
enum { QUAD_TERMS = 4, QUADS_END = 1 << QUAD_TERMS };

RecordWriter record_writer(void) {
  RecordWriter writer = {0};
  table_init(&writer.terms, 1, 0);
  return writer;
}

void record_writer_free(RecordWriter *writer) {
  buffer_free(&writer->out);
  table_free(&writer->terms);
}

Buffer record_take(RecordWriter *writer) {
  Buffer bytes = writer->out;
  writer->out = (Buffer){0};
  record_writer_free(writer);
  return bytes;
}

bool record_spill(RecordWriter *writer) {
  if (writer->spill && writer->out.length >= SPILL_BYTES && !writer->has_given_up)
    writer->has_given_up = !writer->spill(writer->data, &writer->out);
  return !writer->has_given_up;
}

void put_count(RecordWriter *writer, uint64_t count) {
  unsigned char *at = (unsigned char *)buffer_reserve(&writer->out, VARINT_BYTES_MAX);
  size_t length = 0;
  for (; count >= 128; count >>= 7)
    at[length++] = (unsigned char)(count | 128);
  at[length] = (unsigned char)count;
  writer->out.length += length + 1;
}

void put_signed(RecordWriter *writer, int64_t number) {
  put_count(writer, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

void put_bytes(RecordWriter *writer, const void *bytes, size_t length) {
  put_count(writer, length);
  buffer_add(&writer->out, bytes, length);
}

void put_string(RecordWriter *writer, const char *string) {
  put_bytes(writer, string, string ? strlen(string) + 1 : 0);
}

static void put_typed(RecordWriter *writer, const char *text, size_t length, Datatype datatype) {
  put_bytes(writer, text, length);
  put_count(writer, writer->datatypes[datatype]);
  if (writer->datatypes[datatype])
    return;
  writer->datatypes[datatype] = ++writer->datatype_count;
  put_bytes(writer, datatype_iri(datatype), strlen(datatype_iri(datatype)));
}

static void put_entry(RecordWriter *writer, const TermEntry *entry) {
  if (entry->kind != WEIR_LITERAL) {
    put_count(writer, entry->kind == WEIR_IRI ? CODE_IRI : CODE_BLANK);
    put_bytes(writer, entry->text, entry->length);
  } else if (entry->datatype == TYPE_OTHER || entry->datatype == TYPE_LANG_STRING) {
    put_count(writer, entry->datatype == TYPE_OTHER ? CODE_OTHER_TYPE : CODE_LANGUAGE);
    put_bytes(writer, entry->text, entry->length);
    put_bytes(writer, entry_suffix(entry), entry->suffix_length);
  } else {
    put_count(writer, CODE_TYPED);
    put_typed(writer, entry->text, entry->length, (Datatype)entry->datatype);
  }
}

void put_term(RecordWriter *writer, Term term) {
  if (term_has_entry(term)) {
    bool is_new = false;
    uint32_t id = table_insert(&writer->terms, &term, &is_new);
    if (is_new)
      put_entry(writer, term_entry(term));
    else
      put_count(writer, (uint64_t)CODE_KNOWN + id - 1);
  } else if (!term) {
    put_count(writer, CODE_UNBOUND);
  } else if (term_tag(term) == TAG_MARK || term_tag(term) == TAG_INTEGER) {
    put_count(writer, term_tag(term) == TAG_MARK ? CODE_MARK : CODE_INTEGER);
    put_signed(writer, term_integer_value(term));
  } else {
    char text[INLINE_TEXT_SIZE];
    size_t length = term_inline_text(term, text);
    put_count(writer, CODE_TYPED_ONCE);
    put_typed(writer, text, length, term_datatype(term));
  }
}

void put_terms(RecordWriter *writer, const Term *terms, size_t count) {
  for (size_t i = 0; i < count; i++)
    put_term(writer, terms[i]);
}

static void put_triples(RecordWriter *writer, const Triple *triples, size_t count) {
  put_count(writer, count);
  for (size_t i = 0; i < count; i++)
    put_terms(writer, (const Term[]){triples[i].s, triples[i].p, triples[i].o}, 3);
}

void put_event(RecordWriter *writer, const Event *event) {
  put_term(writer, event->stream);
  put_term(writer, event->name);
  put_signed(writer, event->time);
  put_triples(writer, event->triples, event->count);
  put_triples(writer, event->meta, event->meta_count);
}

typedef struct {
  RecordWriter *writer;
  Term last[QUAD_TERMS];
} QuadWriter;

static bool put_quad(void *data, const Quad *quad) {
  QuadWriter *self = data;
  const Term terms[] = {quad->s, quad->p, quad->o, quad->g};
  unsigned changed = 0;
  for (unsigned i = 0; i < QUAD_TERMS; i++)
    changed |= (unsigned)(terms[i] != self->last[i]) << i;
  put_count(self->writer, changed);
  for (unsigned i = 0; i < QUAD_TERMS; i++)
    if (changed >> i & 1)
      put_term(self->writer, self->last[i] = terms[i]);
  return record_spill(self->writer);
}

void put_quads(RecordWriter *writer, const Quad *quads, size_t count) {
  QuadWriter self = {.writer = writer};
  for (size_t i = 0; i < count; i++)
    if (!put_quad(&self, &quads[i]))
      return;
  put_count(writer, QUADS_END);
}

void put_store(RecordWriter *writer, const Store *store) {
  QuadWriter self = {.writer = writer};
  if (store_scan(store, &(Quad){.g = TERM_DEFAULT_GRAPH}, put_quad, &self))
    store_scan(store, &(Quad){0}, put_quad, &self);
  put_count(writer, QUADS_END);
}

RecordReader record_reader(const void *bytes, size_t length, Dict *dict) {
  const char *start = length ? bytes : "";
  return (RecordReader){.at = start, .end = start + length, .dict = dict};
}

void record_reader_free(RecordReader *reader) {
  VEC_FREE(reader->terms);
  VEC_FREE(reader->datatypes);
  VEC_FREE(reader->triples);
}

bool record_damaged(RecordReader *reader) {
  reader->is_damaged = true;
  reader->at = reader->end;
  return false;
}

uint64_t get_count(RecordReader *reader) {
  uint64_t count = 0;
  for (unsigned shift = 0; shift < 64 && record_has_more(reader); shift += 7) {
    unsigned char byte = (unsigned char)*reader->at++;
    count |= (uint64_t)(byte & 127) << shift;
    if (byte < 128)
      return count;
  }
  return record_damaged(reader);
}

size_t get_length(RecordReader *reader) {
  uint64_t length = get_count(reader);
  return length <= (uint64_t)(reader->end - reader->at) ? (size_t)length : record_damaged(reader);
}

int64_t get_signed(RecordReader *reader) {
  uint64_t word = get_count(reader);
  return (int64_t)(word >> 1 ^ (word & 1 ? UINT64_MAX : 0));
}

uint64_t get_choice(RecordReader *reader, uint64_t last) {
  uint64_t choice = get_count(reader);
  return choice <= last ? choice : record_damaged(reader);
}

WeirTime get_time(RecordReader *reader) {
  const WeirTime farthest = 4 * DURATION_MAX;
  WeirTime time = get_signed(reader);
  return time == WEIR_NO_TIME || (time >= -farthest && time <= farthest) ? time
                                                                         : record_damaged(reader);
}

RecordBytes get_bytes(RecordReader *reader) {
  size_t length = get_length(reader);
  reader->at += length;
  return (RecordBytes){reader->at - length, length};
}

char *get_string(RecordReader *reader) {
  RecordBytes string = get_bytes(reader);
  return string.length ? mem_text(string.bytes, string.length - 1) : NULL;
}

void get_text(RecordReader *reader, char *out, size_t size) {
  RecordBytes text = get_bytes(reader);
  size_t length = text.length < size ? text.length : size - 1;
  memcpy(out, text.bytes, length);
  out[length] = '\0';
}

char *get_name(RecordReader *reader) {
  char *name = get_string(reader);
  if (!name)
    record_damaged(reader);
  return name ? name : mem_string("");
}

RecordReader get_record(RecordReader *reader) {
  RecordBytes inner = get_bytes(reader);
  return record_reader(inner.bytes, inner.length, reader->dict);
}

static Term get_typed(RecordReader *reader, RecordBytes text) {
  uint64_t number = get_count(reader);
  if (!number) {
    RecordBytes iri = get_bytes(reader);
    VEC_PUSH(reader->datatypes, datatype_of_iri(iri.bytes, iri.length));
    number = reader->datatypes.count;
  }
  if (number > reader->datatypes.count || reader->datatypes.items[number - 1] == TYPE_OTHER)
    return record_damaged(reader);
  return dict_literal(reader->dict, text.bytes, text.length, reader->datatypes.items[number - 1]);
}

static Term get_spelled(RecordReader *reader, uint64_t code) {
  RecordBytes text = get_bytes(reader);
  if (text.length > TERM_LENGTH_MAX)
    return record_damaged(reader);
  if (code == CODE_IRI || code == CODE_BLANK)
    return (code == CODE_IRI ? dict_iri : dict_blank)(reader->dict, text.bytes, text.length);
  if (code == CODE_TYPED || code == CODE_TYPED_ONCE)
    return get_typed(reader, text);
  RecordBytes suffix = get_bytes(reader);
  return (code == CODE_LANGUAGE ? dict_language_literal : dict_typed_literal)(
      reader->dict, text.bytes, text.length, suffix.bytes, suffix.length);
}

Term get_term(RecordReader *reader) {
  uint64_t code = get_count(reader);
  if (code >= CODE_KNOWN)
    return code - CODE_KNOWN < reader->terms.count ? reader->terms.items[code - CODE_KNOWN]
                                                   : record_damaged(reader);
  if (code == CODE_UNBOUND)
    return 0;
  if (code == CODE_MARK)
    return (Term)get_signed(reader) << 3 | TAG_MARK;
  if (code == CODE_INTEGER)
    return dict_integer(reader->dict, get_signed(reader));
  Term term = get_spelled(reader, code);
  if (code != CODE_TYPED_ONCE)
    VEC_PUSH(reader->terms, term);
  return term;
}

void get_terms(RecordReader *reader, Term *terms, size_t count) {
  for (size_t i = 0; i < count; i++)
    terms[i] = get_term(reader);
}

static bool are_rdf_terms(const Term terms[3]) {
  return term_kind(terms[0]) != WEIR_UNBOUND && term_kind(terms[1]) != WEIR_UNBOUND &&
         term_kind(terms[2]) != WEIR_UNBOUND;
}

static size_t get_triples(RecordReader *reader) {
  size_t count = get_length(reader);
  for (size_t i = 0; i < count; i++) {
    Term terms[3];
    get_terms(reader, terms, COUNT_OF(terms));
    if (!are_rdf_terms(terms))
      record_damaged(reader);
    VEC_PUSH(reader->triples, (Triple){terms[0], terms[1], terms[2]});
  }
  return count;
}

Event get_event(RecordReader *reader) {
  Event event = {.stream = get_term(reader)};
  event.name = get_term(reader);
  event.time = get_time(reader);
  reader->triples.count = 0;
  VEC_RESERVE(reader->triples, 1);
  event.count = get_triples(reader);
  event.meta_count = get_triples(reader);
  event.triples = reader->triples.items;
  event.meta = event.triples + event.count;
  return event;
}

void get_quads(RecordReader *reader, Quads *out) {
  Term last[QUAD_TERMS] = {0};
  for (uint64_t changed = get_count(reader); changed != QUADS_END && !reader->is_damaged;
       changed = get_count(reader)) {
    for (unsigned i = 0; i < QUAD_TERMS; i++)
      if (changed >> i & 1)
        last[i] = get_term(reader);
    if (are_rdf_terms(last) &&
        (last[3] == TERM_DEFAULT_GRAPH || term_kind(last[3]) != WEIR_UNBOUND))
      VEC_PUSH(*out, (Quad){last[0], last[1], last[2], last[3]});
    else
      record_damaged(reader);
  }
}

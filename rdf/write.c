/* The text of an entry marked `is_plain`, and of any inline term, is copied without a look at it.
 */
#include "rdf/write.h"

#include "rdf/chars.h"
#include "rdf/vocab.h"

#define ADD_CONSTANT(out, text) buffer_add(out, text, sizeof(text) - 1)

static void add_unicode_escape(Buffer *out, unsigned char byte) {
  static const char digits[] = "0123456789ABCDEF";
  char escape[] = {'\\', 'u', '0', '0', digits[byte >> 4], digits[byte & 15]};
  buffer_add(out, escape, sizeof escape);
}

/* These escapes mean the same in JSON and in N-Triples. */
static void add_escaped(Buffer *out, const char *text, size_t length) {
  static const char letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
                                 ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\', [0x7f] = 0};
  size_t done = 0;
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7f)
      continue;
    buffer_add(out, text + done, i - done);
    done = i + 1;
    if (letters[byte]) {
      buffer_add_char(out, '\\');
      buffer_add_char(out, letters[byte]);
    } else {
      add_unicode_escape(out, byte);
    }
  }
  buffer_add(out, text + done, length - done);
}

static void add_entry_text(Buffer *out, const TermEntry *entry) {
  if (entry->is_plain)
    buffer_add(out, entry->text, entry->length);
  else
    add_escaped(out, entry->text, entry->length);
}

static void add_inline_text(Buffer *out, Term term) {
  char *text = buffer_reserve(out, INLINE_TEXT_SIZE);
  out->length += term_inline_text(term, text);
}

void write_iri(Buffer *out, const char *iri, size_t length) {
  buffer_add_char(out, '<');
  size_t done = 0;
  for (size_t i = 0; i < length; i++) {
    unsigned char byte = (unsigned char)iri[i];
    if (LIKELY((byte >= 'a' && byte <= 'z') || (byte >= '#' && byte <= ';')) ||
        (char_is_iri(byte) && byte != 0x7f))
      continue;
    buffer_add(out, iri + done, i - done);
    done = i + 1;
    add_unicode_escape(out, byte);
  }
  buffer_add(out, iri + done, length - done);
  buffer_add_char(out, '>');
}

void write_lexical_form(Buffer *out, Term literal) {
  buffer_add_char(out, '"');
  if (term_has_entry(literal))
    add_entry_text(out, term_entry(literal));
  else
    add_inline_text(out, literal);
  buffer_add_char(out, '"');
}

static void write_literal(Buffer *out, Term term) {
  write_lexical_form(out, term);
  Datatype datatype = term_datatype(term);
  if (datatype == TYPE_LANG_STRING) {
    buffer_add_char(out, '@');
    buffer_add(out, entry_suffix(term_entry(term)), term_entry(term)->suffix_length);
  } else if (datatype == TYPE_OTHER) {
    ADD_CONSTANT(out, "^^");
    write_iri(out, entry_suffix(term_entry(term)), term_entry(term)->suffix_length);
  } else if (datatype != TYPE_STRING) {
    ADD_CONSTANT(out, "^^<");
    buffer_add_string(out, datatype_iri(datatype));
    buffer_add_char(out, '>');
  }
}

void write_term(Buffer *out, Term term) {
  switch (term_kind(term)) {
  case WEIR_IRI:
    write_iri(out, term_entry(term)->text, term_entry(term)->length);
    break;
  case WEIR_BLANK:
    ADD_CONSTANT(out, "_:");
    buffer_add(out, term_entry(term)->text, term_entry(term)->length);
    break;
  case WEIR_LITERAL:
    write_literal(out, term);
    break;
  case WEIR_UNBOUND:
    ADD_CONSTANT(out, "UNDEF");
    break;
  }
}

bool term_is_bare(Term term) {
  switch (term_tag(term)) {
  case TAG_INTEGER:
  case TAG_BOOLEAN:
    return true;
  case TAG_DECIMAL:
    return term_decimal_scale(term) > 0;
  default:
    break;
  }
  if (!term_has_entry(term) || term_entry(term)->length == 0)
    return false;
  const TermEntry *entry = term_entry(term);
  Datatype spelled = TYPE_NONE;
  return number_length(entry->text, entry->length, &spelled) == entry->length &&
         spelled == entry->datatype;
}

void write_term_short(Buffer *out, Term term) {
  if (!term_is_bare(term))
    write_term(out, term);
  else if (term_has_entry(term))
    add_entry_text(out, term_entry(term));
  else
    add_inline_text(out, term);
}

void write_quad(Buffer *out, const Quad *quad) {
  const Term terms[] = {quad->s, quad->p, quad->o, quad->g};
  size_t count = quad->g && quad->g != TERM_DEFAULT_GRAPH ? 4 : 3;
  for (size_t i = 0; i < count; i++) {
    write_term(out, terms[i]);
    buffer_add_char(out, ' ');
  }
  ADD_CONSTANT(out, ".\n");
}

void write_json_string(Buffer *out, const char *text, size_t length) {
  buffer_add_char(out, '"');
  add_escaped(out, text, length);
  buffer_add_char(out, '"');
}

#define JSON_TYPED(name) "\",\"datatype\":\"" NS_XSD name "\"}"

static void write_inline_json(Buffer *out, Term term) {
  ADD_CONSTANT(out, "{\"type\":\"literal\",\"value\":\"");
  add_inline_text(out, term);
  switch (term_tag(term)) {
  case TAG_INTEGER:
    ADD_CONSTANT(out, JSON_TYPED("integer"));
    break;
  case TAG_DECIMAL:
    ADD_CONSTANT(out, JSON_TYPED("decimal"));
    break;
  case TAG_DATE_TIME:
    ADD_CONSTANT(out, JSON_TYPED("dateTime"));
    break;
  default:
    ADD_CONSTANT(out, JSON_TYPED("boolean"));
  }
}

void write_term_json(Buffer *out, Term term) {
  if (term_kind(term) == WEIR_UNBOUND) {
    ADD_CONSTANT(out, "null");
    return;
  }
  if (!term_has_entry(term)) {
    write_inline_json(out, term);
    return;
  }
  const TermEntry *entry = term_entry(term);
  if (entry->kind == WEIR_IRI)
    ADD_CONSTANT(out, "{\"type\":\"uri\",\"value\":\"");
  else if (entry->kind == WEIR_BLANK)
    ADD_CONSTANT(out, "{\"type\":\"bnode\",\"value\":\"");
  else
    ADD_CONSTANT(out, "{\"type\":\"literal\",\"value\":\"");
  add_entry_text(out, entry);
  if (entry->datatype == TYPE_LANG_STRING) {
    ADD_CONSTANT(out, "\",\"xml:lang\":\"");
    add_escaped(out, entry_suffix(entry), entry->suffix_length);
  } else if (entry->datatype == TYPE_OTHER) {
    ADD_CONSTANT(out, "\",\"datatype\":\"");
    add_escaped(out, entry_suffix(entry), entry->suffix_length);
  } else if (entry->datatype > TYPE_STRING) {
    ADD_CONSTANT(out, "\",\"datatype\":\"");
    buffer_add_string(out, datatype_iri((Datatype)entry->datatype));
  }
  ADD_CONSTANT(out, "\"}");
}

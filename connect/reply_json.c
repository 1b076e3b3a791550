/* SPARQL 1.1 Query Results JSON Format. Members may come in any order, and unknown ones are
 * skipped. It is read in one pass: jansson's tree can take eighty times the text's memory. */
#include "connect/reply.h"
#include "rdf/chars.h"

typedef struct {
  Reply *reply;
  size_t at;
  unsigned depth;
  Buffer name; /* of the member in hand */
  WeirTermKind kind;
  bool has_value, has_bindings;
  Notification *notification;
} Json;

typedef bool (*Reader)(Json *json);

static bool refuse(Json *json, const char *reason) {
  return reply_refuse(json->reply, json->at,
                      json->at < json->reply->text.length ? reason : "the text ends early");
}

static Slice rest(const Json *json) {
  return slice_after(json->reply->text, json->at);
}

/* The next byte past any space; 0 at the end. */
static char peek(Json *json) {
  for (; rest(json).length; json->at++)
    if (!char_is_space((unsigned char)*rest(json).text))
      return *rest(json).text;
  return 0;
}

static bool take(Json *json, char symbol) {
  bool is_there = peek(json) == symbol;
  json->at += is_there;
  return is_there;
}

static bool take_code_unit(Json *json, uint32_t *unit) {
  Slice text = rest(json);
  if (text.length < 6 || memcmp(text.text, "\\u", 2) != 0)
    return false;
  *unit = 0;
  for (size_t i = 2; i < 6; i++) {
    int digit = char_hex_value((unsigned char)text.text[i]);
    if (digit < 0)
      return false;
    *unit = *unit << 4 | (uint32_t)digit;
  }
  json->at += 6;
  return true;
}

static bool read_escape(Json *json, Buffer *out) {
  Slice text = rest(json);
  int plain = text.length < 2 ? -1 : text.text[1] == '/' ? '/' : escape_value(text.text[1]);
  if (plain >= 0) {
    buffer_add_char(out, (char)plain);
    json->at += 2;
    return true;
  }
  uint32_t code = 0;
  uint32_t low = 0;
  if (!take_code_unit(json, &code))
    return refuse(json, "an escape is malformed");
  if (code >> 10 == 0xd800 >> 10 && take_code_unit(json, &low) && low >> 10 == 0xdc00 >> 10)
    code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
  if (!char_is_scalar(code))
    return refuse(json, "an escape is half of a surrogate pair");
  char bytes[UTF8_LENGTH_MAX];
  buffer_add(out, bytes, utf8_encode(code, bytes));
  return true;
}

static bool read_string(Json *json, Buffer *out) {
  if (!take(json, '"'))
    return refuse(json, "expected a string");
  out->length = 0;
  for (;;) {
    Slice text = rest(json);
    size_t plain = 0;
    while (plain < text.length && text.text[plain] != '"' && text.text[plain] != '\\')
      plain++;
    buffer_add(out, text.text, plain);
    json->at += plain;
    if (take(json, '"'))
      return true;
    if (!read_escape(json, out))
      return false;
  }
}

/* An object if the brackets are "{}", else an array. `read` takes each value. */
static bool read_each(Json *json, const char *brackets, Reader read) {
  bool is_object = brackets[0] == '{';
  if (!take(json, brackets[0]))
    return refuse(json, is_object ? "expected an object" : "expected an array");
  if (take(json, brackets[1]))
    return true;
  if (++json->depth > REPLY_DEPTH_MAX)
    return refuse(json, "values nest too deeply (fixed limit reply-nesting)");
  do {
    if (is_object && !(read_string(json, &json->name) && take(json, ':')))
      return refuse(json, "expected ':'");
    if (!read(json))
      return false;
  } while (take(json, ','));
  json->depth--;
  return take(json, brackets[1]) || refuse(json, "expected ',' or a closing bracket");
}

static bool skip_value(Json *json) {
  static const char *const words[] = {"true", "false", "null"};
  char first = peek(json);
  if (first == '"')
    return read_string(json, &json->name);
  if (first == '{' || first == '[')
    return read_each(json, first == '{' ? "{}" : "[]", skip_value);
  Slice text = rest(json);
  Datatype datatype;
  size_t length = text.length ? number_length(text.text, text.length, &datatype) : 0;
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (text.length >= strlen(words[i]) && memcmp(text.text, words[i], strlen(words[i])) == 0)
      length = strlen(words[i]);
  json->at += length;
  return length || refuse(json, "expected a value");
}

static bool is_named(Json *json, const char *name) {
  return slice_is(reply_slice(&json->name), name);
}

static bool read_term_member(Json *json) {
  Reply *reply = json->reply;
  if (is_named(json, "value")) {
    json->has_value = true;
    return read_string(json, &reply->value);
  }
  if (is_named(json, "xml:lang"))
    return read_string(json, &reply->language);
  if (is_named(json, "datatype"))
    return read_string(json, &reply->datatype);
  if (!is_named(json, "type"))
    return skip_value(json);
  bool is_read = read_string(json, &json->name);
  json->kind = reply_term_kind(reply_slice(&json->name));
  return is_read;
}

static bool read_binding(Json *json) {
  size_t column = reply_column(json->reply, reply_slice(&json->name));
  json->kind = WEIR_UNBOUND;
  json->has_value = false;
  return read_each(json, "{}", read_term_member) &&
         (json->has_value || refuse(json, "a term has no value")) &&
         reply_bind(json->reply, json->at, column, json->kind);
}

static bool read_row(Json *json) {
  return read_each(json, "{}", read_binding) && reply_end_row(json->reply);
}

static bool read_results_member(Json *json) {
  if (!is_named(json, "bindings"))
    return skip_value(json);
  json->has_bindings = true;
  return read_each(json, "[]", read_row);
}

static bool read_document_member(Json *json) {
  return is_named(json, "results") ? read_each(json, "{}", read_results_member) : skip_value(json);
}

void reply_read_json(Reply *reply) {
  Json json = {.reply = reply};
  read_each(&json, "{}", read_document_member);
  peek(&json);
  if (rest(&json).length)
    refuse(&json, "text follows the results");
  if (!json.has_bindings)
    reply_refuse(reply, json.at, "it has no results.bindings");
  buffer_free(&json.name);
}

/* SEPA sends {} where there is no row. */
static bool read_changes(Json *json, bool is_removal) {
  json->notification->is_removal = is_removal;
  return peek(json) == 'n' ? skip_value(json) : read_each(json, "{}", read_document_member);
}

static bool read_sequence(Json *json) {
  enum { DIGITS_MAX = 18 };
  peek(json);
  size_t start = json->at;
  int64_t sequence = 0;
  for (; rest(json).length && char_is_digit((unsigned char)*rest(json).text) &&
         json->at - start < DIGITS_MAX;
       json->at++)
    sequence = sequence * 10 + (*rest(json).text - '0');
  json->notification->sequence = sequence;
  return json->at > start || refuse(json, "the sequence is no count");
}

static bool read_notification_member(Json *json) {
  Notification *notification = json->notification;
  if (is_named(json, "addedResults") || is_named(json, "removedResults"))
    return read_changes(json, is_named(json, "removedResults"));
  if (is_named(json, "spuid"))
    return read_string(json, &notification->spuid);
  if (is_named(json, "sequence"))
    return read_sequence(json);
  if (is_named(json, "restart"))
    notification->is_restart = peek(json) == 't';
  return skip_value(json);
}

static bool read_message_member(Json *json) {
  Notification *notification = json->notification;
  if (is_named(json, "notification") || is_named(json, "resumed")) {
    notification->kind = is_named(json, "resumed") ? NOTIFICATION_RESUMED : NOTIFICATION_ROWS;
    return read_each(json, "{}", read_notification_member);
  }
  bool is_error = is_named(json, "error");
  if (is_error)
    notification->kind = NOTIFICATION_ERROR;
  bool complains =
      is_named(json, "error_description") || (is_error && !notification->complaint.length);
  return complains && peek(json) == '"' ? read_string(json, &notification->complaint)
                                        : skip_value(json);
}

WeirStatus reply_read_notification(Slice text, const ServiceCall *call, uint64_t scope,
                                   Notification *notification, WeirError *error) {
  notification->spuid.length = notification->complaint.length = 0;
  *notification = (Notification){
      .spuid = notification->spuid, .complaint = notification->complaint, .sequence = -1};
  Reply reply = reply_start(text, "JSON", call, scope, error);
  Json json = {.reply = &reply, .notification = notification};
  read_each(&json, "{}", read_message_member);
  peek(&json);
  if (rest(&json).length)
    refuse(&json, "text follows the message");
  buffer_free(&json.name);
  return reply_end(&reply);
}

void notification_free(Notification *notification) {
  buffer_free(&notification->spuid);
  buffer_free(&notification->complaint);
}

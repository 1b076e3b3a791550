/* Reading an endpoint's reply: SPARQL results in JSON, XML, CSV or TSV.
 *
 * Rows go to the call's sink as they are read, and no tree is built, so a reply costs little memory
 * beyond its own bytes and its terms, whatever its shape. */
#ifndef WEIR_CONNECT_REPLY_H
#define WEIR_CONNECT_REPLY_H

#include "base/buffer.h"
#include "sparql/parse/lexer.h"
#include "sparql/service.h"

enum { REPLY_DEPTH_MAX = 64 };

/* `type` is the Content-Type, or NULL. Replies with different scopes share no blank node. */
WeirStatus reply_read(Slice text, const char *type, const ServiceCall *call, uint64_t scope,
                      WeirError *error);

/* A message of SPARQL 1.1 Subscribe. All zero is ready for use, and it may be used again. */
typedef struct {
  enum { NOTIFICATION_OTHER, NOTIFICATION_ROWS, NOTIFICATION_RESUMED, NOTIFICATION_ERROR } kind;
  Buffer spuid, complaint;
  int64_t sequence; /* -1 if it has none */
  bool is_restart;
  bool is_removal; /* of the row that the sink is being given */
} Notification;

WeirStatus reply_read_notification(Slice text, const ServiceCall *call, uint64_t scope,
                                   Notification *notification, WeirError *error);
void notification_free(Notification *notification);

/* The rest is for the formats. Each function that returns a bool gives false once the reading has
 * failed, and the first failure stands. */
typedef struct {
  const ServiceCall *call;
  Slice text;
  uint64_t scope;
  const char *format;
  Term *row;
  Buffer value, language, datatype; /* of the term being read */
  WeirStatus status;
  WeirError *error;
} Reply;

Reply reply_start(Slice text, const char *format, const ServiceCall *call, uint64_t scope,
                  WeirError *error);
WeirStatus reply_end(Reply *reply);

bool reply_refuse(Reply *reply, size_t offset, const char *reason);

/* The call's width, for a variable of no interest. */
size_t reply_column(const Reply *reply, Slice name);

/* Makes a term of the three buffers, and empties them. */
bool reply_bind(Reply *reply, size_t offset, size_t column, WeirTermKind kind);
bool reply_end_row(Reply *reply);

/* By its name in JSON and XML; WEIR_UNBOUND for any other. */
WeirTermKind reply_term_kind(Slice name);

static inline Slice reply_slice(Buffer *buffer) {
  return (Slice){buffer_string(buffer), buffer->length};
}

void reply_read_json(Reply *reply);
void reply_read_xml(Reply *reply);
void reply_read_csv(Reply *reply);
void reply_read_tsv(Reply *reply);

#endif

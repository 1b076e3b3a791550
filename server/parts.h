/* The parts of global queries that are deployed on this server, and the links between them.
 *
 * A part is a set of statements. Either it reads streams that publishers feed here, or it has a
 * clock of its own and takes its events from inlets. Its ports count what passes, and copy it to
 * outlets. An outlet and an inlet are the two ends of a link, which carries numbered items and a
 * mark: a promise that no later item has a smaller key. An item stays in its outlet until the far
 * end has logged it, and the far end passes over numbers that it has had.
 *
 * All of this belongs to the tick thread. Only commands change what is taken from an inlet or put
 * in an outlet, so replaying the log gives the same items with the same numbers. */
#ifndef WEIR_SERVER_PARTS_H
#define WEIR_SERVER_PARTS_H

#include "connect/webhook.h"
#include "engine/record.h"
#include "server/sections.h"
#include "server/state.h"

#define PART_SET_PREFIX "part-"
enum { LINK_FORMAT = 1 };

/* Twice a time, plus one unless it is that of a close: what a close emits comes first. */
typedef int64_t OrderKey;
#define KEY_MIN INT64_MIN
#define KEY_MAX INT64_MAX

static inline OrderKey key_of_time(WeirTime time) {
  return time == WEIR_NO_TIME ? KEY_MIN : 2 * time + 1;
}

/* The latest time whose closes all come before the key. */
WeirTime time_of_key(OrderKey key);

/* Until its first event, a stream may turn out to be of either kind. */
typedef enum { PACE_UNKNOWN, PACE_RECORDED, PACE_LIVE } Pace;

typedef struct {
  Pace pace;
  OrderKey recorded, live; /* if the pace is known, they are equal */
} Mark;

typedef enum { ITEM_EVENT, ITEM_CLOSING_EVENT, ITEM_END } ItemKind;

typedef struct {
  Link link;
  ItemKind kind;
  uint64_t number;
  OrderKey key;
  size_t length;
  char bytes[]; /* a record: an event, or the last time of a recording */
} Item;

typedef struct {
  Link items;
  size_t count, bytes, ends;
} ItemQueue;

static inline Item *queue_first(const ItemQueue *queue) {
  return queue->count ? CONTAINER_OF(queue->items.next, Item, link) : NULL;
}

Item *item_new(ItemKind kind, uint64_t number, OrderKey key, const void *bytes, size_t length);
void put_item(RecordWriter *writer, const Item *item);
Item *get_item(RecordReader *reader);
void put_mark(RecordWriter *writer, Mark mark);
Mark get_mark(RecordReader *reader);

/* These take the item. The second keeps the queue in the order of keys. */
void queue_append(ItemQueue *queue, Item *item);
void queue_insert(ItemQueue *queue, Item *item);
void queue_drop_first(ItemQueue *queue);
void queue_clear(ItemQueue *queue);

typedef struct {
  WeirStream *stream;
  bool is_derived; /* rules emit its events, so each comes after the expiries of its instant */
  ItemQueue queue;
  Mark mark;
  WeirTime epoch; /* of the outlet that feeds it */
  uint64_t next;  /* the least number that it has not had */
  uint64_t events;
} Inlet;

typedef struct Part Part;

typedef struct {
  char *part, *url; /* of the far end; the URL is NULL on this server */
  uint64_t inlet;
  WeirTime epoch; /* when it was made, and its numbers began */
  ItemQueue queue;
  uint64_t next, sent, lost;
  OrderKey last_key;

  /* Not kept across a restart. */
  uint64_t shipment; /* the serial number of the one under way, or 0 */
  Webhook *webhook;
  Mark told;
  bool is_connected, is_full;
  WeirTime told_at, retry_at; /* steady times */
  WeirDuration delay;
  char *trouble;
} PartOutlet;

typedef struct {
  Part *part;
  WeirStream *stream; /* or NULL, and then it carries the reports of `statement` */
  char *statement;
  bool is_source;        /* it only counts what the part reads */
  bool is_gated;         /* an event passes if a statement of the part reports for it */
  VEC(Event) candidates; /* of a gate: the events of one transaction, borrowed from it */
  uint64_t candidates_tick;
  bool are_candidates_from_close;
  uint64_t events;
  VEC(PartOutlet *) outlets;
} Port;

struct Part {
  State *state;
  char *id, *label, *set;
  Buffer spec; /* as it was given, without its outlets */
  WeirTime since;
  WeirClock *clock; /* NULL unless it has inlets */
  bool holds;       /* it has stepped windows, so live events wait for the end of their grace */
  VEC(Inlet) inlets;
  VEC(Port) ports;
  VEC(char *) graphs; /* emptied when it goes */

  /* For rates: how much of the streams' own time it has seen. */
  WeirDuration span;
  WeirTime last_time;
};

typedef struct StreamTap StreamTap;

struct Parts {
  VEC(Part *) all;
  VEC(StreamTap *) taps;
  uint64_t shipments;
  bool is_shipping; /* a server runs, so there is a thread to send with */
};

Part *parts_find(const State *state, const char *id);
Part *parts_find_by_set(const State *state, const char *set);
void parts_free(State *state);

/* From its spec, with no outlets and without registering its statements. NULL on failure. */
Part *part_new(State *state, const char *id, const Buffer *text, Problem *problem);
PartOutlet *port_add_outlet(Port *port, const char *part, uint64_t inlet, const char *url);

/* Whether the server may reach every URL in a spec. For the network thread. */
bool part_spec_is_permitted(const Buffer *text, const ServerOptions *options, Problem *problem);

bool apply_part(State *state, const Command *command, Outcome *outcome);
bool apply_part_removal(State *state, const Command *command, Outcome *outcome);

/* part_ports.c */

void ports_attach(Part *part);
void ports_detach(Part *part);
void part_hear_report(Part *part, const WeirReport *report);
void part_note_time(Part *part, WeirTime time);

/* What holds for all that the part has yet to put in its outlets. */
Mark part_mark(const Part *part);

/* The clock's input has ended at `time`, and its last windows have closed. */
void parts_end_clock(State *state, const WeirClock *clock, WeirTime time);

/* part_inlets.c */

bool link_message_check(const Buffer *message, Problem *problem);
bool apply_link_message(State *state, const Command *command, Outcome *outcome);
Mark inlets_mark(const Part *part);

/* part_shipping.c */

/* Sends what outlets hold, after each command. */
void parts_ship(State *state);

/* On the network thread, a few times a second: sends marks, and tries again what failed. */
struct Server;
void parts_sweep(struct Server *server);

extern const Section parts_section;

#endif

/* Merging a part's inlets by time.
 *
 * An item is taken once no inlet can bring an earlier one, and of equal keys the first inlet's goes
 * first. So the order does not depend on when messages arrive. The part's clock follows the least
 * of the marks, so windows close and expire though no event passes the filters upstream.
 *
 * A message is a record: its format, the outlet's epoch, its mark, and any number of items. */
#include <stdlib.h>

#include "engine/embed.h"
#include "rdf/calendar.h"
#include "rdf/chars.h"
#include "rdf/iri.h"
#include "server/parts.h"

enum { INLET_BYTES_MAX = 64 << 20 };

static bool is_time(WeirTime time) {
  return time == WEIR_NO_TIME || (time >= TIME_MIN && time <= TIME_MAX);
}

static bool is_word(const char *text, size_t length) {
  for (size_t i = 0; i < length; i++)
    if ((unsigned char)text[i] < 0x80 && !char_is_pn((unsigned char)text[i]) && text[i] != '.')
      return false;
  return length != 0;
}

/* Writers count on what the parsers guarantee of a term. */
static bool is_sound(Term term) {
  if (!term_has_entry(term))
    return term_kind(term) == WEIR_LITERAL;
  const TermEntry *entry = term_entry(term);
  const char *suffix = entry_suffix(entry);
  if (utf8_valid_length(entry->text, entry->length) != entry->length ||
      utf8_valid_length(suffix, entry->suffix_length) != entry->suffix_length)
    return false;
  if (entry->kind == WEIR_LITERAL)
    return entry->datatype == TYPE_LANG_STRING
               ? is_word(suffix, entry->suffix_length)
               : iri_has_valid_characters(suffix, entry->suffix_length);
  return entry->kind == WEIR_IRI ? iri_has_valid_characters(entry->text, entry->length)
                                 : is_word(entry->text, entry->length);
}

static bool item_is_sound(const Item *item, Dict *dict) {
  RecordReader reader = record_reader(item->bytes, item->length, dict);
  Event event = item->kind == ITEM_END ? (Event){.time = get_signed(&reader)} : get_event(&reader);
  bool is_good = !reader.is_damaged && is_time(event.time) &&
                 (item->kind == ITEM_END || is_sound(event.name)) &&
                 (item->kind != ITEM_CLOSING_EVENT || event.time != WEIR_NO_TIME);
  VEC_EACH (triple, reader.triples)
    is_good = is_good && is_sound(triple->s) && is_sound(triple->p) && is_sound(triple->o);
  record_reader_free(&reader);
  return is_good;
}

bool link_message_check(const Buffer *message, Problem *problem) {
  RecordReader reader = record_reader(message->bytes, message->length, NULL);
  if (get_count(&reader) != LINK_FORMAT)
    return problem_set(problem, HTTP_BAD_REQUEST, "this is no link message of format %d",
                       LINK_FORMAT);
  get_signed(&reader);
  get_mark(&reader);
  Dict *dict = dict_new_private();
  while (record_has_more(&reader)) {
    Item *item = get_item(&reader);
    if (!item_is_sound(item, dict))
      record_damaged(&reader);
    mem_free(item);
  }
  dict_free(dict);
  return !reader.is_damaged || problem_set(problem, HTTP_BAD_REQUEST, "the message is malformed");
}

static Pace pace_of(const Part *part) {
  Pace pace = PACE_UNKNOWN;
  VEC_EACH (inlet, part->inlets)
    pace = inlet->mark.pace > pace ? inlet->mark.pace : pace;
  return pace;
}

/* The least key that may yet arrive in this recording. */
static OrderKey promise_of(const Inlet *inlet, Pace pace) {
  if (inlet->queue.ends)
    return KEY_MAX;
  return pace == PACE_LIVE ? inlet->mark.live : inlet->mark.recorded;
}

/* The least key that may yet be taken. If every inlet is at an end, there is none. */
static OrderKey bound_of(const Part *part, Pace pace) {
  OrderKey bound = KEY_MAX;
  VEC_EACH (inlet, part->inlets) {
    const Item *first = queue_first(&inlet->queue);
    if (first && first->kind != ITEM_END && first->key < bound)
      bound = first->key;
    if (promise_of(inlet, pace) < bound)
      bound = promise_of(inlet, pace);
  }
  return bound;
}

Mark inlets_mark(const Part *part) {
  Pace pace = pace_of(part);
  return (Mark){pace, bound_of(part, pace), bound_of(part, pace ? pace : PACE_LIVE)};
}

/* The inlet whose first item can be taken, or NULL. */
static Inlet *next_inlet(const Part *part, Pace pace) {
  Inlet *best = NULL;
  OrderKey key = KEY_MAX;
  VEC_EACH (inlet, part->inlets) {
    const Item *first = queue_first(&inlet->queue);
    if (first && first->kind != ITEM_END && first->key < key) {
      best = inlet;
      key = first->key;
    }
  }
  if (!best || key == KEY_MIN)
    return best;
  VEC_EACH (inlet, part->inlets) {
    OrderKey promise = promise_of(inlet, pace);
    if ((inlet != best || part->holds) && (promise < key || (promise == key && inlet < best)))
      return NULL;
  }
  return best;
}

static void take_event(Part *part, Inlet *inlet) {
  const Item *item = queue_first(&inlet->queue);
  WeirTime time = time_of_key(item->key);
  if (item->kind == ITEM_CLOSING_EVENT || inlet->is_derived)
    weir_clock_advance(part->clock, time);
  else
    engine_approach_time(part->clock, time);
  RecordReader reader = record_reader(item->bytes, item->length, engine_dict(part->state->engine));
  Event event = get_event(&reader);
  inlet->events++;
  part_note_time(part, event.time);
  engine_relay_event(inlet->stream, part->clock, &event, item->kind == ITEM_CLOSING_EVENT);
  record_reader_free(&reader);
  queue_drop_first(&inlet->queue);
}

static void end_recording(Part *part) {
  WeirTime last = WEIR_NO_TIME;
  VEC_EACH (inlet, part->inlets) {
    const Item *end = queue_first(&inlet->queue);
    RecordReader reader = record_reader(end->bytes, end->length, NULL);
    WeirTime time = get_signed(&reader);
    last = time > last ? time : last;
    queue_drop_first(&inlet->queue);
  }
  weir_clock_advance(part->clock, last);
  weir_clock_finish(part->clock);
  parts_end_clock(part->state, part->clock, last);
  weir_clock_reset(part->clock);
}

static void take_items(Part *part) {
  Pace pace = pace_of(part);
  for (;;) {
    Inlet *inlet = next_inlet(part, pace);
    if (inlet)
      take_event(part, inlet);
    else if (bound_of(part, pace) == KEY_MAX)
      end_recording(part);
    else
      break;
  }
  WeirTime time = time_of_key(bound_of(part, pace));
  engine_approach_time(part->clock, time);
  if (part->last_time != WEIR_NO_TIME)
    part_note_time(part, time);
}

bool apply_link_message(State *state, const Command *command, Outcome *outcome) {
  Part *part = parts_find(state, command->target);
  size_t index = strtoul(command->id, NULL, 10);
  if (!part || index >= part->inlets.count)
    return problem_set(&outcome->problem, HTTP_NOT_FOUND, "there is no %s '%s'",
                       part ? "such inlet of" : "part", command->target);
  Inlet *inlet = &part->inlets.items[index];
  /* One that holds events back for its own mark must always be able to get that. */
  if (inlet->queue.bytes > INLET_BYTES_MAX &&
      promise_of(inlet, pace_of(part)) >= queue_first(&inlet->queue)->key)
    return problem_set(&outcome->problem, HTTP_UNAVAILABLE,
                       "the part '%s' is waiting for its other inlets", part->id);
  RecordReader reader = record_reader(command->text.bytes, command->text.length, NULL);
  get_count(&reader);
  WeirTime epoch = get_signed(&reader);
  inlet->next = epoch == inlet->epoch ? inlet->next : 0;
  inlet->epoch = epoch;
  Mark mark = get_mark(&reader);
  bool is_stale = false;
  while (record_has_more(&reader)) {
    Item *item = get_item(&reader);
    is_stale = item->number + 1 < inlet->next;
    if (item->number < inlet->next) {
      mem_free(item);
      continue;
    }
    inlet->next = item->number + 1;
    (item->kind == ITEM_END ? queue_append : queue_insert)(&inlet->queue, item);
  }
  /* A sender that has restarted repeats itself, and may then speak of a recording that is over. */
  if (!is_stale)
    inlet->mark = mark;
  take_items(part);
  return true;
}

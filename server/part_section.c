/* Parts in a checkpoint. Their statements are sets like any other, and are restored before. */
#include "server/parts.h"
#include "server/programs.h"

static void put_queue(RecordWriter *writer, const ItemQueue *queue) {
  put_count(writer, queue->count);
  LINK_EACH (link, &queue->items)
    put_item(writer, CONTAINER_OF(link, Item, link));
}

static void get_queue(RecordReader *reader, ItemQueue *queue) {
  for (size_t left = get_length(reader); left; left--)
    queue_append(queue, get_item(reader));
}

static void put_port(RecordWriter *writer, const Port *port) {
  put_count(writer, port->events);
  put_count(writer, port->outlets.count);
  VEC_EACH (each, port->outlets) {
    const PartOutlet *outlet = *each;
    put_string(writer, outlet->part);
    put_string(writer, outlet->url);
    put_count(writer, outlet->inlet);
    put_signed(writer, outlet->epoch);
    put_count(writer, outlet->next);
    put_count(writer, outlet->sent);
    put_count(writer, outlet->lost);
    put_signed(writer, outlet->last_key);
    put_queue(writer, &outlet->queue);
  }
}

static void get_port(RecordReader *reader, Port *port) {
  port->events = get_count(reader);
  for (size_t left = get_length(reader); left; left--) {
    char *part = get_string(reader), *url = get_string(reader);
    PartOutlet *outlet = port_add_outlet(port, part ? part : "", get_count(reader), url);
    outlet->epoch = get_signed(reader);
    outlet->next = get_count(reader);
    outlet->sent = get_count(reader);
    outlet->lost = get_count(reader);
    outlet->last_key = get_signed(reader);
    get_queue(reader, &outlet->queue);
    mem_free(part);
    mem_free(url);
  }
}

/* With no part it writes nothing, so the database has no such section. */
static void *take_parts(State *state, RecordWriter *writer) {
  for (size_t i = 0; state->parts && i < state->parts->all.count; i++) {
    const Part *part = state->parts->all.items[i];
    put_string(writer, part->id);
    put_bytes(writer, part->spec.bytes, part->spec.length);
    put_signed(writer, part->since);
    put_signed(writer, part->span);
    put_signed(writer, part->last_time);
    VEC_EACH (port, part->ports)
      put_port(writer, port);
    VEC_EACH (inlet, part->inlets) {
      put_mark(writer, inlet->mark);
      put_signed(writer, inlet->epoch);
      put_count(writer, inlet->next);
      put_count(writer, inlet->events);
      put_queue(writer, &inlet->queue);
    }
  }
  return NULL;
}

static void restore_part(State *state, RecordReader *reader) {
  char *id = get_string(reader);
  RecordBytes spec = get_bytes(reader);
  Problem problem = {0};
  Part *part =
      id ? part_new(state, id, &(Buffer){(char *)spec.bytes, spec.length, 0}, &problem) : NULL;
  mem_free(id);
  if (!part) {
    record_damaged(reader);
    return;
  }
  part->since = get_signed(reader);
  part->span = get_signed(reader);
  part->last_time = get_signed(reader);
  VEC_EACH (port, part->ports)
    get_port(reader, port);
  VEC_EACH (inlet, part->inlets) {
    inlet->mark = get_mark(reader);
    inlet->epoch = get_signed(reader);
    inlet->next = get_count(reader);
    inlet->events = get_count(reader);
    get_queue(reader, &inlet->queue);
  }
  Program *program = programs_find(state, part->set);
  if (program)
    program->part = part;
}

static WeirStatus restore_parts(State *state, RecordReader *reader, WeirError *error) {
  (void)error;
  while (record_has_more(reader))
    restore_part(state, reader);
  return WEIR_OK;
}

const Section parts_section = {"parts", take_parts, NULL, NULL, restore_parts};

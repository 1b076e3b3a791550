/* What links carry, and the queues at their ends. */
#include "rdf/calendar.h"
#include "server/parts.h"

WeirTime time_of_key(OrderKey key) {
  return key == KEY_MIN ? WEIR_NO_TIME : floor_divide(key - 1, 2);
}

Item *item_new(ItemKind kind, uint64_t number, OrderKey key, const void *bytes, size_t length) {
  Item *item = mem_alloc(sizeof *item + length);
  *item = (Item){.kind = kind, .number = number, .key = key, .length = length};
  link_init(&item->link);
  if (length)
    memcpy(item->bytes, bytes, length);
  return item;
}

void put_item(RecordWriter *writer, const Item *item) {
  put_count(writer, item->kind);
  put_count(writer, item->number);
  put_signed(writer, item->key);
  put_bytes(writer, item->bytes, item->length);
}

static OrderKey get_key(RecordReader *reader) {
  OrderKey key = get_signed(reader);
  if (key != KEY_MIN && (key < 2 * TIME_MIN || key > key_of_time(TIME_MAX)))
    record_damaged(reader);
  return key;
}

Item *get_item(RecordReader *reader) {
  uint64_t kind = get_count(reader), number = get_count(reader);
  OrderKey key = get_key(reader);
  RecordBytes bytes = get_bytes(reader);
  if (kind > ITEM_END)
    kind = record_damaged(reader);
  return item_new((ItemKind)kind, number, key, bytes.bytes, bytes.length);
}

void put_mark(RecordWriter *writer, Mark mark) {
  put_count(writer, mark.pace);
  put_signed(writer, mark.recorded);
  put_signed(writer, mark.live);
}

Mark get_mark(RecordReader *reader) {
  uint64_t pace = get_count(reader);
  Mark mark = {.pace = (Pace)(pace > PACE_LIVE ? record_damaged(reader) : pace)};
  mark.recorded = get_key(reader);
  mark.live = get_key(reader);
  return mark;
}

static void add_before(ItemQueue *queue, Link *place, Item *item) {
  link_append(place, &item->link);
  queue->count++;
  queue->bytes += sizeof *item + item->length;
  queue->ends += item->kind == ITEM_END;
}

void queue_append(ItemQueue *queue, Item *item) {
  add_before(queue, &queue->items, item);
}

void queue_insert(ItemQueue *queue, Item *item) {
  Link *place = &queue->items;
  while (place->previous != &queue->items) {
    const Item *earlier = CONTAINER_OF(place->previous, Item, link);
    if (earlier->kind == ITEM_END || earlier->key <= item->key)
      break;
    place = place->previous;
  }
  add_before(queue, place, item);
}

void queue_drop_first(ItemQueue *queue) {
  Item *item = CONTAINER_OF(queue->items.next, Item, link);
  queue->items.next = item->link.next;
  item->link.next->previous = &queue->items;
  queue->count--;
  queue->bytes -= sizeof *item + item->length;
  queue->ends -= item->kind == ITEM_END;
  mem_free(item);
}

void queue_clear(ItemQueue *queue) {
  while (queue->count)
    queue_drop_first(queue);
}

#include "server/trail.h"

static size_t note_size(const Note *note) {
  return sizeof *note + note->length;
}

Trail *trail_new(uint64_t topic, uint64_t position, uint64_t *total_bytes) {
  Trail *trail = MEM_NEW(Trail);
  Note *first = note_new(topic, position, &(Buffer){0});
  first->references = 1;
  *total_bytes += note_size(first);
  *trail = (Trail){.topic = topic, .oldest = first, .newest = first, .total_bytes = total_bytes};
  link_init(&trail->subscriptions);
  link_init(&trail->changed);
  link_init(&trail->idle);
  return trail;
}

void trail_free(Trail *trail) {
  link_remove(&trail->changed);
  link_remove(&trail->idle);
  trail_leave(trail, trail->oldest);
  mem_free(trail->agent);
  mem_free(trail);
}

bool trail_is_crowded(const Trail *trail) {
  return notes_are_crowded(*trail->total_bytes);
}

void trail_append(Trail *trail, Note *note, const Holds *holds) {
  note->references = 1;
  note->offset = trail->newest->offset + note_size(note);
  *trail->total_bytes += note_size(note);
  trail->newest->next = note;
  trail->newest = note;
  trail_trim(trail, holds);
}

void trail_trim(Trail *trail, const Holds *holds) {
  const Note *note = trail->newest;
  uint64_t bytes_max = trail_is_crowded(trail) ? 0 : HISTORY_BYTES_MAX;
  while ((note->position - trail->oldest->position > HISTORY_NOTES_MAX ||
          note->offset - trail->oldest->offset > bytes_max) &&
         !holds_need(holds, trail->topic, trail->oldest->position + 1,
                     note->offset - trail->oldest->offset))
    trail_step(trail, &trail->oldest);
}

void trail_drop_text(Trail *trail) {
  Note *full = trail->newest, *empty = note_new(trail->topic, full->position, &(Buffer){0});
  empty->references = full->references;
  empty->offset = full->offset;
  trail->oldest = trail->newest = empty;
  *trail->total_bytes -= full->length;
  note_free(full);
}

Note *trail_seek(Trail *trail, uint64_t position) {
  Note *note = position < trail->newest->position ? trail->oldest : trail->newest;
  while (note->position < position && note->next)
    note = note->next;
  if (note->position != position)
    return NULL;
  note->references++;
  return note;
}

void trail_step(Trail *trail, Note **cursor) {
  Note *passed = *cursor;
  *cursor = passed->next;
  (*cursor)->references++;
  trail_leave(trail, passed);
}

void trail_leave(Trail *trail, Note *cursor) {
  while (cursor && --cursor->references == 0) {
    Note *next = cursor->next;
    *trail->total_bytes -= note_size(cursor);
    note_free(cursor);
    cursor = next;
  }
}

/* A ring of parcels. The thread fills parcel `filled`, and the caller holds parcel `released`;
 * each touches its own without the lock. Batches are freed by the caller alone, as the engine
 * requires. */
#include "cli/read_ahead.h"

#include <pthread.h>

#include "cli/cores.h"
#include "cli/stop.h"
#include "connect/system_time.h"
#include "connect/threads.h"

enum { RING_SIZE = 4 };

struct ReadAhead {
  Merge *merge;
  bool has_thread, holds_parcel;
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  uint64_t filled, released;
  bool is_closed; /* the caller takes no more */
  Parcel ring[RING_SIZE];
};

static bool wait_for_room(ReadAhead *ahead) {
  pthread_mutex_lock(&ahead->lock);
  while (ahead->filled - ahead->released == RING_SIZE && !ahead->is_closed)
    pthread_cond_wait(&ahead->changed, &ahead->lock);
  bool has_room = !ahead->is_closed;
  pthread_mutex_unlock(&ahead->lock);
  return has_room;
}

static void *fill_ring(void *data) {
  ReadAhead *ahead = data;
  bool is_last = false;
  while (!is_last && wait_for_room(ahead)) {
    Parcel *parcel = &ahead->ring[ahead->filled % RING_SIZE];
    merge_next(ahead->merge, WEIR_NEVER, parcel);
    is_last = parcel->is_last;
    pthread_mutex_lock(&ahead->lock);
    ahead->filled++;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->changed);
  }
  return NULL;
}

ReadAhead *read_ahead_new(Merge *merge) {
  ReadAhead *ahead = MEM_NEW(ReadAhead);
  ahead->merge = merge;
  steady_condition_init(&ahead->changed);
  pthread_mutex_init(&ahead->lock, NULL);
  ahead->has_thread =
      core_count() > 1 && pthread_create(&ahead->thread, NULL, fill_ring, ahead) == 0;
  return ahead;
}

void read_ahead_free(ReadAhead *ahead) {
  if (!ahead)
    return;
  stop_request();
  pthread_mutex_lock(&ahead->lock);
  ahead->is_closed = true;
  pthread_mutex_unlock(&ahead->lock);
  pthread_cond_signal(&ahead->changed);
  if (ahead->has_thread)
    pthread_join(ahead->thread, NULL);
  for (size_t i = 0; i < RING_SIZE; i++)
    parcel_free(&ahead->ring[i]);
  pthread_cond_destroy(&ahead->changed);
  pthread_mutex_destroy(&ahead->lock);
  mem_free(ahead);
}

const Parcel *read_ahead_next(ReadAhead *ahead, WeirTime deadline) {
  static const Parcel nothing = {.is_stalled = true};
  if (!ahead->has_thread) {
    parcel_clear(&ahead->ring[0]);
    merge_next(ahead->merge, deadline, &ahead->ring[0]);
    return &ahead->ring[0];
  }
  if (ahead->holds_parcel)
    parcel_clear(&ahead->ring[ahead->released % RING_SIZE]);
  pthread_mutex_lock(&ahead->lock);
  ahead->released += ahead->holds_parcel;
  /* Waking the thread for half a ring at a time saves most of the switches. */
  if (ahead->filled - ahead->released <= RING_SIZE / 2)
    pthread_cond_signal(&ahead->changed);
  struct timespec until = timespec_of(deadline);
  int waited = 0;
  while (ahead->filled == ahead->released && waited == 0)
    waited = pthread_cond_timedwait(&ahead->changed, &ahead->lock, &until);
  ahead->holds_parcel = ahead->filled != ahead->released;
  pthread_mutex_unlock(&ahead->lock);
  return ahead->holds_parcel ? &ahead->ring[ahead->released % RING_SIZE] : &nothing;
}

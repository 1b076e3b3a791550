/* A frame is its type, its sender, its link and its number on that link, and then bytes. A frame
 * out of turn shows that one was lost, and pings make sure that there always is a next one. */
#include "cluster/links.h"

#include <inttypes.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"
#include "cluster/wire.h"
#include "connect/system_time.h"

#define ROLL_SUBJECT "weir.cluster.roll"
#define PEER_SUBJECT "weir.cluster.peer.%016" PRIx64
#define BEAT (250 * WEIR_MILLISECOND)

/* Silence is counted in this side's own beats, so that a pause here does not condemn the peers. */
enum { SILENT_BEATS_MAX = 16, SILENT_BEATS_IF_RESTARTED = 4 };
enum { SUBJECT_SIZE = 48, HEAD_BYTES_MAX = 64, PIECE_BYTES_MAX = 512 << 10, STRANGERS_MAX = 64 };

/* Versions differ after the first two: an answer to the roll has its version as its link. */
typedef enum {
  FRAME_ROLL,
  FRAME_PRESENT,
  FRAME_PING,
  FRAME_PIECE,
  FRAME_LAST,
  FRAME_BYE
} FrameType;

typedef struct {
  uint64_t type, sender, link, number;
  const char *bytes;
  size_t length;
} Frame;

typedef struct {
  uint64_t id, peer, sent, received;
  unsigned silent_beats;
  char name[PEER_NAME_SIZE];
  Buffer pieces;
} Link;

struct Links {
  natsConnection *connection;
  natsSubscription *inbox, *roll;
  uint64_t id;
  char *worker_name;
  pthread_t keeper, answerer;
  _Atomic bool is_closing;

  pthread_mutex_t lock; /* for all below */
  pthread_cond_t has_news;
  VEC(Link) all;
  VEC(LinkNews) news;
  size_t taken; /* of the news */
  VEC(uint64_t) strangers;
  RecordWriter frame;
};

uint64_t random_id(void) {
  uint64_t id = 0;
  if (RAND_bytes((unsigned char *)&id, sizeof id) != 1)
    id = (uint64_t)wall_time() << 12 ^ (uint64_t)steady_time();
  return id | 1;
}

/* To the roll if `peer` is 0. A frame that fails is missed by the peer, like one that is lost. */
static void send_frame(Links *self, uint64_t peer, Frame frame) {
  char subject[SUBJECT_SIZE];
  (void)snprintf(subject, sizeof subject, PEER_SUBJECT, peer);
  const uint64_t head[] = {frame.type, self->id, frame.link, frame.number};
  self->frame.out.length = 0;
  for (size_t i = 0; i < COUNT_OF(head); i++)
    put_count(&self->frame, head[i]);
  buffer_add(&self->frame.out, frame.bytes, frame.length);
  (void)natsConnection_Publish(self->connection, peer ? subject : ROLL_SUBJECT,
                               self->frame.out.bytes, (int)self->frame.out.length);
}

static void send_on(Links *self, Link *link, FrameType type, const char *bytes, size_t length) {
  send_frame(self, link->peer, (Frame){type, 0, link->id, link->sent++, bytes, length});
}

static void tell(Links *self, LinkNewsKind kind, const Link *link, Buffer message) {
  LinkNews news = {kind, link->id, .message = message};
  memcpy(news.name, link->name, sizeof news.name);
  VEC_PUSH(self->news, news);
  pthread_cond_signal(&self->has_news);
}

static Link *find(const Links *self, uint64_t id) {
  VEC_EACH (link, self->all)
    if (link->id == id)
      return link;
  return NULL;
}

static void take_down(Links *self, Link *link) {
  send_on(self, link, FRAME_BYE, NULL, 0);
  tell(self, LINK_DOWN, link, (Buffer){0});
  buffer_free(&link->pieces);
  *link = VEC_POP(self->all);
}

static void note_stranger(Links *self, const Link *link) {
  VEC_EACH (known, self->strangers)
    if (*known == link->peer)
      return;
  if (self->strangers.count == STRANGERS_MAX)
    return;
  VEC_PUSH(self->strangers, link->peer);
  tell(self, LINK_STRANGER, link, (Buffer){0});
}

static void meet_worker(Links *self, const Frame *frame) {
  Link met = {.id = random_id(), .peer = frame->sender};
  memcpy(met.name, frame->bytes,
         frame->length < PEER_NAME_SIZE ? frame->length : PEER_NAME_SIZE - 1);
  if (frame->link != WIRE_VERSION) {
    note_stranger(self, &met);
    return;
  }
  for (size_t i = self->all.count; i--;) {
    Link *link = &self->all.items[i];
    if (link->peer == met.peer)
      return;
    if (strcmp(link->name, met.name) == 0 && link->silent_beats >= SILENT_BEATS_IF_RESTARTED)
      take_down(self, link);
  }
  VEC_PUSH(self->all, met);
  send_on(self, &VEC_LAST(self->all), FRAME_PING, NULL, 0);
  tell(self, LINK_UP, &met, (Buffer){0});
}

static void take_frame(Links *self, const Frame *frame) {
  if (frame->type == FRAME_ROLL && self->worker_name)
    send_frame(
        self, frame->sender,
        (Frame){FRAME_PRESENT, 0, WIRE_VERSION, 0, self->worker_name, strlen(self->worker_name)});
  if (frame->type == FRAME_PRESENT && !self->worker_name)
    meet_worker(self, frame);
  if (frame->type < FRAME_PING)
    return;
  Link *link = find(self, frame->link);
  if (!link && self->worker_name && frame->type == FRAME_PING && !frame->number) {
    VEC_PUSH(self->all, (Link){.id = frame->link, .peer = frame->sender});
    link = &VEC_LAST(self->all);
  }
  if (!link) {
    if (frame->type != FRAME_BYE)
      send_frame(self, frame->sender, (Frame){FRAME_BYE, .link = frame->link});
    return;
  }
  if (frame->type == FRAME_BYE || frame->number != link->received++) {
    take_down(self, link);
    return;
  }
  link->silent_beats = 0;
  buffer_add(&link->pieces, frame->bytes, frame->length);
  if (frame->type == FRAME_LAST) {
    tell(self, LINK_MESSAGE, link, link->pieces);
    link->pieces = (Buffer){0};
  }
}

static void receive(Links *self, natsSubscription *subscription, WeirDuration wait) {
  natsMsg *message = NULL;
  natsStatus status = natsSubscription_NextMsg(&message, subscription, wait / WEIR_MILLISECOND + 1);
  if (status != NATS_OK) {
    /* A connection that has been closed for good fails at once. */
    if (status != NATS_TIMEOUT && !self->is_closing)
      nats_Sleep(wait / WEIR_MILLISECOND);
    return;
  }
  RecordReader reader =
      record_reader(natsMsg_GetData(message), (size_t)natsMsg_GetDataLength(message), NULL);
  Frame frame = {.type = get_count(&reader)};
  frame.sender = get_count(&reader);
  frame.link = get_count(&reader);
  frame.number = get_count(&reader);
  frame.bytes = reader.at;
  frame.length = (size_t)(reader.end - reader.at);
  pthread_mutex_lock(&self->lock);
  if (!reader.is_damaged && frame.sender && frame.type <= FRAME_BYE)
    take_frame(self, &frame);
  pthread_mutex_unlock(&self->lock);
  natsMsg_Destroy(message);
}

static void beat(Links *self) {
  pthread_mutex_lock(&self->lock);
  for (size_t i = self->all.count; i--;) {
    if (++self->all.items[i].silent_beats > SILENT_BEATS_MAX)
      take_down(self, &self->all.items[i]);
    else
      send_on(self, &self->all.items[i], FRAME_PING, NULL, 0);
  }
  if (!self->worker_name && natsConnection_Status(self->connection) == NATS_CONN_STATUS_CONNECTED)
    send_frame(self, 0, (Frame){.type = FRAME_ROLL});
  pthread_mutex_unlock(&self->lock);
}

static void *keep(void *data) {
  Links *self = data;
  for (WeirTime due = 0; !self->is_closing;) {
    WeirTime now = steady_time();
    if (now >= due) {
      beat(self);
      due = now + BEAT;
    }
    receive(self, self->inbox, due - now);
  }
  return NULL;
}

static void *answer_roll(void *data) {
  Links *self = data;
  while (!self->is_closing)
    receive(self, self->roll, BEAT);
  return NULL;
}

static void links_free(Links *self) {
  natsSubscription_Destroy(self->inbox);
  natsSubscription_Destroy(self->roll);
  for (size_t i = self->taken; i < self->news.count; i++)
    buffer_free(&self->news.items[i].message);
  VEC_FREE(self->news);
  VEC_FREE(self->all);
  VEC_FREE(self->strangers);
  record_writer_free(&self->frame);
  pthread_cond_destroy(&self->has_news);
  pthread_mutex_destroy(&self->lock);
  mem_free(self->worker_name);
  mem_free(self);
}

static natsStatus subscribe(Links *self) {
  char subject[SUBJECT_SIZE];
  (void)snprintf(subject, sizeof subject, PEER_SUBJECT, self->id);
  natsStatus status = natsConnection_SubscribeSync(&self->inbox, self->connection, subject);
  /* The peers limit what they have in flight. */
  status = status ? status : natsSubscription_SetPendingLimits(self->inbox, -1, -1);
  if (status == NATS_OK && self->worker_name)
    status = natsConnection_SubscribeSync(&self->roll, self->connection, ROLL_SUBJECT);
  return status ? status : natsConnection_Flush(self->connection);
}

/* Signals are left to the threads of the program. */
static bool thread_start_deaf(pthread_t *thread, void *(*run)(void *data), void *data) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool has_started = pthread_create(thread, NULL, run, data) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return has_started;
}

static void stop_thread(Links *self, natsSubscription *subscription, pthread_t thread) {
  self->is_closing = true;
  (void)natsSubscription_Unsubscribe(subscription); /* which wakes it */
  pthread_join(thread, NULL);
}

Links *links_open(natsConnection *connection, const char *worker_name, WeirError *error) {
  Links *self = MEM_NEW(Links);
  self->connection = connection;
  self->id = random_id();
  self->worker_name = mem_string(worker_name);
  self->frame = record_writer();
  pthread_condattr_t steady;
  pthread_condattr_init(&steady);
  pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
  pthread_cond_init(&self->has_news, &steady);
  pthread_condattr_destroy(&steady);
  pthread_mutex_init(&self->lock, NULL);
  if (nats_check(subscribe(self), "cannot subscribe on the NATS server", error) == WEIR_OK) {
    bool has_keeper = thread_start_deaf(&self->keeper, keep, self);
    if (has_keeper && (!worker_name || thread_start_deaf(&self->answerer, answer_roll, self)))
      return self;
    if (has_keeper)
      stop_thread(self, self->inbox, self->keeper);
    error_set(error, WEIR_IO, "cannot start a thread");
  }
  links_free(self);
  return NULL;
}

void links_close(Links *links) {
  if (!links)
    return;
  if (links->roll)
    stop_thread(links, links->roll, links->answerer);
  stop_thread(links, links->inbox, links->keeper);
  while (links->all.count)
    take_down(links, &VEC_LAST(links->all));
  if (natsConnection_Status(links->connection) == NATS_CONN_STATUS_CONNECTED)
    (void)natsConnection_FlushTimeout(links->connection, 4 * BEAT / WEIR_MILLISECOND);
  links_free(links);
}

bool links_next(Links *links, WeirTime deadline, LinkNews *out) {
  struct timespec until = timespec_of(deadline);
  pthread_mutex_lock(&links->lock);
  while (links->taken == links->news.count && deadline &&
         pthread_cond_timedwait(&links->has_news, &links->lock, &until) == 0) {
  }
  bool has_news = links->taken < links->news.count;
  if (has_news)
    *out = links->news.items[links->taken++];
  if (has_news && links->taken >= links->news.count - links->taken) {
    links->news.count -= links->taken;
    memmove(links->news.items, links->news.items + links->taken, links->news.count * sizeof *out);
    links->taken = 0;
  }
  pthread_mutex_unlock(&links->lock);
  return has_news;
}

void links_send(Links *links, uint64_t link, const Buffer *message) {
  int64_t room = natsConnection_GetMaxPayload(links->connection) - HEAD_BYTES_MAX;
  size_t most = room > 0 && room < PIECE_BYTES_MAX ? (size_t)room : PIECE_BYTES_MAX;
  for (size_t done = 0; done < message->length; done += most) {
    size_t left = message->length - done;
    pthread_mutex_lock(&links->lock);
    Link *found = find(links, link);
    if (found)
      send_on(links, found, left > most ? FRAME_PIECE : FRAME_LAST, message->bytes + done,
              left > most ? most : left);
    pthread_mutex_unlock(&links->lock);
  }
}

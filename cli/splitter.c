#include "cli/splitter.h"

#include <pthread.h>

#include "base/buffer.h"
#include "rdf/batch.h"
#include "rdf/reader_fork.h"

enum {
  THREADS_MAX = 3,
  PARTS_PER_THREAD = 2,
  PARTS_MAX = PARTS_PER_THREAD * (THREADS_MAX + 1),
  CUT_SEARCH = 32 << 10, /* how far back the end of an event is looked for */
  REST_MAX = 256         /* parts that are not forked, after guesses have failed again and again */
};

typedef enum { PART_PLAIN, PART_WAITING, PART_RUNNING, PART_PARSED } PartState;

typedef struct {
  PartState state; /* under the lock */
  Buffer text;     /* the end of the part before, as a run-up, and then its own */
  size_t run_up;
  unsigned brackets; /* in its own text; a guess at its blank nodes without a label */
  WeirReader *fork;
  uint64_t fingerprint; /* after the run-up */
  WeirBatch *batch;
} Part;

struct Splitter {
  WeirReader *reader;
  Part parts[PARTS_MAX];
  size_t depth;
  uint64_t given, taken;
  Buffer next; /* the run-up and the text so far of the next part */
  size_t next_run_up;
  unsigned line;      /* after all the parts given */
  size_t rest, pause; /* parts left without a fork, and how many after the next wrong guess */
  bool has_ended, has_finished, is_closing;

  pthread_mutex_t lock;
  pthread_cond_t has_work, has_parsed;
  pthread_t threads[THREADS_MAX];
  size_t thread_count;
};

static Part *part_at(Splitter *self, uint64_t number) {
  return &self->parts[number % self->depth];
}

/* With the lock held, which it lets go meanwhile. Returns false if no part waits. */
static bool parse_one(Splitter *self) {
  uint64_t number = self->taken;
  while (number < self->given && part_at(self, number)->state != PART_WAITING)
    number++;
  if (number == self->given)
    return false;
  Part *part = part_at(self, number);
  part->state = PART_RUNNING;
  pthread_mutex_unlock(&self->lock);
  weir_reader_push(part->fork, part->text.bytes, part->run_up);
  weir_batch_free(weir_reader_take(part->fork));
  part->fingerprint = reader_fingerprint(part->fork);
  if (part->fingerprint)
    weir_reader_push(part->fork, part->text.bytes + part->run_up, part->text.length - part->run_up);
  part->batch = weir_reader_take(part->fork);
  pthread_mutex_lock(&self->lock);
  part->state = PART_PARSED;
  pthread_cond_signal(&self->has_parsed);
  return true;
}

static void *work(void *data) {
  Splitter *self = data;
  pthread_mutex_lock(&self->lock);
  while (!self->is_closing)
    if (!parse_one(self))
      pthread_cond_wait(&self->has_work, &self->lock);
  pthread_mutex_unlock(&self->lock);
  return NULL;
}

Splitter *splitter_new(WeirReader *reader, unsigned more_threads) {
  Splitter *self = MEM_NEW(Splitter);
  more_threads = more_threads < THREADS_MAX ? more_threads : THREADS_MAX;
  self->reader = reader;
  self->depth = PARTS_PER_THREAD * ((size_t)more_threads + 1);
  self->line = 1;
  self->pause = 1;
  pthread_mutex_init(&self->lock, NULL);
  pthread_cond_init(&self->has_work, NULL);
  pthread_cond_init(&self->has_parsed, NULL);
  while (self->thread_count < more_threads &&
         pthread_create(&self->threads[self->thread_count], NULL, work, self) == 0)
    self->thread_count++;
  return self;
}

static void drop_guess(Part *part) {
  weir_batch_free(part->batch);
  weir_reader_free(part->fork);
  part->batch = NULL;
  part->fork = NULL;
}

void splitter_free(Splitter *splitter) {
  if (!splitter)
    return;
  pthread_mutex_lock(&splitter->lock);
  splitter->is_closing = true;
  pthread_cond_broadcast(&splitter->has_work);
  pthread_mutex_unlock(&splitter->lock);
  for (size_t i = 0; i < splitter->thread_count; i++)
    pthread_join(splitter->threads[i], NULL);
  for (size_t i = 0; i < PARTS_MAX; i++) {
    drop_guess(&splitter->parts[i]);
    buffer_free(&splitter->parts[i].text);
  }
  pthread_cond_destroy(&splitter->has_parsed);
  pthread_cond_destroy(&splitter->has_work);
  pthread_mutex_destroy(&splitter->lock);
  weir_reader_free(splitter->reader);
  buffer_free(&splitter->next);
  mem_free(splitter);
}

/* The inner loop has a fixed length, so that the compiler gives it vector instructions. */
static unsigned count_bytes(const char *text, size_t length, char byte) {
  unsigned count = 0;
  size_t at = 0;
  for (; at + 128 <= length; at += 128) {
    unsigned char in_block = 0;
    for (size_t i = 0; i < 128; i++)
      in_block += text[at + i] == byte;
    count += in_block;
  }
  for (; at < length; at++)
    count += text[at] == byte;
  return count;
}

/* The start of a line by `end` and after `floor`, where the line before ends a graph or else a
 * statement; 0 if there is none near. */
static size_t find_cut(const char *text, size_t floor, size_t end) {
  floor = end > floor + CUT_SEARCH ? end - CUT_SEARCH : floor;
  size_t after_statement = 0;
  for (size_t at = end; at > floor + 2; at--) {
    if (text[at - 1] != '\n')
      continue;
    char last = text[at - 2] == '\r' ? text[at - 3] : text[at - 2];
    if (last == '}')
      return at;
    if (last == '.' && !after_statement)
      after_statement = at;
  }
  return after_statement;
}

/* Until the reader has met a node without a label, any bracket is taken to be mere text. */
static unsigned count_brackets(const Splitter *self, const char *text, size_t length) {
  return reader_anonymous_count(self->reader) ? count_bytes(text, length, '[') : 0;
}

static WeirReader *fork_for(Splitter *self, const Part *part) {
  uint64_t anonymous = reader_anonymous_count(self->reader);
  for (uint64_t number = self->taken; number < self->given; number++)
    anonymous += part_at(self, number)->brackets;
  return reader_fork(self->reader, self->line - count_bytes(part->text.bytes, part->run_up, '\n'),
                     anonymous - count_brackets(self, part->text.bytes, part->run_up));
}

/* Makes a part of the text up to `cut`. */
static void give(Splitter *self, size_t cut) {
  Part *part = part_at(self, self->given);
  Buffer text = self->next;
  part->run_up = self->next_run_up;
  size_t from = cut > FORK_RUN_UP ? find_cut(text.bytes, 0, cut - FORK_RUN_UP) : 0;
  self->next_run_up = from ? cut - from : 0;
  self->next = part->text;
  self->next.length = 0;
  buffer_add(&self->next, text.bytes + cut - self->next_run_up,
             text.length - cut + self->next_run_up);
  part->text = text;
  part->text.length = cut;

  /* A fork needs the prefixes, which the reader has once it has read a part. */
  if (self->rest)
    self->rest--;
  else if (part->run_up && self->taken)
    part->fork = fork_for(self, part);
  self->line += count_bytes(text.bytes + part->run_up, cut - part->run_up, '\n');
  part->brackets = count_brackets(self, text.bytes + part->run_up, cut - part->run_up);
  pthread_mutex_lock(&self->lock);
  part->state = part->fork ? PART_WAITING : PART_PLAIN;
  self->given++;
  pthread_mutex_unlock(&self->lock);
  if (part->fork)
    pthread_cond_signal(&self->has_work);
}

void splitter_push(Splitter *splitter, const char *bytes, size_t length) {
  buffer_add(&splitter->next, bytes, length);
}

void splitter_end(Splitter *splitter) {
  splitter->has_ended = true;
}

static WeirBatch *take_part(Splitter *self) {
  Part *part = part_at(self, self->taken);
  pthread_mutex_lock(&self->lock);
  while (part->state == PART_WAITING || part->state == PART_RUNNING)
    if (!parse_one(self))
      pthread_cond_wait(&self->has_parsed, &self->lock);
  self->taken++;
  pthread_mutex_unlock(&self->lock);
  /* An error's words and recovery may depend on earlier ones, which a fork has not seen. */
  bool is_right = part->fork && part->fingerprint && (!part->batch || !part->batch->errors.count) &&
                  part->fingerprint == reader_fingerprint(self->reader);
  if (is_right) {
    WeirBatch *batch = part->batch;
    weir_reader_free(self->reader);
    self->reader = part->fork;
    self->pause = 1;
    part->fork = NULL;
    part->batch = NULL;
    return batch;
  }
  if (part->fork) {
    self->rest = self->pause;
    self->pause = self->pause < REST_MAX ? self->pause * 2 : REST_MAX;
  }
  drop_guess(part);
  weir_reader_push(self->reader, part->text.bytes + part->run_up, part->text.length - part->run_up);
  return weir_reader_take(self->reader);
}

WeirBatch *splitter_take(Splitter *splitter) {
  size_t end = splitter->next.length, start = splitter->next_run_up;
  if (end > start) {
    size_t cut = splitter->has_ended ? 0 : find_cut(splitter->next.bytes, start, end);
    give(splitter, cut ? cut : end);
  }
  if (!splitter->has_ended) {
    size_t kept_back = splitter->taken ? splitter->depth - 1 : 0;
    return splitter->given - splitter->taken > kept_back ? take_part(splitter) : NULL;
  }
  while (splitter->taken < splitter->given) {
    WeirBatch *batch = take_part(splitter);
    if (batch)
      return batch;
  }
  if (splitter->has_finished)
    return NULL;
  splitter->has_finished = true;
  weir_reader_end(splitter->reader);
  return weir_reader_take(splitter->reader);
}

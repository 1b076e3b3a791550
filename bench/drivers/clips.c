/* CLIPS 6.30 in process, with one fact for each triple, by the fastest means that its API has.
 *
 * Facts are filled in place, not parsed, and are not checked for duplicates. As in weir, a term is
 * interned once for each batch. An event's facts are retracted once they are as old as the rules'
 * ?*window*, in milliseconds. Rules give results with (emit …). */
#include <clips/clips.h>
#include <stdio.h>

#include "base/error.h"
#include "bench/drivers/driver.h"
#include "rdf/batch.h"
#include "rdf/load.h"

#define TEMPLATE "(deftemplate triple (slot stream) (slot s) (slot p) (slot o))"

enum { HELD_MAX = 1 << 16, STATIC_DATA = -1 };

typedef struct {
  void *fact;
  WeirTime due;
} Held;

static Trial *current;
static void *clips, *triple_template;
static WeirDuration window;
static Held held[HELD_MAX]; /* a ring */
static size_t held_first, held_end;
static VEC(void *) symbols; /* of the batch at hand, each with a reference */

_Noreturn static void fail(const char *message) {
  WeirError error;
  error_set(&error, WEIR_BAD_INPUT, "%s: %s", current->rules, message);
  driver_fail(&error);
}

static int emit(void *environment) {
  current->rows++;
  int count = current->prints_rows ? EnvRtnArgCount(environment) : 0;
  for (int i = 1; i <= count; i++) {
    DATA_OBJECT value;
    EnvRtnUnknown(environment, i, &value);
    if (value.type == SYMBOL)
      printf("%s", DOToString(value));
    else
      printf("%.17g", value.type == FLOAT ? DOToDouble(value) : (double)DOToLong(value));
    putchar(i < count ? '\t' : '\n');
  }
  return 0;
}

static void set_integer(struct field *field, int64_t value) {
  field->type = INTEGER;
  field->value = EnvAddLong(clips, value);
}

static void set_term(struct field *field, Term term) {
  if (term_tag(term) == TAG_INTEGER) {
    set_integer(field, term_integer_value(term));
  } else if (term_tag(term) == TAG_DATE_TIME) {
    set_integer(field, term_date_time_millis(term));
  } else if (term_has_entry(term)) {
    TermEntry *entry = term_entry(term);
    if (!entry->imported) {
      VEC_PUSH(symbols, EnvAddSymbol(clips, entry->text));
      IncrementSymbolCount(VEC_LAST(symbols));
      entry->imported = symbols.count;
    }
    field->type = SYMBOL;
    field->value = symbols.items[entry->imported - 1];
  } else {
    fail("the only inline literals that this driver takes are integers and times");
  }
}

static void *assert_triple(const Triple *triple, int64_t stream) {
  struct fact *fact = EnvCreateFact(clips, triple_template);
  struct field *slots = fact->theProposition.theFields;
  set_integer(slots, stream);
  set_term(slots + 1, triple->s);
  set_term(slots + 2, triple->p);
  set_term(slots + 3, triple->o);
  return EnvAssert(clips, fact);
}

static void release_symbols(void) {
  while (symbols.count)
    DecrementSymbolCount(clips, VEC_POP(symbols));
}

static WeirStatus assert_static(void *data, const Quad *quad) {
  (void)data;
  assert_triple(&(Triple){quad->s, quad->p, quad->o}, STATIC_DATA);
  return WEIR_OK;
}

void contestant_start(Trial *trial) {
  current = trial;
  clips = CreateEnvironment();
  EnvDefineFunction(clips, "emit", 'v', emit, "emit");
  EnvSetFactDuplication(clips, TRUE);
  DATA_OBJECT value;
  if (!EnvBuild(clips, TEMPLATE) || EnvLoad(clips, trial->rules) != 1 ||
      !EnvGetDefglobalValue(clips, "window", &value))
    fail("the rules do not load, or do not define ?*window*");
  window = DOToLong(value) * WEIR_MILLISECOND;
  EnvReset(clips);
  triple_template = EnvFindDeftemplate(clips, "triple");
  LoadOptions options = {.dict = dict_new_private(), .sink = assert_static};
  WeirError error;
  if (load_file(trial->data, &options, &error) != WEIR_OK)
    driver_fail(&error);
  release_symbols();
  dict_free(options.dict);
  EnvRun(clips, -1);
}

static void feed_event(const WeirBatch *batch, const BatchItem *event, size_t stream) {
  for (; held_first < held_end && held[held_first % HELD_MAX].due <= event->time; held_first++) {
    /* Retracting a fact that a rule has already retracted does nothing. */
    EnvRetract(clips, held[held_first % HELD_MAX].fact);
    EnvDecrementFactCount(clips, held[held_first % HELD_MAX].fact);
  }
  if (held_end - held_first + event->count > HELD_MAX)
    fail("the window is too long for this driver");
  for (size_t i = 0; i < event->count; i++) {
    void *fact = assert_triple(&batch->triples.items[event->first + i], (int64_t)stream);
    EnvIncrementFactCount(clips, fact);
    held[held_end++ % HELD_MAX] = (Held){fact, event->time + window};
  }
  EnvRun(clips, -1);
}

void contestant_feed(WeirBatch *batch, size_t first, size_t count, size_t stream) {
  for (size_t i = first; i < first + count; i++)
    feed_event(batch, &batch->items.items[i], stream);
}

void contestant_release(WeirBatch *batch) {
  release_symbols();
  weir_batch_free(batch);
}

void contestant_stop(void) {
  VEC_FREE(symbols);
  DestroyEnvironment(clips);
}

#include "tests/tools/model/play.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/sort.h"
#include "base/vec.h"
#include "rdf/write.h"

static void read_word(const char **line, char word[WORD_SIZE], const char *prefix) {
  size_t length = strcspn(*line, " ");
  (void)snprintf(word, WORD_SIZE, "%s%.*s", prefix, (int)length, *line);
  *line += length + strspn(*line + length, " ");
}

static int64_t read_number(const char **line, int64_t unit) {
  char word[WORD_SIZE];
  read_word(line, word, "");
  return strcmp(word, "-") == 0 ? WEIR_NO_TIME : strtoll(word, NULL, 10) * unit;
}

Cue cue_read(const char *line) {
  static const char *const verbs[] = {"setup",  "register", "again",   "unregister",
                                      "result", "update",   "event",   "advance",
                                      "finish", "reset",    "restart", "clock"};
  Cue cue = {0};
  char verb[WORD_SIZE];
  read_word(&line, verb, "");
  while (cue.kind < CUE_UNKNOWN && strcmp(verb, verbs[cue.kind]) != 0)
    cue.kind++;
  if ((cue.kind >= CUE_REGISTER && cue.kind <= CUE_RESULT) || cue.kind == CUE_CLOCK)
    cue.slot = (unsigned)read_number(&line, 1) % SLOTS;
  if (cue.kind == CUE_EVENT)
    read_word(&line, cue.stream, PLAY_NAMESPACE);
  if (cue.kind == CUE_EVENT || cue.kind == CUE_ADVANCE)
    cue.time = read_number(&line, WEIR_SECOND);
  if (cue.kind == CUE_EVENT)
    read_word(&line, cue.name, PLAY_NAMESPACE);
  cue.text = line;
  return cue;
}

static int64_t setting(const char *text, const char *name) {
  const char *found = strstr(text, name);
  return found ? strtoll(found + strlen(name), NULL, 10) : 0;
}

Stage stage_of(const Cue *cue) {
  const char *text = cue->kind == CUE_SETUP ? cue->text : "";
  return (Stage){.retains_events = strstr(text, "keep") != NULL,
                 .is_durable = strstr(text, "durable") != NULL,
                 .clock = {strstr(text, "live") != NULL, setting(text, "lateness=") * WEIR_SECOND,
                           setting(text, "grace=") * WEIR_SECOND},
                 .rows = (size_t)setting(text, "rows="),
                 .work = (size_t)setting(text, "work=")};
}

WeirSource source_of(const Cue *cue, Buffer *text) {
  static const char *const names[SLOTS] = {"q0", "q1", "q2", "q3", "q4",
                                           "q5", "q6", "q7", "q8", "q9"};
  buffer_printf(text, "%s%s", text->length ? " " : PLAY_PREFIX, cue->text);
  return (WeirSource){
      .file = "play", .name = names[cue->slot], .text = text->bytes, .length = text->length};
}

static void add_term(Buffer *out, Term term) {
  WeirTermText text;
  weir_term_text(term, &text);
  if (text.kind == WEIR_UNBOUND || text.kind == WEIR_BLANK)
    buffer_add_string(out, text.kind == WEIR_BLANK ? "[]" : "_");
  else if (strncmp(text.text, PLAY_NAMESPACE, strlen(PLAY_NAMESPACE)) == 0)
    buffer_add_string(out, text.text + strlen(PLAY_NAMESPACE) - 1);
  else
    buffer_add(out, text.text, text.length);
}

static int compare_texts(const void *a, const void *b, void *context) {
  (void)context;
  return strcmp(((const Buffer *)a)->bytes, ((const Buffer *)b)->bytes);
}

static void add_rows(Buffer *out, const WeirReport *report, bool are_added, bool keeps_order) {
  const Term *terms = are_added ? report->added : report->removed;
  VEC(Buffer) rows = {0};
  for (size_t i = 0; i < (are_added ? report->added_count : report->removed_count); i++) {
    Buffer row = {0};
    for (size_t column = 0; column < report->width; column++) {
      buffer_add_string(&row, column ? " " : "");
      add_term(&row, terms[i * report->width + column]);
    }
    buffer_string(&row);
    VEC_PUSH(rows, row);
  }
  if (!keeps_order && rows.count)
    sort_items(rows.items, rows.count, sizeof(Buffer), compare_texts, NULL);
  VEC_EACH (row, rows) {
    buffer_printf(out, " %c(%s)", are_added ? '+' : '-', row->bytes);
    buffer_free(row);
  }
  VEC_FREE(rows);
}

void transcribe_report(Buffer *out, const WeirReport *report, bool keeps_order) {
  buffer_add_string(out, report->name);
  if (report->time != WEIR_NO_TIME)
    buffer_printf(out, " @%lld", (long long)(report->time / WEIR_SECOND));
  if (report->close != WEIR_NO_TIME)
    buffer_printf(out, " [%lld,%lld)", (long long)(report->open / WEIR_SECOND),
                  (long long)(report->close / WEIR_SECOND));
  add_rows(out, report, true, keeps_order);
  add_rows(out, report, false, keeps_order);
  buffer_add_char(out, '\n');
}

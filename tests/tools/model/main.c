/* stream-model FIRST COUNT   plays random plays on the engine and on the model, and prints a small
 *                            play for each seed on which they differ
 * stream-model show SEED     prints a seed's play
 * stream-model play          plays standard input on the engine, and prints each step followed by
 *                            its transcript, in lines that start with "> " */
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "tests/tools/model/author.h"
#include "tests/tools/model/model.h"
#include "tests/tools/model/player.h"

enum { FAILURES_MAX = 5 };

typedef struct {
  size_t steps, lines, cut_short;
} Tally;

/* Ends the line at `*text`, and moves past it. */
static char *take_line(char **text) {
  char *line = *text, *end = line + strcspn(line, "\n");
  *text = end + (*end != 0);
  *end = 0;
  return line;
}

static void print_quoted(const char *mark, Buffer *transcript) {
  buffer_string(transcript);
  for (char *rest = transcript->bytes; *rest;)
    printf("%s %s\n", mark, take_line(&rest));
  transcript->length = 0;
}

static Buffer without_marks(const Buffer *marked) {
  Buffer text = {0};
  for (size_t i = 0; i < marked->length; i++)
    if (marked->bytes[i] != PART_OPEN && marked->bytes[i] != PART_CLOSE)
      buffer_add_char(&text, marked->bytes[i]);
  buffer_string(&text);
  return text;
}

static bool differs(const Buffer *marked, bool prints, Tally *tally) {
  Buffer text = without_marks(marked), expected = {0}, actual = {0};
  char *rest = text.bytes;
  const char *first_line = take_line(&rest);
  Cue cue = cue_read(first_line);
  Stage stage = stage_of(&cue);
  Model *model = model_new(&stage, &expected);
  Player *player = player_new(&stage, false, &actual);
  bool is_different = false;
  if (prints)
    puts(first_line);
  while (*rest && !is_different) {
    const char *line = take_line(&rest);
    cue = cue_read(line);
    expected.length = actual.length = 0;
    if (!model_step(model, &cue)) {
      tally->cut_short++;
      break;
    }
    player_step(player, &cue);
    is_different = strcmp(buffer_string(&expected), buffer_string(&actual)) != 0;
    tally->steps++;
    for (size_t i = 0; i < actual.length; i++)
      tally->lines += actual.bytes[i] == '\n';
    if (prints) {
      puts(line);
      print_quoted(is_different ? "engine:" : ">", &actual);
    }
  }
  if (prints)
    print_quoted("model: ", &expected);
  player_free(player);
  model_free(model);
  buffer_free(&text);
  buffer_free(&expected);
  buffer_free(&actual);
  return is_different;
}

/* Leaves out the part that opens at `start`, if the play then still differs. */
static bool try_without(Buffer *play, size_t start) {
  size_t end = start + 1;
  for (int depth = 1; depth; end++)
    depth += (play->bytes[end] == PART_OPEN) - (play->bytes[end] == PART_CLOSE);
  Buffer trial = {0};
  buffer_add(&trial, play->bytes, start);
  buffer_add(&trial, play->bytes + end, play->length - end);
  bool still_differs = differs(&trial, false, &(Tally){0});
  buffer_free(still_differs ? play : &trial);
  if (still_differs)
    *play = trial;
  return still_differs;
}

static void reduce(Buffer *play) {
  for (size_t before = SIZE_MAX; play->length < before;) {
    before = play->length;
    for (size_t at = 0; at < play->length;)
      at += play->bytes[at] != PART_OPEN || !try_without(play, at);
  }
}

static int compare(uint64_t first, uint64_t count) {
  Tally tally = {0};
  unsigned failures = 0;
  for (uint64_t seed = first; seed - first < count && failures < FAILURES_MAX; seed++) {
    Buffer play = {0};
    author_write(&play, seed);
    /* If the engine crashes, the last number is the seed. */
    (void)fprintf(stderr, "%llu\r", (unsigned long long)seed);
    if (differs(&play, false, &tally)) {
      failures++;
      reduce(&play);
      printf("# seed %llu\n", (unsigned long long)seed);
      differs(&play, true, &(Tally){0});
      (void)fflush(stdout);
    }
    buffer_free(&play);
  }
  printf("%zu steps, %zu reports and notices, %zu plays cut short, %u failures\n", tally.steps,
         tally.lines, tally.cut_short, failures);
  return failures != 0;
}

static int show(uint64_t seed) {
  Buffer play = {0};
  author_write(&play, seed);
  Buffer text = without_marks(&play);
  (void)fputs(text.bytes, stdout);
  buffer_free(&play);
  buffer_free(&text);
  return 0;
}

static int play_input(void) {
  Buffer text = {0}, transcript = {0};
  for (int byte = getchar(); byte != EOF; byte = getchar())
    buffer_add_char(&text, (char)byte);
  buffer_string(&text);
  Player *player = NULL;
  for (char *rest = text.bytes; *rest;) {
    const char *line = take_line(&rest);
    Cue cue = cue_read(line);
    Stage stage = stage_of(&cue);
    if (player && cue.kind == CUE_SETUP)
      player_free(player);
    if (!player || cue.kind == CUE_SETUP)
      player = player_new(&stage, true, &transcript);
    if (*line != '>')
      puts(line);
    (void)fflush(stdout);
    player_step(player, &cue);
    print_quoted(">", &transcript);
  }
  if (player)
    player_free(player);
  buffer_free(&text);
  buffer_free(&transcript);
  return 0;
}

int main(int argc, char **argv) {
  if (argc == 2 && strcmp(argv[1], "play") == 0)
    return play_input();
  if (argc == 3 && strcmp(argv[1], "show") == 0)
    return show(strtoull(argv[2], NULL, 10));
  if (argc == 3)
    return compare(strtoull(argv[1], NULL, 10), strtoull(argv[2], NULL, 10));
  (void)fputs("usage: stream-model FIRST COUNT | show SEED | play\n", stderr);
  return 2;
}

/* The quick paths of the lexer agree with the plain ones. */
#include "rdf/turtle_lexer.h"
#include "tests/unit/harness.h"

static unsigned first_stop(unsigned mask) {
  return mask & -mask;
}

TEST(scan, vector_and_portable_agree_on_every_byte) {
  size_t differences = 0;
  for (unsigned byte = 0; byte < 256; byte++) {
    for (size_t place = 0; place < SCAN_WIDTH; place++) {
      char text[SCAN_WIDTH];
      memset(text, 'a', sizeof text);
      text[place] = (char)byte;
      differences += first_stop(scan_name(text)) != scan_name_portable(text);
      differences += first_stop(scan_iri(text)) != scan_iri_portable(text);
      differences += first_stop(scan_string(text, '"')) != scan_string_portable(text, '"');
      differences += first_stop(scan_string(text, '\'')) != scan_string_portable(text, '\'');
    }
  }
  CU_ASSERT_EQUAL(differences, 0);
}

TEST(scan, quick_and_plain_tokens_agree) {
  static const char *const alphabets[] = {"0019.", "0123456789", "a:_-.0", "a:"};
  Dict *dict = dict_new_private();
  Lexer *lexer = MEM_NEW(Lexer);
  lexer_init(lexer, dict, NULL, 0);
  names_set_prefix(&lexer->names, "", 0, "x:");
  names_set_prefix(&lexer->names, "a", 1, "y:");
  names_set_prefix(&lexer->names, "aaaaaaaa", 8, "z:");
  uint64_t seed = 1;
  for (size_t round = 0; round < 50000; round++) {
    const char *alphabet = alphabets[round % COUNT_OF(alphabets)];
    char text[48] = "";
    size_t length = 1 + harness_random(&seed, round % 3 ? 6 : 40);
    for (size_t i = 0; i < length; i++)
      text[i] = alphabet[harness_random(&seed, strlen(alphabet))];
    text[length] = ' ';
    text_window_start(&lexer->window);
    text_window_push(&lexer->window, text, length + 1);
    const char *start = lexer->window.cursor;
    Token quick = lexer_next(lexer, EXPECT_OBJECT);
    Term term = lexer->term;
    const char *end = lexer->window.cursor;
    lexer->window.cursor = start;
    if (quick != lexer_read(lexer, EXPECT_OBJECT) || term != lexer->term ||
        end != lexer->window.cursor) {
      ASSERT_TEXT(text, "a text on which they agree");
      break;
    }
  }
  CU_PASS("they agree");
  lexer_free(lexer);
  mem_free(lexer);
  dict_free(dict);
}

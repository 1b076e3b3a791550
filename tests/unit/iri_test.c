#include "rdf/iri.h"
#include "tests/unit/harness.h"

TEST(iri, resolves_references) {
  static const char *const cases[][3] = {
      {"http://h/a/b?q#f", "", "http://h/a/b?q"},
      {"http://h/a/b?q#f", "#g", "http://h/a/b?q#g"},
      {"http://h/a/b?q", "?r", "http://h/a/b?r"},
      {"http://h/a/b", "../../../c/./d/..", "http://h/c/"},
      {"http://h/a/b", "//i/./c?../d", "http://i/c?../d"},
      {"http://h", "c", "http://h/c"},
      {"urn:a:b", "../c", "urn:c"},
      {"http://h/a/b", "x:../c", "x:../c"},
      {NULL, "../c", "../c"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    Buffer out = {0};
    iri_resolve(&out, cases[i][0], cases[i][1], strlen(cases[i][1]));
    ASSERT_TEXT(buffer_string(&out), cases[i][2]);
    buffer_free(&out);
  }
}

TEST(iri, paths_and_file_iris) {
  Buffer iri = {0}, path = {0};
  iri_from_path(&iri, "/a/../my data/#1 100%.ttl");
  ASSERT_TEXT(buffer_string(&iri), "file:///my%20data/%231%20100%25.ttl");
  CU_ASSERT(iri_to_path(&path, iri.bytes));
  ASSERT_TEXT(buffer_string(&path), "/my data/#1 100%.ttl");
  CU_ASSERT(iri_to_path(&path, "file://localhost/a"));
  CU_ASSERT_FALSE(iri_to_path(&path, "file://elsewhere/a"));
  CU_ASSERT_FALSE(iri_to_path(&path, "file:///a%00b"));
  CU_ASSERT_FALSE(iri_to_path(&path, "http://h/a"));
  buffer_free(&iri);
  buffer_free(&path);
}

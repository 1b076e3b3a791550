/* Reading markup leaves libxml2 as the program that embeds weir has set it up. */
#include <libxml/encoding.h>
#include <libxml/globals.h>
#include <libxml/parser.h>

#include "rdf/load.h"
#include "rdf/write.h"
#include "tests/unit/harness.h"

#define RDFXML(body)                                                                               \
  "<r:RDF xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:e='x:'>" body "</r:RDF>"

static WeirStatus write_to(void *out, const Quad *quad) {
  write_quad(out, quad);
  return WEIR_OK;
}

static WeirStatus read_markup(const char *text, WeirSyntax syntax, Buffer *out) {
  LoadOptions options = {
      .syntax = syntax, .name = "text", .dict = dict_new_private(), .sink = write_to, .data = out};
  WeirError error;
  WeirStatus status = load_text(text, strlen(text), &options, &error);
  dict_free(options.dict);
  return status;
}

static void count_message(void *count, const char *format, ...) {
  (void)format;
  ++*(int *)count;
}

TEST(markup, the_hosts_libxml2_is_left_alone) {
  int messages = 0, hosts_data = 0;
  xmlInitParser();
  xmlAddEncodingAlias("UTF-8", "HOSTS-OWN");
  xmlSetGenericErrorFunc(&messages, count_message);
  xmlSetStructuredErrorFunc(&hosts_data, NULL);

  Buffer out = {0};
  CU_ASSERT(read_markup(RDFXML("<e:a/>"), WEIR_RDFXML, &out) == WEIR_OK);
  CU_ASSERT(read_markup(RDFXML("<e:a r:ID='1'/>"), WEIR_RDFXML, &out) == WEIR_BAD_SYNTAX);
  CU_ASSERT(read_markup("<p property='x:p'>a</b>", WEIR_RDFA, &out) == WEIR_OK);
  buffer_free(&out);

  ASSERT_TEXT(xmlGetEncodingAlias("HOSTS-OWN"), "UTF-8");
  CU_ASSERT(xmlGenericError == count_message && xmlGenericErrorContext == &messages);
  CU_ASSERT(!xmlStructuredError && xmlStructuredErrorContext == &hosts_data);
  CU_ASSERT_EQUAL(messages, 0);
  xmlDelEncodingAlias("HOSTS-OWN");
  xmlSetGenericErrorFunc(NULL, NULL);
  xmlSetStructuredErrorFunc(NULL, NULL);
}

/* A replay of the log must make the same blank nodes. */
TEST(markup, a_document_does_not_depend_on_those_before_it) {
  Buffer first = {0}, second = {0};
  CU_ASSERT(read_markup(RDFXML("<e:a/><e:b r:ID='b'/>"), WEIR_RDFXML, &first) == WEIR_OK);
  CU_ASSERT(read_markup(RDFXML("<e:a/><e:b r:ID='b'/>"), WEIR_RDFXML, &second) == WEIR_OK);
  CU_ASSERT_PTR_NOT_NULL(strstr(buffer_string(&first), "_:"));
  ASSERT_TEXT(buffer_string(&second), buffer_string(&first));
  buffer_free(&first);
  buffer_free(&second);
}

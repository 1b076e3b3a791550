/* The handler of libxml2's errors. A thread has one, which a program that embeds weir may have set.
 */
#ifndef WEIR_RDF_XML_HANDLER_H
#define WEIR_RDF_XML_HANDLER_H

#include <libxml/globals.h>
#include <libxml/xmlerror.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError XmlProblem;
#else
typedef xmlError XmlProblem;
#endif

typedef struct {
  xmlStructuredErrorFunc handle;
  void *data;
} XmlHandler;

/* Returns the one before, to be put back. */
static inline XmlHandler xml_handler_swap(XmlHandler handler) {
  XmlHandler before = {xmlStructuredError, xmlStructuredErrorContext};
  xmlSetStructuredErrorFunc(handler.data, handler.handle);
  return before;
}

#endif

/* Adding functions to SPARQL. */
#ifndef WEIR_FUNCTIONS_H
#define WEIR_FUNCTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "weir/status.h"
#include "weir/term.h"

/* A set of functions. It must outlive every engine and query that is given it, and must not be
 * added to while another thread uses it. */
typedef struct WeirFunctions WeirFunctions;

/* One call's arguments and result. Valid until the function returns. */
typedef struct WeirCall WeirCall;

/* Called only if no argument is unbound or an error. If it sets no result, the call is an error.
 *
 * The result must follow from the arguments alone: a standing query calls the function again to
 * withdraw a row. One-shot queries may call it from several threads at once. */
typedef void (*WeirFunction)(WeirCall *call, void *data);

WeirFunctions *weir_functions_new(void);
void weir_functions_free(WeirFunctions *functions);

/* The IRI is copied. Refuses one that is relative, in weir: or already a function. */
WeirStatus weir_functions_add(WeirFunctions *functions, const char *iri, unsigned min_arguments,
                              unsigned max_arguments, WeirFunction function, void *data,
                              WeirError *error);

size_t weir_call_count(const WeirCall *call);

/* Read it with weir_term_text. 0 past the last argument. */
WeirTerm weir_call_term(const WeirCall *call, size_t index);

/* False unless the argument is a number, of any numeric datatype. */
bool weir_call_number(const WeirCall *call, size_t index, double *out);

void weir_call_return_boolean(WeirCall *call, bool value);
void weir_call_return_integer(WeirCall *call, int64_t value);
void weir_call_return_double(WeirCall *call, double value);
void weir_call_return_argument(WeirCall *call, size_t index);

/* These copy their text. Text that is not UTF-8, or an IRI that is not absolute, makes the call an
 * error. A NULL datatype is xsd:string. */
void weir_call_return_literal(WeirCall *call, const char *text, size_t length,
                              const char *datatype);
void weir_call_return_iri(WeirCall *call, const char *iri);

#endif

#include "cli/expected.h"

#include "cli/messages.h"
#include "rdf/batch.h"

void expected_look(Expectations *expected, const WeirStream *stream, const WeirBatch *batch) {
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  VEC_EACH (each, expected->attributes) {
    if (each->is_seen || strcmp(each->stream, info.iri) != 0)
      continue;
    each->is_fed = true;
    for (size_t i = 0; i < COUNT_OF(each->iris) && each->iris[i]; i++)
      if (dict_find_iri(batch->terms, each->iris[i], strlen(each->iris[i])))
        each->is_seen = true;
  }
}

void expected_warn(const Expectations *expected) {
  VEC_EACH (each, expected->attributes)
    if (each->is_fed && !each->is_seen)
      print_warning(&each->warning);
}

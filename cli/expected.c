#include "cli/expected.h"

#include "cli/messages.h"

void expected_look(Expectations *expected, const WeirStream *stream, const WeirBatch *batch) {
  WeirStreamInfo info;
  weir_stream_info(stream, &info);
  expectations_note(expected, info.iri, batch);
}

void expected_warn(const Expectations *expected) {
  VEC_EACH (each, expected->attributes)
    if (each->is_fed && !each->is_seen)
      print_warning(&each->warning);
}

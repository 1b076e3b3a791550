/* The file around a part's generated C: its types, its entry points, and printing as TriG. */
#include <math.h>

#include "placement/c_generator.h"
#include "placement/c_runtime.h"

/* Nothing in it can end the comment or the line, or start a trigraph. */
static const char *for_comment(Generator *self, const char *text) {
  char *copy = arena_text(self->code.arena, text, strlen(text));
  for (char *at = copy; *at; at++)
    if (*at < ' ' || *at > '~' || strchr("*?\\", *at))
      *at = '_';
  return copy;
}

static const char *for_string(Generator *self, const char *text) {
  Buffer out = {0};
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    if (*at < ' ' || *at > '~' || strchr("\"?\\", *at))
      buffer_printf(&out, "\\%03o", *at);
    else
      buffer_add_char(&out, (char)*at);
  return arena_keep(self->code.arena, &out);
}

static void write_fields(Generator *self, const Fields *fields, bool are_inputs) {
  LINE("typedef struct {");
  LINE("int64_t time; /* in milliseconds since 1970, UTC */");
  VEC_EACH (field, *fields) {
    CValue value = field->value;
    const char *type = value.kind == C_TIME    ? "int64_t"
                       : value.kind == C_TRUTH ? "bool"
                                               : c_type(value.low, value.high);
    const char *unit = value.kind == C_QUOTIENT ? SAY(", divided by by_%s", field->name)
                       : value.places           ? SAY(", times %.0f", pow(10, value.places))
                                                : "";
    LINE("%s %s; /* <%s>%s%s */", type, field->name,
         for_comment(self, term_entry(field->property)->text), unit,
         are_inputs ? SAY(", from %.0f to %.0f", value.low, value.high) : "");
    if (value.kind == C_QUOTIENT)
      LINE("%s by_%s;", c_type(0, value.other_high), field->name);
    if (value.valid)
      LINE("bool has_%s;", field->name);
  }
  LINE("} WEIR_NAME(%s);\n", are_inputs ? "reading" : "result");
}

static void write_interface(Generator *self) {
  write_fields(self, &self->reading, true);
  write_fields(self, &self->result, false);
  LINE("typedef void (*WEIR_NAME(sink))(const WEIR_NAME(result) *result);\n");
  LINE(
      "/* Takes a reading, and hands `emit` the results. False, and the reading is left out, if a\n"
      " * value is out of its range, or its step of a time window has closed or is full. */\n"
      "bool WEIR_NAME(push)(const WEIR_NAME(reading) *in, WEIR_NAME(sink) emit);\n");
  LINE("/* Closes the time windows that end by then. Call it while there are no readings. */\n"
       "void WEIR_NAME(advance)(int64_t time, WEIR_NAME(sink) emit);\n");
  LINE("/* Writes a result as one line of TriG: an event for weir publish. */\n"
       "void WEIR_NAME(print)(const WEIR_NAME(result) *out, void (*put)(char));");
}

static void write_advance(Generator *self) {
  LINE("\nvoid WEIR_NAME(advance)(int64_t time, WEIR_NAME(sink) emit) {");
  if (!has_time_window(self)) {
    LINE("(void)time;\n  (void)emit;");
    LINE("}");
    return;
  }
  long long length = (long long)(self->window->step / WEIR_MILLISECOND);
  LINE("const int64_t due = time / %lld;", length);
  LINE("/* After a full turn every slot is empty. */");
  LINE("for (uint16_t turned = 0; step < due && turned < %.0f; turned++) {", self->slots);
  LINE("step++;");
  LINE("for (uint16_t group = 0; group < %.0f; group++) {", self->groups);
  /* A published event cannot say that a close made it, and so belongs to the step before. */
  bool is_partial = self->part->jobs[self->part->job_count - 1]->is_partial;
  LINE("report(group, step * %lld%s, emit);", length, is_partial ? " - 1" : "");
  LINE("slots[group][step %% %.0f].count = 0;", self->slots);
  LINE("}");
  LINE("}");
  LINE("step = step < due ? due : step;");
  LINE("}");
}

static void write_push(Generator *self) {
  LINE("\nbool WEIR_NAME(push)(const WEIR_NAME(reading) *in, WEIR_NAME(sink) emit) {");
  LINE("const int64_t time = in->time;");
  LINE("if (time < 0 || time >= %.0f)\n    return false;", TIME_END);
  VEC_EACH (field, self->reading) {
    const CValue *value = &field->value;
    unsigned size = c_size(value->low, value->high);
    bool fills_type = size < 8 && value->high == (size == 2 ? INT16_MAX : INT32_MAX);
    LINE("if (%s < %s%s)\n    return false;", value->text, c_integer(&self->code, value->low),
         fills_type ? "" : SAY(" || %s > %s", value->text, c_integer(&self->code, value->high)));
  }
  if (has_time_window(self)) {
    LINE("if (time / %lld < step)\n    return false;",
         (long long)(self->window->step / WEIR_MILLISECOND));
    LINE("WEIR_NAME(advance)(time, emit);");
  }
  buffer_add(self->code.out, self->push.bytes, self->push.length);
  LINE("return true;");
  LINE("}");
}

static void write_value(Generator *self, const Field *field) {
  CValue value = field->value;
  if (value.kind == C_TIME) {
    LINE("put_time(put, out->%s);", field->name);
  } else if (value.kind == C_TRUTH) {
    LINE("put_text(put, out->%s ? TEXT(\"true\") : TEXT(\"false\"));", field->name);
  } else if (value.kind == C_QUOTIENT) {
    LINE("put_quotient(put, out->%s, out->by_%s);", field->name, field->name);
  } else if (value.is_decimal && value.is_as_read && !value.places) {
    LINE("put('\"');");
    LINE("put_number(put, out->%s, 0, 0);", field->name);
    LINE("put_text(put, TEXT(\"\\\"^^<" NS_XSD "decimal>\"));");
  } else {
    LINE("put_number(put, out->%s, %u, %u);", field->name, value.places,
         value.is_as_read ? value.places : value.is_decimal);
  }
}

static void write_print(Generator *self) {
  bool has_number = false, has_quotient = false;
  VEC_EACH (field, self->result) {
    has_number |= field->value.kind == C_NUMBER;
    has_quotient |= field->value.kind == C_QUOTIENT;
  }
  buffer_printf(self->code.out, "%s%s%s%s", c_put_basics, c_put_time,
                has_number ? c_put_number : "", has_quotient ? c_put_quotient : "");
  StatementKind kind = VEC_LAST(self->stages).statement->kind;
  LINE("\nvoid WEIR_NAME(print)(const WEIR_NAME(result) *out, void (*put)(char)) {");
  LINE("static uint32_t serial; /* two events in one message need names of their own */");
  LINE("put_text(put, TEXT(\"_:e\"));");
  LINE("put_digits(put, ++serial, 1, 0);");
  LINE("put_text(put, TEXT(\" <" NS_PROV "generatedAtTime> \"));");
  LINE("put_time(put, out->time);");
  LINE("put_text(put, TEXT(\" . _:e\"));");
  LINE("put_digits(put, serial, 1, 0);");
  LINE("put_text(put, TEXT(\" { []%s\"));", kind == STATEMENT_SELECT ? " <" NS_WEIR "row> 1 ;"
                                            : kind == STATEMENT_RULE ? " a <" NS_WEIR "Tuple> ;"
                                                                     : "");
  VEC_EACH (field, self->result) {
    if (field->value.valid)
      LINE("if (out->has_%s) {", field->name);
    LINE("put_text(put, TEXT(\" <%s> \"));", for_string(self, term_entry(field->property)->text));
    write_value(self, field);
    LINE("put_text(put, TEXT(\" ;\"));");
    if (field->value.valid)
      LINE("}");
  }
  LINE("put_text(put, TEXT(\" }\\n\"));");
  LINE("}");
  self->memory += sizeof(uint32_t);
}

void c_write_file(Generator *self, Buffer *out) {
  self->code.out = out;
  self->code.depth = 0;
  LINE("/* %s\n *\n * Generated by weir plan. It is C99, with no heap and no floating point.",
       for_comment(self, self->part->label));
  if (self->part->published_as)
    LINE(" * Publish its results on the stream <%s>.", for_comment(self, self->part->published_as));
  LINE(" */\n%s", c_opening);
  write_interface(self);
  buffer_add_string(out, self->code.divides_down ? c_floor_divide : "");
  buffer_add(out, self->state.bytes, self->state.length);
  if (has_time_window(self))
    LINE("static int64_t step; /* the one that is open, counted from 1970 */");
  if (self->window) {
    LINE("\nstatic bool report(uint16_t group, int64_t time, WEIR_NAME(sink) emit) {");
    buffer_add(out, self->report.bytes, self->report.length);
    LINE("return true;");
    LINE("}");
  }
  write_advance(self);
  write_push(self);
  write_print(self);
}

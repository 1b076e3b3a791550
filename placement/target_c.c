/* A part as one file of C99 that needs no library, no heap and no floating point.
 *
 * The part is a chain of stages, of which one may aggregate. Its window is a ring of slots for each
 * value of its key: a slot sums up one event of a count window, or one step of a time window. So
 * its memory does not depend on the rate. The stages up to it run in `push`, and the rest in
 * `report`, once for each row. */
#include <math.h>

#include "placement/c_generator.h"
#include "sparql/scope.h"

enum { SLOTS_MAX = 10000, STEP_EVENTS_MAX = 65535 };

/* A prefix keeps it from being a keyword or a macro of the platform. */
static const char *field_name(Generator *self, const Fields *fields, const char *name) {
  Buffer text = {0};
  buffer_add_string(&text, "a_");
  for (const char *at = name; *at && text.length < 40; at++)
    buffer_add_char(&text, (char)(is_plain_word((char[]){*at, 0}) ? *at : '_'));
  VEC_EACH (other, *fields)
    if (strcmp(other->name, buffer_string(&text)) == 0)
      buffer_printf(&text, "_%zu", fields->count + 1);
  return arena_keep(self->code.arena, &text);
}

static void describe_reading(Generator *self, Term stream) {
  const Catalogue *catalogue = self->part->query->catalogue;
  const StreamFacts *facts = catalogue_stream(catalogue, stream);
  if (!facts || !facts->attributes.count) {
    c_refuse(&self->code, "reads a stream whose place:attribute the catalogue does not give");
    return;
  }
  VEC_EACH (property, facts->attributes) {
    const AttributeFacts *attribute = catalogue_attribute(catalogue, *property);
    double unit = pow(10, attribute->decimals);
    const char *name = field_name(self, &self->reading, local_name(*property));
    CValue value = {C_NUMBER,
                    SAY("in->%s", name),
                    .low = round(attribute->minimum * unit),
                    .high = round(attribute->maximum * unit),
                    .places = attribute->decimals,
                    .is_decimal = attribute->decimals != 0,
                    .is_as_read = true};
    if (!attribute->has_range || fmax(-value.low, value.high) > 1e15)
      c_refuse(&self->code, SAY("needs a place:minimum and place:maximum, of up to 15 digits, for "
                                "the attribute '%s'",
                                local_name(*property)));
    ARENA_PUSH(self->code.arena, self->reading, (Field){*property, name, value});
  }
}

static void pass_if(Generator *self, const char *condition) {
  if (condition)
    LINE("if (!(%s))\n%*sreturn true;", condition, (int)(2 * self->code.depth + 2), "");
}

/* Gives the stage's variables the fields of its input. Returns the condition that it has them. */
static const char *begin_stage(Generator *self, const TupleQuery *stage, const Fields *input) {
  CWriter *code = &self->code;
  code->tuples = stage;
  code->values = ARENA_ARRAY(code->arena, const CValue *, stage->statement->variable_count + 1);
  if (stage->inputs.count != 1)
    c_refuse(code, "joins streams");
  const char *present = NULL;
  VEC_EACH (column, stage->inputs.items->columns) {
    const CValue *value = column->property ? NULL : &(CValue){C_TIME, "time", .high = TIME_END};
    VEC_EACH (field, *input)
      value = field->property == column->property ? &field->value : value;
    if (!value) {
      c_refuse(code, SAY("reads '%s', which is no attribute of its stream",
                         local_name(column->property)));
      continue;
    }
    CValue *own = arena_copy(code->arena, value, sizeof *value);
    if (own->valid && !column->is_optional) {
      present = present ? SAY("%s && %s", present, own->valid) : own->valid;
      own->valid = NULL;
    }
    code->values[column->var] = own;
  }
  return present;
}

static Fields stage_outputs(Generator *self, bool is_last) {
  Fields fields = {0};
  VEC_EACH (output, self->code.tuples->outputs) {
    CValue value = output->value.term ? c_constant(&self->code, output->value.term)
                                      : c_variable(&self->code, output->value.var);
    Field field = {output->property, field_name(self, &fields, output->name), value};
    ARENA_PUSH(self->code.arena, fields, field);
    /* The next stage may have no use for it. */
    if (!is_last && *value.text != 'i')
      LINE("(void)%s;", value.text);
    if (!is_last && value.kind == C_QUOTIENT)
      LINE("(void)%s;", value.other);
  }
  return fields;
}

static void write_result(Generator *self, Fields fields) {
  self->result = fields;
  LINE("WEIR_NAME(result) out;");
  LINE("out.time = time;");
  VEC_EACH (field, fields) {
    LINE("out.%s = %s;", field->name, field->value.text);
    if (field->value.kind == C_QUOTIENT)
      LINE("out.by_%s = %s;", field->name, field->value.other);
    if (field->value.valid)
      LINE("out.has_%s = %s;", field->name, field->value.valid);
  }
  LINE("emit(&out);");
}

static void write_gate(Generator *self) {
  const char *any = NULL;
  VEC_EACH (test, self->stages) {
    begin_stage(self, test, &self->reading);
    const char *inner = c_tests(&self->code, &test->inputs.items->tests);
    const char *outer = c_tests(&self->code, &test->tests);
    const char *all = inner && outer ? SAY("%s && %s", inner, outer) : inner ? inner : outer;
    all = all ? all : "true";
    any = any ? SAY("%s || (%s)", any, all) : self->stages.count > 1 ? SAY("(%s)", all) : all;
  }
  pass_if(self, any);
  write_result(self, self->reading);
}

static bool counts_events(const Generator *self) {
  return self->window->kind != WINDOW_RANGE;
}

static void check_window(Generator *self, const TupleQuery *stage) {
  const Window *window = self->window = &stage->inputs.items->window;
  const Op *group = stage->group;
  bool is_timed = window->kind == WINDOW_RANGE && window->step && !window->delay &&
                  window->size % window->step == 0 && window->step % WEIR_MILLISECOND == 0;
  bool is_counted = window->kind == WINDOW_EVENTS
                        ? !group->var_count
                        : window->kind == WINDOW_PARTITION && window->key_count == 1 &&
                              group->var_count && group->vars[0] == window->keys[0];
  if ((!is_timed && !is_counted) || group->var_count > 1)
    c_refuse(&self->code, "needs a window of bounded size: a number of events, for each value of "
                          "one key at most, or a time that is a whole number of steps");
  else if (!group->var_count && (is_timed || !window->step) &&
           !group_is_guarded(stage->statement->where, group))
    c_refuse(&self->code, "reports an empty window; add HAVING (COUNT(*) > 0)");
  self->slots = (double)(is_timed ? window->size / window->step : window->size);
  self->slot_events = is_timed ? STEP_EVENTS_MAX : 1;
  self->groups = 1;
  if (group->var_count) {
    self->key = c_variable(&self->code, group->vars[0]);
    self->groups = self->key.high - self->key.low + 1;
    if (self->key.kind != C_NUMBER || self->key.valid)
      c_refuse(&self->code, "groups by something other than a number");
  }
  if (self->groups * self->slots > SLOTS_MAX || (counts_events(self) && window->step > SLOTS_MAX))
    c_refuse(&self->code,
             SAY("needs more than %d slots for its window (fixed limit generated-c)", SLOTS_MAX));
}

static bool is_sum(const Aggregate *aggregate) {
  return aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_AVG;
}

/* The bounds of an aggregate over so many events. */
static CValue total_of(const Generator *self, size_t index, const Aggregate *aggregate,
                       double events) {
  CValue total = self->arguments.items[index];
  if (is_sum(aggregate)) {
    total.low = fmin(0, total.low * events);
    total.high = fmax(0, total.high * events);
    total.is_as_read = false;
  }
  return total;
}

static void write_adding(Generator *self, const Op *group) {
  double slot_bytes = 2;
  buffer_add_string(&self->state, "\nstatic struct slot {\n  uint16_t count;\n");
  for (size_t i = 0; i < group->aggregate_count; i++) {
    const Aggregate *aggregate = &group->aggregates[i];
    CValue argument = aggregate->argument == VAR_NONE
                          ? (CValue){C_NUMBER, .text = "0"}
                          : c_variable(&self->code, aggregate->argument);
    ARENA_PUSH(self->code.arena, self->arguments, argument);
    if (aggregate->distinct || aggregate->kind > AGGREGATE_SAMPLE)
      c_refuse(&self->code, "has an aggregate other than count, sum, avg, min and max");
    if ((argument.kind != C_NUMBER && (argument.kind != C_TIME || is_sum(aggregate))) ||
        argument.valid)
      c_refuse(&self->code, "aggregates a quotient, or a value that may be missing");
    if (aggregate->kind == AGGREGATE_COUNT) {
      LINE("(void)%s;", argument.text);
      continue;
    }
    CValue total = total_of(self, i, aggregate, self->slot_events);
    const char *type = c_type(total.low, total.high);
    buffer_printf(&self->state, "  %s part%zu;\n", type, i);
    slot_bytes += c_size(total.low, total.high);
    if (is_sum(aggregate))
      LINE("slot->part%zu = (%s)((slot->count ? slot->part%zu : 0) + %s);", i, type, i,
           argument.text);
    else
      LINE("slot->part%zu = !slot->count || %s %c slot->part%zu ? %s : slot->part%zu;", i,
           argument.text, aggregate->kind == AGGREGATE_MAX ? '>' : '<', i, argument.text, i);
  }
  LINE("slot->count++;");
  buffer_printf(&self->state, "} slots[%.0f][%.0f];\n", self->groups, self->slots);
  self->memory += slot_bytes * self->groups * self->slots;
}

static void write_entering(Generator *self, const TupleQuery *stage) {
  check_window(self, stage);
  const char *tests = c_tests(&self->code, &stage->tests);
  if (tests && counts_events(self))
    c_refuse(&self->code, "filters after a count window");
  pass_if(self, tests);
  if (self->code.obstacle)
    return;
  LINE("const uint16_t group = (uint16_t)(%s);",
       self->key.text ? SAY("%s - %s", self->key.text, c_integer(&self->code, self->key.low))
                      : "0");
  if (counts_events(self)) {
    LINE("newest[group] = (uint16_t)((newest[group] + 1) %% %.0f);", self->slots);
    LINE("struct slot *slot = &slots[group][newest[group]];");
    LINE("slot->count = 0;");
  } else {
    LINE("struct slot *slot = &slots[group][step %% %.0f];", self->slots);
    LINE("if (slot->count == %uu)\n    return false;", (unsigned)STEP_EVENTS_MAX);
  }
  write_adding(self, stage->group);
  if (!counts_events(self))
    return;
  buffer_printf(&self->state, "static uint16_t newest[%.0f]%s;\n", self->groups,
                self->window->step ? ", arrivals" : "");
  self->memory += 2 * self->groups + (self->window->step ? 2 : 0);
  if (self->window->step) {
    LINE("arrivals = (uint16_t)((arrivals + 1) %% %d);", (int)self->window->step);
    pass_if(self, "arrivals == 0");
  }
  LINE("report(group, time, emit);");
}

static void write_totals(Generator *self, const Op *group) {
  double events = self->slots * self->slot_events;
  CValue count = {C_NUMBER, "count", .low = 1, .high = events};
  CValue *totals = ARENA_ARRAY(self->code.arena, CValue, group->aggregate_count + 1);
  LINE("%s count = 0;", c_type(0, events));
  for (size_t i = 0; i < group->aggregate_count; i++) {
    totals[i] = total_of(self, i, &group->aggregates[i], events);
    totals[i].text = SAY("total%zu", i);
    if (fmax(-totals[i].low, totals[i].high) > 4e18)
      c_refuse(&self->code, "has a sum that may not fit 64 bits");
    if (group->aggregates[i].kind != AGGREGATE_COUNT)
      LINE("%s total%zu = 0;", c_type(totals[i].low, totals[i].high), i);
  }
  LINE("for (const struct slot *slot = slots[group]; slot < slots[group] + %.0f; slot++) {",
       self->slots);
  LINE("if (!slot->count)\n      continue;");
  for (size_t i = 0; i < group->aggregate_count; i++) {
    AggregateKind kind = group->aggregates[i].kind;
    if (is_sum(&group->aggregates[i]))
      LINE("total%zu += slot->part%zu;", i, i);
    else if (kind != AGGREGATE_COUNT)
      LINE("total%zu = !count || slot->part%zu %c total%zu ? slot->part%zu : total%zu;", i, i,
           kind == AGGREGATE_MAX ? '>' : '<', i, i, i);
  }
  LINE("count += slot->count;");
  LINE("}");
  pass_if(self, "count");
  for (size_t i = 0; i < group->aggregate_count; i++) {
    AggregateKind kind = group->aggregates[i].kind;
    totals[i] = kind == AGGREGATE_COUNT ? count
                : kind == AGGREGATE_AVG ? c_divide(&self->code, totals[i], count)
                                        : totals[i];
    self->code.values[group->aggregates[i].result] = &totals[i];
  }
}

/* A window with no step reports a row only if it differs from the one that it replaces. */
static void write_change_test(Generator *self, const Fields *row) {
  const char *same = "last[group].is_there";
  const TupleQuery *stage = self->code.tuples;
  VarSet unshown = op_bindings(stage->statement->where).possible;
  VEC_EACH (output, stage->outputs)
    if (atom_is_variable(output->value))
      varset_remove(&unshown, output->value.var);
  if (!varset_is_empty(unshown))
    c_refuse(&self->code, "fires for changes that its tuples do not show");
  buffer_add_string(&self->state, "static struct {\n  bool is_there;\n");
  double bytes = 1;
  VEC_EACH (field, *row) {
    CValue now = field->value, before = now;
    if (now.kind > C_QUOTIENT || now.valid)
      c_refuse(&self->code, "gives something other than a number from a window with no step");
    before.text = SAY("last[group].%s", field->name);
    before.other = SAY("last[group].by_%s", field->name);
    before.low = fmin(0, before.low);
    before.high = fmax(0, before.high);
    buffer_printf(&self->state, "  %s %s;\n", c_type(now.low, now.high), field->name);
    bytes += c_size(now.low, now.high);
    if (now.kind == C_QUOTIENT) {
      buffer_printf(&self->state, "  %s by_%s;\n", c_type(0, now.other_high), field->name);
      bytes += c_size(0, now.other_high);
    }
    same = SAY("%s && %s", same, c_compare(&self->code, now, "==", before));
  }
  buffer_printf(&self->state, "} last[%.0f];\n", self->groups);
  self->memory += bytes * self->groups;
  LINE("const bool is_same = %s;", same);
  VEC_EACH (field, *row) {
    LINE("last[group].%s = %s;", field->name, field->value.text);
    if (field->value.kind == C_QUOTIENT)
      LINE("last[group].by_%s = %s;", field->name, field->value.other);
  }
}

static Fields write_reporting(Generator *self, const TupleQuery *stage, bool is_last) {
  CWriter *code = &self->code;
  code->out = &self->report;
  code->values = ARENA_ARRAY(code->arena, const CValue *, stage->statement->variable_count + 1);
  write_totals(self, stage->group);
  if (self->key.text) {
    CValue key = self->key;
    key.text = SAY("(%s)group + %s", c_type(key.low, key.high), c_integer(code, key.low));
    key = c_keep(code, key);
    LINE("(void)%s;", key.text);
    code->values[stage->group->vars[0]] = arena_copy(code->arena, &key, sizeof key);
  }
  const char *tests = c_tests(code, &stage->group_tests);
  Fields row = stage_outputs(self, is_last);
  if (!self->window->step && !code->obstacle) {
    write_change_test(self, &row);
    LINE("last[group].is_there = %s;", tests ? tests : "true");
    pass_if(self, "!is_same");
  }
  pass_if(self, tests);
  return row;
}

static void write_stages(Generator *self) {
  CWriter *code = &self->code;
  Fields fields = self->reading;
  for (size_t i = 0; i < self->stages.count && !code->obstacle; i++) {
    const TupleQuery *stage = &self->stages.items[i];
    bool is_last = i + 1 == self->stages.count;
    pass_if(self, begin_stage(self, stage, &fields));
    pass_if(self, c_tests(code, &stage->inputs.items->tests));
    if (stage->group ? self->window != NULL : stage->inputs.items->window.kind != WINDOW_NONE) {
      c_refuse(code, stage->group ? "aggregates twice" : "has a window with no aggregate");
    } else if (stage->group) {
      write_entering(self, stage);
      fields = code->obstacle ? fields : write_reporting(self, stage, is_last);
    } else {
      pass_if(self, c_tests(code, &stage->tests));
      fields = stage_outputs(self, is_last);
    }
  }
  if (!code->obstacle)
    write_result(self, fields);
}

const char *target_write_c(const ForeignPart *part, Buffer *out, double *memory) {
  Generator self = {part, .code = {.arena = part->query->arena, .depth = 1}};
  size_t count = part->gate ? part->gate->tests.count : part->job_count;
  for (size_t i = 0; i < count; i++) {
    const Job *job = part->gate ? part->gate->tests.items[i] : part->jobs[i];
    const char *obstacle = tuples_of(part->query, job, &self.stages);
    if (obstacle || self.stages.count != i + 1)
      return obstacle ? obstacle : "has a union";
  }
  if (!self.stages.count)
    return "is empty";
  self.code.out = &self.push;
  describe_reading(&self, self.stages.items->inputs.items->stream);
  if (!self.code.obstacle)
    (part->gate ? write_gate : write_stages)(&self);
  self.memory += has_time_window(&self) ? sizeof(int64_t) : 0;
  if (!self.code.obstacle)
    c_write_file(&self, out);
  *memory = self.memory;
  buffer_free(&self.state);
  buffer_free(&self.report);
  buffer_free(&self.push);
  return self.code.obstacle;
}

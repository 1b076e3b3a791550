/* The fixed passages of generated C. Each is written only if the part needs it. */
#ifndef WEIR_PLACEMENT_C_RUNTIME_H
#define WEIR_PLACEMENT_C_RUNTIME_H

extern const char c_opening[];
extern const char c_floor_divide[];

/* These define put_text and put_digits; put_time; put_number; and put_quotient. */
extern const char c_put_basics[], c_put_time[], c_put_number[], c_put_quotient[];

#endif

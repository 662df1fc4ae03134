/* SPDX-License-Identifier: GPL-2.0-or-later */
typedef unsigned long word;

struct pair {
	word low, high;
};

/* In features.c. */
extern word first[32], second[32];
word crowded(word *p, word n);
word jump_table(word *p, word n);
word computed_goto(word *p, word n);
word cold_part(word *p, word n);
word tail_call(word *p, word n);
word indirect_tail_call(word *p, word n);
word red_zone(word *p, word n);
word escaping_slot(word *p, word n);
word variable_frame(word *p, word n);
word stack_arguments(word *p, word a, word b, word c, word d, word e, word f, word g);
word passes_stack_arguments(word *p, word a, word b, word c, word d, word e, word f, word g);
word variadic(word *p, ...);
word thread_local_data(word *p, word n);
word variables(word *p, word n);
word number_as_pointer(word address, word n);
word restricted(word *restrict p, const word *restrict q);
word overlapping(word *p, const word *q);
word atomics(word *p, word n);
double floating(const double *x, double scale);
struct pair two_results(word *p, word n);
word calls_neighbour(word *p, word n);
word compares_addresses(word *p, word n);

/* In driver.c. */
extern word imported[4], (*chosen)(word *p, word n);
word outside(word *p, word n);
word outside_many(word *p, word a, word b, word c, word d, word e, word f, word g);
word *identity(word *p);
__attribute__((cold)) word rarely(word n);
word exercise(word *p, word n);

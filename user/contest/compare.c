// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/compare.h"

#include <math.h>

#include "base/numbers.h"

#define POINTER_BYTES 8
#define STRETCH 256
#define SCALE_SAMPLES 1024

/* A region that both builds have. */
struct pair {
	const struct region *ours, *theirs;
};

struct comparison {
	const struct state *ours, *theirs;
	const struct tolerance *tolerance;
	struct buffer *why;
	VEC(struct pair) pairs; /* by our address */
};

/* The same stretch of bytes in both builds. */
struct contents {
	const u8 *ours, *theirs;
	u64 size;
	enum value_type element; /* TYPE_UNKNOWN unless it is floating-point */
};

static const u8 type_sizes[TYPE_COUNT] = {
	[TYPE_I8] = 1,	[TYPE_I16] = 2, [TYPE_I32] = 4,	 [TYPE_I64] = 8,     [TYPE_I128] = 16,
	[TYPE_F32] = 4, [TYPE_F64] = 8, [TYPE_F80] = 10, [TYPE_VECTOR] = 16,
};

void tolerance_learn(struct tolerance *tolerance, const char *ir)
{
	struct words lines = { 0 };

	words_split(&lines, ir, '\n');
	vec_for_each(line, &lines) {
		char *type = **line == '@' ? strstr(*line, " global ") : NULL, *name;

		if (!type)
			continue;
		/* Past the "[4 x <8 x " of arrays and vectors. */
		type += strlen(" global ");
		type += strspn(type, "[<0123456789x ");
		(*line)[strcspn(*line, " ")] = 0;
		name = strrchr(*line, '.') ?: *line;
		if (starts_with(type, "float") && strchr("]> ", type[strlen("float")]) &&
		    !strpbrk(type, "*("))
			words_add(&tolerance->floats, name + 1);
		if (starts_with(type, "double") && !strpbrk(type, "*("))
			words_add(&tolerance->doubles, name + 1);
	}
	words_free(&lines);
}

void tolerance_free(struct tolerance *tolerance)
{
	words_free(&tolerance->floats);
	words_free(&tolerance->doubles);
}

static long double load_real(const u8 *bytes, enum value_type type)
{
	union {
		long double as_long_double;
		double as_double;
		float as_float;
	} real = { 0 };

	memcpy(&real, bytes, type_sizes[type]);
	return type == TYPE_F32	  ? real.as_float
	       : type == TYPE_F64 ? real.as_double
				  : real.as_long_double;
}

/* Terms that cancel leave an error as large as their neighbours', however small their sum is. */
static double typical_magnitude(const struct contents *contents)
{
	u64 width = type_sizes[contents->element], count = contents->size / width;
	double magnitudes[SCALE_SAMPLES];
	size_t found = 0;

	for (u64 i = 0; i < count; i += count / SCALE_SAMPLES + 1) {
		double value = (double)load_real(contents->ours + i * width, contents->element);

		if (isfinite(value) && value != 0)
			magnitudes[found++] = fabs(value);
	}
	numbers_sort(magnitudes, found);
	return found ? magnitudes[(found - 1) / 2] : 0;
}

static bool reals_agree(const struct comparison *comparison, const struct contents *contents,
			const char *subject)
{
	u64 width = type_sizes[contents->element];
	double scale = typical_magnitude(contents), allowed = comparison->tolerance->relative;
	int digits = contents->element == TYPE_F32 ? 9 : contents->element == TYPE_F64 ? 17 : 21;

	for (u64 at = 0; at < contents->size; at += width) {
		long double ours = load_real(contents->ours + at, contents->element);
		long double theirs = load_real(contents->theirs + at, contents->element);
		long double error = fabsl(ours - theirs) / fmaxl(fabsl(ours), scale);

		if (!memcmp(contents->ours + at, contents->theirs + at, width) ||
		    (allowed &&
		     (ours == theirs || error <= allowed || (isnan(ours) && isnan(theirs)))))
			continue;
		buffer_printf(comparison->why, "%s", subject);
		if (contents->size > width)
			buffer_printf(comparison->why, "[%" PRIu64 "]", at / width);
		buffer_printf(comparison->why, " is %.*Lg instead of %.*Lg", digits, theirs, digits,
			      ours);
		if (error < 1e-3 && error > 0)
			buffer_printf(comparison->why, ", an error of %.1Le (see --tolerance)",
				      error);
		return false;
	}
	return true;
}

/* String literals have no names. */
static const char *literal_at(const struct state *state, u64 address)
{
	vec_for_each(segment, &state->runner.linked.image.segments) {
		u64 offset = address - segment->address;

		if (segment->access == ACCESS_CONSTANT && offset < segment->size &&
		    memchr(segment->bytes + offset, 0, segment->size - offset))
			return (const char *)segment->bytes + offset;
	}
	return NULL;
}

static bool point_alike(const struct comparison *comparison, u64 ours, u64 theirs)
{
	const struct pair *pairs = comparison->pairs.at;
	size_t low = 0, high = comparison->pairs.count;
	const char *our_text, *their_text;
	bool is_named = false;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (pairs[middle].ours->address <= ours)
			low = middle + 1;
		else
			high = middle;
	}
	/* The end of one variable can be the start of the next. */
	while (low-- && ours - pairs[low].ours->address <= pairs[low].ours->size) {
		u64 offset = ours - pairs[low].ours->address;

		if (theirs - pairs[low].theirs->address == offset)
			return true;
		is_named |= offset < pairs[low].ours->size;
	}
	our_text = is_named ? NULL : literal_at(comparison->ours, ours);
	their_text = literal_at(comparison->theirs, theirs);
	return our_text && their_text && equals(our_text, their_text);
}

/* The end of a pointer that covers a byte and means the same in both, or 0. */
static u64 end_of_pointer(const struct comparison *comparison, const struct contents *contents,
			  u64 byte)
{
	for (u64 at = byte - MIN(byte, POINTER_BYTES - 1);
	     at <= byte && at + POINTER_BYTES <= contents->size; at++)
		if (point_alike(comparison, load_unsigned(contents->ours + at, POINTER_BYTES),
				load_unsigned(contents->theirs + at, POINTER_BYTES)))
			return at + POINTER_BYTES;
	return 0;
}

/* Returns the size if there is none. */
static u64 first_difference(const struct comparison *comparison, const struct contents *contents)
{
	u64 at = 0, end;

	while (at < contents->size) {
		if (at % STRETCH == 0 && at + STRETCH <= contents->size &&
		    !memcmp(contents->ours + at, contents->theirs + at, STRETCH))
			at += STRETCH;
		else if (contents->ours[at] == contents->theirs[at])
			at++;
		else if ((end = end_of_pointer(comparison, contents, at)))
			at = end;
		else
			break;
	}
	return at;
}

static bool results_agree(const struct comparison *comparison)
{
	const struct stub_result *ours = &comparison->ours->result,
				 *theirs = &comparison->theirs->result;
	enum value_type type = comparison->ours->returns;
	size_t offset = type >= TYPE_F32 ? offsetof(struct stub_result, vectors) : 0;
	struct contents contents = { (const u8 *)ours + offset, (const u8 *)theirs + offset,
				     type_sizes[type], type };
	struct buffer *why = comparison->why;

	if (comparison->theirs->returns != type)
		buffer_printf(why, "it returns %s instead of %s",
			      value_type_name(comparison->theirs->returns), value_type_name(type));
	else if (ours->preserved != theirs->preserved)
		buffer_printf(why, "it changes a register that it must preserve");
	else if (type >= TYPE_F32 && type <= TYPE_F80)
		return reals_agree(comparison, &contents, "the result");
	else if (first_difference(comparison, &contents) == contents.size)
		return true;
	else if (contents.size > sizeof(u64))
		buffer_printf(why, "the result differs");
	else
		buffer_printf(why, "the result is %" PRId64 " instead of %" PRId64,
			      load_signed(contents.theirs, contents.size),
			      load_signed(contents.ours, contents.size));
	return false;
}

static enum value_type element_of(const struct tolerance *tolerance, const struct region *region)
{
	if (words_have(&tolerance->floats, region->name) && region->size % sizeof(float) == 0)
		return TYPE_F32;
	if (words_have(&tolerance->doubles, region->name) && region->size % sizeof(double) == 0)
		return TYPE_F64;
	return TYPE_UNKNOWN;
}

static bool contents_agree(const struct comparison *comparison, const struct region *ours,
			   const struct region *theirs)
{
	struct contents contents = { state_bytes(comparison->ours, ours->address, ours->size),
				     state_bytes(comparison->theirs, theirs->address, ours->size),
				     ours->size, element_of(comparison->tolerance, ours) };
	u64 at;

	if (!contents.ours || !contents.theirs || theirs->size < ours->size) {
		buffer_printf(comparison->why, "%s has %" PRIu64 " bytes instead of %" PRIu64,
			      ours->name, theirs->size, ours->size);
		return false;
	}
	at = first_difference(comparison, &contents);
	if (at == contents.size)
		return true;
	if (contents.element)
		return reals_agree(comparison, &contents, ours->name);
	buffer_printf(comparison->why, "%s differs at byte %" PRIu64 " of %" PRIu64, ours->name, at,
		      ours->size);
	if (comparison->tolerance->relative)
		buffer_printf(comparison->why,
			      " (if it holds floating-point numbers, see --floats)");
	return false;
}

/* LLVM splits static aggregates, and turns a static that takes two values into a flag. */
static bool is_reshaped(const struct region *ours, const struct region *theirs)
{
	return ours->is_private && (ours->size != theirs->size || ours->size == 1);
}

static bool region_agrees(const struct comparison *comparison, const struct region *ours,
			  struct words *unchecked)
{
	const struct region *theirs =
		ours->is_ambiguous ? NULL : state_find(comparison->theirs, ours->key);

	if (theirs && !is_reshaped(ours, theirs))
		return contents_agree(comparison, ours, theirs);
	if (!state_has_changed(comparison->ours, ours))
		return true;
	if (!ours->is_private) {
		buffer_printf(comparison->why,
			      "it lacks %s (%" PRIu64 " bytes), which the baseline writes to",
			      ours->name, ours->size);
		return false;
	}
	if (!words_have(unchecked, ours->name))
		words_add(unchecked, ours->name);
	return true;
}

static int by_our_address(const void *a, const void *b)
{
	return COMPARE(((const struct pair *)a)->ours->address,
		       ((const struct pair *)b)->ours->address);
}

bool states_agree(const struct state *baseline, const struct state *other,
		  const struct tolerance *tolerance, struct buffer *why, struct words *unchecked)
{
	struct comparison comparison = { baseline, other, tolerance, why };
	bool agree;

	vec_for_each(region, &baseline->regions) {
		struct pair pair = { region, state_find(other, region->key) };

		if (pair.theirs && !region->is_ambiguous)
			vec_push(&comparison.pairs, pair);
	}
	vec_sort(&comparison.pairs, by_our_address);
	agree = results_agree(&comparison);
	vec_for_each(region, &baseline->regions)
		if (agree && region->is_writable)
			agree = region_agrees(&comparison, region, unchecked);
	vec_free(&comparison.pairs);
	return agree;
}

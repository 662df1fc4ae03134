// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/judgement.h"

#include <math.h>

#include "analyze/inquiry.h"
#include "base/schema_table.h"

/* Of the cost, for a bound to be named. Mispredictions come on top of the rest, and need less. */
#define LEAST_SHARE 0.5
#define LEAST_MISPREDICTED_SHARE 0.3
/* Two bounds within this ratio cannot be told apart. */
#define TIE 0.9

SCHEMA(judgement, FIELD(limit, NULLABLE), FIELD(also, NULLABLE), FIELD(headroom), FIELD(text),
       STRUCT(limits, limits_record, INLINE));

const char *limit_in_words(const char *name)
{
	static const char *const words[][2] = { { LIMIT_CHAIN, "a dependency chain" },
						{ LIMIT_PORTS, "the execution ports" },
						{ LIMIT_FRONT_END, "the front end" },
						{ LIMIT_MISPREDICTIONS, "mispredictions" } };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (equals(words[i][0], name))
			return words[i][1];
	return name;
}

static const struct bound_record *highest(const struct limits_record *limits,
					  const struct bound_record *except)
{
	const struct bound_record *found = NULL;

	vec_for_each(bound, &limits->bounds)
		if (bound != except && bound->cycles >= (found ? found->cycles : 0))
			found = bound;
	return found;
}

static const struct bound_record *first_untold(const struct limits_record *limits)
{
	vec_for_each(bound, &limits->bounds)
		if (isnan(bound->cycles))
			return bound;
	return NULL;
}

static void print_headroom(const struct judgement *judgement, struct buffer *text)
{
	if (isnan(judgement->headroom))
		buffer_printf(text, " No order removes them.");
	else if (judgement->headroom < SMALL_HEADROOM)
		buffer_printf(text, " No order of these instructions gains more than about %.0f%%.",
			      fmax(100 * judgement->headroom, 1));
	else
		buffer_printf(text, " Another order could gain up to %.0f%%.",
			      100 * judgement->headroom);
}

/* The replica for the ports has to get through the front end too, so a tie is the latter's. */
static void name_limits(struct judgement *judgement, const struct bound_record *top,
			const struct bound_record *second)
{
	judgement->limit = top->name;
	judgement->also = second && second->cycles >= TIE * top->cycles ? second->name : NULL;
	if (judgement->also && equals(judgement->limit, LIMIT_PORTS) &&
	    equals(judgement->also, LIMIT_FRONT_END))
		SWAP(judgement->limit, judgement->also);
}

static void judge(struct judgement *judgement, const struct bound_record *top, struct buffer *text)
{
	const struct limits_record *limits = judgement->limits;
	const struct bound_record *second = highest(limits, top), *untold = first_untold(limits);
	double share = fmin(top->cycles / limits->cost, 1);
	bool is_mispredicted = equals(top->name, LIMIT_MISPREDICTIONS);

	judgement->headroom = 1 - share;
	if (untold && share < TIE) {
		buffer_printf(text,
			      "Cannot tell: the experiment on %s gave no answer, and no other "
			      "accounts for over %.0f%% of the time.",
			      limit_in_words(untold->name), 100 * share);
	} else if (share < (is_mispredicted ? LEAST_MISPREDICTED_SHARE : LEAST_SHARE)) {
		buffer_printf(text,
			      "Cannot tell: no one limit accounts for over %.0f%% of the time.",
			      100 * share);
	} else {
		name_limits(judgement, top, second);
		buffer_printf(text, "%s %s, at %.0f%% of the time",
			      judgement->headroom < SMALL_HEADROOM || is_mispredicted
				      ? "Limited by"
				      : "The nearest limit is",
			      limit_in_words(judgement->limit), 100 * share);
		if (judgement->also)
			buffer_printf(text, ", with %s as near", limit_in_words(judgement->also));
		buffer_printf(text, ".");
		/* They are no floor: an order that resolves a branch sooner loses less on it. */
		if (is_mispredicted)
			judgement->headroom = NAN;
	}
	print_headroom(judgement, text);
}

struct judgement judgement_of(const struct limits_record *limits)
{
	const struct bound_record *top = highest(limits, NULL);
	struct judgement judgement = { limits, .headroom = NAN };
	struct buffer text = { 0 };

	if (top && limits->cost > 0)
		judge(&judgement, top, &text);
	else
		buffer_printf(&text, "Cannot tell: %s.",
			      limits->reason ?: "no experiment gave an answer");
	judgement.text = (char *)text.bytes;
	return judgement;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "opt/guard.h"

#include "code/term.h"

#define GUARD_SHARE 0.05

static s64 extreme_of(const struct guard *guard)
{
	u64 ones = low_mask(8 * guard->bytes), top = ones ^ ones >> 1;

	return (s64)((guard->is_signed ? top : 0) ^ (guard->rises ? 0 : ones));
}

bool guard_plan(const struct counted_loop *loop, u32 laps, struct guard *guard)
{
	const struct loop_test *test = &loop->test;
	const struct induction *counter = test->counter.of;
	enum condition condition = test->condition;
	s64 limit;
	bool wraps;

	*guard = (struct guard){ test,
				 counter->step > 0,
				 condition >= IF_LESS,
				 counter->bytes,
				 test->counter.offset + (laps - 1) * counter->step,
				 NOWHERE };
	limit = test->constant - guard->margin;
	wraps = test->bound == NOWHERE && (limit < 0) != (test->constant < 0);
	guard->is_signed |= condition == IF_NOT_EQUAL && wraps;
	if (test->counter.offset * counter->step < 0 || limit != (s32)limit ||
	    (wraps && !guard->is_signed))
		return false;
	/* The even ones hold while it is short of the bound, and the odd ones while it is beyond.
	 */
	return condition == IF_NOT_EQUAL ||
	       (condition % 2 != guard->rises &&
		(condition >= IF_LESS || condition / 2 == IF_BELOW / 2 ||
		 condition / 2 == IF_NOT_ABOVE / 2));
}

/* Where the limit would wrap round, it stops at the value that nothing is short of. */
static u16 add_limit(struct draft *draft, const struct guard *guard)
{
	u16 extreme = draft_add(
		draft, (struct plain){ PLAIN_CONSTANT, guard->bytes, extreme_of(guard) }, 0, 0);
	u16 limit = draft_add(
		draft, (struct plain){ PLAIN_SUBTRACT_CONSTANT, guard->bytes, guard->margin },
		builder_read(&draft->builder, guard->test->bound), 0);
	enum condition wrapped = guard->is_signed ? IF_OVERFLOW
				 : guard->rises	  ? IF_BELOW
						  : IF_NOT_BELOW;

	return draft_add(draft, (struct plain){ PLAIN_SELECT, guard->bytes, .condition = wrapped },
			 limit, extreme);
}

void guard_prepare(struct draft *draft, struct guard *guard, u32 piece)
{
	draft_open(draft, piece);
	if (guard->test->bound != NOWHERE)
		guard->limit = draft_keep(draft, add_limit(draft, guard));
	draft_close(draft, piece);
}

static void add_comparison(struct draft *draft, const struct guard *guard)
{
	u16 counter = builder_read(&draft->builder, guard->test->counter.of->home);

	if (guard->limit == NOWHERE)
		draft_add(draft,
			  (struct plain){ PLAIN_COMPARE_CONSTANT, guard->bytes,
					  guard->test->constant - guard->margin },
			  counter, 0);
	else
		draft_add(draft, (struct plain){ PLAIN_COMPARE, guard->bytes }, counter,
			  builder_read(&draft->builder, guard->limit));
}

u32 guard_add_test(struct draft *draft, const struct guard *guard, u32 header, u32 passed)
{
	static const enum condition short_of[2][2] = { { IF_ABOVE, IF_GREATER },
						       { IF_BELOW, IF_LESS } };
	u32 test = draft_lead_to(draft, header);

	draft_open(draft, test);
	add_comparison(draft, guard);
	draft_close(draft, test);
	draft_end_with_branch(draft, test, short_of[guard->rises][guard->is_signed], passed);
	draft_piece(draft, test)->region.course.has_new_test = true;
	draft_piece(draft, test)->region.share =
		GUARD_SHARE * draft_piece(draft, passed)->region.share;
	return test;
}

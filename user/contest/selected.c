// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/selected.h"

#include "base/process.h"
#include "select/selector.h"
#include "target/target.h"

#define NAME "selected from IR"

static void enter_style(struct starts *starts, struct selector *selector, unsigned int style)
{
	char *against = xasprintf("the LLVM IR of %s", selector->path);
	struct buffer name = { 0 }, why = { 0 };
	struct object *object = selector_build(selector, style, &why);
	struct recipe recipe = { .kind = START_FROM_IR, against };

	buffer_printf(&name, NAME);
	selector_describe(style, &name);
	recipe.name = buffer_text(&name);
	if (object)
		starts_enter(starts, &recipe, object);
	else if (why.size)
		starts_leave_out(starts, &recipe, buffer_text(&why));
	buffer_free(&name);
	buffer_free(&why);
	free(against);
}

void selected_enter(struct starts *starts, const char *flags, feature_set features, double deadline)
{
	const struct contest *contest = &starts->contest;
	const struct function *baseline = contest->contenders.at[0]->function;
	struct recipe recipe = { NAME, .flags = flags };
	struct compile_options options = contest_options_for(contest, &recipe);
	struct buffer why = { 0 };
	struct selector selector = { 0 };
	bool is_open;

	/* IR names its own processor, which then shows in the baseline. */
	vec_for_each(block, &baseline->blocks)
		features |= contest_has_ir(contest) ? features_of_block(block) : 0;
	if ((baseline->reserved & ~REG(isa.stack_pointer)) || baseline->has_own_convention ||
	    compile_constrains_code(&contest->compile))
		buffer_printf(&why, "the flags or the unit ask for more than the usual convention");
	is_open = !why.size && selector_open(&selector, baseline->object->name, baseline->name,
					     &options, features, &why);
	if (!is_open)
		starts_leave_out(starts, &recipe, buffer_text(&why));
	for (unsigned int style = 0; is_open && style < SELECTOR_STYLES && !stop_requested() &&
				     (!style || seconds_now() < deadline);
	     style++)
		enter_style(starts, &selector, style);
	selector_free(&selector);
	contest_options_free(&options);
	buffer_free(&why);
}

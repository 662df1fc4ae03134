// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/idle_options.h"

#include "run/log.h"

static bool is_built(const char *path)
{
	return log_exists(path) || ends_with(path, ".o") || ends_with(path, ".a") ||
	       ends_with(path, ".o)") || ends_with(path, ".so");
}

static bool has_its_instructions(const char *path)
{
	return is_built(path) || ends_with(path, ".s") || ends_with(path, ".asm");
}

static bool all_inputs(const struct invocation *invocation, bool (*holds)(const char *path))
{
	vec_for_each(operand, &invocation->operands)
		if (!holds(*operand))
			return false;
	return !option_given(invocation, "neighbour") && !option_given(invocation, "with");
}

static bool builds_nothing(const struct invocation *invocation)
{
	return all_inputs(invocation, is_built);
}

static bool generates_no_code(const struct invocation *invocation)
{
	return all_inputs(invocation, has_its_instructions);
}

static bool runs_nothing(const struct invocation *invocation)
{
	return !command_has_option(invocation->command, "backend");
}

static bool avoids_module(const struct invocation *invocation)
{
	return option_is(invocation, "backend", "tsc") || option_is(invocation, "backend", "perf");
}

static bool tunes_nothing(const struct invocation *invocation)
{
	return command_has_option(invocation->command, "tune") && !option_given(invocation, "tune");
}

/* A run that is resumed brings its own moves. */
static bool lacks_peepholes(const struct invocation *invocation)
{
	const char *moves = option_text(invocation, "moves")
				    ?: equals(invocation->command->name, "optimize") ? "all"
										     : "";

	return !strstr(moves, "peephole") && !strstr(moves, "synthesis") && !strstr(moves, "all") &&
	       !option_given(invocation, "resume");
}

static bool commutes(const struct invocation *invocation)
{
	return option_given(invocation, "commute");
}

static bool draws_nothing(const struct invocation *invocation)
{
	return runs_nothing(invocation) && !option_given(invocation, "sample") &&
	       !option_is(invocation, "schedule", "random");
}

static const struct {
	const char *option;
	bool (*is_idle)(const struct invocation *invocation);
	const char *reason;
} rules[] = {
	{ "optimize", generates_no_code, "the input is compiled already" },
	{ "march", generates_no_code, "the input is compiled already" },
	{ "cflags", builds_nothing, "the input is compiled already" },
	{ "cc", builds_nothing, "the input is compiled already" },
	{ "args", runs_nothing, "this command does not run the code" },
	{ "inputs", runs_nothing, "this command does not run the code" },
	{ "data", runs_nothing, "this command does not run the code" },
	{ "mode", runs_nothing, "this command does not run the code" },
	{ "seed", draws_nothing, "nothing is drawn at random" },
	{ "interrupts", avoids_module, "it is for --backend kmod" },
	{ "moves", tunes_nothing, "it is for --tune" },
	{ "pad", lacks_peepholes, "it is for --moves peephole" },
	{ "no-commute", commutes, "--commute overrides it" },
};

void idle_options_report(const struct invocation *invocation)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (option_given(invocation, rules[i].option) && rules[i].is_idle(invocation))
			notice("--%s has no effect here: %s", rules[i].option, rules[i].reason);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/command.h"

#include <math.h>
#include <stdio.h>

#include "base/buffer.h"

#define HELP_COLUMN 28
#define LONGEST_SECONDS (366 * 24 * 3600.0)

/* The options that may be given again with another value. */
static const struct repeatable {
	const char *name;
	const char *separator; /* that joins the values; NULL if each is a setting of its own */
} repeatables[] = {
	{ "cflags", " " },
	{ "block", "," },
	{ "events", "," },
	{ "moves", "," },
	{ "only", "," },
	{ "floats", "," },
	{ "target-basic-block", "," },
	{ "papi-event-list", "," },
	{ "with" },
};

/* The command's options one after another, across its groups; NULL after the last. */
static const struct option_spec *spec_at(const struct command *command, size_t index)
{
	for (const struct option_group *const *group = command->groups; *group; group++)
		for (const struct option_spec *spec = (*group)->options; spec->name; spec++)
			if (!index--)
				return spec;
	return NULL;
}

static const struct option_spec *find_spec(const struct command *command, const char *name,
					   char letter)
{
	const struct option_spec *spec;

	for (size_t i = 0; (spec = spec_at(command, i)); i++)
		if (name ? equals(spec->name, name) : spec->letter == letter)
			return spec;
	return NULL;
}

bool command_has_option(const struct command *command, const char *name)
{
	return find_spec(command, name, 0);
}

static double parse_seconds(const char *text)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 },   { "s", 1 },	  { "ms", 1e-3 },
		      { "m", 60 }, { "min", 60 }, { "h", 3600 } };
	char *unit;
	double count = strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (equals(unit, units[i].name) && count > 0 &&
		    count * units[i].seconds <= LONGEST_SECONDS)
			return count * units[i].seconds;
	return NAN;
}

static int check_choice(const struct option_spec *spec, const char *value)
{
	struct suggestion suggestion = { value };
	struct words choices = { 0 };
	int err = -EUSAGE;

	words_split(&choices, spec->value, '|');
	vec_for_each(choice, &choices) {
		err = equals(*choice, value) ? 0 : err;
		suggestion_offer(&suggestion, *choice);
	}
	if (err)
		notice("--%s takes %s, not '%s'%s", spec->name, spec->value, value,
		       suggestion_text(&suggestion, ""));
	words_free(&choices);
	return err;
}

static int check_value(const struct option_spec *spec, const char *value)
{
	u64 number, total;

	if (spec->kind == OPTION_CHOICE)
		return check_choice(spec, value);
	if (spec->kind == OPTION_NUMBER &&
	    (!parse_unsigned(value, &number) || number < spec->least || number > spec->most))
		return fail(EUSAGE,
			    "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    spec->name, spec->least, spec->most, value);
	if (spec->kind == OPTION_SHARE && !parse_share(value, &number, &total))
		return fail(EUSAGE, "--%s takes K/N, with K from 1 to N and N up to %d, not '%s'",
			    spec->name, MOST_SHARES, value);
	if (spec->kind == OPTION_DURATION && isnan(parse_seconds(value)))
		return fail(
			EUSAGE,
			"--%s takes a time above zero and up to a year, such as 500ms, 10s or 2m, not '%s'",
			spec->name, value);
	return 0;
}

static const struct repeatable *find_repeatable(const struct option_spec *spec)
{
	for (size_t i = 0; i < ARRAY_SIZE(repeatables); i++)
		if (equals(repeatables[i].name, spec->name))
			return &repeatables[i];
	return NULL;
}

static bool means_the_same(const struct setting *setting, const char *value)
{
	u64 old, new;

	if (setting->spec->kind == OPTION_NUMBER)
		return parse_unsigned(setting->value, &old) && parse_unsigned(value, &new) &&
		       old == new;
	if (setting->spec->kind == OPTION_DURATION)
		return parse_seconds(setting->value) == parse_seconds(value);
	return equals(setting->value, value);
}

static void extend_setting(struct setting *setting, const char *separator, const char *value)
{
	char *joined = xasprintf("%s%s%s", setting->value, separator, value);

	free(setting->value);
	setting->value = joined;
}

/* A repeated option is used or refused, and never dropped. */
static int add_setting(struct invocation *invocation, const struct option_spec *spec,
		       const char *value)
{
	const struct repeatable *repeatable = find_repeatable(spec);
	int err = check_value(spec, value);

	if (err)
		return err;
	vec_for_each(earlier, &invocation->settings) {
		if (earlier->spec != spec)
			continue;
		if (means_the_same(earlier, value))
			return 0;
		if (!repeatable)
			return fail(EUSAGE, "--%s is given twice, as '%s' and as '%s'; keep one",
				    spec->name, earlier->value, value);
		if (repeatable->separator) {
			extend_setting(earlier, repeatable->separator, value);
			return 0;
		}
	}
	*vec_add(&invocation->settings) = (struct setting){ spec, xstrdup(value) };
	return 0;
}

static int reject_option(const struct command *command, const char *word, const char *name)
{
	struct suggestion suggestion = { name };
	const struct option_spec *spec;

	for (size_t i = 0; (spec = spec_at(command, i)); i++)
		suggestion_offer(&suggestion, spec->name);
	return fail(EUSAGE, "'ordo %s' has no option %s%s; see 'ordo %s --help'", command->name,
		    word, suggestion_text(&suggestion, "--"), command->name);
}

/* Takes --name VALUE, --name=VALUE, the same with one dash, -x VALUE and -xVALUE. */
static int parse_option(struct invocation *invocation, char ***argv)
{
	const char *word = *(*argv)++, *start = word + 1 + (word[1] == '-'),
		   *value = strchr(start, '=');
	char *name = xasprintf("%.*s", (int)strcspn(start, "="), start);
	const struct option_spec *spec = find_spec(invocation->command, name, 0);
	int err = 0;

	value = value ? value + 1 : NULL;
	if (!spec && word[1] != '-') {
		spec = find_spec(invocation->command, NULL, word[1]);
		value = word[2] ? word + 2 : NULL;
	}
	if (!spec)
		err = reject_option(invocation->command, word, name);
	else if (spec->kind == OPTION_FLAG && value)
		err = fail(EUSAGE, "--%s takes no value, but '%s' gives one", spec->name, word);
	else if (spec->kind != OPTION_FLAG && !value && !**argv)
		err = fail(EUSAGE, "%s needs a value: %s", word, spec->value);
	else
		err = add_setting(invocation, spec, spec->kind == OPTION_FLAG ? "" : value ?: *(*argv)++);
	free(name);
	return err;
}

int invocation_parse(struct invocation *invocation, const struct command *command, char **argv)
{
	bool only_operands = false;
	int err = 0;

	*invocation = (struct invocation){ command, .started = seconds_now() };
	while (*argv && !err) {
		invocation->has_command |= equals(*argv, "--") && !invocation->operands.count;
		if (only_operands || (*argv)[0] != '-' || !(*argv)[1])
			words_add(&invocation->operands, *argv++);
		else if (equals(*argv, "--help") || equals(*argv, "-h"))
			return 1;
		else if (equals(*argv, "--"))
			only_operands = *argv++;
		else
			err = parse_option(invocation, &argv);
	}
	if (!err && command->most_operands > 1 &&
	    invocation->operands.count > command->most_operands)
		return fail(EUSAGE, "give at most %zu operands, not %zu", command->most_operands,
			    invocation->operands.count);
	if (!err && (invocation->operands.count < command->least_operands ||
		     invocation->operands.count > command->most_operands))
		return fail(EUSAGE, "usage: ordo %s %s; see 'ordo %s --help'", command->name,
			    command->operands, command->name);
	return err;
}

void invocation_free(struct invocation *invocation)
{
	vec_for_each(setting, &invocation->settings)
		free(setting->value);
	vec_free(&invocation->settings);
	text_map_free(&invocation->last_values);
	words_free(&invocation->operands);
}

int invocation_default(struct invocation *invocation, const char *name, const char *value)
{
	const struct option_spec *spec = find_spec(invocation->command, name, 0);

	return spec && !option_given(invocation, name) ? add_setting(invocation, spec, value) : 0;
}

int invocation_inherit(struct invocation *invocation, const struct text_map *settings)
{
	int err = 0;

	for (const struct option_group *const *group = invocation->command->groups; *group; group++)
		for (const struct option_spec *spec = (*group)->options; spec->name && !err; spec++)
			if ((*group)->is_inherited && text_map_get(settings, spec->name))
				err = invocation_default(invocation, spec->name,
							 text_map_get(settings, spec->name));
	return err;
}

const struct text_map *invocation_settings(struct invocation *invocation)
{
	vec_for_each(setting, &invocation->settings)
		text_map_set(&invocation->last_values, setting->spec->name, setting->value);
	return &invocation->last_values;
}

const char *option_text(const struct invocation *invocation, const char *name)
{
	for (size_t i = invocation->settings.count; i--;)
		if (equals(invocation->settings.at[i].spec->name, name))
			return invocation->settings.at[i].value;
	return NULL;
}

bool option_given(const struct invocation *invocation, const char *name)
{
	return option_text(invocation, name);
}

bool option_is(const struct invocation *invocation, const char *name, const char *value)
{
	const char *given = option_text(invocation, name);

	return given && equals(given, value);
}

u64 option_number(const struct invocation *invocation, const char *name, u64 otherwise)
{
	const char *given = option_text(invocation, name);
	u64 number;

	return given && parse_unsigned(given, &number) ? number : otherwise;
}

double option_seconds(const struct invocation *invocation, const char *name, double otherwise)
{
	const char *given = option_text(invocation, name);

	return given ? parse_seconds(given) : otherwise;
}

int option_require(const struct invocation *invocation, const char *name)
{
	const struct command *command = invocation->command;
	const struct option_spec *spec = find_spec(command, name, 0);
	const char *given = option_text(invocation, name);

	if (given && *given)
		return 0;
	return fail(EUSAGE, "'ordo %s' needs %s%s %s: %s", command->name, spec->letter ? "-" : "--",
		    spec->letter ? (char[]){ spec->letter, 0 } : name, spec->value, spec->help);
}

static void print_option(const struct option_spec *spec)
{
	int width = printf("  ");

	if (spec->letter)
		width += printf("-%c, ", spec->letter);
	width += printf("--%s %s", spec->name, spec->value ?: "");
	printf("%s%*s%s\n", width < HELP_COLUMN ? "" : "\n",
	       width < HELP_COLUMN ? HELP_COLUMN - width : HELP_COLUMN, "", spec->help);
}

void command_print_help(const struct command *command)
{
	printf("usage: ordo %s %s\n\n%s.\n", command->name, command->operands, command->summary);
	for (const struct option_group *const *group = command->groups; *group; group++) {
		printf("\n%s:\n", (*group)->title);
		for (const struct option_spec *spec = (*group)->options; spec->name; spec++)
			if (spec == find_spec(command, spec->name, 0))
				print_option(spec);
	}
	printf("\nExamples:\n%s", command->examples);
}

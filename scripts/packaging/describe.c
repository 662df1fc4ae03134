// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A filter that replaces each line such as @COMMANDS@ in the templates of the man page and the bash
 * completion with text from the commands' own tables, so that neither can fall behind.
 */
#include <stdio.h>

#include "cli/commands.h"

static void print_roff(const char *text)
{
	for (const char *letter = text; *letter; letter++) {
		if (letter == text || letter[-1] == '\n')
			printf("\\&");
		if (*letter == '\\')
			printf("\\e");
		else if (*letter == '-')
			printf("\\-");
		else if (*letter == '\'')
			printf("\\(aq");
		else
			putchar(*letter);
	}
}

/* The first command that has the group, from number `from` on; SIZE_MAX if there is none. */
static size_t next_user(const struct option_group *group, size_t from)
{
	for (const struct command *command; (command = commands_at(from)); from++)
		for (const struct option_group *const *own = command->groups; *own; own++)
			if (*own == group)
				return from;
	return SIZE_MAX;
}

static bool is_shared(const struct option_group *group)
{
	return next_user(group, next_user(group, 0) + 1) != SIZE_MAX;
}

static void print_options(const struct option_group *group)
{
	for (const struct option_spec *spec = group->options; spec->name; spec++) {
		printf(".TP\n\\fB");
		if (spec->letter)
			printf("\\-%c\\fR, \\fB", spec->letter);
		printf("\\-\\-");
		print_roff(spec->name);
		printf("\\fR \\fI");
		print_roff(spec->value ?: "");
		printf("\\fR\n");
		print_roff(spec->help);
		printf("\n");
	}
}

static void print_command(const struct command *command)
{
	bool has_shared = false;

	printf(".SS \"ordo %s ", command->name);
	print_roff(command->operands);
	printf("\"\n");
	print_roff(command->summary);
	printf(".\n");
	for (const struct option_group *const *group = command->groups; *group; group++) {
		if (!is_shared(*group))
			continue;
		printf("%s\\fI%s\\fR", has_shared ? ",\n" : "It also takes the options under\n",
		       (*group)->title);
		has_shared = true;
	}
	printf("%s", has_shared ? ".\n" : "");
	for (const struct option_group *const *group = command->groups; *group; group++)
		if (!is_shared(*group))
			print_options(*group);
	printf(".PP\n.EX\n");
	print_roff(command->examples);
	printf(".EE\n");
}

static void print_shared_groups(const struct command *command, size_t index)
{
	for (const struct option_group *const *group = command->groups; *group; group++) {
		if (!is_shared(*group) || next_user(*group, 0) != index)
			continue;
		printf(".SS \"%s\"\n", (*group)->title);
		print_options(*group);
	}
}

/* A word for each option: --flag, --name= if it takes a value, --name=a|b for a choice. */
static void print_completion_case(const struct command *command)
{
	printf("\t%s) echo '--help", command->name);
	for (const struct option_group *const *group = command->groups; *group; group++) {
		for (const struct option_spec *spec = (*group)->options; spec->name; spec++) {
			const char *equal = spec->kind == OPTION_FLAG ? "" : "=";
			const char *values = spec->kind == OPTION_CHOICE ? spec->value
					     : spec->kind == OPTION_TEXT ? "@file"
									 : "";

			printf(" --%s%s%s", spec->name, equal, values);
			if (spec->letter)
				printf(" -%c%s%s", spec->letter, equal, values);
		}
	}
	printf("' ;;\n");
}

static void expand(const char *line)
{
	const struct command *command;

	for (size_t i = 0; (command = commands_at(i)); i++) {
		if (equals(line, "@COMMANDS@\n"))
			print_command(command);
		else if (equals(line, "@SHARED_OPTIONS@\n"))
			print_shared_groups(command, i);
		else if (equals(line, "@NAMES@\n"))
			printf("\t\t%s\n", command->name);
		else if (equals(line, "@CASES@\n"))
			print_completion_case(command);
	}
}

int main(void)
{
	char line[1024];

	while (fgets(line, sizeof(line), stdin))
		if (*line == '@')
			expand(line);
		else
			fputs(line, stdout);
	return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

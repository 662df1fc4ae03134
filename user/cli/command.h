/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Commands and their options. Each command's file defines one `struct command`. */
#ifndef ORDO_CLI_COMMAND_H
#define ORDO_CLI_COMMAND_H

#include "base/schema.h"
#include "base/words.h"

#define ORDO_VERSION "1.1"

/* A command returns this for wrong usage, which is exit status 2. Other errors give 1. */
#define EUSAGE EDOM

enum option_kind {
	OPTION_FLAG,
	OPTION_TEXT,
	OPTION_NUMBER,
	OPTION_CHOICE,
	OPTION_DURATION,
	OPTION_SHARE /* K/N */
};

struct option_spec {
	const char *name;
	enum option_kind kind;
	const char *value; /* its name in the help; for a choice, the words between bars */
	const char *help;
	u64 least, most; /* of a number */
	char letter;	 /* of a short form, or 0 */
};

/* The options end with one that has no name. */
struct option_group {
	const char *title;
	const struct option_spec *options;
	bool is_inherited; /* a stored run passes these on to commands that take it as their input
			    */
};

struct setting {
	const struct option_spec *spec;
	char *value; /* empty for a flag */
};

struct invocation {
	const struct command *command;
	struct words operands;
	bool has_command;	      /* all of them follow "--" */
	VEC(struct setting) settings; /* checked against their specs */
	struct text_map last_values;
	double started;
};

struct command {
	const char *name, *operands, *summary;
	const char *examples; /* lines, each with its newline */
	size_t least_operands, most_operands;
	const struct option_group *groups[8]; /* up to the first NULL */
	int (*run)(struct invocation *invocation);
};

#define ANY_NUMBER SIZE_MAX

/* Call invocation_free even if it fails. A request for help gives 1. */
int invocation_parse(struct invocation *invocation, const struct command *command, char **argv);
void invocation_free(struct invocation *invocation);
/* Gives an option a value unless it has one. An option that the command lacks is ignored. */
int invocation_default(struct invocation *invocation, const char *name, const char *value);
/* Takes defaults from a stored run's settings. */
int invocation_inherit(struct invocation *invocation, const struct text_map *settings);
/* The value of each option that is given by now. It lasts as long as the invocation. */
const struct text_map *invocation_settings(struct invocation *invocation);

/* The value, or NULL if the option was not given. */
const char *option_text(const struct invocation *invocation, const char *name);
bool option_given(const struct invocation *invocation, const char *name);
bool option_is(const struct invocation *invocation, const char *name, const char *value);
u64 option_number(const struct invocation *invocation, const char *name, u64 otherwise);
double option_seconds(const struct invocation *invocation, const char *name, double otherwise);
/* Reports a missing option as wrong usage. */
int option_require(const struct invocation *invocation, const char *name);

bool command_has_option(const struct command *command, const char *name);
void command_print_help(const struct command *command);

#endif

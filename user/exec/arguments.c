// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/arguments.h"

#include <unistd.h>

#include "base/words.h"
#include "target/stub.h"

#define DEFAULT_ALIGNMENT 64
#define LARGEST_ALIGNMENT (UINT64_C(2) << 20)

static const struct {
	const char *prefix;
	enum argument_kind kind;
	u64 element_size;
} buffer_kinds[] = {
	{ "buf:", ARGUMENT_RANDOM, 1 },	 { "f32:", ARGUMENT_FLOATS, 4 },
	{ "f64:", ARGUMENT_DOUBLES, 8 }, { "zero:", ARGUMENT_ZEROS, 1 },
	{ "file:", ARGUMENT_FILE, 1 },
};

static int attach_file(const char *path, struct program *program, struct argument *argument)
{
	int err = 0;

	while (argument->file < program->files.count &&
	       !equals(program->files.at[argument->file].name, path))
		argument->file++;
	if (argument->file == program->files.count) {
		vec_add(&program->files)->name = xstrdup(path);
		err = buffer_read_file(&vec_last(&program->files)->contents, path,
				       ARGUMENT_MAX_BYTES);
	}
	argument->size = program->files.at[argument->file].contents.size;
	return err;
}

static int parse_buffer(const char *item, size_t kind, struct program *program,
			struct argument *argument)
{
	char *value = xstrdup(item + strlen(buffer_kinds[kind].prefix)), *at = strrchr(value, '@');
	u64 count;
	int err = 0;

	argument->kind = buffer_kinds[kind].kind;
	if (at && parse_unsigned(at + 1, &argument->alignment))
		*at = 0;
	else
		argument->alignment = DEFAULT_ALIGNMENT;
	if (__builtin_popcountll(argument->alignment) != 1 ||
	    argument->alignment > LARGEST_ALIGNMENT)
		err = fail(EDOM, "--args: the alignment in '%s' must be a power of two up to 2 MiB",
			   item);
	else if (argument->kind == ARGUMENT_FILE)
		err = attach_file(value, program, argument);
	else if (!parse_unsigned(value, &count) || !count ||
		 count > ARGUMENT_MAX_BYTES / buffer_kinds[kind].element_size)
		err = fail(EDOM, "--args: '%s' needs a count from 1 up to %d MiB, as in %s256",
			   item, (int)(ARGUMENT_MAX_BYTES >> 20), buffer_kinds[kind].prefix);
	else
		argument->size = count * buffer_kinds[kind].element_size;
	free(value);
	return err;
}

/* `wanted` is the parameter's kind, or 0. Without it, 0.5 is a double and 0.5f a float. */
static int parse_scalar(const char *item, char wanted, struct argument *argument)
{
	bool is_real = wanted == PARAMETER_FLOAT || wanted == PARAMETER_DOUBLE;
	double real;
	char *end;

	if (equals(item, "size")) {
		*argument = (struct argument){ ARGUMENT_SIZE, 0, sizeof(u64), sizeof(u64) };
		return 0;
	}
	if (!is_real && parse_unsigned(item + (*item == '-'), &argument->bits)) {
		argument->bits = *item == '-' ? -argument->bits : argument->bits;
		return 0;
	}
	real = strtod(item, &end);
	if (end == item || (*end && !equals(end, "f")) || (!is_real && !strpbrk(item, ".eEnN")))
		return fail(EDOM,
			    "--args: cannot read '%s'; give a number of up to 64 bits, buf:BYTES, "
			    "zero:BYTES, f32:COUNT, f64:COUNT, file:PATH or size",
			    item);
	argument->kind = ARGUMENT_REAL;
	if (wanted == PARAMETER_FLOAT || (!wanted && *end))
		memcpy(&argument->bits, &(float){ (float)real }, sizeof(float));
	else
		memcpy(&argument->bits, &real, sizeof(real));
	return 0;
}

static int parse_item(const char *item, char wanted, struct program *program,
		      struct argument *argument)
{
	bool wants_real = wanted == PARAMETER_FLOAT || wanted == PARAMETER_DOUBLE;
	size_t kind = 0;
	int err;

	while (kind < ARRAY_SIZE(buffer_kinds) && !starts_with(item, buffer_kinds[kind].prefix))
		kind++;
	err = kind < ARRAY_SIZE(buffer_kinds) ? parse_buffer(item, kind, program, argument)
					      : parse_scalar(item, wanted, argument);
	if (!err && wanted && wants_real != (argument->kind == ARGUMENT_REAL))
		return fail(EDOM, "--args: '%s' stands where the function takes %s", item,
			    wants_real ? "a floating-point number" : "an integer or a pointer");
	return err;
}

/* Without --inputs, `size` is that of the first buffer with data. */
static int resolve_sizes(struct arguments *arguments)
{
	const struct argument *first = NULL;

	vec_for_each(argument, &arguments->list)
		first = first ?: argument->kind >= ARGUMENT_FILE ? argument : NULL;
	vec_for_each(argument, &arguments->list) {
		if (argument->kind != ARGUMENT_SIZE)
			continue;
		if (!first)
			return fail(EDOM, "--args: 'size' is the length of a buffer with data, and "
					  "there is none; give a number");
		argument->bits = first->size;
	}
	return 0;
}

int arguments_parse(const char *text, const char *entry, const struct signature *signature,
		    struct program *program, struct arguments *arguments)
{
	size_t plain = strcspn(signature->parameters, "mv");
	bool is_complete = signature->known && !signature->parameters[plain];
	struct words items = { 0 };
	int err = 0;

	if (text && *text)
		words_split(&items, text, ',');
	if (items.count > STUB_MAX_ARGUMENTS)
		err = fail(EDOM, "--args gives %zu arguments, and the limit is %d", items.count,
			   STUB_MAX_ARGUMENTS);
	else if (items.count < plain || (is_complete && items.count > plain))
		err = fail(EINVAL,
			   "'%s' takes %zu argument%s, but --args gives %zu; describe each, as in "
			   "--args 'buf:4096,1024'",
			   entry, plain, plain == 1 ? "" : "s", items.count);
	for (size_t i = 0; i < items.count && !err; i++)
		err = parse_item(items.at[i] + strspn(items.at[i], " "),
				 i < plain ? signature->parameters[i] : '\0', program,
				 vec_add(&arguments->list));
	words_free(&items);
	return err ?: resolve_sizes(arguments);
}

bool arguments_include(const struct arguments *arguments, enum argument_kind least)
{
	vec_for_each(argument, &arguments->list)
		if (argument->kind >= least)
			return true;
	return false;
}

void arguments_free(struct arguments *arguments)
{
	vec_for_each(argument, &arguments->list)
		if (argument->contents)
			close(argument->contents);
	vec_free(&arguments->list);
	vec_free(&arguments->pieces);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/verification.h"

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void print_values(const char *title, json_t *values)
{
	const char *name;
	json_t *value;

	if (json_object_size(values))
		printf("%s:\n", title);
	json_object_foreach(values, name, value)
		printf("  %s = %s\n", name, json_string_value(value));
}

void verification_print(json_t *result, const char *first_path, const char *second_path)
{
	json_t *example = json_object_get(result, "counterexample");
	json_int_t runs = json_integer_value(json_object_get(result, "agreeing_runs"));

	printf("%s: ", text_at(result, "verdict"));
	if (example) {
		printf("%s\n  %s: %s\n  %s: %s\n", text_at(example, "differs"), first_path,
		       text_at(example, "first"), second_path, text_at(example, "second"));
		print_values("with the arguments", json_object_get(example, "arguments"));
		print_values("with memory", json_object_get(example, "memory"));
	} else if (text_at(result, "reason")) {
		printf("%s\n", text_at(result, "reason"));
	} else {
		printf("'%s' does the same in both, for every input\n",
		       text_at(result, "function"));
	}
	if (runs)
		printf("Running both on %lld inputs showed no difference.\n", runs);
}

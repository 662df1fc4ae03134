// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/rebuilt.h"

#include <stdio.h>

#include "base/json.h"

static const char *const outcome_names[] = {
	[REBUILD_DONE] = "rebuilt", [REBUILD_REFUSED] = "refused", [REBUILD_UNPROVED] = "unproved"
};

void rebuilt_print_text(const struct rebuilt_unit *unit)
{
	size_t done = 0;

	vec_for_each(function, &unit->functions)
		done += function->outcome == REBUILD_DONE;
	printf("Rebuilt %zu of %zu functions.%s\n", done, unit->functions.count,
	       done < unit->functions.count ? " These have a random order instead:" : "");
	vec_for_each(function, &unit->functions)
		if (function->reason)
			printf("  %s, %s: %s\n", function->name, outcome_names[function->outcome],
			       function->reason);
}

static json_t *list_moves(const struct wandering *wandering)
{
	json_t *names = json_array();

	for (u32 i = 0; i < wandering->move_count; i++)
		json_array_append_new(names, json_string(reshape_name(wandering->moves[i])));
	return names;
}

void rebuilt_print_json(const struct rebuilt_unit *unit)
{
	json_t *functions = json_array(), *whole = json_pack("{so}", "functions", functions);

	vec_for_each(function, &unit->functions)
		json_array_append_new(
			functions,
			json_pack("{so ss so sb so sI}", "name", json_text(function->name),
				  "outcome", outcome_names[function->outcome], "reason",
				  function->reason ? json_text(function->reason) : json_null(),
				  "pipelined", function->wandering.is_pipelined, "reshaped",
				  list_moves(&function->wandering), "synthesised",
				  (json_int_t)function->rewrites));
	json_print(whole);
	json_decref(whole);
}

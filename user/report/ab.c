// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/ab.h"

#include <math.h>
#include <stdio.h>

#include "base/json.h"
#include "timing/replication.h"

/* Below this, starting a process is a large part of the time. */
#define SHORT_SECONDS 0.02

static bool is_improved(const struct ab_result *result)
{
	return result->gain.low > 0 && result->gain.mean >= SMALLEST_GAIN;
}

static const char *verdict_on_time(const struct ab_result *result)
{
	if (is_improved(result))
		return "The new command is faster";
	if (result->gain.high < 0 && result->gain.mean <= -SMALLEST_GAIN)
		return "The new command is slower";
	return "Neither is clearly faster";
}

static const char *verdict_on_output(const struct ab_result *result)
{
	if (result->output_varies)
		return "The outputs cannot be compared: the old command's varies from run to run.";
	return result->has_same_output ? "The outputs are the same." : "THE OUTPUTS DIFFER.";
}

void ab_print(const struct ab_options *options, const struct ab_result *result)
{
	for (int i = 0; i < 2; i++)
		printf("%s %10.2f ms  %s\n", i ? "new" : "old", 1000 * result->seconds[i],
		       options->commands[i]);
	printf("%s: a gain of %.1f%% (%.1f%% to %.1f%%) over %" PRIu64 " runs of each.\n%s\n",
	       verdict_on_time(result), 100 * result->gain.mean, 100 * result->gain.low,
	       100 * result->gain.high, result->runs, verdict_on_output(result));
	if (fmin(result->seconds[0], result->seconds[1]) < SHORT_SECONDS)
		printf("Much of so short a time goes on starting the process; give it more work.\n");
}

static json_t *side_json(const char *command, double seconds)
{
	return json_pack("{so so}", "command", json_text(command), "seconds", json_figure(seconds));
}

void ab_print_json(const struct ab_options *options, const struct ab_result *result)
{
	json_t *json = json_object();

	for (int i = 0; i < 2; i++)
		json_object_set_new(json, i ? "new" : "old",
				    side_json(options->commands[i], result->seconds[i]));
	json_object_set_new(json, "runs", json_integer((json_int_t)result->runs));
	json_object_set_new(json, "gain", json_figure(result->gain.mean));
	json_object_set_new(json, "gain_low", json_figure(result->gain.low));
	json_object_set_new(json, "gain_high", json_figure(result->gain.high));
	json_object_set_new(json, "improved", json_boolean(is_improved(result)));
	json_object_set_new(json, "same_output", json_boolean(result->has_same_output));
	json_object_set_new(json, "output_varies", json_boolean(result->output_varies));
	json_print(json);
	json_decref(json);
}

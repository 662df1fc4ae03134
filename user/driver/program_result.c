// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/program_result.h"

#include "base/schema_table.h"

SCHEMA(function_result, FIELD(name), FIELD(demangled, OPTIONAL), FIELD(file),
       FIELD(source, OPTIONAL), FIELD(share), FIELD(gain), FIELD(kept), FIELD(reason, OPTIONAL),
       FIELD(run, OPTIONAL), FIELD(seconds, OPTIONAL), FIELD(cost, OPTIONAL),
       FIELD(replay_gain, OPTIONAL), FIELD(replay_gain_low, OPTIONAL),
       FIELD(replay_gain_high, OPTIONAL), FIELD(start, OPTIONAL), FIELD(start_gain, OPTIONAL),
       FIELD(flags_gain, OPTIONAL), LIST(entries));
static SCHEMA(program_gain, FIELD(gain), FIELD(gain_low), FIELD(gain_high), FIELD(seconds),
	      FIELD(runs), FIELD(same_output), FIELD(output_varies));
SCHEMA(program_result, FIELD(command), STRUCT(program, program_gain),
       STRUCTS(functions, function_result), FIELD(store, OPTIONAL), FIELD(patched, OPTIONAL));

// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/outcome.h"

#define ALL UINT64_MAX

struct stub_result outcome_mask_result(struct stub_result result, enum value_type type)
{
	static const struct stub_result masks[TYPE_COUNT] = {
		[TYPE_UNKNOWN] = { { ALL, ALL }, { { ALL, ALL }, { ALL, ALL } } },
		[TYPE_I8] = { { UINT8_MAX } },
		[TYPE_I16] = { { UINT16_MAX } },
		[TYPE_I32] = { { UINT32_MAX } },
		[TYPE_I64] = { { ALL } },
		[TYPE_I128] = { { ALL, ALL } },
		[TYPE_F32] = { .vectors = { { UINT32_MAX } } },
		[TYPE_F64] = { .vectors = { { ALL } } },
		[TYPE_F80] = { .vectors = { { ALL, UINT16_MAX } } },
		[TYPE_VECTOR] = { .vectors = { { ALL, ALL } } },
	};

	for (int i = 0; i < 2; i++) {
		result.integers[i] &= masks[type].integers[i];
		result.vectors[0][i] &= masks[type].vectors[0][i];
		result.vectors[1][i] &= masks[type].vectors[1][i];
	}
	return result;
}

void outcome_print_result(const struct stub_result *result, enum value_type type,
			  struct buffer *text)
{
	const u64 *words = type == TYPE_VECTOR ? result->vectors[0] : result->integers;
	union {
		u64 words[2];
		float as_float;
		double as_double;
		long double as_long_double;
	} real = { { result->vectors[0][0], result->vectors[0][1] } };

	if (type == TYPE_VOID)
		buffer_printf(text, "nothing");
	else if (type >= TYPE_I8 && type <= TYPE_I64)
		buffer_printf(text, "%" PRId64,
			      load_signed((const u8 *)words, 1 << (type - TYPE_I8)));
	else if (type == TYPE_I128 || type == TYPE_VECTOR)
		buffer_printf(text, "0x%016" PRIx64 "%016" PRIx64, words[1], words[0]);
	else if (type == TYPE_F32)
		buffer_printf(text, "%.9g", real.as_float);
	else if (type == TYPE_F64)
		buffer_printf(text, "%.17g", real.as_double);
	else if (type == TYPE_F80)
		buffer_printf(text, "%.21Lg", real.as_long_double);
	else
		buffer_printf(text, "%" PRId64, (s64)words[0]);
}

bool outcome_differs(const struct outcome *outcome, const struct outcome *expected,
		     enum value_type type, bool compares_memory, struct buffer *text)
{
	if (outcome->result.preserved != expected->result.preserved) {
		buffer_printf(text, "changes a register that it must preserve");
	} else if (memcmp(&outcome->result, &expected->result, sizeof(outcome->result)) != 0) {
		buffer_printf(text, "returns ");
		outcome_print_result(&outcome->result, type, text);
		buffer_printf(text, " instead of ");
		outcome_print_result(&expected->result, type, text);
	} else if (compares_memory && outcome->digest != expected->digest) {
		buffer_printf(text, "leaves other values in memory");
	} else {
		return false;
	}
	return true;
}

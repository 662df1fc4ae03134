// SPDX-License-Identifier: GPL-2.0-or-later
#include "verify/interface.h"

const struct prototype *interface_find(const struct interface *interface, const char *name)
{
	vec_for_each(callee, &interface->callees)
		if (equals(callee->name, name))
			return callee;
	return NULL;
}

void interface_free(struct interface *interface)
{
	vec_for_each(callee, &interface->callees)
		free(callee->name);
	vec_free(&interface->callees);
}

void prototype_set_result(struct prototype *prototype, enum value_type type)
{
	static const struct {
		u16 bits;
		u8 integers, vectors;
	} shapes[TYPE_COUNT] = {
		[TYPE_UNKNOWN] = { 64, 2, 2 }, [TYPE_I8] = { 8, 1 },
		[TYPE_I16] = { 16, 1 },	       [TYPE_I32] = { 32, 1 },
		[TYPE_I64] = { 64, 1 },	       [TYPE_I128] = { 64, 2 },
		[TYPE_F32] = { 32, 0, 1 },     [TYPE_F64] = { 64, 0, 1 },
		[TYPE_VECTOR] = { 512, 0, 1 },
	};

	prototype->result_count = shapes[type].integers + shapes[type].vectors;
	for (unsigned int i = 0; i < prototype->result_count; i++) {
		bool is_vector = i >= shapes[type].integers;

		prototype->results[i] = (struct slot){
			context_result_register(is_vector,
						is_vector ? i - shapes[type].integers : i),
			.bits = is_vector && !type ? 512 : shapes[type].bits,
			.is_doubtful = i && !type
		};
	}
}

void example_free(struct example *example)
{
	vec_free(&example->bytes);
	vec_free(&example->results);
}

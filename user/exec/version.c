// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/version.h"

#include "emit/splice.h"
#include "target/target.h"

struct version version_make(struct function *function, u32 hot_block, u32 placement)
{
	struct version version = { function, .hot_block = hot_block, .placement = placement };

	isa.layout(function, &version.code);
	return version;
}

struct version version_copy(const struct version *version)
{
	struct version copy = *version;

	copy.function = function_clone(version->function);
	code_copy(&copy.code, &version->code);
	copy.recipe = version->recipe.size ? buffer_clone(&version->recipe) : (struct buffer){ 0 };
	return copy;
}

void version_free(struct version *version)
{
	function_free(version->function);
	code_free(&version->code);
	buffer_free(&version->recipe);
	*version = (struct version){ 0 };
}

u32 version_lead(const struct version *version)
{
	return isa.lead(version->function, &version->code, version->hot_block, version->placement);
}

bool versions_have_same_code(const struct version *a, const struct version *b)
{
	return a->code.bytes.size == b->code.bytes.size &&
	       !memcmp(a->code.bytes.bytes, b->code.bytes.bytes, a->code.bytes.size);
}

struct object *version_to_object(const struct version *version)
{
	return splice_function(version->function, &version->code, version_lead(version));
}

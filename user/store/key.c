// SPDX-License-Identifier: GPL-2.0-or-later
/* All that goes into a key is part of the store's format. */
#include "store/key.h"

#include <openssl/sha.h>

#include "emit/reach.h"
#include "object/encoding.h"
#include "target/target.h"

#define KEY_BYTES 16

char *key_of_bytes(const void *bytes, size_t size)
{
	u8 hash[SHA256_DIGEST_LENGTH];
	char *text = xcalloc(2 * KEY_BYTES + 1, 1);

	print_hex(text, SHA256(bytes, size, hash), KEY_BYTES);
	return text;
}

static void put_number(struct buffer *facts, u64 number)
{
	put(facts, sizeof(number), number);
}

/* Without padding, and with the numbers of blocks for the distances to them. */
static void put_code(struct buffer *facts, const struct function *function)
{
	put_number(facts, function->blocks.count);
	vec_for_each(block, &function->blocks) {
		put_number(facts, block->insns.count);
		vec_for_each(insn, &block->insns) {
			put_number(facts, insn->length);
			buffer_append(facts, insn->bytes, insn->length);
			put_number(facts, insn_target_block(insn));
		}
	}
}

static void put_data(struct buffer *facts, const struct object *object, const struct part *part)
{
	const struct buffer *bytes = &object->sections.at[part->section].bytes;

	put_number(facts, part->size);
	/* A compiler knows nothing of what a global variable holds. */
	if (bytes->size &&
	    (part->kind == PART_CONSTANT || !part->symbol || part->symbol->binding == STB_LOCAL))
		buffer_append(facts, bytes->bytes + part->start, part->size);
}

static void put_reference(struct buffer *facts, const struct reach *reach, const struct part *part,
			  const struct reference *reference)
{
	const struct relocation_type *type = isa.relocation_type(reference->relocation.type);

	put_number(facts, type->size ? reference->relocation.offset - part->start : 0);
	put_number(facts, type->base);
	put_number(facts, type->is_relative);
	put_number(facts, reference->part);
	put_number(facts, reach_offset(reach, reference));
}

/* Returns false if it is not clear what the part refers to. */
static bool put_part(struct buffer *facts, const struct reach *reach, const struct part *part)
{
	const char *name = part->symbol ? part->symbol->name : "";
	bool is_vague = false;

	put_number(facts, part->kind);
	put_number(facts, part->symbol ? part->symbol->binding : STB_LOCAL);
	buffer_append(facts, name, strlen(name) + 1);
	if (part->function)
		put_code(facts, part->function);
	else if (part->kind >= PART_CONSTANT)
		put_data(facts, reach->object, part);
	put_number(facts, part->references.count);
	vec_for_each(reference, &part->references) {
		put_reference(facts, reach, part, reference);
		is_vague |= reference->is_vague;
	}
	for (size_t i = 0; i < ARRAY_SIZE(part->handlers); i++)
		if (part->handlers[i].relocation.symbol)
			put_reference(facts, reach, part, &part->handlers[i]);
	return !is_vague;
}

char *key_of(const struct object *object, const char *function, struct buffer *why_not)
{
	const struct symbol *symbol = reach_function(object, function);
	struct buffer facts = { 0 };
	struct reach reach;
	char *key = NULL;

	if (!symbol) {
		buffer_printf(why_not, "it is gone or inlined");
		return NULL;
	}
	reach_find(object, symbol, &reach);
	vec_for_each(part, &reach.parts)
		if (!reach.problem && !put_part(&facts, &reach, part))
			reach.problem = "refers to data that shares a section with other data; "
					"compile with -ffunction-sections -fdata-sections";
	if (reach.problem)
		buffer_printf(why_not, "it %s", reach.problem);
	else
		key = key_of_bytes(facts.bytes, facts.size);
	reach_free(&reach);
	buffer_free(&facts);
	return key;
}

char *key_promises(const struct object *object, const char *function)
{
	struct signature signature = signature_find(object, function);

	return xasprintf("%s(%s)%s%s%s%s%s%s", value_type_name(signature.returns),
			 signature.parameters, signature.ordered_memory ? "" : " no-atomics",
			 signature.custom_convention ? " own-convention" : "",
			 signature.plain_callees ? " plain-callees" : "",
			 signature.in_bounds ? " in-bounds" : "",
			 *signature.reserved ? " reserves " : "", signature.reserved);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each section of the new object is sought within a section of the stored one. Named symbols say
 * where the first lie, and their relocations lead to the others.
 */
#include "run/same_code.h"

#include "object/signature.h"
#include "target/target.h"

struct pairing {
	const struct object *stored, *built;
	struct place *starts; /* in `stored`, by section of `built`; all zeros until it is found */
	VEC(u32) found;
};

static bool pair_places(struct pairing *pairing, struct place stored, struct place built)
{
	struct place *start = &pairing->starts[built.section];

	if (!stored.section || !built.section)
		return false;
	if (!start->section) {
		*start = (struct place){ stored.section, stored.offset - built.offset };
		vec_push(&pairing->found, built.section);
	}
	return start->section == stored.section && start->offset == stored.offset - built.offset;
}

static bool pair_targets(struct pairing *pairing, const struct relocation *stored,
			 const struct relocation *built)
{
	const struct symbol *ours = &pairing->stored->symbols.at[stored->symbol];
	const struct symbol *theirs = &pairing->built->symbols.at[built->symbol];

	if (!symbol_in_section(ours) && !symbol_in_section(theirs))
		return equals(ours->name, theirs->name) && stored->addend == built->addend;
	return pair_places(pairing, object_place(pairing->stored, stored->symbol, stored->addend),
			   object_place(pairing->built, built->symbol, built->addend));
}

static size_t skip_padding(const u8 *bytes, size_t at, size_t size)
{
	struct insn insn;

	while (at < size && isa.decode(bytes + at, size - at, &insn) && insn.is_padding)
		at += insn.length;
	return at;
}

static bool same_instructions(const u8 *a, const u8 *b, size_t size)
{
	for (size_t at = 0; at < size;) {
		size_t next = skip_padding(a, at, size);
		struct insn insn;

		if (next != skip_padding(b, at, size))
			return false;
		if (next == at) {
			next += isa.decode(a + at, size - at, &insn) ? insn.length : 1;
			if (memcmp(a + at, b + at, next - at) != 0)
				return false;
		}
		at = next;
	}
	return true;
}

static bool same_contents(const struct section *stored, u64 start, const struct section *built)
{
	const u8 *bytes;

	if (stored->type != built->type || start > stored->size ||
	    built->size > stored->size - start)
		return false;
	if (!built->bytes.size)
		return true;
	bytes = stored->bytes.bytes + start;
	return !memcmp(bytes, built->bytes.bytes, built->size) ||
	       (section_is_code(built) &&
		same_instructions(bytes, built->bytes.bytes, built->size));
}

static bool pair_section(struct pairing *pairing, u32 index)
{
	const struct section *built = &pairing->built->sections.at[index];
	const struct section *stored =
		&pairing->stored->sections.at[pairing->starts[index].section];
	u64 start = pairing->starts[index].offset;
	size_t next = section_first_relocation(stored, start);

	if (!same_contents(stored, start, built) ||
	    section_first_relocation(stored, start + built->size) - next !=
		    built->relocations.count)
		return false;
	vec_for_each(relocation, &built->relocations) {
		const struct relocation *own = &stored->relocations.at[next++];

		if (own->offset != start + relocation->offset ||
		    !pair_targets(pairing, own, relocation))
			return false;
	}
	return true;
}

static bool is_root(const struct symbol *symbol)
{
	return symbol->section != SHN_UNDEF &&
	       (symbol->binding != STB_LOCAL || symbol->type == STT_FUNC);
}

static size_t count_roots(const struct object *object)
{
	size_t count = 0;

	vec_for_each(symbol, &object->symbols)
		count += is_root(symbol);
	return count;
}

/* The stored promises, such as restrict, would be relied on, so they must still be made. */
static bool same_promises(const struct pairing *pairing, const char *function)
{
	struct signature stored = signature_find(pairing->stored, function);
	struct signature built = signature_find(pairing->built, function);

	return stored.ordered_memory >= built.ordered_memory &&
	       (!stored.known ||
		(stored.returns == built.returns && equals(stored.parameters, built.parameters)));
}

static bool pair_root(struct pairing *pairing, const struct symbol *built)
{
	vec_for_each(stored, &pairing->stored->symbols) {
		if (!is_root(stored) || !equals(stored->name, built->name))
			continue;
		if (stored->size != built->size ||
		    (built->type == STT_FUNC && !same_promises(pairing, built->name)))
			return false;
		if (!symbol_in_section(stored) || !symbol_in_section(built))
			return stored->section == built->section && stored->value == built->value;
		return pair_places(pairing, (struct place){ stored->section, (s64)stored->value },
				   (struct place){ built->section, (s64)built->value });
	}
	return false;
}

/* Constructors run though nothing names them. */
static bool pair_lists(struct pairing *pairing)
{
	vec_for_each(built, &pairing->built->sections) {
		const struct section *stored = object_find_section(pairing->stored, built->name);

		if (built->type == SHT_INIT_ARRAY &&
		    !(stored && stored->size == built->size &&
		      pair_places(pairing, (struct place){ stored - pairing->stored->sections.at },
				  (struct place){ built - pairing->built->sections.at })))
			return false;
	}
	return true;
}

static bool same_object(const struct object *stored, const struct object *built)
{
	struct pairing pairing = { stored, built,
				   xcalloc(built->sections.count, sizeof(struct place)) };
	bool same = count_roots(stored) == count_roots(built) && pair_lists(&pairing);

	vec_for_each(symbol, &built->symbols)
		same = same && (!is_root(symbol) || pair_root(&pairing, symbol));
	for (size_t i = 0; i < pairing.found.count && same; i++)
		same = pair_section(&pairing, pairing.found.at[i]);
	free(pairing.starts);
	vec_free(&pairing.found);
	return same;
}

bool same_code_in(const struct program *stored, const struct program *built)
{
	bool same = stored->objects.count == built->objects.count;

	for (size_t i = 0; i < stored->objects.count && same; i++)
		same = same_object(stored->objects.at[i], built->objects.at[i]);
	return same;
}

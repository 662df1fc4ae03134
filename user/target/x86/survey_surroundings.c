// SPDX-License-Identifier: GPL-2.0-or-later
/* What belongs to a function besides its instructions. What could not follow it pins it. */
#include "object/elf.h"
#include "object/exceptions.h"
#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/neighbours.h"
#include "target/x86/relocation.h"
#include "target/x86/survey.h"

/* Unrecorded padding may be a hot patch's room, which is never larger than this. */
#define PATCH_ROOM 64
/* -fsanitize=function puts this before the entry, and then a hash of the function's type. */
#define TYPE_SIGNATURE 0xc105cafe
#define TYPE_SIGNATURE_BYTES 8
#define LOAD_TYPE_HASH 0xb8 /* the mov that holds kcfi's */
#define PROBE_SECTION ".pseudo_probe"

/* Tables that describe a function by offsets and sizes, for which there are no relocations. */
static const struct {
	const char *section, *reason;
	bool freezes;
} descriptions[] = {
	{ ".sframe", "its .sframe (from -Wa,--gsframe) holds offsets into it" },
	{ ".stack_sizes", "its .stack_sizes (from -fstack-size-section) holds its frame's size" },
	{ ".llvm_bb_addr_map", "its .llvm_bb_addr_map holds the offsets of its blocks" },
	{ PROBE_SECTION, "its .pseudo_probe holds the offsets of its blocks" },
	{ ".llvm_stackmaps", "its .llvm_stackmaps says where its values are", true },
	{ ".llvm_faultmaps", "its .llvm_faultmaps names its instructions", true },
};

/* The bytes between a function and what comes before it. */
struct gap {
	u64 start;
	u64 first_used; /* the first that is known to be the function's, or else its entry */
	const struct symbol *before;
};

static struct gap find_gap(const struct function *function)
{
	struct gap gap = { .first_used = function->start };

	vec_for_each(symbol, &function->object->symbols) {
		if (symbol->section != function->section || symbol->type == STT_SECTION ||
		    symbol->value >= function->start)
			continue;
		if (symbol_names_prefix(symbol) ||
		    (starts_with(symbol->name, ".L") && !symbol->size))
			continue;
		if (!gap.before || symbol->value + symbol->size > gap.start)
			gap.before = symbol;
		gap.start = MAX(gap.start, symbol->value + symbol->size);
	}
	/* A label without a size may own everything up to the entry. */
	if (gap.before && !gap.before->size)
		gap.start = function->start;
	vec_for_each(frame, &function->object->frames)
		if (frame->section == function->section &&
		    frame->start + frame->size <= function->start)
			gap.start = MAX(gap.start, frame->start + frame->size);
	gap.start = MIN(gap.start, function->start);
	return gap;
}

static bool is_filler(const struct insn *insn)
{
	return insn->is_padding || insn->bytes[0] == X86_TRAP;
}

static void read_gap(struct survey *survey, struct gap *gap)
{
	const struct function *function = survey->function;
	const u8 *bytes = survey->section->bytes.bytes;
	u64 end = function->start;
	struct insn insn;

	vec_for_each(symbol, &function->object->symbols)
		if (symbol->section == function->section && symbol_names_prefix(symbol) &&
		    symbol->value >= gap->start)
			gap->first_used = MIN(gap->first_used, symbol->value);
	if (end - gap->start >= TYPE_SIGNATURE_BYTES &&
	    load_unsigned(bytes + end - TYPE_SIGNATURE_BYTES, 4) == TYPE_SIGNATURE)
		end -= TYPE_SIGNATURE_BYTES;
	gap->first_used = MIN(gap->first_used, end);
	for (u64 at = gap->start; at < end; at += insn.length) {
		if (!x86_decode(bytes + at, end - at, &insn) ||
		    !(is_filler(&insn) || (at >= gap->first_used && bytes[at] == LOAD_TYPE_HASH))) {
			survey_pin(survey, "the bytes before its entry may belong to it");
			return;
		}
	}
	if (section_first_relocation(survey->section, gap->start) !=
	    section_first_relocation(survey->section, function->start))
		survey_pin(survey, "the bytes before its entry hold an address");
}

/* Whether what a symbol starts is code that ends in a jump, a return or a trap before `end`. */
static bool comes_to_an_end(const struct section *section, const struct symbol *symbol, u64 end)
{
	enum flow flow = FLOW_NEXT;
	struct insn insn;

	for (u64 at = symbol->value; at < end; at += insn.length) {
		if (!x86_decode(section->bytes.bytes + at, end - at, &insn))
			return false;
		if (!insn.is_padding)
			flow = insn.bytes[0] == X86_TRAP ? FLOW_TRAP : insn.flow;
	}
	return flow != FLOW_NEXT && flow != FLOW_BRANCH;
}

/* Compilers end a function anyhow where it cannot go on, but people mean it. */
static void check_predecessor(struct survey *survey, const struct gap *gap)
{
	const struct function *function = survey->function;
	const struct symbol *before = gap->before;

	if (!before)
		return;
	if (before->type == STT_OBJECT) {
		if (gap->start == function->start)
			survey_pin(survey, "the data before its entry may belong to it");
	} else if ((function->is_hand_written || !before->size) &&
		   !comes_to_an_end(survey->section, before, gap->start)) {
		survey_pin(survey, "what comes before it may run on into it");
	}
}

static bool is_address_taken(const struct survey *survey, const struct distances *distances)
{
	const struct function *function = survey->function;
	bool is_taken = false;

	vec_for_each(distance, distances)
		is_taken |= !distance->is_branch;
	vec_for_each(inbound, &function->inbound)
		is_taken |= inbound->is_entry && !inbound->is_call;
	vec_for_each(insn, &survey->insns)
		is_taken |= insn->address.symbol == survey->section->symbol &&
			    (u64)insn->address.offset == function->start;
	return is_taken;
}

static void check_ways_in(struct survey *survey, const struct gap *gap)
{
	const struct function *function = survey->function;
	bool may_follow_table =
		gap->before && gap->start == function->start && function->is_hand_written;
	struct distances distances = x86_distances_to_entry(function);

	vec_for_each(distance, &distances)
		if (distance->size < DISTANCE_BYTES)
			survey_pin(survey, "a neighbour reaches it with a short jump");
	if (may_follow_table && is_address_taken(survey, &distances))
		survey_pin(survey, "its address may also mean the end of a table");
	vec_free(&distances);
}

static void check_description(struct survey *survey, const struct section *section)
{
	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++)
		if (starts_with(section->name, descriptions[i].section))
			(descriptions[i].freezes ? survey_freeze
						 : survey_pin)(survey, descriptions[i].reason);
	if (!(section->flags & SHF_ALLOC) || (section->flags & SHF_LINK_ORDER) ||
	    section->type >= SHT_LOOS)
		survey_pin(survey, "a section of an unknown kind describes it");
}

static void check_records(struct survey *survey, struct gap *gap, const struct section *section)
{
	const struct function *function = survey->function;
	bool holds_patch_sites = equals(section->name, PATCH_SITE_SECTION);

	vec_for_each(relocation, &section->relocations) {
		struct place place = x86_relocation_place(function->object, section, relocation);
		const struct relocation_type *type = x86_relocation_type(relocation->type);
		u64 offset = place.offset;

		if (place.section != function->section || !type->size || offset < gap->start ||
		    offset >= function->start + function->size)
			continue;
		if (holds_patch_sites) {
			gap->first_used = MIN(gap->first_used, offset);
			continue;
		}
		check_description(survey, section);
		/* A jump table's entries count from its start, and may name a function's end. */
		if (offset < function->start && !starts_with(section->name, ".rodata"))
			survey_pin(survey, "something names the bytes before its entry");
	}
}

static bool leads_into_section(const struct function *function, const struct section *from)
{
	vec_for_each(relocation, &from->relocations)
		if (object_place(function->object, relocation->symbol, 0).section ==
		    function->section)
			return true;
	return false;
}

/*
 * A table without addresses can still be about the section that it is tied to; counters are not.
 * Older pseudo probes have one address, from which those of all later functions count.
 */
static void check_tie(struct survey *survey, const struct section *section)
{
	const struct function *function = survey->function;
	bool is_tied = (section->flags & SHF_LINK_ORDER) && section->link == function->section;
	bool are_probes = equals(section->name, PROBE_SECTION);

	if (!(is_tied || are_probes) || !section->size || (section->flags & SHF_WRITE) ||
	    starts_with(section->name, EXCEPTION_SECTION))
		return;
	if (leads_into_section(function, section) ? are_probes : is_tied)
		check_description(survey, section);
}

/* The symbols at one offset of the function's section. */
struct names {
	size_t all, bare; /* the latter have neither type nor size */
};

static struct names names_at(const struct function *function, u64 offset)
{
	struct names names = { 0 };

	vec_for_each(symbol, &function->object->symbols) {
		if (symbol->section != function->section || symbol->value != offset ||
		    symbol->type == STT_SECTION || starts_with(symbol->name, ".L"))
			continue;
		names.all++;
		names.bare +=
			symbol->type == STT_NOTYPE && !symbol->size && !symbol_names_prefix(symbol);
	}
	return names;
}

/* Whether a symbol at this offset is there for something else than to name what starts there. */
static bool has_end_label(const struct survey *survey, u64 offset)
{
	const struct buffer *bytes = &survey->section->bytes;
	struct names names = names_at(survey->function, offset);
	struct insn next;

	return names.bare && (names.all > 1 || offset == bytes->size ||
			      !x86_decode(bytes->bytes + offset, bytes->size - offset, &next) ||
			      is_filler(&next));
}

static bool is_end_address_used(const struct survey *survey)
{
	const struct object *object = survey->function->object;

	vec_for_each(insn, &survey->insns)
		if (survey_is_end(survey, survey_named_place(survey, insn)))
			return true;
	vec_for_each(section, &object->sections) {
		/* A jump table's entries for impossible cases may lead there. */
		if (section_is_code(section) || section_is_commentary(section) ||
		    (survey->has_table && starts_with(section->name, ".rodata")))
			continue;
		vec_for_each(relocation, &section->relocations)
			if (survey_is_end(survey,
					  x86_relocation_place(object, section, relocation)))
				return true;
	}
	return survey->is_end_taken;
}

/* In a shared section, a label between two functions could follow only one of them. */
static void check_ends(struct survey *survey, const struct gap *gap)
{
	const struct function *function = survey->function;
	struct names at_entry = names_at(function, function->start);
	u64 end = function->start + function->size;

	if (function->prefix + function->size == survey->section->size)
		return;
	if (has_end_label(survey, end) ||
	    (!names_at(function, end).all && is_end_address_used(survey)))
		survey_pin(survey, "a label marks its end, and it shares its section");
	if (gap->before && gap->start == function->start && at_entry.bare && at_entry.all > 1)
		survey_pin(survey, "a label at its entry may mark the end of what comes before");
}

/* An object does not say which of its functions asked for their section's alignment. */
static u32 find_alignment(const struct survey *survey, const struct gap *gap)
{
	u64 start = survey->function->start, bits = survey->section->alignment;

	/* Where there is a prefix, it may be that which is aligned. */
	if (gap->first_used == start)
		bits |= start;
	return bits & -bits;
}

void survey_surroundings(struct survey *survey)
{
	struct function *function = survey->function;
	struct gap gap = find_gap(function);

	function->alignment = 1;
	if (function->object->is_linked)
		return;
	vec_for_each(section, &function->object->sections) {
		if (!elf_keeps_section(section) || section_is_debugging(section))
			continue;
		check_records(survey, &gap, section);
		check_tie(survey, section);
	}
	read_gap(survey, &gap);
	function->prefix =
		MAX(function->start - gap.first_used, MIN(function->start - gap.start, PATCH_ROOM));
	function->alignment = find_alignment(survey, &gap);
	check_predecessor(survey, &gap);
	check_ways_in(survey, &gap);
	check_ends(survey, &gap);
}

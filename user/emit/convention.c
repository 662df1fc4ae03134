// SPDX-License-Identifier: GPL-2.0-or-later
#include "emit/convention.h"

#include "object/abi.h"
#include "object/provenance.h"
#include "target/target.h"

#define DEEPEST_CALLER 8

static const struct function *first_function(const struct reach *reach)
{
	return reach->parts.at[0].function;
}

/* Whether the compiler had to reckon with callers that it could not see. */
static bool is_exposed(const struct reach *reach)
{
	const struct function *function = first_function(reach);

	vec_for_each(inbound, &function->inbound)
		if (inbound->is_entry && !inbound->is_call && inbound->bias <= 0)
			return true;
	return reach->parts.at[0].symbol->binding != STB_LOCAL || !function->has_callers ||
	       function->signature.is_marked_used;
}

static bool same_parameters(const char *a, const char *b)
{
	for (; *a && *b; a++, b++)
		if ((*a == PARAMETER_RESTRICT ? PARAMETER_POINTER : *a) !=
		    (*b == PARAMETER_RESTRICT ? PARAMETER_POINTER : *b))
			return false;
	return *a == *b;
}

static bool signatures_agree(const struct function *host, const struct function *donor,
			     struct buffer *why_not)
{
	const struct signature *ours = &host->signature, *theirs = &donor->signature;
	const struct signature *either = theirs->known ? theirs : ours;

	if (ours->custom_convention || theirs->custom_convention)
		return refuse(why_not, "it has a calling convention of its own");
	if (ours->knows_reserved && theirs->knows_reserved &&
	    !equals(ours->reserved, theirs->reserved))
		return refuse(why_not, "the two builds reserve different registers");
	if (ours->known && theirs->known &&
	    (ours->returns != theirs->returns ||
	     !same_parameters(ours->parameters, theirs->parameters)))
		return refuse(why_not, "the two builds give it different parameters or results");
	if (equals(provenance_comment(host->object), provenance_comment(donor->object)))
		return true;
	if (!either->known)
		return refuse(why_not, "its parameters are not known, and compilers pass some "
				       "types differently");
	if (strchr(either->parameters, PARAMETER_OTHER))
		return refuse(why_not, "it has a parameter in memory, where compilers differ");
	if (either->has_narrow_parameter && provenance_is_gcc(host->object) &&
	    !provenance_is_gcc(donor->object))
		return refuse(why_not, "it has a parameter of under 32 bits, which clang expects "
				       "its callers to extend and gcc does not");
	return true;
}

bool convention_is_shared(const struct reach *host, const struct reach *donor,
			  struct buffer *why_not)
{
	if (strchr(first_function(host)->name, '.'))
		return refuse(why_not, "it is a compiler's own variant of a function");
	/* gcc renames a function whose parameters it changes, but not one that it specialises. */
	if (!is_exposed(donor) || !(is_exposed(host) || provenance_is_gcc(host->object)))
		return refuse(why_not, "it is static, so a compiler may have fitted it to its "
				       "callers; mark it __attribute__((used))");
	return signatures_agree(first_function(host), first_function(donor), why_not);
}

/* What a function and its callees do, taken together. */
struct conduct {
	regset overwritten, changed; /* the latter perhaps in part */
	bool calls_out, jumps_out;   /* to code of which nothing is known */
	bool may_need_alignment;     /* of the stack */
};

static bool leads_out(const struct function *function, const struct block *block,
		      const struct insn *insn)
{
	if (insn->flow == FLOW_INDIRECT && block->successors.count)
		return false;
	if (insn->flow == FLOW_NEXT || insn->flow >= FLOW_RETURN || insn_target_block(insn) >= 0)
		return false;
	return !insn->fixup_count || !insn->fixups[0].is_immediate ||
	       !symbol_in_section(&function->object->symbols.at[insn->fixups[0].target]);
}

/* It makes a wide access to the stack, or a pointer through which it could. */
static bool may_need_alignment(const struct insn *insn)
{
	if (insn->flow != FLOW_NEXT || !(insn->reads & REG(isa.stack_pointer)) ||
	    (insn->writes & REG(isa.stack_pointer)))
		return false;
	return !insn_accesses_memory(insn) || insn->access_size >= abi.stack_alignment ||
	       (insn->address.base != isa.stack_pointer);
}

static void observe(const struct function *function, struct conduct *conduct)
{
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			bool is_out = leads_out(function, block, insn);

			conduct->calls_out |= is_out && insn->flow == FLOW_CALL;
			conduct->jumps_out |= is_out && insn->flow != FLOW_CALL;
			conduct->may_need_alignment |= is_out || may_need_alignment(insn);
			if (insn->flow == FLOW_CALL)
				continue;
			conduct->overwritten |= insn->writes & ~insn->merges;
			conduct->changed |= insn->writes;
		}
	}
}

/* A function whose address is merely taken, or that only such a one calls, never runs here. */
static struct conduct conduct_of(const struct reach *reach)
{
	bool *runs = xcalloc(reach->parts.count, sizeof(bool));
	struct conduct conduct = { 0 };
	VEC(u32) pending = { 0 };

	vec_push(&pending, 0);
	while (pending.count) {
		u32 index = pending.at[--pending.count];
		const struct part *part = &reach->parts.at[index];

		if (runs[index] || !part->function)
			continue;
		runs[index] = true;
		observe(part->function, &conduct);
		vec_for_each(reference, &part->references)
			if (reference->use == REFERENCE_CALL)
				vec_push(&pending, reference->part);
	}
	if (conduct.calls_out || conduct.jumps_out)
		conduct.overwritten = conduct.changed = isa.registers;
	vec_free(&pending);
	free(runs);
	return conduct;
}

/* How far the stack pointer is below the frame address at an offset of the frame's code, or -1. */
static s64 depth_at(const struct frame *frame, u64 offset)
{
	struct cfi state = { .reg = abi.stack_column, .value = abi.entry_depth };
	VEC(struct cfi) remembered = { 0 };
	bool is_known = !frame->from_scratch;

	vec_for_each(rule, &frame->rules) {
		if (rule->offset > offset)
			break;
		if (rule->kind == CFI_CFA || rule->kind == CFI_CFA_REGISTER)
			state.reg = rule->reg;
		if (rule->kind == CFI_CFA || rule->kind == CFI_CFA_OFFSET)
			state.value = rule->value;
		if (rule->kind == CFI_REMEMBER)
			vec_push(&remembered, state);
		if (rule->kind == CFI_RECALL && remembered.count)
			state = remembered.at[--remembered.count];
		is_known &= rule->kind != CFI_RAW;
	}
	vec_free(&remembered);
	return is_known && state.reg == abi.stack_column ? state.value : -1;
}

static bool is_entered_aligned(const struct object *object, struct place entry, int level);

static bool branches_aligned(const struct object *object, struct place from,
			     const struct assembly_line *line, struct place entry, int level)
{
	const struct frame *frame = object_frame_at(object, from);
	s64 depth = frame ? depth_at(frame, from.offset - frame->start) : -1;
	struct insn insn;

	if (depth < 0 || !isa.decode(line->insn.bytes, line->insn.length, &insn))
		return false;
	depth += insn.flow == FLOW_CALL ? abi.entry_depth : 0;
	if (depth % abi.stack_alignment != abi.entry_depth)
		return false;
	return (frame->section == entry.section && (s64)frame->start == entry.offset) ||
	       is_entered_aligned(object, (struct place){ frame->section, (s64)frame->start },
				  level + 1);
}

static bool leads_to(const struct object *object, const struct assembly_line *line,
		     struct place entry)
{
	struct place place = object_place(object, line->insn.fixups[0].target, line->addends[0]);

	return line->is_branch && line->insn.fixup_count && place.section == entry.section &&
	       place.offset == entry.offset;
}

/* Whether the unwind rules show that all of the unit's direct calls align the stack. */
static bool is_entered_aligned(const struct object *object, struct place entry, int level)
{
	struct assembly_line line;

	if (level > DEEPEST_CALLER)
		return false;
	vec_for_each(caller, &object->symbols) {
		if (caller->type != STT_FUNC || !symbol_in_section(caller))
			continue;
		for (u64 at = caller->value;
		     at < MIN(caller->value + caller->size,
			      object->sections.at[caller->section].bytes.size);
		     at += MAX(line.insn.length, 1))
			if (isa.read_line(object, caller->section, at, &line) &&
			    leads_to(object, &line, entry) &&
			    (strstr(caller->name, ".cold") ||
			     !branches_aligned(object, (struct place){ caller->section, (s64)at },
					       &line, entry, level)))
				return false;
	}
	return true;
}

bool convention_suits_callers(const struct reach *old, const struct reach *new,
			      struct buffer *why_not)
{
	const struct function *function = first_function(old);
	const struct object *object = old->object;
	struct conduct before = conduct_of(old), after = conduct_of(new);
	regset lost = after.changed & ~before.overwritten & isa.registers & ~isa.callee_saved &
		      ~REG(isa.stack_pointer);

	if (!function->has_callers || !provenance_is_gcc(object))
		return true;
	if (lost && !provenance_has_flag(object, "-fno-ipa-ra"))
		return refuse(why_not,
			      "gcc's calls of '%s' may count on %s being left alone; compile with "
			      "-fno-ipa-ra",
			      function->name, isa.register_name(regset_first(lost)));
	if (after.may_need_alignment && !before.calls_out &&
	    !provenance_has_flag(object, "-fno-ipa-stack-alignment") &&
	    !is_entered_aligned(object, (struct place){ function->section, (s64)function->start },
				0))
		return refuse(why_not,
			      "gcc's calls of '%s' may not align the stack; compile with "
			      "-fno-ipa-stack-alignment",
			      function->name);
	return true;
}

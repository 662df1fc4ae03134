// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/jumps.h"

#include "target/x86/relocation.h"
#include "target/x86/zydis.h"

enum kind {
	/* From a path that may not exist, such as the return of abort(). Other paths decide. */
	DOUBTFUL_WHOLE,
	DOUBTFUL_COMPUTED,
	WHOLE,
	COMPUTED,
	/* These have a place. */
	ADDRESS,
	INDEXED,	/* that address plus something */
	UNSIGNED_ENTRY, /* 4 bytes from there, not yet extended */
	SHORT_ENTRY,
	LONG_ENTRY,
	TARGET,	      /* an entry plus the address */
	GOT_DISTANCE, /* to or from the GOT, which the large code model adds to an address */
};

struct value {
	enum kind kind;
	u32 section;
	s64 offset;
};

struct state {
	struct value of[XMM0];
	bool is_reached, is_pending;
};

struct tracer {
	const struct survey *survey;
	const struct object *object;
	struct jump_tables *tables;
	const struct survey
		*subject;     /* whose labels are looked for: `survey`, or another function */
	struct state *states; /* before each instruction */
	VEC(u32) pending;
};

static struct place place_of(struct value value)
{
	return (struct place){ value.section, value.offset };
}

static struct value as_kind(struct value value, enum kind kind)
{
	return kind < ADDRESS ? (struct value){ kind }
			      : (struct value){ kind, value.section, value.offset };
}

static bool is_whole(struct value value)
{
	return IS_AMONG(value.kind, DOUBTFUL_WHOLE, WHOLE, ADDRESS, LONG_ENTRY);
}

static bool is_same(struct value a, struct value b)
{
	return a.kind == b.kind && a.section == b.section && a.offset == b.offset;
}

static struct value either(struct value a, struct value b)
{
	if (a.kind > b.kind)
		SWAP(a, b);
	if (is_same(a, b) || a.kind == DOUBTFUL_WHOLE ||
	    (a.kind == DOUBTFUL_COMPUTED && b.kind >= ADDRESS))
		return b;
	return (struct value){ is_whole(a) && is_whole(b) ? WHOLE : COMPUTED };
}

static struct value computed_from(const struct insn *insn, const struct state *state)
{
	regset_for_each(reg, insn->reads & GENERAL_REGISTERS)
		if (state->of[reg].kind < WHOLE)
			return (struct value){ DOUBTFUL_COMPUTED };
	return (struct value){ COMPUTED };
}

const struct jump_table *jumps_table_at(const struct jump_tables *tables, struct place place)
{
	vec_for_each(table, &tables->all)
		if (table->start.section == place.section && table->start.offset == place.offset)
			return table;
	return NULL;
}

struct place jumps_read_entry(const struct object *object, struct jump_table table, u64 index)
{
	const struct section *section = &object->sections.at[table.start.section];
	u64 distance = index * table.entry_size, at = table.start.offset + distance;
	const struct relocation *entry = section_relocation_at(section, at);
	const struct relocation_type *type = x86_relocation_type(entry ? entry->type : 0);
	struct place place = { 0 };

	if (at >= section->bytes.size || at + table.entry_size > section->bytes.size)
		return place;
	if (object->is_linked)
		place = object_place_of_address(
			object, section->address + table.start.offset +
					load_signed(section->bytes.bytes + at, table.entry_size));
	else if (entry && type->is_relative && type->size == table.entry_size)
		place = object_place(object, entry->symbol, entry->addend - (s64)distance);
	return section_is_code(&object->sections.at[place.section]) ? place : (struct place){ 0 };
}

/* A table among instructions has no relocations that would show it to whoever moves them. */
static bool add_table(struct tracer *tracer, struct value address, struct value entry)
{
	struct jump_table table = { place_of(address), entry.kind == SHORT_ENTRY ? 4 : 8 };

	if (address.kind != ADDRESS || !IS_AMONG(entry.kind, SHORT_ENTRY, LONG_ENTRY) ||
	    !is_same(address, as_kind(entry, ADDRESS)) ||
	    section_is_code(&tracer->object->sections.at[address.section]) ||
	    !jumps_read_entry(tracer->object, table, 0).section)
		return false;
	if (!jumps_table_at(tracer->tables, table.start))
		vec_push(&tracer->tables->all, table);
	return true;
}

/* The value of an instruction's sum or address. */
static struct value evaluate(struct tracer *tracer, const struct insn *insn,
			     const struct state *state)
{
	const struct address *address = &insn->address;
	struct place named = survey_named_place(tracer->survey, insn);
	struct value base, index;

	if (address->base == REG_NONE && named.section)
		return (struct value){ address->index == REG_NONE ? ADDRESS : INDEXED,
				       named.section, named.offset };
	if (address->base == REG_NONE && address->index == REG_NONE)
		return (struct value){ WHOLE };
	if (address->base == REG_NONE || address->symbol || address->offset)
		return computed_from(insn, state);
	base = state->of[address->base];
	if (address->index == REG_NONE)
		return base;
	index = address->index < XMM0 ? state->of[address->index] : (struct value){ COMPUTED };
	if (address->scale == 1 && index.kind == ADDRESS && base.kind != ADDRESS)
		SWAP(base, index);
	if (insn->is_sum && address->scale == 1 && add_table(tracer, base, index))
		return as_kind(base, TARGET);
	return base.kind == ADDRESS ? as_kind(base, INDEXED) : computed_from(insn, state);
}

static struct value load(struct tracer *tracer, const struct insn *insn, const struct state *state)
{
	struct value from = evaluate(tracer, insn, state);
	bool is_long = insn->access_size == sizeof(u64);

	if (insn->address.is_in_got && is_long) {
		struct place place = object_place(tracer->object, insn->address.symbol, 0);

		if (section_is_code(&tracer->object->sections.at[place.section]))
			return (struct value){ ADDRESS, place.section, place.offset };
	}
	if (IS_AMONG(from.kind, ADDRESS, INDEXED) && (is_long || insn->access_size == sizeof(u32)))
		return as_kind(from, is_long ? LONG_ENTRY : UNSIGNED_ENTRY);
	if (from.kind < WHOLE)
		return (struct value){ is_long ? DOUBTFUL_WHOLE : DOUBTFUL_COMPUTED };
	return (struct value){ is_long ? WHOLE : COMPUTED };
}

static struct value result_of(struct tracer *tracer, const struct insn *insn,
			      const struct state *state)
{
	struct value source = { WHOLE };

	if (insn->fixup_count && IS_AMONG(insn->fixups[0].type, R_X86_64_GOTPC64, R_X86_64_GOTOFF64,
					  R_X86_64_GOT64, R_X86_64_PLTOFF64))
		return (struct value){ GOT_DISTANCE };
	if (insn->is_sum)
		return evaluate(tracer, insn, state);
	if (insn->is_undecoded)
		return (struct value){ COMPUTED };
	if (insn->loads)
		source = load(tracer, insn, state);
	else if (insn->use_count > 1 && insn->uses[1].reg < XMM0)
		source = state->of[insn->uses[1].reg];
	if (IS_AMONG(insn->opcode, MNEMONIC(MOVSXD), MNEMONIC(CDQE)) &&
	    source.kind == UNSIGNED_ENTRY)
		return as_kind(source, SHORT_ENTRY);
	if (starts_with(ZydisMnemonicGetString(insn->opcode), "cmov") &&
	    insn->operands[0].bits == 64)
		return either(source, state->of[insn->uses[0].reg]);
	if (IS_AMONG(insn->opcode, MNEMONIC(MOVQ), MNEMONIC(VMOVQ), MNEMONIC(PEXTRQ),
		     MNEMONIC(VPEXTRQ), MNEMONIC(POP), MNEMONIC(LEAVE)) ||
	    (!insn->loads && !insn->reads))
		return (struct value){ WHOLE };
	if (insn->loads && IS_AMONG(insn->opcode, MNEMONIC(MOV), MNEMONIC(XCHG)))
		return source;
	return computed_from(insn, state);
}

static void step(struct tracer *tracer, const struct insn *insn, struct state *state)
{
	regset written = insn->writes & GENERAL_REGISTERS & ~REG(RSP);
	struct value result = written ? result_of(tracer, insn, state) : (struct value){ WHOLE };

	regset_for_each(reg, written)
		state->of[reg] = result;
	/* With -fipa-ra, gcc may keep a table's address in any register across a call. */
	regset_for_each(reg, insn->flow == FLOW_CALL ? GENERAL_REGISTERS & ~CALLEE_SAVED : 0)
		if (reg == RAX || state->of[reg].kind != ADDRESS)
			state->of[reg] = (struct value){ WHOLE };
}

/* A compiler makes no path on which a table's address is lost. Of others that is not known. */
static struct state doubted(const struct tracer *tracer, struct state state)
{
	for (int reg = 0; reg < XMM0 && !tracer->survey->function->is_hand_written; reg++)
		if (IS_AMONG(state.of[reg].kind, WHOLE, COMPUTED))
			state.of[reg].kind -= WHOLE;
	return state;
}

static void flow_to(struct tracer *tracer, s64 offset, const struct state *from)
{
	const struct insn *insn = survey_insn_at(tracer->survey, offset);
	struct state *state;
	bool changed;

	if (!insn)
		return;
	state = &tracer->states[insn - tracer->survey->insns.at];
	changed = !state->is_reached;
	state->is_reached = true;
	for (int reg = 0; reg < XMM0; reg++) {
		struct value merged = either(state->of[reg], from->of[reg]);

		changed |= !is_same(merged, state->of[reg]);
		state->of[reg] = merged;
	}
	if (changed && !state->is_pending)
		vec_push(&tracer->pending, state - tracer->states);
	state->is_pending |= changed;
}

static void flow_through_table(struct tracer *tracer, struct place start, const struct state *state)
{
	struct jump_table table = *jumps_table_at(tracer->tables, start);
	s64 end = INT64_MAX;

	vec_for_each(insn, &tracer->survey->insns) {
		struct place next = survey_named_place(tracer->survey, insn);

		if (next.section == start.section && next.offset > start.offset)
			end = MIN(end, next.offset);
	}
	for (s64 i = 0; start.offset + i * table.entry_size < end; i++) {
		struct place target = jumps_read_entry(tracer->object, table, i);

		if (!target.section)
			return;
		flow_to(tracer, survey_offset(tracer->survey, target), state);
	}
}

static struct value jumped_through(struct tracer *tracer, const struct insn *insn,
				   const struct state *state)
{
	u8 reg = insn->flow == FLOW_INDIRECT ? insn->uses[0].reg
					     : survey_thunk_register(tracer->survey, insn);

	if (insn->loads)
		return load(tracer, insn, state);
	return reg < XMM0 ? state->of[reg] : (struct value){ COMPUTED };
}

static void follow_pending(struct tracer *tracer)
{
	while (tracer->pending.count) {
		u32 index = tracer->pending.at[--tracer->pending.count];
		const struct insn *insn = &tracer->survey->insns.at[index];
		struct state state = tracer->states[index];
		u64 next = insn->origin + insn->length;

		tracer->states[index].is_pending = false;
		step(tracer, insn, &state);
		if (survey_jumps_indirectly(tracer->survey, insn)) {
			struct value target = jumped_through(tracer, insn, &state);

			if (target.kind == TARGET)
				flow_through_table(tracer, place_of(target), &state);
		}
		if (insn->flow == FLOW_CALL)
			state = doubted(tracer, state);
		flow_to(tracer, insn_target_block(insn), &state);
		if (insn->flow <= FLOW_BRANCH)
			flow_to(tracer, (s64)next, &state);
	}
}

/* Such an address, with a distance added, could come back from memory as a whole pointer. */
static bool takes_label(const struct survey *survey, const struct insn *insn)
{
	const struct object *object = survey->function->object;
	struct place place = survey_named_place(survey, insn);
	const struct symbol *function;

	if (!insn->is_sum || !section_is_code(&object->sections.at[place.section]))
		return false;
	function = survey_function_at(object, place);
	return survey_offset(survey, place) >= 0 ||
	       (function &&
		((s64)function->value != place.offset || survey_is_part(function->name)));
}

/* Whether it is an address that may lead into the function, or was loaded from where data holds
 * one. */
static bool is_label(const struct tracer *tracer, struct value value)
{
	const struct survey *survey = tracer->subject;
	struct place place = place_of(value);

	if (value.kind == LONG_ENTRY)
		place = survey_pointer_at(survey->function->object, place);
	if (!IS_AMONG(value.kind, ADDRESS, LONG_ENTRY))
		return false;
	return survey == tracer->survey ? survey_offset(survey, place) >= 0
					: survey_is_within_reach(survey, place);
}

/* The result could be reached in any way at all: by a call, a return or another's jump. */
static bool computes_with_label(struct tracer *tracer, const struct insn *insn,
				const struct state *state)
{
	if (!IS_AMONG(insn->opcode, MNEMONIC(ADD), MNEMONIC(SUB), MNEMONIC(LEA), MNEMONIC(INC),
		      MNEMONIC(DEC), MNEMONIC(ADC), MNEMONIC(SBB), MNEMONIC(OR), MNEMONIC(XOR)))
		return false;
	regset_for_each(reg, insn->reads & GENERAL_REGISTERS)
		if (state->of[reg].kind == GOT_DISTANCE)
			return false;
	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
		if ((use->role & (USE_READ | USE_ADDRESS)) == USE_READ && use->reg < XMM0 &&
		    is_label(tracer, state->of[use->reg]))
			return true;
	return insn->loads && is_label(tracer, load(tracer, insn, state));
}

static bool may_hold_label(const struct survey *survey)
{
	vec_for_each(insn, &survey->insns) {
		struct place place = survey_named_place(survey, insn);

		if (insn->address.is_in_got)
			place = object_place(survey->function->object, insn->address.symbol, 0);
		if (survey_is_or_points_inside(survey, place))
			return true;
	}
	return false;
}

static bool is_any_label_computed_with(struct tracer *tracer)
{
	const struct survey *survey = tracer->survey;

	for (size_t i = 0; i < survey->insns.count; i++)
		if (computes_with_label(tracer, &survey->insns.at[i], &tracer->states[i]))
			return true;
	return false;
}

static bool are_jumps_understood(struct tracer *tracer)
{
	const struct survey *survey = tracer->survey;
	bool uses_whole = false;

	vec_for_each(insn, &survey->insns) {
		const struct state *state = &tracer->states[insn - survey->insns.at];
		struct value target;

		if (!survey_jumps_indirectly(survey, insn))
			continue;
		target = jumped_through(tracer, insn, state);
		if (!is_whole(target) && target.kind != TARGET)
			return false;
		uses_whole |= is_whole(target);
	}
	vec_for_each(insn, &survey->insns)
		if (uses_whole && takes_label(survey, insn))
			return false;
	return true;
}

/* Fills `states`, which the caller frees. */
static void trace(struct tracer *tracer)
{
	const struct survey *survey = tracer->survey;
	struct state outside = { 0 };

	tracer->states = xcalloc(survey->insns.count, sizeof(*tracer->states));
	for (int reg = 0; reg < XMM0; reg++)
		outside.of[reg].kind = WHOLE;
	/* After the entry, whatever it does not lead to: handlers, and returns from a cold part. */
	for (size_t i = 0; i < survey->insns.count; i++) {
		if (tracer->states[i].is_reached || (i && survey->insns.at[i].is_padding))
			continue;
		flow_to(tracer, survey->insns.at[i].origin, &outside);
		follow_pending(tracer);
		outside = doubted(tracer, outside);
	}
	vec_free(&tracer->pending);
}

bool jumps_establish(const struct survey *survey, struct jump_tables *tables)
{
	struct tracer tracer = { survey, survey->function->object, tables, survey };
	bool is_understood;

	if (!survey_has_indirect_jump(survey) && !may_hold_label(survey))
		return true;
	trace(&tracer);
	is_understood = !is_any_label_computed_with(&tracer) && are_jumps_understood(&tracer);
	free(tracer.states);
	return is_understood;
}

struct neighbour {
	struct function function;
	struct survey survey;
};

/* Fails if it is too large. Otherwise it needs neighbour_free(). */
static bool neighbour_decode(struct neighbour *neighbour, const struct survey *survey,
			     const struct symbol *symbol)
{
	const struct object *object = survey->function->object;

	neighbour->function =
		(struct function){ .object = object,
				   .section = symbol->section,
				   .start = symbol->value,
				   .size = survey_size_of(object, symbol),
				   .is_hand_written = survey->function->is_hand_written };
	neighbour->survey =
		(struct survey){ &neighbour->function, &object->sections.at[symbol->section] };
	if (neighbour->function.size > FUNCTION_MAX_BYTES)
		return false;
	neighbour->survey.marks = xcalloc(neighbour->function.size + 1, 1);
	survey_instructions(&neighbour->survey);
	return true;
}

static void neighbour_free(struct neighbour *neighbour)
{
	vec_free(&neighbour->survey.insns);
	free(neighbour->survey.marks);
}

bool jumps_establish_in(const struct survey *survey, const struct symbol *other,
			struct jump_tables *tables)
{
	struct neighbour neighbour;
	bool is_understood;

	if (!neighbour_decode(&neighbour, survey, other))
		return false;
	is_understood =
		jumps_establish(&neighbour.survey, tables) && !neighbour.survey.has_undecoded;
	neighbour_free(&neighbour);
	return is_understood;
}

bool jumps_may_stray_from(const struct survey *survey, const struct symbol *other)
{
	struct jump_tables tables = { 0 };
	struct neighbour neighbour;
	struct tracer tracer = { &neighbour.survey, survey->function->object, &tables, survey };
	bool may_stray;

	if (!neighbour_decode(&neighbour, survey, other))
		return true;
	trace(&tracer);
	may_stray = is_any_label_computed_with(&tracer);
	free(tracer.states);
	vec_free(&tables.all);
	neighbour_free(&neighbour);
	return may_stray;
}

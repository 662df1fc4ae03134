// SPDX-License-Identifier: GPL-2.0-or-later
#include "synth/snippet.h"

#include "opt/graph_builder.h"
#include "target/semantics.h"
#include "target/target.h"

#define CONE_VALUES (SEQUENCE_INPUTS + CONE_NODES)

/* Values are numbered as the leaves, and then as the cone's nodes. */
struct cone_writer {
	const struct graph *graph;
	const struct region *region;
	const struct cone *cone;
	struct code code;
	regset free, reserved;
	u8 class;
	u8 registers[CONE_VALUES], uses[CONE_VALUES], ready[CONE_VALUES];
};

static u8 take_register(regset *free)
{
	u8 reg = regset_first(*free);

	for (size_t i = isa.argument_register_count; i--;)
		reg = *free & REG(isa.argument_registers[i]) ? isa.argument_registers[i] : reg;
	*free &= ~REG(reg);
	return reg;
}

/* Those that every form can name. */
static regset plain_registers(u8 class)
{
	regset all = isa.classes[class] & ~REG(isa.stack_pointer), plain = 0;

	regset_for_each(reg, all)
		plain |= regset_count(plain) < CONE_NODES + 1 ? REG(reg) : 0;
	return plain;
}

static void copy_whole(struct code *code, const struct dialect *dialect, u8 class, u8 to, u8 from)
{
	if (to != from)
		write_move(code, dialect, to, from, class ? dialect->vector_bytes : sizeof(u64));
}

static void copy(struct cone_writer *writer, u8 to, u8 from)
{
	copy_whole(&writer->code, &writer->graph->dialect, writer->class, to, from);
}

static const struct node *member(const struct cone_writer *writer, size_t place)
{
	return &writer->region->nodes.at[writer->cone->nodes[place]];
}

/* The source's own, unless that would destroy flags which the node left alone. */
static const struct form *form_of(const struct node *node)
{
	vec_for_each(form, &node->forms)
		if (!(*form)->clobbers_flags && !node->operation.flags_written)
			return *form;
	return node->forms.at[0];
}

static size_t number_of_node(const struct cone *cone, u16 node)
{
	size_t place = 0;

	while (cone->nodes[place] != node)
		place++;
	return SEQUENCE_INPUTS + place;
}

static size_t number_of(const struct cone_writer *writer, u16 value)
{
	for (size_t i = 0; i < writer->cone->leaf_count; i++)
		if (writer->cone->leaves[i] == value)
			return i;
	return number_of_node(writer->cone, writer->region->values.at[value].node);
}

static void survey(struct cone_writer *writer)
{
	for (size_t place = 0; place < writer->cone->count; place++) {
		const struct node *node = member(writer, place);
		const struct form *form = form_of(node);

		for (size_t i = 0; i < node->operation.input_count; i++) {
			writer->uses[number_of(writer, node->inputs[i])]++;
			if (form->fixed_inputs[i] != REG_NONE)
				writer->reserved |= REG(form->fixed_inputs[i]);
		}
		if (form->fixed_outputs[0] != REG_NONE)
			writer->reserved |= REG(form->fixed_outputs[0]);
	}
	writer->free = plain_registers(writer->class) & ~writer->reserved;
}

/* Returns the registers of the values that it is the last to use. */
static regset gather(struct cone_writer *writer, const struct node *node,
		     struct assignment *assignment, u8 *start)
{
	const struct form *form = form_of(node);
	regset released = 0;

	for (size_t i = 0; i < node->operation.input_count; i++) {
		size_t number = number_of(writer, node->inputs[i]);
		u8 reg = writer->registers[number];

		assignment->inputs[i] =
			form->fixed_inputs[i] == REG_NONE ? reg : form->fixed_inputs[i];
		copy(writer, assignment->inputs[i], reg);
		released |= --writer->uses[number] ? 0 : REG(reg);
		*start = MAX(*start, writer->ready[number]);
	}
	mask_for_each(flag, node_flags_read(node))
		*start = MAX(*start,
			     writer->ready[number_of_node(writer->cone, node->flag_sources[flag])]);
	assignment->memory = form->address;
	if (form->has_address && form->address.base != REG_NONE)
		assignment->memory.base = assignment->inputs[form->address.base];
	if (form->has_address && form->address.index != REG_NONE)
		assignment->memory.index = assignment->inputs[form->address.index];
	return released;
}

static void write_member(struct cone_writer *writer, size_t place)
{
	const struct node *node = member(writer, place);
	const struct form *form = form_of(node);
	struct assignment assignment = { 0 };
	u8 *result = &writer->registers[SEQUENCE_INPUTS + place];
	u8 *ready = &writer->ready[SEQUENCE_INPUTS + place];
	regset released = gather(writer, node, &assignment, ready);
	u8 tied = form->tied[0] == NO_OPERAND ? REG_NONE : assignment.inputs[form->tied[0]];
	struct insn insn;
	size_t at;

	*result = tied != REG_NONE && (released & REG(tied)) ? tied : take_register(&writer->free);
	assignment.outputs[0] =
		form->fixed_outputs[0] == REG_NONE ? *result : form->fixed_outputs[0];
	if (tied != REG_NONE)
		copy(writer, assignment.outputs[0], tied);
	at = writer->code.bytes.size;
	write_form(&writer->code, form, &assignment);
	for (; node->operation.input_count &&
	       snippet_next(&(struct snippet){ .bytes = writer->code.bytes }, &at, &insn);)
		*ready += MAX(isa.latency(&insn), 1);
	copy(writer, *result, assignment.outputs[0]);
	writer->free = (writer->free | released) & ~REG(*result);
	writer->free |= place && !writer->uses[SEQUENCE_INPUTS + place] ? REG(*result) : 0;
}

void snippet_of_cone(struct snippet *snippet, const struct graph *graph, const struct cone *cone)
{
	struct cone_writer writer = { graph, &graph->regions.at[cone->region], cone };
	struct snippet_frame *frame = &snippet->frame;
	u8 class = writer.class = member(&writer, 0)->operation.outputs->class;

	*frame = (struct snippet_frame){ class, cone->leaf_count,
					 class ? graph->dialect.vector_bytes / sizeof(u64) : 1,
					 .result = isa.result_registers[class] };
	survey(&writer);
	for (size_t i = 0; i < cone->leaf_count; i++) {
		frame->inputs[i] = writer.registers[i] = take_register(&writer.free);
		frame->input_bytes[i] = writer.region->values.at[cone->leaves[i]].bytes
						?: frame->words * sizeof(u64);
		writer.ready[i] = cone->model.arrivals[i];
	}
	for (size_t place = cone->count; place--;)
		write_member(&writer, place);
	copy(&writer, frame->result, writer.registers[SEQUENCE_INPUTS]);
	snippet->delay = writer.ready[SEQUENCE_INPUTS];
	snippet->bytes = writer.code.bytes;
}

static bool is_used_after(const struct sequence *sequence, size_t step, u8 value)
{
	while (++step < sequence->count)
		if (sequence->steps[step].a == value || sequence->steps[step].b == value)
			return true;
	return false;
}

void snippet_of_sequence(struct snippet *snippet, const struct snippet_frame *frame,
			 const struct vocabulary *vocabulary, const struct sequence *sequence)
{
	regset free = plain_registers(frame->class) & ~REG(frame->result);
	u8 registers[SEQUENCE_VALUES] = { 0 };
	struct code code = { 0 };

	for (size_t i = 0; i < frame->input_count; i++)
		free &= ~REG(registers[i] = frame->inputs[i]);
	for (size_t i = 0; i < sequence->count; i++) {
		struct sequence_step step = sequence->steps[i];
		struct primitive_registers chosen;

		if (step.primitive->op <= PRIMITIVE_EQUAL && is_used_after(sequence, i, step.a))
			SWAP(step.a, step.b);
		chosen = (struct primitive_registers){ registers[step.a], registers[step.b],
						       registers[step.a] };
		if (frame->class && !step.primitive->is_tied && i + 1 == sequence->count)
			chosen.result = frame->result;
		else if (!step.primitive->is_tied || is_used_after(sequence, i, step.a))
			chosen.result = i + 1 == sequence->count && chosen.a != frame->result &&
							chosen.b != frame->result
						? frame->result
						: take_register(&free);
		chosen.scratch = regset_first(free);
		primitive_write(&code, vocabulary, step.primitive, step.constant, chosen);
		registers[SEQUENCE_INPUTS + i] = chosen.result;
	}
	copy_whole(&code, &vocabulary->dialect, frame->class, frame->result,
		   registers[sequence->result]);
	*snippet = (struct snippet){ *frame, code.bytes };
}

void snippet_free(struct snippet *snippet)
{
	buffer_free(&snippet->bytes);
}

bool snippet_next(const struct snippet *snippet, size_t *offset, struct insn *insn)
{
	if (*offset >= snippet->bytes.size)
		return false;
	if (!isa.decode(snippet->bytes.bytes + *offset, snippet->bytes.size - *offset, insn))
		abort();
	*offset += insn->length;
	return true;
}

term snippet_input(const struct snippet_frame *frame, struct terms *terms, unsigned int input,
		   unsigned int word)
{
	unsigned int bits = 8 * frame->input_bytes[input];

	return 64 * word < bits ? term_stable(terms, input * REGISTER_WORDS + word,
					      MIN(bits - 64 * word, 64))
				: term_constant(terms, 0);
}

bool snippet_run(const struct snippet *snippet, struct terms *terms, term *result)
{
	const struct snippet_frame *frame = &snippet->frame;
	struct symbolic cpu = { .terms = terms };
	struct insn insn;

	for (unsigned int i = 0; i < frame->input_count; i++)
		for (unsigned int word = 0; word < frame->words; word++)
			cpu.registers[frame->inputs[i]][word] =
				snippet_input(frame, terms, i, word);
	for (size_t at = 0, next; snippet_next(snippet, &at, &insn);) {
		regset wanted = 0, shadowed = 0;
		struct insn later;

		for (next = at; (insn.writes & ANY_FLAG & ~shadowed) &&
				snippet_next(snippet, &next, &later);) {
			wanted |= later.reads & ~shadowed;
			shadowed |= later.writes & ~later.merges;
		}
		if (insn_accesses_memory(&insn) || !semantics_are_known(&insn) ||
		    !semantics_execute(&cpu, &insn, wanted))
			return false;
	}
	for (unsigned int word = 0; word < frame->words; word++)
		result[word] = symbolic_word(&cpu, frame->result, word);
	return true;
}

void snippet_print(const struct snippet *snippet, struct words *lines)
{
	struct insn insn;

	for (size_t at = 0; snippet_next(snippet, &at, &insn);) {
		char *text = isa.describe(NULL, &insn);

		words_add(lines, text);
		free(text);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* From a decoded instruction to an operation with its own form. */
#include "target/operation.h"

#include "code/term.h"
#include "target/x86/decode.h"
#include "target/x86/relocation.h"
#include "target/x86/stencil.h"
#include "target/x86/zydis.h"

#define CLASS_OF(reg) ((reg) >= XMM0)

struct reading {
	const struct insn *source; /* with the fixups and the position on the stack */
	const struct stack_note *note;
	const struct dialect *dialect;
	struct decoded decoded;
	struct operation *operation;
	struct x86_form *own;
	bool is_apart, ignores_sources;
};

/* Pushes, pops and copies of the stack pointer become the moves that they are in a fixed frame. */
static bool decode_plainly(const struct insn *insn, const struct stack_note *note,
			   struct decoded *decoded)
{
	struct memory_operand top = { RSP, REG_NONE };
	struct stencil step = legacy_stencil(x86_is_push(insn)	? 0x89
					     : x86_is_pop(insn) ? 0x8b
								: 0x8d,
					     true, 0, 1);
	struct code code = { 0 };
	bool is_decoded;

	if (!note->names_stack ||
	    !((insn->writes & REG(RSP)) || (insn->is_sum && insn->opcode == MNEMONIC(MOV))))
		return zydis_decode(insn->bytes, insn->length, decoded);
	if (insn->operands[0].kind == OPERAND_IMMEDIATE) {
		step = legacy_stencil(0xc7, true, FIELD_EMPTY, 1);
		step.immediate = insn->operands[0].immediate;
		step.immediate_bytes = sizeof(s32);
	}
	stencil_write(&code, &step, &insn->operands[0].reg, &top);
	is_decoded = zydis_decode(code.bytes.bytes, code.bytes.size, decoded);
	code_free(&code);
	return is_decoded;
}

static bool read_prefixes(const ZydisDecodedInstruction *head, struct stencil *step)
{
	for (int i = 0; i < head->raw.prefix_count; i++) {
		u8 value = head->raw.prefixes[i].value;
		bool is_mandatory = head->raw.prefixes[i].type == ZYDIS_PREFIX_TYPE_MANDATORY;

		if (value == 0x66 && !is_mandatory)
			step->is_word = head->operand_width == 16;
		else if (is_mandatory)
			step->prefix = value == 0x66   ? PREFIX_66
				       : value == 0xf3 ? PREFIX_F3
						       : PREFIX_F2;
		else if (IS_AMONG(value, 0x67, 0xf0, 0xf2, 0xf3))
			return false;
	}
	step->is_wide = head->raw.rex.W;
	return true;
}

static bool read_encoding(const ZydisDecodedInstruction *head, struct stencil *step)
{
	*step = legacy_stencil(head->opcode, false, FIELD_EMPTY, FIELD_EMPTY);
	step->map = head->opcode_map;
	step->digit = head->attributes & ZYDIS_ATTRIB_HAS_MODRM ? head->raw.modrm.reg : 0;
	step->immediate = head->raw.imm[0].value.s;
	step->immediate_bytes = head->raw.imm[0].size / 8;
	if (head->raw.imm[1].size || head->address_width != 64 || step->map > MAP_0F3A)
		return false;
	if (head->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) {
		step->scheme = SCHEME_VEX;
		step->prefix = head->raw.vex.pp;
		step->is_wide = head->raw.vex.W;
		step->vector_length = head->raw.vex.L;
		return true;
	}
	if (head->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX)
		return head->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
		       read_prefixes(head, step);
	step->scheme = SCHEME_EVEX;
	step->prefix = head->raw.evex.pp;
	step->is_wide = head->raw.evex.W;
	step->vector_length = head->raw.evex.L2 << 1 | head->raw.evex.L;
	step->evex_b = head->raw.evex.b;
	return !head->raw.evex.aaa && !head->raw.evex.z;
}

static bool decode_stencil(const struct stencil *step, const struct memory_operand *memory,
			   struct decoded *decoded)
{
	static const u8 fields[FIELD_ADDRESS] = { 1, 2, 3, 6, 7, 8, 9 };
	struct code code = { 0 };
	bool is_decoded;

	stencil_write(&code, step, fields, memory);
	is_decoded = zydis_decode(code.bytes.bytes, code.bytes.size, decoded);
	code_free(&code);
	return is_decoded;
}

static const ZydisDecodedOperand *operand_in_rm(const struct decoded *decoded)
{
	for (int i = 0; i < decoded->head.operand_count_visible; i++)
		if (decoded->operands[i].encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
			return &decoded->operands[i];
	return NULL;
}

/* Whether its register and memory forms do the same to an operand of one size. */
static bool has_twin(const struct decoded *one, const struct decoded *other)
{
	const ZydisDecodedOperand *a = operand_in_rm(one), *b = operand_in_rm(other);
	const ZydisDecodedOperand *reg = a && a->type == ZYDIS_OPERAND_TYPE_REGISTER ? a : b;

	if (!a || !b || one->head.mnemonic != other->head.mnemonic || a->size != b->size ||
	    a->actions != b->actions || one->head.operand_count != other->head.operand_count ||
	    one->head.meta.category == ZYDIS_CATEGORY_BITBYTE || one->head.avx.broadcast.mode ||
	    other->head.avx.broadcast.mode ||
	    (one->head.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && one->head.raw.evex.b))
		return false;
	return zydis_register(reg->reg.value) < XMM0
		       ? a->size >= 32
		       : zydis_register(reg->reg.value) < K0 && a->size >= 128 &&
				 !IS_AMONG(one->head.mnemonic, MNEMONIC(INSERTPS),
					   MNEMONIC(VINSERTPS));
}

static bool put_in_field(struct stencil *step, const ZydisDecodedOperand *operand, u8 field)
{
	bool is_byte = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		       ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR8;

	if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG) {
		step->reg = field;
		step->is_byte_reg = is_byte;
	} else if (operand->encoding == ZYDIS_OPERAND_ENCODING_NDSNDD) {
		step->vvvv = field;
	} else if (IS_AMONG(operand->encoding, ZYDIS_OPERAND_ENCODING_MODRM_RM,
			    ZYDIS_OPERAND_ENCODING_OPCODE)) {
		step->rm = field;
		step->is_byte_rm = is_byte;
		step->is_in_opcode = operand->encoding == ZYDIS_OPERAND_ENCODING_OPCODE;
		step->opcode &= step->is_in_opcode ? ~7 : ~0;
	} else {
		return operand->encoding == ZYDIS_OPERAND_ENCODING_NONE;
	}
	return true;
}

static u8 bytes_written(const struct reading *reading, const ZydisDecodedOperand *operand,
			bool merges)
{
	u8 bytes = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) / 8;

	if (!CLASS_OF(zydis_register(operand->reg.value)))
		return merges && (bytes < 4 ||
				  reading->decoded.head.meta.category != ZYDIS_CATEGORY_CMOV)
			       ? 8
			       : bytes;
	return reading->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY
		       ? reading->dialect->vector_bytes
		       : bytes;
}

static bool add_register(struct reading *reading, const ZydisDecodedOperand *operand)
{
	struct operation *operation = reading->operation;
	struct form *form = &reading->own->form;
	u8 reg = zydis_register(operand->reg.value), field = operation->input_count;
	bool is_memory = reading->is_apart && operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM;
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	bool merges = writes && !is_memory && (reading->source->merges & REG(reg));
	bool reads = merges || (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
				!reading->ignores_sources);
	bool is_fixed = operand->encoding == ZYDIS_OPERAND_ENCODING_NONE;
	struct operand_shape shape = { is_memory ? IN_MEMORY : reg, CLASS_OF(reg),
				       operand->size / 8 };

	if (reg >= K0 ||
	    (operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH) ||
	    field + reads > MOST_INPUTS || operation->output_count + writes > MOST_OUTPUTS ||
	    (merges && reading->ignores_sources))
		return false;
	if (reads) {
		form->fixed_inputs[field] = is_fixed ? reg : REG_NONE;
		operation->inputs[operation->input_count++] = shape;
	}
	if (writes) {
		form->fixed_outputs[operation->output_count] = is_fixed ? reg : REG_NONE;
		form->tied[operation->output_count] = reads ? (s8)field : NO_OPERAND;
		shape.bytes = bytes_written(reading, operand, merges);
		operation->outputs[operation->output_count] = shape;
		field = FIELD_OUTPUT + operation->output_count++;
	}
	return put_in_field(reading->own->steps, operand,
			    reading->ignores_sources ? FIELD_OUTPUT : field);
}

static u8 add_address_input(struct operation *operation, ZydisRegister reg)
{
	if (zydis_register(reg) == REG_NONE)
		return REG_NONE;
	operation->inputs[operation->input_count] =
		(struct operand_shape){ zydis_register(reg), 0, 8 };
	return operation->input_count++;
}

/* Its registers become the last inputs. */
static bool add_address(const struct insn *source, const struct stack_note *note,
			const ZydisDecodedOperand *operand, struct operation *operation)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	const struct fixup *fixup =
		source->fixup_count && !source->fixups->is_immediate ? source->fixups : NULL;
	struct memory_operand *address = &operation->own->address;

	if (operation->input_count + 2 > MOST_INPUTS || memory->type == ZYDIS_MEMOP_TYPE_VSIB ||
	    (memory->base == ZYDIS_REGISTER_RIP) !=
		    (fixup && x86_relocation_type(fixup->type)->is_relative))
		return false;
	address->base = note->names_stack ? REG_NONE : add_address_input(operation, memory->base);
	address->index = add_address_input(operation, memory->index);
	address->scale = MAX(memory->scale, 1);
	address->segment = memory->segment == ZYDIS_REGISTER_FS	  ? 1
			   : memory->segment == ZYDIS_REGISTER_GS ? 2
								  : 0;
	address->is_on_stack = note->names_stack;
	address->offset = note->names_stack ? note->position : memory->disp.value;
	if (fixup) {
		address->relocation = fixup->type;
		address->symbol = fixup->target;
		address->offset =
			fixup->addend +
			(memory->base == ZYDIS_REGISTER_RIP ? source->length - fixup->offset : 0);
	}
	return operation->own->has_address = true;
}

static bool add_operands(struct reading *reading)
{
	const struct decoded *decoded = &reading->decoded;
	const ZydisDecodedOperand *memory = NULL;
	struct operation *operation = reading->operation;

	for (int i = 0; i < decoded->head.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
			if (operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM)
				return false;
			memory = operand;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			   zydis_register(operand->reg.value) != REG_NONE &&
			   !zydis_is_absent_mask(decoded, operand) &&
			   !add_register(reading, operand)) {
			return false;
		}
	}
	if (!memory)
		return !(decoded->head.attributes & ZYDIS_ATTRIB_HAS_MODRM) ||
		       reading->own->steps->rm != FIELD_EMPTY;
	reading->own->steps->rm = FIELD_ADDRESS;
	operation->loads = memory->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
			   (memory->actions & ZYDIS_OPERAND_ACTION_MASK_READ);
	operation->stores = memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	return add_address(reading->source, reading->note, memory, operation);
}

/* What its memory form is like: whether there is a twin, and EVEX's unit for displacements. */
static void probe_memory_form(struct reading *reading)
{
	struct stencil *step = reading->own->steps;
	struct form *form = &reading->own->form;
	s8 input = (s8)(step->rm == FIELD_OUTPUT ? form->tied[0]
			: step->rm < MOST_INPUTS ? step->rm
						 : NO_OPERAND);
	struct decoded probe;

	if (step->rm == FIELD_EMPTY || step->is_in_opcode ||
	    !decode_stencil(step, &(struct memory_operand){ RAX, REG_NONE, .offset = 1 }, &probe) ||
	    !operand_in_rm(&probe))
		return;
	step->displacement_unit = operand_in_rm(&probe)->mem.disp.value;
	/* A legacy vector operand must be aligned, which no slot promises. */
	if (input != NO_OPERAND && !reading->own->relocation &&
	    has_twin(&reading->decoded, &probe) &&
	    (step->scheme != SCHEME_LEGACY || !reading->operation->inputs[input].class))
		form->foldable = input;
}

static void find_sum(struct operation *operation, const struct decoded *decoded)
{
	const struct memory_operand *address = &operation->own->address;
	const ZydisDecodedOperand *last =
		&decoded->operands[decoded->head.operand_count_visible - 1];
	bool has_immediate = last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	u64 immediate = has_immediate ? last->imm.value.u : 0, *factors = operation->factors;

	factors[0] = factors[1] = 1;
	switch (decoded->head.mnemonic) {
	case MNEMONIC(LEA):
		if (address->is_on_stack || address->relocation || !operation->input_count)
			return;
		factors[operation->input_count - 1] =
			address->index == REG_NONE ? 1 : address->scale;
		operation->constant = address->offset;
		break;
	case MNEMONIC(SUB):
	case MNEMONIC(ADD):
		if (decoded->head.mnemonic == MNEMONIC(SUB) && !has_immediate)
			return;
		operation->constant =
			decoded->head.mnemonic == MNEMONIC(ADD) ? immediate : -immediate;
		break;
	case MNEMONIC(INC):
	case MNEMONIC(DEC):
		operation->constant = decoded->head.mnemonic == MNEMONIC(INC) ? 1 : -1;
		break;
	case MNEMONIC(SHL):
	case MNEMONIC(IMUL):
		if (!has_immediate)
			return;
		factors[0] = decoded->head.mnemonic == MNEMONIC(IMUL)
				     ? immediate
				     : BIT(immediate % decoded->head.operand_width);
		break;
	default:
		return;
	}
	operation->algebra = ALGEBRA_SUM;
}

static bool is_whole_move(ZydisMnemonic mnemonic)
{
	return IS_AMONG(mnemonic, MNEMONIC(MOV), MNEMONIC(MOVAPS), MNEMONIC(MOVUPS),
			MNEMONIC(MOVAPD), MNEMONIC(MOVUPD), MNEMONIC(MOVDQA), MNEMONIC(MOVDQU),
			MNEMONIC(VMOVAPS), MNEMONIC(VMOVUPS), MNEMONIC(VMOVAPD), MNEMONIC(VMOVUPD),
			MNEMONIC(VMOVDQA), MNEMONIC(VMOVDQU), MNEMONIC(VMOVDQA32),
			MNEMONIC(VMOVDQA64), MNEMONIC(VMOVDQU8), MNEMONIC(VMOVDQU16),
			MNEMONIC(VMOVDQU32), MNEMONIC(VMOVDQU64));
}

static void find_algebra(const struct reading *reading)
{
	const struct decoded *decoded = &reading->decoded;
	struct operation *operation = reading->operation;
	ZydisMnemonic mnemonic = decoded->head.mnemonic;
	bool is_integer = operation->output_count == 1 && !operation->outputs->class &&
			  decoded->head.operand_width >= 32;

	if (operation->loads || operation->stores || reading->own->relocation)
		return;
	if (is_whole_move(mnemonic) && operation->input_count == 1 &&
	    operation->own->tied[0] == NO_OPERAND &&
	    operation->inputs->bytes == operation->outputs->bytes)
		operation->algebra = ALGEBRA_COPY;
	if (mnemonic == MNEMONIC(TEST) && operation->input_count == 2 &&
	    operation->inputs->bytes >= 4 && operation->inputs[0].reg == operation->inputs[1].reg)
		operation->algebra = ALGEBRA_TEST;
	if (!is_integer || operation->algebra)
		return;
	if (!operation->input_count &&
	    IS_AMONG(mnemonic, MNEMONIC(MOV), MNEMONIC(XOR), MNEMONIC(SUB))) {
		operation->algebra = ALGEBRA_CONSTANT;
		operation->constant = reading->ignores_sources
					      ? 0
					      : decoded->operands[1].imm.value.u &
							low_mask(decoded->head.operand_width);
		operation->outputs->bytes = operation->constant <= UINT32_MAX ? 4 : 8;
	} else if (operation->input_count == 2 &&
		   IS_AMONG(mnemonic, MNEMONIC(XOR), MNEMONIC(AND), MNEMONIC(ADC))) {
		operation->algebra = mnemonic == MNEMONIC(XOR)	 ? ALGEBRA_XOR
				     : mnemonic == MNEMONIC(AND) ? ALGEBRA_AND
								 : ALGEBRA_SUM_WITH_CARRY;
	} else if (mnemonic == MNEMONIC(ADC)) {
		operation->algebra = ALGEBRA_SUM_WITH_CARRY;
	} else if (IS_AMONG(mnemonic, MNEMONIC(NOT), MNEMONIC(ANDN))) {
		operation->algebra = mnemonic == MNEMONIC(NOT) ? ALGEBRA_NOT : ALGEBRA_AND_NOT;
	} else {
		find_sum(operation, decoded);
	}
	if (IS_AMONG(mnemonic, MNEMONIC(ADD), MNEMONIC(SUB), MNEMONIC(AND), MNEMONIC(OR),
		     MNEMONIC(XOR), MNEMONIC(INC), MNEMONIC(DEC), MNEMONIC(NEG)) &&
	    !reading->ignores_sources)
		operation->flags_described = regset_flags(REG(FLAG_ZERO) | REG(FLAG_SIGN));
}

static bool has_plain_fixups(const struct insn *insn)
{
	const struct fixup *fixup = insn->fixups;

	if (insn->fixup_count != 1)
		return !insn->fixup_count;
	/* Linkers relax this load into any register. */
	if (fixup->type == R_X86_64_REX_GOTPCRELX)
		return insn->opcode == MNEMONIC(MOV) && insn->operands[0].bits == 64 && insn->loads;
	return fixup->is_immediate
		       ? IS_AMONG(fixup->type, R_X86_64_32, R_X86_64_32S, R_X86_64_64,
				  R_X86_64_TPOFF32)
		       : IS_AMONG(fixup->type, R_X86_64_PC32, R_X86_64_32S, R_X86_64_GOTPCREL,
				  R_X86_64_TPOFF32, R_X86_64_DTPOFF32);
}

/* The survey fixes registers that the encoding leaves free, where something counts on them. */
static bool is_movable(const struct insn *insn, const struct stack_note *note)
{
	bool is_stack_operation = note->names_stack && (insn->writes & REG(RSP));
	struct insn bare;

	if (insn->flow != FLOW_NEXT || insn->is_opaque || insn->is_hook ||
	    !has_plain_fixups(insn) || !x86_decode(insn->bytes, insn->length, &bare))
		return false;
	if (is_stack_operation)
		return true;
	if (bare.barrier || (insn->barrier && !insn->rule_count) || insn->address.is_vague ||
	    (!insn_accesses_memory(insn) && !insn->writes) ||
	    IS_AMONG(insn->opcode, MNEMONIC(VZEROUPPER), MNEMONIC(VZEROALL)))
		return false;
	for (int i = 0; i < insn->use_count && !insn->address.is_in_got; i++)
		if (insn->uses[i].role & ~bare.uses[i].role & USE_FIXED)
			return false;
	return true;
}

static bool take_apart(struct reading *reading)
{
	struct stencil step = reading->own->steps[0];
	struct decoded with_memory = reading->decoded, *decoded = &reading->decoded;
	const ZydisDecodedOperand *memory = operand_in_rm(&with_memory);

	if (!memory || memory->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    reading->source->address.is_in_got)
		return false;
	step.rm = 0;
	for (int i = 0; i < decoded->head.operand_count_visible; i++)
		if (&with_memory.operands[i] != memory)
			put_in_field(&step, &with_memory.operands[i], 1);
	if (!decode_stencil(&step, NULL, decoded) || !has_twin(&with_memory, decoded))
		return false;
	for (int i = 0; i < decoded->head.operand_count; i++)
		if (&with_memory.operands[i] != memory)
			decoded->operands[i] = with_memory.operands[i];
	return true;
}

static bool read_operation(struct reading *reading)
{
	const struct insn *insn = reading->source;
	struct operation *operation = reading->operation;
	struct x86_form *own = reading->own;

	if (!decode_plainly(insn, reading->note, &reading->decoded) ||
	    !read_encoding(&reading->decoded.head, own->steps))
		return false;
	reading->ignores_sources = zydis_ignores_sources(&reading->decoded);
	if ((reading->is_apart && !take_apart(reading)) || !add_operands(reading))
		return false;
	if (insn->fixup_count && insn->fixups->is_immediate) {
		own->relocation = insn->fixups->type;
		own->symbol = insn->fixups->target;
		own->steps->immediate = insn->fixups->addend;
	}
	own->step_count = 1;
	own->form.output_count = operation->output_count;
	own->form.clobbers_flags = operation->flags_written;
	own->form.allowed |= own->steps->scheme == SCHEME_EVEX ? HIGH_VECTORS : 0;
	probe_memory_form(reading);
	find_algebra(reading);
	return true;
}

static bool describe(struct reading reading)
{
	const struct insn *insn = reading.source;

	if (!is_movable(insn, reading.note))
		return false;
	reading.own = x86_form_create(NULL, 0);
	*reading.operation = (struct operation){
		.flags_read = regset_flags(insn->reads),
		.flags_written = regset_flags(insn->writes),
		.flags_merged = regset_flags(insn->merges),
		.may_fault = IS_AMONG(insn->opcode, MNEMONIC(DIV), MNEMONIC(IDIV)),
		.source = insn,
		.own = &reading.own->form,
	};
	if (read_operation(&reading))
		return true;
	free(reading.own);
	return false;
}

bool operation_describe(const struct insn *insn, const struct stack_note *note,
			const struct dialect *dialect, struct operation *operation)
{
	return describe((struct reading){ insn, note, dialect, .operation = operation });
}

bool operation_describe_apart(const struct insn *insn, const struct stack_note *note,
			      const struct dialect *dialect, struct operation *operation)
{
	return describe(
		(struct reading){ insn, note, dialect, .operation = operation, .is_apart = true });
}

bool operation_describe_load(const struct operation *user, const struct stack_note *note,
			     const struct dialect *dialect, struct operation *load)
{
	const struct operand_shape *shape = user->inputs;
	struct x86_form *own;
	struct decoded decoded;

	while (shape < user->inputs + user->input_count && shape->reg != IN_MEMORY)
		shape++;
	if (user->outputs[0].reg == IN_MEMORY || user->outputs[1].reg == IN_MEMORY ||
	    (user->algebra != ALGEBRA_COPY && user->own->foldable != shape - user->inputs) ||
	    !decode_plainly(user->source, note, &decoded))
		return false;
	own = x86_form_create(NULL, 1);
	own->step_count = 1;
	own->steps[0] = stencil_for_move(dialect, shape->class, dialect->registers & HIGH_VECTORS,
					 shape->bytes, false);
	own->steps->reg = FIELD_OUTPUT;
	own->steps->rm = FIELD_ADDRESS;
	own->form.allowed |= own->steps->scheme == SCHEME_EVEX ? HIGH_VECTORS : 0;
	*load = (struct operation){ ALGEBRA_LOAD,  .output_count = 1,	   .outputs = { *shape },
				    .loads = true, .source = user->source, .own = &own->form };
	if (add_address(user->source, note, operand_in_rm(&decoded), load))
		return true;
	free(own);
	return false;
}

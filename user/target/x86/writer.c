// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/writer.h"

#include "target/plain.h"
#include "target/x86/encode.h"
#include "target/x86/stencil.h"
#include "target/x86/zydis.h"

#define SHORT_JUMP 0xeb
#define SHORT_CONDITIONAL 0x70
#define LONG_CONDITIONAL 0x80
#define MOVE_ALIGNED 0x28
#define PUSH 0x50
#define POP 0x58

static void relocate_immediate(struct code *code, const struct x86_form *form)
{
	size_t bytes = form->steps->immediate_bytes, offset = code->bytes.size - bytes;

	memset(code->bytes.bytes + offset, 0, bytes);
	*vec_add(&code->relocations) = (struct relocation){ offset, form->relocation, form->symbol,
							    form->steps->immediate };
}

void write_form(struct code *code, const struct form *form, const struct assignment *assignment)
{
	const struct x86_form *own = x86_form_of(form);
	u8 fields[FIELD_ADDRESS];

	memcpy(fields, assignment->inputs, MOST_INPUTS);
	memcpy(fields + FIELD_OUTPUT, assignment->outputs, MOST_OUTPUTS);
	for (size_t i = 0; i < own->step_count; i++) {
		bool has_memory =
			own->steps[i].rm == FIELD_ADDRESS || (!i && assignment->is_folded);

		stencil_write(code, &own->steps[i], fields,
			      has_memory ? &assignment->memory : NULL);
	}
	if (own->relocation)
		relocate_immediate(code, own);
}

void write_move(struct code *code, const struct dialect *dialect, u8 to, u8 from, u8 bytes)
{
	bool is_mixed = (to >= XMM0) != (from >= XMM0);
	struct stencil step =
		stencil_for_move(dialect, to >= XMM0 || is_mixed, MAX(to, from) >= XMM16,
				 is_mixed ? 16 : bytes, false);

	if (is_mixed) {
		step.prefix = PREFIX_66;
		step.opcode = to >= XMM0 ? 0x6e : 0x7e;
		step.is_wide = bytes == 8;
		stencil_write(code, &step, (u8[]){ MAX(to, from), MIN(to, from) }, NULL);
		return;
	}
	step.opcode = to >= XMM0 ? MOVE_ALIGNED : step.opcode;
	stencil_write(code, &step, (u8[]){ to, from }, NULL);
}

void write_load(struct code *code, const struct dialect *dialect, u8 to,
		const struct memory_operand *from, u8 bytes)
{
	struct stencil step = stencil_for_move(dialect, to >= XMM0, to >= XMM16, bytes, false);

	stencil_write(code, &step, &to, from);
}

void write_store(struct code *code, const struct dialect *dialect, const struct memory_operand *to,
		 u8 from, u8 bytes)
{
	struct stencil step = stencil_for_move(dialect, from >= XMM0, from >= XMM16, bytes, true);

	stencil_write(code, &step, &from, to);
}

/* test %esp, %esp waits for nothing that a loop computes. */
void write_carries_clear(struct code *code)
{
	buffer_append(&code->bytes, (u8[]){ 0x85, 0xe4 }, 2);
}

void write_padding(struct code *code, size_t bytes)
{
	x86_fill_nops(buffer_extend(&code->bytes, bytes), bytes);
}

void write_trap(struct code *code)
{
	*buffer_extend(&code->bytes, 1) = X86_TRAP;
}

bool branch_is_plain(const struct insn *branch)
{
	const u8 *bytes = branch->bytes;

	return bytes[0] == SHORT_JUMP || bytes[0] == X86_JUMP ||
	       (bytes[0] & 0xf0) == SHORT_CONDITIONAL ||
	       (bytes[0] == 0x0f && (bytes[1] & 0xf0) == LONG_CONDITIONAL);
}

bool branch_reaches(s64 distance_from_end)
{
	return distance_from_end == (s8)distance_from_end;
}

void write_branch(struct code *code, const struct insn *branch, bool is_inverted, bool is_long,
		  u32 target)
{
	u8 condition = branch_condition(branch) ^ is_inverted, bytes[6], *at = bytes;
	size_t size = is_long ? sizeof(s32) : 1;

	if (branch->flow == FLOW_JUMP) {
		*at++ = is_long ? X86_JUMP : SHORT_JUMP;
	} else {
		if (is_long)
			*at++ = 0x0f;
		*at++ = (is_long ? LONG_CONDITIONAL : SHORT_CONDITIONAL) | condition;
	}
	store_integer(at, size, target - (code->bytes.size + (at - bytes) + size));
	buffer_append(&code->bytes, bytes, at - bytes + size);
}

void write_verbatim(struct code *code, const struct insn *insn)
{
	const struct fixup *fixup = insn->fixups;
	u64 start = code->bytes.size;

	if (insn->bytes[0] == SHORT_JUMP) {
		buffer_append(&code->bytes, (u8[X86_JUMP_LENGTH]){ X86_JUMP }, X86_JUMP_LENGTH);
		*vec_add(&code->relocations) =
			(struct relocation){ start + 1, R_X86_64_PC32, fixup->target,
					     fixup->addend - 3 };
		return;
	}
	buffer_append(&code->bytes, insn->bytes, insn->length);
	for (; fixup < insn->fixups + insn->fixup_count; fixup++)
		*vec_add(&code->relocations) =
			(struct relocation){ start + fixup->offset, fixup->type, fixup->target,
					     fixup->addend };
}

bool write_verbatim_at(struct code *code, const struct insn *insn, const struct memory_operand *at)
{
	ZydisEncoderRequest request;
	struct decoded decoded;
	u8 bytes[INSN_MAX_LENGTH];
	ZyanUSize length = sizeof(bytes);
	int operands = 0;

	if (insn->fixup_count || !zydis_decode(insn->bytes, insn->length, &decoded) ||
	    ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &decoded.head, decoded.operands, decoded.head.operand_count_visible, &request)))
		return false;
	if (insn->is_sum && insn->opcode == MNEMONIC(MOV)) {
		request.mnemonic = MNEMONIC(LEA);
		request.operands[1] =
			(ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_MEMORY, .mem.size = STACK_WORD };
	}
	for (int i = 0; i < request.operand_count; i++) {
		if (request.operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		request.operands[i].mem.base = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, at->base);
		request.operands[i].mem.displacement = at->offset;
		operands++;
	}
	if (operands != 1 || ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, bytes, &length)))
		return false;
	buffer_append(&code->bytes, bytes, length);
	return true;
}

static void add_rule(struct code *code, const struct frame_shape *shape, enum cfi_kind kind, u8 reg,
		     s64 value)
{
	if (shape->has_rules)
		*vec_add(&code->rules) = (struct cfi){ code->bytes.size, kind,
						       x86_register_to_dwarf(reg), .value = value };
}

/* `depth` is the stack pointer's distance below the return address. */
static void note_depth(struct code *code, const struct frame_shape *shape, s64 depth)
{
	if (shape->frame_pointer == REG_NONE)
		add_rule(code, shape, CFI_CFA_OFFSET, RSP, depth + STACK_WORD);
}

static void write_stack_operation(struct code *code, u8 opcode, u8 reg)
{
	struct stencil step = legacy_stencil(opcode, false, FIELD_EMPTY, 0);

	step.is_in_opcode = true;
	stencil_write(code, &step, &reg, NULL);
}

static void write_stack_arithmetic(struct code *code, u8 digit, s64 value)
{
	struct stencil step =
		legacy_stencil(value == (s8)value ? 0x83 : 0x81, true, FIELD_EMPTY, 0);

	step.digit = digit;
	step.immediate = value;
	step.immediate_bytes = value == (s8)value ? 1 : sizeof(s32);
	stencil_write(code, &step, (u8[]){ RSP }, NULL);
}

static void set_stack_pointer(struct code *code, u8 base, s64 offset)
{
	struct stencil step = legacy_stencil(0x8d, true, 0, FIELD_ADDRESS);

	stencil_write(code, &step, (u8[]){ RSP },
		      &(struct memory_operand){ base, REG_NONE, .offset = offset });
}

static s64 depth_of_saves(const struct frame_shape *shape)
{
	return STACK_WORD * (s64)(regset_count(shape->saves) + (shape->frame_pointer != REG_NONE));
}

enum {
	DIGIT_ADD = 0,
	DIGIT_AND = 4,
	DIGIT_SUB = 5
};

void write_prologue(struct code *code, const struct frame_shape *shape)
{
	s64 depth = 0;

	if (shape->frame_pointer != REG_NONE) {
		write_stack_operation(code, PUSH, RBP);
		depth += STACK_WORD;
		add_rule(code, shape, CFI_CFA_OFFSET, RSP, depth + STACK_WORD);
		add_rule(code, shape, CFI_SAVED, RBP, -depth - STACK_WORD);
		buffer_append(&code->bytes, (u8[]){ 0x48, 0x89, 0xe5 }, 3);
		add_rule(code, shape, CFI_CFA_REGISTER, RBP, 0);
	}
	regset_for_each(reg, shape->saves) {
		write_stack_operation(code, PUSH, reg);
		note_depth(code, shape, depth += STACK_WORD);
		add_rule(code, shape, CFI_SAVED, reg, -depth - STACK_WORD);
	}
	if (shape->alignment)
		write_stack_arithmetic(code, DIGIT_AND, -(s64)shape->alignment);
	if (!shape->size)
		return;
	write_stack_arithmetic(code, DIGIT_SUB, shape->size);
	note_depth(code, shape, depth + shape->size);
}

static bool is_empty(const struct frame_shape *shape)
{
	return !depth_of_saves(shape) && !shape->size;
}

void write_epilogue(struct code *code, const struct frame_shape *shape)
{
	s64 depth = depth_of_saves(shape);

	if (is_empty(shape))
		return;
	add_rule(code, shape, CFI_REMEMBER, RSP, 0);
	if (shape->alignment) {
		set_stack_pointer(code, RBP, -depth - FRAME_POINTER_POSITION);
	} else if (shape->size) {
		write_stack_arithmetic(code, DIGIT_ADD, shape->size);
		note_depth(code, shape, depth);
	}
	for (u8 reg = R15; reg > RAX; reg--) {
		if (!(shape->saves & REG(reg)))
			continue;
		write_stack_operation(code, POP, reg);
		note_depth(code, shape, depth -= STACK_WORD);
		add_rule(code, shape, CFI_RESTORED, reg, 0);
	}
	if (shape->frame_pointer == REG_NONE)
		return;
	write_stack_operation(code, POP, RBP);
	add_rule(code, shape, CFI_CFA, RSP, STACK_WORD);
	add_rule(code, shape, CFI_RESTORED, RBP, 0);
}

void write_after_exit(struct code *code, const struct frame_shape *shape)
{
	if (!is_empty(shape))
		add_rule(code, shape, CFI_RECALL, RSP, 0);
}

void write_stack_step(struct code *code, const struct frame_shape *shape, s32 before, s32 after)
{
	if (before == after)
		return;
	set_stack_pointer(code, RSP, after - before);
	note_depth(code, shape, depth_of_saves(shape) + shape->size - after);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/stencil.h"

#include "target/x86/relocation.h"

#define REX 0x40
#define NEEDS_SIB 4
#define NO_BASE 5

/* The parts of register numbers that do not fit the ModRM byte. */
struct extension {
	u8 reg, vvvv; /* whole numbers */
	bool x, b;
};

struct x86_form *x86_form_create(const char *rule, u8 output_count)
{
	struct x86_form *made = xcalloc(1, sizeof(*made));

	made->form =
		(struct form){ rule, .output_count = output_count,
			       .tied = { NO_OPERAND, NO_OPERAND },
			       .allowed = GENERAL_REGISTERS | LOW_VECTORS, .foldable = NO_OPERAND };
	memset(made->form.fixed_inputs, REG_NONE, sizeof(made->form.fixed_inputs));
	memset(made->form.fixed_outputs, REG_NONE, sizeof(made->form.fixed_outputs));
	return made;
}

static u8 number_of(u8 reg)
{
	return reg >= XMM0 ? reg - XMM0 : reg;
}

static u8 *put_legacy(u8 *at, const struct stencil *step, struct extension high, bool needs_rex)
{
	static const u8 prefixes[] = { 0, 0x66, 0xf3, 0xf2 };
	u8 rex = step->is_wide << 3 | (high.reg >> 3) << 2 | high.x << 1 | high.b;

	if (step->is_word)
		*at++ = 0x66;
	if (step->prefix)
		*at++ = prefixes[step->prefix];
	if (rex || needs_rex)
		*at++ = REX | rex;
	if (step->map)
		*at++ = 0x0f;
	if (step->map > MAP_0F)
		*at++ = step->map == MAP_0F38 ? 0x38 : 0x3a;
	return at;
}

static u8 *put_vector(u8 *at, const struct stencil *step, struct extension high)
{
	u8 rxb = !(high.reg & 8) << 7 | !high.x << 6 | !high.b << 5;
	u8 tail = (~high.vvvv & 15) << 3 | step->prefix;

	if (step->scheme == SCHEME_EVEX) {
		*at++ = 0x62;
		*at++ = rxb | !(high.reg & 16) << 4 | step->map;
		*at++ = step->is_wide << 7 | tail | 4;
		*at++ = step->vector_length << 5 | step->evex_b << 4 | !(high.vvvv & 16) << 3;
	} else if (step->map == MAP_0F && !step->is_wide && !high.x && !high.b) {
		*at++ = 0xc5;
		*at++ = (rxb & 0x80) | tail | step->vector_length << 2;
	} else {
		*at++ = 0xc4;
		*at++ = rxb | step->map;
		*at++ = step->is_wide << 7 | tail | step->vector_length << 2;
	}
	return at;
}

/* Returns where it ends. A relocation's field is the last four bytes. */
static u8 *put_address(u8 *at, u8 reg, const struct memory_operand *memory, s64 unit)
{
	s64 offset = memory->relocation ? 0 : memory->offset;
	bool has_base = memory->base != REG_NONE, has_index = memory->index != REG_NONE;
	bool is_short = unit == 1 ? offset == (s8)offset
				  : offset % unit == 0 && offset / unit == (s8)(offset / unit);
	u8 base = has_base ? memory->base & 7 : NO_BASE, mode = 2;

	if (!has_base || (!offset && !memory->relocation && base != NO_BASE))
		mode = 0;
	else if (is_short && !memory->relocation)
		mode = 1;
	if (memory->relocation && x86_relocation_type(memory->relocation)->is_relative) {
		*at++ = reg << 3 | NO_BASE;
	} else if (has_index || !has_base || base == NEEDS_SIB) {
		*at++ = mode << 6 | reg << 3 | NEEDS_SIB;
		*at++ = has_index ? __builtin_ctz(memory->scale) << 6 | (memory->index & 7) << 3 |
					    base
				  : NEEDS_SIB << 3 | base;
	} else {
		*at++ = mode << 6 | reg << 3 | base;
	}
	if (mode == 1)
		*at++ = unit == 1 ? offset : offset / unit;
	else if (mode == 2 || !has_base)
		at = mempcpy(at, &(s32){ (s32)offset }, sizeof(s32));
	return at;
}

static void add_relocation(struct code *code, const struct memory_operand *memory, u64 offset,
			   size_t bytes_after)
{
	bool is_relative = x86_relocation_type(memory->relocation)->is_relative;

	*vec_add(&code->relocations) =
		(struct relocation){ offset, memory->relocation, memory->symbol,
				     memory->offset -
					     (is_relative ? (s64)(sizeof(s32) + bytes_after) : 0) };
}

void stencil_write(struct code *code, const struct stencil *step, const u8 *fields,
		   const struct memory_operand *memory)
{
	struct buffer *bytes = &code->bytes;
	u8 rm = memory || step->rm == FIELD_EMPTY ? 0 : number_of(fields[step->rm]), *start, *at;
	struct extension high = { step->reg == FIELD_EMPTY ? step->digit
							   : number_of(fields[step->reg]),
				  step->vvvv == FIELD_EMPTY ? 0 : number_of(fields[step->vvvv]),
				  memory ? memory->index != REG_NONE && memory->index & 8 : rm & 16,
				  memory ? memory->base != REG_NONE && memory->base & 8 : rm & 8 };

	/* There is room for any instruction, and for a whole word in place of its immediate. */
	if (bytes->room < bytes->size + 2 * INSN_MAX_LENGTH)
		bytes->bytes =
			vec_grow(bytes->bytes, &bytes->room, bytes->size + 2 * INSN_MAX_LENGTH, 1);
	at = start = bytes->bytes + bytes->size;
	if (memory && memory->segment)
		*at++ = 0x63 + memory->segment;
	if (step->scheme == SCHEME_LEGACY)
		at = put_legacy(at, step, high,
				(step->is_byte_reg && high.reg >= RSP) ||
					(step->is_byte_rm && rm >= RSP));
	else
		at = put_vector(at, step, high);
	*at++ = step->opcode | (step->is_in_opcode ? rm & 7 : 0);
	if (memory)
		at = put_address(at, high.reg & 7, memory, MAX(step->displacement_unit, 1));
	else if (step->rm != FIELD_EMPTY && !step->is_in_opcode)
		*at++ = 0xc0 | (high.reg & 7) << 3 | (rm & 7);
	if (memory && memory->relocation)
		add_relocation(code, memory, at - bytes->bytes - sizeof(s32),
			       step->immediate_bytes);
	memcpy(at, &step->immediate, sizeof(step->immediate));
	at += step->immediate_bytes;
	*at = 0;
	bytes->size += at - start;
}

struct stencil stencil_for_move(const struct dialect *dialect, bool is_vector, bool needs_evex,
				u8 bytes, bool stores)
{
	struct stencil step = legacy_stencil(stores ? 0x89 : 0x8b, bytes == 8, 0, 1);

	if (!is_vector)
		return step;
	step.map = MAP_0F;
	step.opcode = stores ? 0x11 : 0x10;
	step.vector_length = bytes / 32;
	step.scheme = needs_evex || bytes == 64		? SCHEME_EVEX
		      : dialect->features & FEATURE_AVX ? SCHEME_VEX
							: SCHEME_LEGACY;
	step.displacement_unit = step.scheme == SCHEME_EVEX ? bytes : 1;
	return step;
}

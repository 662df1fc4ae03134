// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/specimen.h"

#define WIDEST_BYTES 64
/* r13 needs a displacement, which would slow a sum down. k0 is no mask. */
#define USABLE                                                \
	((GENERAL_REGISTERS | LOW_VECTORS | MASK_REGISTERS) & \
	 ~(REG(RSP) | REG(R13) | REG(K0) | REG(ADDRESS_REGISTER) | REG(SPARE_REGISTER)))

static ZydisRegister part_of(u8 reg, ZydisRegisterClass class)
{
	/* Zydis numbers ah to bh between bl and spl. */
	if (class == ZYDIS_REGCLASS_GPR8 && reg >= RSP)
		return ZydisRegisterEncode(class, reg + 4);
	return ZydisRegisterEncode(class, reg - (reg >= K0 ? K0 : reg >= XMM0 ? XMM0 : 0));
}

static bool encode(const ZydisEncoderRequest *request, struct buffer *code)
{
	u8 bytes[INSN_MAX_LENGTH];
	ZyanUSize length = sizeof(bytes);

	if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(request, bytes, &length)))
		return false;
	buffer_append(code, bytes, length);
	return true;
}

static void add_port(struct specimen *specimen, struct port port)
{
	for (struct port *known = specimen->ports; known < specimen->ports + specimen->port_count;
	     known++) {
		if (port.is_fixed && known->is_fixed && known->reg == port.reg) {
			known->reads |= port.reads;
			known->writes |= port.writes;
			return;
		}
	}
	specimen->ports[specimen->port_count++] = port;
}

static const char *read_register(const struct insn *insn, u8 index, struct specimen *specimen)
{
	const ZydisDecodedOperand *operand = &specimen->decoded.operands[index];
	struct port port = { zydis_register(operand->reg.value), index,
			     operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
			     operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
			     operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT };

	if (zydis_is_absent_mask(&specimen->decoded, operand))
		return NULL;
	if (port.reg == REG_NONE)
		return operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN ||
				       specimen->decoded.head.meta.isa_ext == ZYDIS_ISA_EXT_X87
			       ? "it uses other than general, vector and mask registers"
			       : NULL;
	if (port.is_fixed && !(REG(port.reg) & USABLE))
		return "it uses the stack";
	port.reads |= port.writes && !insn->is_opaque && (insn->merges & REG(port.reg));
	add_port(specimen, port);
	return NULL;
}

static const char *read_memory(u8 index, struct specimen *specimen)
{
	const ZydisDecodedOperand *operand = &specimen->decoded.operands[index];

	if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT)
		return "it moves through memory by itself";
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_MEM) {
		specimen->loads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
		specimen->stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
		return NULL;
	}
	if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
		return "it has more than one address";
	if (zydis_register(operand->mem.base) != REG_NONE)
		add_port(specimen, (struct port){ RAX, index, .reads = true });
	if (operand->mem.index)
		add_port(specimen, (struct port){ RAX, index, .reads = true, .is_index = true });
	return NULL;
}

static void assign_registers(struct specimen *specimen)
{
	struct port *end = specimen->ports + specimen->port_count;

	specimen->free = USABLE;
	for (const struct port *port = specimen->ports; port < end; port++)
		if (port->is_fixed)
			specimen->free &= ~REG(port->reg);
	for (struct port *port = specimen->ports; port < end; port++) {
		if (!port->is_fixed)
			port->reg = regset_first(specimen->free & register_class(port->reg));
		specimen->free &= ~REG(port->reg);
	}
}

const char *specimen_read(const struct insn *insn, struct specimen *specimen)
{
	const struct decoded *decoded = &specimen->decoded;
	const char *refusal = NULL;

	*specimen = (struct specimen){ 0 };
	if (insn->is_undecoded || !zydis_decode(insn->bytes, insn->length, &specimen->decoded))
		return "it is no instruction";
	if (insn->flow != FLOW_NEXT)
		return "it does not go on to the next instruction";
	for (u8 i = 0; i < decoded->head.operand_count && !refusal; i++) {
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			refusal = read_register(insn, i, specimen);
		else if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			refusal = read_memory(i, specimen);
	}
	specimen->writes_carry = !insn->is_opaque && (insn->writes & REG(FLAG_CARRY));
	specimen->chains_flags = !insn->is_opaque && (insn->reads & insn->writes & ALL_FLAGS);
	assign_registers(specimen);
	return refusal;
}

bool specimen_write(const struct specimen *specimen, s32 offset, struct buffer *code)
{
	const struct decoded *decoded = &specimen->decoded;
	ZydisEncoderRequest request;

	if (ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
		    &decoded->head, decoded->operands, decoded->head.operand_count_visible,
		    &request)))
		return false;
	for (int i = 0; i < request.operand_count; i++) {
		ZydisEncoderOperand *operand = &request.operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    decoded->operands[i].mem.type != ZYDIS_MEMOP_TYPE_MEM)
			continue;
		operand->mem.base = part_of(ADDRESS_REGISTER, ZYDIS_REGCLASS_GPR64);
		operand->mem.index = ZYDIS_REGISTER_NONE;
		operand->mem.scale = 0;
		operand->mem.displacement = offset;
		request.prefixes &= ~ZYDIS_ATTRIB_HAS_SEGMENT;
		request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_NONE;
	}
	for (size_t i = 0; i < specimen->port_count; i++) {
		const struct port *port = &specimen->ports[i];
		ZydisEncoderOperand *operand;
		ZydisRegister *field;

		if (port->is_fixed)
			continue;
		operand = &request.operands[port->operand];
		field = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? &operand->reg.value
			: port->is_index			     ? &operand->mem.index
								     : &operand->mem.base;
		*field = part_of(port->reg, ZydisRegisterGetClass(*field));
	}
	return encode(&request, code);
}

static ZydisEncoderOperand in_register(u8 reg, ZydisRegisterClass class)
{
	return (ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_REGISTER,
				      .reg.value = part_of(reg, class) };
}

static ZydisEncoderOperand in_memory(s32 offset, u16 size)
{
	return (ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_MEMORY,
				      .mem = { part_of(ADDRESS_REGISTER, ZYDIS_REGCLASS_GPR64),
					       .displacement = offset, .size = size } };
}

static ZydisEncoderOperand constant(u64 value)
{
	return (ZydisEncoderOperand){ ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm.u = value };
}

/* An operand that is all zeros is left out. */
static void put(struct buffer *code, ZydisMnemonic mnemonic, ZydisEncoderOperand first,
		ZydisEncoderOperand second)
{
	ZydisEncoderRequest request = { .machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
					.mnemonic = mnemonic };

	request.operands[request.operand_count++] = first;
	/* An encoding that only EVEX has must be given its mask, even if that is none. */
	if (ZydisRegisterGetClass(first.reg.value) == ZYDIS_REGCLASS_ZMM)
		request.operands[request.operand_count++] = in_register(K0, ZYDIS_REGCLASS_MASK);
	if (second.type)
		request.operands[request.operand_count++] = second;
	if (!encode(&request, code))
		abort();
}

static bool is_legacy(const struct specimen *specimen)
{
	return specimen->decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
}

/* Eight bytes of ones, as its last input takes them. No chain makes those denormal. */
static u64 ones_for(const struct decoded *decoded)
{
	ZydisElementType type = ZYDIS_ELEMENT_TYPE_INVALID;

	for (int i = 0; i < decoded->head.operand_count_visible; i++)
		if (decoded->operands[i].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			type = decoded->operands[i].element_type;
	switch (type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT16:
		return 0x3c003c003c003c00;
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return 0x3f8000003f800000;
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return 0x3ff0000000000000;
	default:
		return 1;
	}
}

/* The widest that it names. A wider load would leave upper halves for it to merge. */
static ZydisRegisterClass vector_class(const struct decoded *decoded)
{
	ZydisRegisterClass widest = ZYDIS_REGCLASS_XMM;

	for (int i = 0; i < decoded->head.operand_count_visible; i++) {
		ZydisRegisterClass class =
			decoded->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER
				? ZydisRegisterGetClass(decoded->operands[i].reg.value)
				: ZYDIS_REGCLASS_INVALID;

		if (IS_AMONG(class, ZYDIS_REGCLASS_YMM, ZYDIS_REGCLASS_ZMM))
			widest = MAX(widest, class);
	}
	return widest;
}

/* The upper half of a dividend must be less than the divisor. */
void specimen_write_reset(const struct port *port, struct buffer *code)
{
	put(code, MNEMONIC(MOV), in_register(port->reg, ZYDIS_REGCLASS_GPR32),
	    constant(!(port->is_fixed && port->reg == RDX)));
}

void specimen_write_setup(const struct specimen *specimen, struct buffer *code)
{
	ZydisEncoderOperand spare = in_register(SPARE_REGISTER, ZYDIS_REGCLASS_GPR64);
	ZydisRegisterClass class = vector_class(&specimen->decoded);
	u16 size = ZydisRegisterClassGetWidth(ZYDIS_MACHINE_MODE_LONG_64, class) / 8;
	regset classes = 0;

	put(code, MNEMONIC(MOV), spare, constant(ones_for(&specimen->decoded)));
	for (s32 offset = 0; offset < WIDEST_BYTES; offset += sizeof(u64))
		put(code, MNEMONIC(MOV), in_memory(offset, sizeof(u64)), spare);
	for (size_t i = 0; i < specimen->port_count; i++)
		classes |= register_class(specimen->ports[i].reg);
	regset_for_each(reg, classes & USABLE) {
		if (reg < XMM0)
			specimen_write_reset(&(struct port){ reg }, code);
		else if (reg < K0)
			put(code, is_legacy(specimen) ? MNEMONIC(MOVUPS) : MNEMONIC(VMOVUPS),
			    in_register(reg, class), in_memory(0, size));
	}
	for (size_t i = 0; i < specimen->port_count; i++)
		if (specimen->ports[i].is_fixed && specimen->ports[i].reg < XMM0)
			specimen_write_reset(&specimen->ports[i], code);
	put(code, MNEMONIC(MOV), spare, constant(UINT16_MAX));
	regset_for_each(reg, classes & USABLE & MASK_REGISTERS)
		specimen_write_transfer(specimen, reg, SPARE_REGISTER, code);
}

void specimen_write_transfer(const struct specimen *specimen, u8 to, u8 from, struct buffer *code)
{
	bool is_mask = MAX(to, from) >= K0;
	ZydisRegisterClass general = is_mask ? ZYDIS_REGCLASS_GPR32 : ZYDIS_REGCLASS_GPR64;
	ZydisRegisterClass other = is_mask ? ZYDIS_REGCLASS_MASK : ZYDIS_REGCLASS_XMM;

	put(code,
	    is_mask		  ? MNEMONIC(KMOVW)
	    : is_legacy(specimen) ? MNEMONIC(MOVQ)
				  : MNEMONIC(VMOVQ),
	    in_register(to, to < XMM0 ? general : other),
	    in_register(from, from < XMM0 ? general : other));
}

void specimen_write_xor(u8 to, u8 from, struct buffer *code)
{
	put(code, MNEMONIC(XOR), in_register(to, ZYDIS_REGCLASS_GPR64),
	    in_register(from, ZYDIS_REGCLASS_GPR64));
}

void specimen_write_carry(u8 to, struct buffer *code)
{
	put(code, MNEMONIC(SETB), in_register(to, ZYDIS_REGCLASS_GPR8), (ZydisEncoderOperand){ 0 });
}

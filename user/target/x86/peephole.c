// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules. To add one, write its function and give it a line in the table at the end. */
#include "target/x86/peephole.h"

#include "target/x86/decode.h"
#include "target/x86/encode.h"
#include "target/x86/peephole_site.h"

#define LONGEST_NOP 9
#define RESULT_FLAGS (REG(FLAG_ZERO) | REG(FLAG_SIGN) | REG(FLAG_PARITY))

/* `result` = `base` + `index` * `scale` + `offset`, in 32 or 64 bits. */
struct sum {
	u8 result, base, index, scale;
	s64 offset;
};

/* Whether it is `mnemonic` with a whole general register as its result. */
static bool is_integer(const struct insn *insn, ZydisMnemonic mnemonic)
{
	return insn->opcode == mnemonic && insn->operands[0].reg < XMM0 &&
	       insn->operands[0].bits >= 32 && !insn->address.is_vague;
}

static bool is_copy(const struct insn *insn)
{
	return is_integer(insn, MNEMONIC(MOV)) && insn->operands[1].reg < XMM0;
}

/* Reads add, sub, inc and dec. */
static bool read_addition(const struct insn *insn, struct sum *sum)
{
	const struct operand *source = &insn->operands[1];
	bool is_constant = source->kind == OPERAND_IMMEDIATE;
	s64 constant = (s32)source->immediate;

	*sum = (struct sum){ insn->operands[0].reg, insn->operands[0].reg, REG_NONE, 1 };
	if (is_integer(insn, MNEMONIC(ADD)) && !is_constant)
		return (sum->index = source->reg) != REG_NONE;
	if (is_integer(insn, MNEMONIC(ADD)) || (is_integer(insn, MNEMONIC(SUB)) && is_constant))
		sum->offset = insn->opcode == MNEMONIC(ADD) ? constant : -constant;
	else if (is_integer(insn, MNEMONIC(INC)) || is_integer(insn, MNEMONIC(DEC)))
		sum->offset = insn->opcode == MNEMONIC(INC) ? 1 : -1;
	else
		return false;
	return sum->offset == (s32)sum->offset;
}

static bool read_lea(const struct site *site, struct sum *sum)
{
	const struct address *address = &site->insn->address;

	*sum = (struct sum){ site->insn->operands[0].reg, address->base, address->index,
			     address->scale, address->offset };
	return is_integer(site->insn, MNEMONIC(LEA));
}

static void make_lea(struct site *site, struct sum sum)
{
	site_make(site, LEA, site_register(site, sum.result),
		  site_sum(sum.base, sum.index, sum.scale, sum.offset));
}

static bool add_to_lea(struct site *site)
{
	struct sum sum;

	if (!read_addition(site->insn, &sum))
		return false;
	make_lea(site, sum);
	return site_commit(site, NULL);
}

static bool lea_to_add(struct site *site)
{
	struct sum sum;

	if (!read_lea(site, &sum))
		return false;
	if (sum.index == sum.result && sum.scale == 1)
		SWAP(sum.base, sum.index);
	if (sum.base != sum.result || (sum.index != REG_NONE && (sum.offset || sum.scale != 1)))
		return false;
	site_make(site, ADD, site_register(site, sum.result),
		  sum.index == REG_NONE ? site_constant(sum.offset)
					: site_register(site, sum.index));
	return site_commit(site, NULL);
}

/* With three parts, lea is slower than two instructions on many cores. */
static bool split_lea(struct site *site)
{
	struct sum sum;

	if (!read_lea(site, &sum) || sum.base == REG_NONE || sum.index == REG_NONE || !sum.offset)
		return false;
	make_lea(site, (struct sum){ sum.result, sum.base, sum.index, sum.scale });
	site_make(site, ADD, site_register(site, sum.result), site_constant(sum.offset));
	return site_commit(site, NULL);
}

static bool shift_to_lea(struct site *site)
{
	const struct operand *count = &site->insn->operands[1];
	u8 reg = site->insn->operands[0].reg;

	if (!is_integer(site->insn, MNEMONIC(SHL)) || count->kind != OPERAND_IMMEDIATE ||
	    count->immediate < 1 || count->immediate > 3)
		return false;
	make_lea(site, count->immediate == 1
			       ? (struct sum){ reg, reg, reg, 1 }
			       : (struct sum){ reg, REG_NONE, reg, BIT(count->immediate) });
	return site_commit(site, NULL);
}

/* For a product of at most two factors, each 3, 5, 9 or a power of two. */
static bool multiply_to_lea(struct site *site)
{
	const struct operand *operands = site->insn->operands;
	u8 result = operands[0].reg, source = operands[1].reg;
	s64 factor = operands[2].immediate;

	if (!is_integer(site->insn, MNEMONIC(IMUL)) || site->insn->operand_count != 3 ||
	    source == REG_NONE || factor < 2)
		return false;
	for (u8 scale = 8; scale > 1; scale /= 2) {
		for (; factor % (scale + 1) == 0 && site->made_count < 2; factor /= scale + 1) {
			make_lea(site, (struct sum){ result, source, source, scale });
			source = result;
		}
	}
	if (__builtin_popcountll(factor) != 1 || site->made_count + (factor > 1) > 2)
		return false;
	if (source != result)
		site_make(site, MOV, site_register(site, result), site_register(site, source));
	if (factor > 1)
		site_make(site, SHL, site_register(site, result),
			  site_constant(__builtin_ctzll(factor)));
	return site_commit(site, NULL);
}

static bool lea_to_multiply(struct site *site)
{
	struct sum sum;

	if (!read_lea(site, &sum) || sum.base != sum.index || sum.base == REG_NONE || sum.offset)
		return false;
	site_make(site, IMUL, site_register(site, sum.result), site_register(site, sum.base),
		  site_constant(sum.scale + 1));
	return site_commit(site, NULL);
}

/* Finds the producer of a value that only the site uses, and whose flags nothing reads. */
static bool find_sole_producer(const struct site *site, u8 reg, struct producer *producer)
{
	return site_find_producer(site, reg, producer) && !(producer->read_between & REG(reg)) &&
	       !(producer->insn->writes & ALL_FLAGS & site_live_after(site, producer->index));
}

static bool has_same_width(const struct site *site, const struct producer *producer)
{
	return producer->insn->operands[0].bits == site->insn->operands[0].bits;
}

static bool copy_and_add_to_lea(struct site *site)
{
	struct producer copy;
	struct sum sum;

	if (!read_addition(site->insn, &sum) || sum.index == sum.result ||
	    !find_sole_producer(site, sum.result, &copy) || !is_copy(copy.insn) ||
	    !has_same_width(site, &copy))
		return false;
	sum.base = copy.insn->operands[1].reg;
	make_lea(site, sum);
	return !(copy.written_between & REG(sum.base)) && site_commit(site, &copy);
}

static bool merge_adds(struct site *site)
{
	struct sum first, second;
	struct producer earlier;

	if (!read_addition(site->insn, &second) || second.index != REG_NONE ||
	    !find_sole_producer(site, second.result, &earlier) || !has_same_width(site, &earlier) ||
	    !read_addition(earlier.insn, &first) || first.index != REG_NONE)
		return false;
	second.offset += first.offset;
	site_make(site, ADD, site_register(site, second.result), site_constant(second.offset));
	return second.offset == (s32)second.offset && site_commit(site, &earlier);
}

/* The last source operand of these means the same in a register and in memory. */
static bool takes_memory_alike(const struct decoded *decoded)
{
	static const char *const vector_families[] = { "vaddp", "vsubp", "vmulp",  "vandp",
						       "vorp",	"vxorp", "vfmadd", "vfmsub",
						       "vfnm",	"vpadd", "vpsub",  "vpmul",
						       "vpand", "vpor",	 "vpxor" };
	const char *name = ZydisMnemonicGetString(decoded->head.mnemonic);

	if (decoded->head.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED ||
	    decoded->head.avx.broadcast.mode || decoded->head.avx.rounding.mode ||
	    decoded->head.meta.isa_ext == ZYDIS_ISA_EXT_FMA4)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(vector_families); i++)
		if (starts_with(name, vector_families[i]))
			return decoded->operands[decoded->head.operand_count_visible - 1].size >=
			       128;
	return decoded->head.operand_width >= 32 && decoded->head.operand_count_visible >= 2 &&
	       IS_AMONG(decoded->head.mnemonic, MNEMONIC(ADD), MNEMONIC(ADC), MNEMONIC(SUB),
			MNEMONIC(SBB), MNEMONIC(AND), MNEMONIC(OR), MNEMONIC(XOR), MNEMONIC(CMP),
			MNEMONIC(IMUL), MNEMONIC(MULX), MNEMONIC(ADCX), MNEMONIC(ADOX),
			MNEMONIC(ANDN));
}

static ZydisEncoderRequest request_for(const struct decoded *decoded)
{
	ZydisEncoderRequest request = { 0 };

	ZydisEncoderDecodedInstructionToEncoderRequest(
		&decoded->head, decoded->operands, decoded->head.operand_count_visible, &request);
	return request;
}

static bool is_plain_load(const struct insn *insn, const struct decoded *decoded)
{
	return insn->loads && !insn->merges && !insn->address.segment && !insn->address.is_vague &&
	       decoded->head.avx.mask.mode <= ZYDIS_MASK_MODE_DISABLED &&
	       IS_AMONG(decoded->head.mnemonic, MNEMONIC(MOV), MNEMONIC(VMOVUPS), MNEMONIC(VMOVAPS),
			MNEMONIC(VMOVUPD), MNEMONIC(VMOVAPD), MNEMONIC(VMOVDQU), MNEMONIC(VMOVDQA),
			MNEMONIC(VMOVDQU32), MNEMONIC(VMOVDQA32), MNEMONIC(VMOVDQU64),
			MNEMONIC(VMOVDQA64));
}

static size_t count_uses(const struct insn *insn, u8 reg)
{
	size_t count = 0;

	for (int i = 0; i < insn->use_count; i++)
		count += insn->uses[i].reg == reg && (insn->uses[i].role & USE_READ);
	return count;
}

static bool fold_load(struct site *site)
{
	size_t last = MAX(site->decoded.head.operand_count_visible, 1) - 1;
	const ZydisDecodedOperand *source = &site->decoded.operands[last];
	ZydisEncoderRequest request = request_for(&site->decoded), loading;
	u8 reg = source->type == ZYDIS_OPERAND_TYPE_REGISTER ? zydis_register(source->reg.value)
							     : REG_NONE;
	struct producer load;

	if (reg == REG_NONE || insn_accesses_memory(site->insn) ||
	    !takes_memory_alike(&site->decoded) || count_uses(site->insn, reg) != 1 ||
	    (site->live_after & ~site->insn->writes & REG(reg)) ||
	    !find_sole_producer(site, reg, &load))
		return false;
	if (!is_plain_load(load.insn, &load.decoded) ||
	    load.decoded.operands[0].reg.value != source->reg.value || load.has_conflict_between ||
	    (load.written_between & load.insn->reads))
		return false;
	loading = request_for(&load.decoded);
	request.operands[last] = loading.operands[loading.operand_count - 1];
	site_make_request(site, &request);
	return site->made[0].access_size == load.insn->access_size && site_commit(site, &load);
}

static bool unfold_load(struct site *site)
{
	size_t last = MAX(site->decoded.head.operand_count_visible, 1) - 1;
	ZydisRegisterClass class = ZydisRegisterGetClass(site->decoded.operands[0].reg.value);
	ZydisEncoderRequest request = request_for(&site->decoded);
	ZydisEncoderOperand memory = request.operands[last],
			    temporary = { ZYDIS_OPERAND_TYPE_REGISTER };
	regset spare;

	if (memory.type != ZYDIS_OPERAND_TYPE_MEMORY || site->insn->address.segment ||
	    site->insn->address.is_vague || !takes_memory_alike(&site->decoded))
		return false;
	spare = x86_alternatives(site->insn, 0) &
		~(site->live_after | site->insn->reads | site->insn->writes);
	if (!spare)
		return false;
	temporary.reg.value = ZydisRegisterEncode(
		class, regset_first(spare) - (spare & GENERAL_REGISTERS ? 0 : XMM0));
	if (spare & GENERAL_REGISTERS)
		site_make(site, MOV, temporary, memory);
	else if (class == ZYDIS_REGCLASS_ZMM || !(spare & LOW_VECTORS))
		site_make(site, VMOVUPS, temporary,
			  { ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = ZYDIS_REGISTER_K0 }, memory);
	else
		site_make(site, VMOVUPS, temporary, memory);
	request.operands[last] = temporary;
	site_make_request(site, &request);
	return site->made[0].access_size == site->insn->access_size && site_commit(site, NULL);
}

/* The readers of a copy take its source, which must outlast them all. */
static bool drop_copy(struct site *site)
{
	u8 copy = site->insn->operands[0].reg, source = site->insn->operands[1].reg;
	regset live = site->live_after;
	bool is_dropped = true;
	struct block changed;

	if (!is_copy(site->insn) || site->insn->operands[0].bits != 64)
		return false;
	block_copy(&changed, site->block);
	for (u32 i = site->index + 1; is_dropped && copy != source && (live & REG(copy)); i++) {
		struct insn *insn = &changed.insns.at[i];
		u8 regs[INSN_MAX_USES] = { 0 };

		if (i == changed.insns.count || insn->barrier) {
			is_dropped = false;
			break;
		}
		live = site_live_after(site, i) & ~insn->writes;
		for (int use = 0; use < insn->use_count; use++) {
			bool is_reader = insn->uses[use].reg == copy &&
					 (insn->uses[use].role & (USE_READ | USE_MERGE));

			is_dropped &= !is_reader || !(insn->uses[use].role & USE_WRITE);
			regs[use] = is_reader ? source : insn->uses[use].reg;
		}
		is_dropped &= !((insn->writes & REG(source)) && (live & REG(copy))) &&
			      x86_rename(insn, regs);
	}
	if (is_dropped)
		memcpy(site->block->insns.at, changed.insns.at,
		       changed.insns.count * sizeof(struct insn));
	block_free(&changed);
	return is_dropped && site_commit(site, NULL);
}

/* Logical instructions leave the very flags that test would; sums agree only on the result's. */
static bool drop_test(struct site *site)
{
	const struct operand *operands = site->insn->operands;
	regset agreeing = RESULT_FLAGS;
	struct producer producer;

	if (!is_integer(site->insn, MNEMONIC(TEST)) || operands[0].reg != operands[1].reg ||
	    !site_find_producer(site, operands[0].reg, &producer) ||
	    !has_same_width(site, &producer) || (producer.written_between & ALL_FLAGS))
		return false;
	if (IS_AMONG(producer.insn->opcode, MNEMONIC(AND), MNEMONIC(OR), MNEMONIC(XOR)))
		agreeing |= REG(FLAG_CARRY) | REG(FLAG_OVERFLOW);
	else if (!IS_AMONG(producer.insn->opcode, MNEMONIC(ADD), MNEMONIC(SUB), MNEMONIC(INC),
			   MNEMONIC(DEC), MNEMONIC(NEG)))
		return false;
	return !(site->live_after & ALL_FLAGS & ~agreeing) && site_commit(site, NULL);
}

static const struct {
	const char *name;
	bool (*apply)(struct site *site);
	regset must_be_dead; /* after the site */
} rules[] = {
	{ "add-to-lea", add_to_lea, ALL_FLAGS },
	{ "lea-to-add", lea_to_add, ALL_FLAGS },
	{ "split-lea", split_lea, ALL_FLAGS },
	{ "shift-to-lea", shift_to_lea, ALL_FLAGS },
	{ "multiply-to-lea", multiply_to_lea, ALL_FLAGS },
	{ "lea-to-multiply", lea_to_multiply, ALL_FLAGS },
	{ "copy-and-add-to-lea", copy_and_add_to_lea, ALL_FLAGS },
	{ "merge-adds", merge_adds, ALL_FLAGS },
	{ "fold-load", fold_load },
	{ "unfold-load", unfold_load },
	{ "drop-copy", drop_copy },
	{ "drop-test", drop_test },
};

size_t peephole_count(void)
{
	return ARRAY_SIZE(rules);
}

const char *peephole_name(size_t rule)
{
	return rules[rule].name;
}

bool peephole_apply(size_t rule, struct block *block, u32 index, bool ordered_memory)
{
	struct site site = { block, index, &block->insns.at[index], ordered_memory };

	if (site.insn->barrier || site.insn->fixup_count || insn_ends_block(site.insn) ||
	    !zydis_decode(site.insn->bytes, site.insn->length, &site.decoded))
		return false;
	site.live_after = site_live_after(&site, index);
	return !(site.live_after & rules[rule].must_be_dead) && rules[rule].apply(&site);
}

void peephole_pad(struct block *block, u32 index, size_t bytes)
{
	for (size_t length; (length = MIN(bytes, LONGEST_NOP)); bytes -= length) {
		u8 nop[LONGEST_NOP];
		struct insn insn;

		x86_fill_nops(nop, length);
		x86_decode(nop, length, &insn);
		block_replace(block, MIN(index, block_body_length(block)), 0, &insn, 1);
	}
}

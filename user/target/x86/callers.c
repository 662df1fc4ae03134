// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/x86/callers.h"

#include "target/x86/decode.h"
#include "target/x86/zydis.h"

#define PURE_SCRATCH (REG(R10) | REG(R11) | (LOW_VECTORS & ~VECTOR_ARGUMENTS))
#define RESULTS (REG(RAX) | REG(XMM0)) /* which are kept too where there is no result */
#define KEPT_BY_MOST (GENERAL_REGISTERS & ~REG(RAX) & ~REG(R11))
#define OTHER_VECTORS (ALL_REGISTERS & ~GENERAL_REGISTERS & ~REG(XMM0))

/* Those under which a function must keep more than under System V's. */
static const struct {
	regset kept;
	bool passes_none; /* of its arguments in those registers */
} conventions[] = {
	{ REG(RSI) | REG(RDI) | REG_RANGE(XMM0 + 6, XMM16), true }, /* ms_abi */
	{ KEPT_BY_MOST },					    /* preserve_most */
	{ KEPT_BY_MOST | OTHER_VECTORS },			    /* preserve_all */
	{ ALL_REGISTERS & ~RESULTS },				    /* no_caller_saved_registers */
};

/* Without the registers that the function saves and restores. */
struct usage {
	regset named, changed;
};

struct loose_ends {
	regset read_unset, set_unread;
};

regset callers_saved_in_frame(const struct frame *frame)
{
	regset saved = 0;

	vec_for_each(rule, &frame->rules)
		if (rule->kind == CFI_SAVED && x86_register_from_dwarf(rule->reg) != REG_NONE)
			saved |= REG(x86_register_from_dwarf(rule->reg));
	return saved;
}

static regset with_role(const struct insn *insn, u8 role, u8 unless)
{
	regset registers = 0;

	/* Neither says anything of what a register is for. */
	if (insn->is_padding || insn->opcode == MNEMONIC(VZEROUPPER))
		return 0;
	for (const struct use *use = insn->uses; use < insn->uses + insn->use_count; use++)
		registers |= (use->role & role) && !(use->role & unless) ? REG(use->reg) : 0;
	return registers;
}

static struct usage find_usage(const struct function *function)
{
	regset stored = 0, loaded = 0, saved = REG(RSP);
	struct usage usage = { 0 };

	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			regset written = with_role(insn, USE_WRITE, 0);

			if (x86_is_push(insn) || x86_is_pop(insn) ||
			    IS_AMONG(insn->address.base, RSP, RBP)) {
				stored |= insn->stores ? with_role(insn, USE_READ, USE_ADDRESS) &
								 ~usage.changed
						       : 0;
				loaded |= insn->loads ? written : 0;
			}
			usage.named |= with_role(insn, UINT8_MAX, 0);
			usage.changed |= written;
		}
	}
	/* A function that never returns restores nothing. */
	saved |= stored & (loaded | CALLEE_SAVED);
	saved |= function->frame ? callers_saved_in_frame(function->frame) : 0;
	return (struct usage){ usage.named & ~saved, usage.changed & ~saved };
}

bool callers_follow_other_convention(const struct function *function)
{
	/* The first is regcall's mark, and the second vectorcall's. */
	return strstr(function->name, "__regcall") || strstr(function->name, "@@") ||
	       (find_usage(function).named & CALLEE_SAVED);
}

static regset read_by(const struct insn *insn)
{
	bool passes_arguments =
		insn->flow == FLOW_CALL || insn->flow == FLOW_INDIRECT ||
		(IS_AMONG(insn->flow, FLOW_JUMP, FLOW_BRANCH) && insn_target_block(insn) < 0);

	return with_role(insn, USE_READ, 0) | (insn->reads & ALL_FLAGS) |
	       (passes_arguments ? ALL_REGISTERS & ~PURE_SCRATCH : 0);
}

/* As before a chain of carries. Any register will do for that. */
static bool only_clears_flags(const struct insn *insn, regset live)
{
	return insn->opcode == MNEMONIC(XOR) && !insn->reads && (insn->writes & live & ALL_FLAGS);
}

/* Follows the instructions' own operands backwards. `needed` is for the start of each block. */
static struct loose_ends trace_operands(const struct function *function)
{
	regset *needed = xcalloc(function->blocks.count, sizeof(*needed));
	struct loose_ends ends = { 0 };

	for (bool changed = true; changed;) {
		changed = false;
		ends.set_unread = 0;
		for (size_t i = function->blocks.count; i--;) {
			const struct block *block = &function->blocks.at[i];
			regset live = 0, set_later = 0;

			vec_for_each(successor, &block->successors)
				live |= needed[*successor];
			for (size_t j = block->insns.count; j--;) {
				const struct insn *insn = &block->insns.at[j];
				regset written = with_role(insn, USE_WRITE, 0);

				if (!only_clears_flags(insn, live))
					ends.set_unread |= written & ~live & ~set_later;
				set_later |= written;
				live &= ~written & ~(insn->writes & ALL_FLAGS);
				live |= read_by(insn);
			}
			changed |= live != needed[i];
			needed[i] = live;
		}
	}
	ends.read_unset = needed[0];
	free(needed);
	return ends;
}

regset callers_share_scratch(const struct function *function)
{
	struct loose_ends ends = trace_operands(function);

	return (ends.read_unset | ends.set_unread) & PURE_SCRATCH;
}

regset callers_may_expect(const struct function *function)
{
	struct usage usage = find_usage(function);
	/* A compiler computes nothing in vain, so these are results, or are being wiped. */
	regset expected = trace_operands(function).set_unread;

	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (!(conventions[i].kept &
		      (conventions[i].passes_none ? usage.named : usage.changed)))
			expected |= conventions[i].kept | (RESULTS & ~usage.changed);
	return expected;
}

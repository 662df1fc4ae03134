// SPDX-License-Identifier: GPL-2.0-or-later
#include "target/chains.h"

#include <stdio.h>

#include "target/target.h"
#include "target/x86/specimen.h"

/* Independent copies that write no register still write this many places in memory. */
#define PLACES 16

static struct port *result_of(struct specimen *specimen)
{
	for (size_t i = 0; i < specimen->port_count; i++)
		if (specimen->ports[i].writes)
			return &specimen->ports[i];
	return NULL;
}

/* Operands count as in the manuals, where a write mask is part of the first. */
static void name_input(const struct specimen *specimen, const struct port *port,
		       struct chain *chain)
{
	const ZydisDecodedOperand *operands = specimen->decoded.operands;
	bool has_mask = operands[1].encoding == ZYDIS_OPERAND_ENCODING_MASK;
	const char *name = port->is_fixed ? x86_register_name(port->reg) : NULL;

	if (operands[port->operand].type == ZYDIS_OPERAND_TYPE_MEMORY)
		name = port->is_index ? "index" : "base";
	else if (has_mask && port->operand == 1)
		name = "mask";
	if (name)
		snprintf(chain->input, sizeof(chain->input), "%s", name);
	else
		snprintf(chain->input, sizeof(chain->input), "operand %d",
			 port->operand + 1 - (has_mask && port->operand));
}

static bool add_copy(const struct specimen *specimen, struct snippet *snippet)
{
	snippet->units++;
	return specimen_write(specimen, 0, &snippet->body);
}

/* Returns the general register that the result is then in, which is `wanted` if it was in none. */
static u8 fetch_result(struct specimen *specimen, u8 wanted, struct chain *chain)
{
	const struct port *result = result_of(specimen);

	if (result && result->reg < XMM0)
		return result->reg;
	if (result)
		specimen_write_transfer(specimen, wanted, result->reg, &chain->snippet.body);
	else
		specimen_write_carry(wanted, &chain->snippet.body);
	chain->helper_cycles++;
	chain->is_bound = result;
	return wanted;
}

static bool has_result(struct specimen *specimen)
{
	return result_of(specimen) || (specimen->writes_carry && !specimen->stores);
}

static bool chain_across_classes(struct specimen *specimen, u8 input, struct chain *chain)
{
	bool is_written = add_copy(specimen, &chain->snippet);
	u8 carrier = fetch_result(specimen, input < XMM0 ? input : SPARE_REGISTER, chain);

	if (input >= XMM0) {
		specimen_write_transfer(specimen, input, carrier, &chain->snippet.body);
		chain->helper_cycles++;
		chain->is_bound = true;
	}
	return is_written;
}

/* The specimen is a copy, whose registers are changed. */
static bool chain_register(struct specimen specimen, size_t index, struct chain *chain)
{
	struct port *input = &specimen.ports[index], *result = result_of(&specimen);

	name_input(&specimen, input, chain);
	if (input->writes)
		return add_copy(&specimen, &chain->snippet);
	if (!result || register_class(result->reg) != register_class(input->reg))
		return has_result(&specimen) && chain_across_classes(&specimen, input->reg, chain);
	if (input->is_fixed && result->is_fixed)
		return false;
	if (input->is_fixed || result->is_fixed) {
		input->reg = result->reg = input->is_fixed ? input->reg : result->reg;
		return add_copy(&specimen, &chain->snippet);
	}
	/* Two copies trade registers. One that named a register twice could be taken for an idiom.
	 */
	if (!add_copy(&specimen, &chain->snippet))
		return false;
	SWAP(input->reg, result->reg);
	return add_copy(&specimen, &chain->snippet);
}

/* Two exclusive ors make the address wait for the result, and leave it as it was. */
static bool chain_address(struct specimen *specimen, struct chain *chain)
{
	u8 carrier;

	*chain = (struct chain){ .input = "address", .is_through_memory = true };
	if (!has_result(specimen) || !add_copy(specimen, &chain->snippet))
		return false;
	carrier = fetch_result(specimen, SPARE_REGISTER, chain);
	for (int i = 0; i < 2; i++, chain->helper_cycles++)
		specimen_write_xor(ADDRESS_REGISTER, carrier, &chain->snippet.body);
	return true;
}

static bool chain_memory(const struct specimen *specimen, struct chain *chain)
{
	*chain = (struct chain){ .input = "memory", .is_through_memory = true };
	return add_copy(specimen, &chain->snippet);
}

static void keep_if(bool is_built, const struct specimen *specimen, struct chains *chains)
{
	struct snippet *snippet = &vec_last(&chains->dependent)->snippet;

	if (is_built) {
		specimen_write_setup(specimen, &snippet->setup);
	} else {
		snippet_free(snippet);
		chains->dependent.count--;
	}
}

static void build_dependent(struct specimen *specimen, struct chains *chains)
{
	bool has_own_chain = specimen->loads && specimen->stores;

	if (has_own_chain)
		keep_if(chain_memory(specimen, vec_add(&chains->dependent)), specimen, chains);
	for (size_t i = 0; i < specimen->port_count; i++) {
		const struct port *port = &specimen->ports[i];

		/* Plain repetition goes through all that is both read and written, at once. */
		if (!port->reads || (port->writes && has_own_chain))
			continue;
		has_own_chain |= port->writes;
		keep_if(chain_register(*specimen, i, vec_add(&chains->dependent)), specimen,
			chains);
	}
	if (specimen->loads && !specimen->stores)
		keep_if(chain_address(specimen, vec_add(&chains->dependent)), specimen, chains);
}

/* Cuts the chains that no choice of registers avoids. */
static void add_breakers(const struct specimen *specimen, struct chains *chains)
{
	struct buffer *body = &chains->independent.body;
	size_t before = body->size;

	if (specimen->chains_flags)
		specimen_write_xor(SPARE_REGISTER, SPARE_REGISTER, body);
	for (size_t i = 0; i < specimen->port_count; i++) {
		const struct port *port = &specimen->ports[i];

		if (port->is_fixed && port->reads && port->writes && port->reg < XMM0)
			specimen_write_reset(port, body);
	}
	chains->has_breakers |= body->size > before;
}

/* Gives each result a register that no copy has had. Returns false when they run out. */
static bool move_results(struct specimen *specimen)
{
	for (size_t i = 0; i < specimen->port_count; i++) {
		struct port *port = &specimen->ports[i];
		regset choices = specimen->free & register_class(port->reg);

		if (!port->writes || port->is_fixed)
			continue;
		if (!choices)
			return false;
		port->reg = regset_first(choices);
		specimen->free &= ~REG(port->reg);
	}
	return true;
}

static bool build_independent(struct specimen specimen, struct chains *chains)
{
	struct snippet *snippet = &chains->independent;

	specimen_write_setup(&specimen, &snippet->setup);
	do {
		add_breakers(&specimen, chains);
		if (!specimen_write(&specimen,
				    specimen.stores ? (s32)snippet->units * CACHE_LINE : 0,
				    &snippet->body))
			return false;
	} while (++snippet->units < PLACES && move_results(&specimen));
	return true;
}

const char *chains_build(const struct insn *insn, struct chains *chains)
{
	struct specimen specimen;
	const char *refusal = specimen_read(insn, &specimen);

	*chains = (struct chains){ 0 };
	if (refusal)
		return refusal;
	if (!build_independent(specimen, chains))
		return "it cannot be encoded with other registers";
	build_dependent(&specimen, chains);
	return NULL;
}

void chains_free(struct chains *chains)
{
	vec_for_each(chain, &chains->dependent)
		snippet_free(&chain->snippet);
	vec_free(&chains->dependent);
	snippet_free(&chains->independent);
}

void chains_make_load(struct snippet *snippet)
{
	*snippet = (struct snippet){ .units = 1 };
	buffer_append(&snippet->body, "\x48\x8b\x1b", 3); /* mov (%rbx), %rbx */
}

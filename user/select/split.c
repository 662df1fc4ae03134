// SPDX-License-Identifier: GPL-2.0-or-later
#include "select/split.h"

/* A word that has an integer's value; or, for a condition, one that is 0 in just one of its cases.
 */
struct holder {
	word value;
	u64 when_set;
	bool is_inverted;
};

struct holders {
	struct table integers;
	VEC(struct holder) at;
};

struct pair {
	word at[VALUE_WORDS];
};

struct splitter {
	const struct meaning *meaning;
	struct integers *integers;
	struct net *net;
	bool splits_funnels;
	struct pair *words;		   /* by statement */
	struct holders values, conditions; /* of the present block */
	const struct statement *statement;
};

static const struct holder *find_holder(const struct holders *holders, integer value)
{
	s64 known = holders->at.count ? table_find(&holders->integers, &value) : -1;

	return known < 0 ? NULL : &holders->at.at[known];
}

static void add_holder(struct holders *holders, integer value, struct holder holder)
{
	holders->integers.key_size = sizeof(value);
	if (table_add(&holders->integers, &value) == holders->at.count)
		vec_push(&holders->at, holder);
}

static void free_holders(struct holders *holders)
{
	table_free(&holders->integers);
	vec_free(&holders->at);
	*holders = (struct holders){ 0 };
}

static void remember(struct splitter *splitter, integer meant, word value)
{
	struct choice choice;
	u64 arms[2];

	add_holder(&splitter->values, meant, (struct holder){ value });
	if (integer_has_two_values(splitter->integers, meant, &choice) &&
	    integer_is_word(splitter->integers, choice.arms[0], &arms[0]) &&
	    integer_is_word(splitter->integers, choice.arms[1], &arms[1]) && !(arms[0] && arms[1]))
		add_holder(&splitter->conditions, choice.condition,
			   (struct holder){ value, arms[0] | arms[1], arms[0] });
}

static bool recall(struct splitter *splitter, integer meant, word *value)
{
	const struct holder *holder = find_holder(&splitter->values, meant);
	struct choice choice;
	word arms[2];
	u64 constant;

	if (integer_is_word(splitter->integers, meant, &constant)) {
		*value = net_constant(splitter->net, constant);
		return true;
	}
	if (holder) {
		*value = holder->value;
		return true;
	}
	if (!integer_is_choice(splitter->integers, meant, &choice) ||
	    !(holder = find_holder(&splitter->conditions, choice.condition)) ||
	    !recall(splitter, choice.arms[0], &arms[0]) ||
	    !recall(splitter, choice.arms[1], &arms[1]))
		return false;
	*value = net_select(splitter->net, holder->value, holder->when_set,
			    arms[!holder->is_inverted], arms[holder->is_inverted]);
	return true;
}

static word operand(const struct splitter *splitter, size_t index, size_t part)
{
	return splitter->words[splitter->statement->operands[index]].at[part];
}

static integer meant_operand(const struct splitter *splitter, size_t index, size_t part)
{
	return splitter->meaning->values[splitter->statement->operands[index]][part];
}

/* A word of the sum or difference of the statement's operands, and what it carries on. */
struct column {
	word sum, carry;
	integer meant_carry; /* 0 or 1, for a borrow too */
};

static struct column add_column(struct splitter *splitter, enum step_op op, size_t part,
				struct column below)
{
	struct integers *integers = splitter->integers;
	struct net *net = splitter->net;
	integer (*combine)(struct integers *, integer, integer) =
		op == STEP_ADD ? integer_add : integer_subtract;
	integer zero = integer_constant(integers, 0);
	integer whole = combine(integers,
				combine(integers, meant_operand(splitter, 0, part),
					meant_operand(splitter, 1, part)),
				below.meant_carry ?: zero);
	struct column column = { .meant_carry = combine(integers, zero,
							integer_floor(integers, whole, 64)) };
	word a = operand(splitter, 0, part), b = operand(splitter, 1, part);
	bool has_sum = recall(splitter, integer_wrap(integers, whole, 64), &column.sum);

	if (recall(splitter, column.meant_carry, &column.carry) && has_sum)
		return column;
	if (op == STEP_ADD && net_is_carry(net, a))
		SWAP(a, b);
	/* A node takes in one carry. */
	if (below.carry && net_is_carry(net, b) && a && column.meant_carry == zero) {
		a = net_sum(net, op, a, 0, b);
		net_node(net, a)->is_exact = true;
		b = 0;
	}
	column.sum = net_sum(net, op, a, b, below.carry);
	net_node(net, column.sum)->is_exact = column.meant_carry == zero;
	column.carry = column.meant_carry == zero ? 0 : second_result(column.sum);
	remember(splitter, column.meant_carry, column.carry);
	remember(splitter, integer_wrap(integers, whole, 64), column.sum);
	return column;
}

static u8 size_of(const struct statement *statement)
{
	return statement->width == 32 ? 4 : STACK_WORD;
}

/* After an operation that may have set bits above the statement's width. */
static struct pair cut_to_size(const struct splitter *splitter, struct pair pair)
{
	const struct statement *statement = splitter->statement;
	word *top = &pair.at[statement_words(statement) - 1];
	const struct net_node *node = net_node(splitter->net, *top);

	if (statement->width != 32 || node->bytes != 4 || node->op == STEP_LOAD)
		*top = net_with(splitter->net, STEP_AND, *top,
				low_mask(statement_bits(statement, top - pair.at)));
	return pair;
}

static bool is_plain_sum(const struct splitter *splitter)
{
	size_t index = splitter->statement - splitter->meaning->routine->statements.at;

	return splitter->meaning->values[index][0] == integer_add(splitter->integers,
								  meant_operand(splitter, 0, 0),
								  meant_operand(splitter, 1, 0));
}

static bool adds_bit(const struct splitter *splitter)
{
	return (integer_bits(splitter->integers, meant_operand(splitter, 0, 0)) == 1 ||
		integer_bits(splitter->integers, meant_operand(splitter, 1, 0)) == 1) &&
	       is_plain_sum(splitter);
}

static struct pair split_sum(struct splitter *splitter, enum step_op op)
{
	const struct statement *statement = splitter->statement;
	struct column low;

	if (statement->width < 64 && !(op == STEP_ADD && adds_bit(splitter)))
		return cut_to_size(
			splitter, (struct pair){ { net_binary(splitter->net, op, size_of(statement),
							      operand(splitter, 0, 0),
							      operand(splitter, 1, 0)) } });
	low = add_column(splitter, op, 0, (struct column){ 0 });
	if (statement->width <= 64)
		return (struct pair){ { low.sum } };
	return cut_to_size(splitter,
			   (struct pair){ { low.sum, add_column(splitter, op, 1, low).sum } });
}

static struct pair split_product(struct splitter *splitter)
{
	struct net *net = splitter->net;
	word a = operand(splitter, 0, 0), b = operand(splitter, 1, 0), high;
	integer whole = integer_multiply(splitter->integers, meant_operand(splitter, 0, 0),
					 meant_operand(splitter, 1, 0));
	bool is_wide =
		splitter->statement->width > 64 && integer_bits(splitter->integers, whole) > 64;
	word low = net_binary(net, is_wide ? STEP_PRODUCT : STEP_MULTIPLY,
			      size_of(splitter->statement), a, b);

	high = is_wide ? second_result(low) : 0;
	for (size_t i = 0; i < 2; i++)
		high = net_binary(net, STEP_ADD, 0, high,
				  net_binary(net, STEP_MULTIPLY, 0, operand(splitter, i, 0),
					     operand(splitter, !i, 1)));
	return cut_to_size(splitter, (struct pair){ { low, high } });
}

static word funnel(const struct splitter *splitter, u8 bytes, word low, word high, u32 places)
{
	struct net *net = splitter->net;

	if (!places)
		return low;
	if (low && high && (low == high || !splitter->splits_funnels))
		return net_add(net, (struct net_node){ STEP_FUNNEL,
						       bytes,
						       { low, low == high ? 0 : high },
						       .number = places });
	low = net_binary(net, STEP_SHIFT_RIGHT, bytes, low, net_constant(net, places));
	high = net_binary(net, STEP_SHIFT_LEFT, bytes, high, net_constant(net, 8 * bytes - places));
	return net_binary(net, STEP_OR, bytes, low, high);
}

static word extend(struct net *net, word value, unsigned int width)
{
	return net_with(net, STEP_SHIFT_SIGNED, net_with(net, STEP_SHIFT_LEFT, value, 64 - width),
			64 - width);
}

static struct pair shift_pair(const struct splitter *splitter, enum step_op op, u32 places)
{
	struct net *net = splitter->net;
	word low = operand(splitter, 0, 0), high = operand(splitter, 0, 1), fill = 0;

	if (op == STEP_SHIFT_LEFT && places >= 64)
		return (struct pair){ { 0, net_with(net, op, low, places - 64) } };
	if (op == STEP_SHIFT_LEFT)
		return (struct pair){
			{ net_with(net, op, low, places),
			  places ? funnel(splitter, STACK_WORD, low, high, 64 - places) : high }
		};
	if (op == STEP_SHIFT_SIGNED) {
		high = extend(net, high, splitter->statement->width - 64);
		fill = net_with(net, op, high, 63);
	}
	if (places >= 64)
		return (struct pair){ { net_with(net, op, high, places - 64), fill } };
	return (struct pair){ { funnel(splitter, STACK_WORD, low, high, places),
				net_with(net, op, high, places) } };
}

static struct pair split_shift(const struct splitter *splitter, enum step_op op)
{
	const struct statement *statement = splitter->statement;
	struct net *net = splitter->net;
	word value = operand(splitter, 0, 0), count = operand(splitter, 1, 0);
	struct pair shifted = { 0 };

	if (net_is_constant(net, count))
		count = net_constant(net, net_node(net, count)->constant % statement->width);
	if (op == STEP_SHIFT_SIGNED && statement->width < 64 && statement->width != 32)
		value = extend(net, value, statement->width);
	if (statement->width > 64)
		shifted = shift_pair(splitter, op, net_node(net, count)->constant);
	else
		shifted.at[0] = net_binary(net, op, size_of(statement), value, count);
	return op == STEP_SHIFT_RIGHT ? shifted : cut_to_size(splitter, shifted);
}

/* If one is the low and the other the high part of a funnel. */
static bool join_shifts(const struct splitter *splitter, word right, word left, word *joined)
{
	const struct net *net = splitter->net;
	struct net_node low = *net_node(net, right), high = *net_node(net, left);
	u64 places = net_node(net, low.inputs[1])->constant;

	if (low.op != STEP_SHIFT_RIGHT || high.op != STEP_SHIFT_LEFT || low.bytes != high.bytes ||
	    !net_is_constant(net, low.inputs[1]) ||
	    !net_equals(net, high.inputs[1], 8 * low.bytes - places) ||
	    (splitter->splits_funnels && low.inputs[0] != high.inputs[0]))
		return false;
	*joined = funnel(splitter, low.bytes, low.inputs[0], high.inputs[0], places);
	return true;
}

static struct pair split_bitwise(struct splitter *splitter, enum step_op op)
{
	struct pair pair;

	/* Compilers add a carry with `or` where they can. */
	if (op != STEP_AND && !operand(splitter, 0, 1) && !operand(splitter, 1, 1) &&
	    adds_bit(splitter))
		return split_sum(splitter, STEP_ADD);
	for (size_t i = 0; i < VALUE_WORDS; i++) {
		word a = operand(splitter, 0, i), b = operand(splitter, 1, i);

		if (op != STEP_OR || !(join_shifts(splitter, a, b, &pair.at[i]) ||
				       join_shifts(splitter, b, a, &pair.at[i])))
			pair.at[i] =
				net_binary(splitter->net, op, size_of(splitter->statement), a, b);
	}
	return pair;
}

static word split_comparison(struct splitter *splitter)
{
	const struct statement *statement = splitter->statement;
	bool is_wide = splitter->meaning->routine->statements.at[statement->operands[0]].width > 64;
	struct net *net = splitter->net;
	word a = operand(splitter, 0, 0), b = operand(splitter, 1, 0);
	struct column column;

	if (statement->kind == STATEMENT_IS_BELOW) {
		column = add_column(splitter, STEP_SUBTRACT, 0, (struct column){ 0 });
		return is_wide ? add_column(splitter, STEP_SUBTRACT, 1, column).carry
			       : column.carry;
	}
	if (is_wide) {
		a = net_binary(net, STEP_XOR, 0, a, b);
		b = net_binary(net, STEP_XOR, 0, operand(splitter, 0, 1), operand(splitter, 1, 1));
		a = net_binary(net, STEP_OR, 0, a, b);
		b = 0;
	}
	return second_result(net_binary(net, STEP_DIFFERS, 0, a, b));
}

static word add_access(const struct splitter *splitter, enum step_op op, unsigned int width)
{
	struct net *net = splitter->net;
	struct net_node access = { op,
				   width / 8,
				   { operand(splitter, 0, 0), operand(splitter, 1, 0) },
				   .epoch = net->blocks[net->block].stores.count };

	for (;;) {
		const struct net_node *sum = net_node(net, access.inputs[0]);
		u64 offset = access.constant + net_node(net, sum->inputs[1])->constant;

		if (sum->op != STEP_ADD || access.inputs[0] % 2 || sum->bytes != STACK_WORD ||
		    sum->inputs[FLAG_INPUT] || !net_is_constant(net, sum->inputs[1]) ||
		    offset + BIT(24) > BIT(25))
			return net_add(net, access);
		access.inputs[0] = sum->inputs[0];
		access.constant = offset;
	}
}

static struct pair split_value(struct splitter *splitter)
{
	static const u8 ops[] = { [STATEMENT_ARGUMENT] = STEP_ARGUMENT,
				  [STATEMENT_SYMBOL] = STEP_SYMBOL,
				  [STATEMENT_FAR_SYMBOL] = STEP_FAR_SYMBOL,
				  [STATEMENT_ADD] = STEP_ADD,
				  [STATEMENT_SUBTRACT] = STEP_SUBTRACT,
				  [STATEMENT_AND] = STEP_AND,
				  [STATEMENT_OR] = STEP_OR,
				  [STATEMENT_XOR] = STEP_XOR,
				  [STATEMENT_SHIFT_LEFT] = STEP_SHIFT_LEFT,
				  [STATEMENT_SHIFT_RIGHT] = STEP_SHIFT_RIGHT,
				  [STATEMENT_SHIFT_SIGNED] = STEP_SHIFT_SIGNED };
	const struct statement *statement = splitter->statement;
	struct net *net = splitter->net;
	struct pair pair = { 0 };

	switch (statement->kind) {
	case STATEMENT_ARGUMENT:
	case STATEMENT_SYMBOL:
	case STATEMENT_FAR_SYMBOL:
		pair.at[0] = net_add(net, (struct net_node){ ops[statement->kind],
							     .number = statement->number });
		return cut_to_size(splitter, pair);
	case STATEMENT_PHI:
		for (u32 i = 0; i < statement_words(statement); i++)
			pair.at[i] = net_add(
				net,
				(struct net_node){ STEP_COPY,
						   .number = VALUE_WORDS * statement->number + i });
		return pair;
	case STATEMENT_ADD:
	case STATEMENT_SUBTRACT:
		return split_sum(splitter, ops[statement->kind]);
	case STATEMENT_MULTIPLY:
		return split_product(splitter);
	case STATEMENT_AND:
	case STATEMENT_OR:
	case STATEMENT_XOR:
		return split_bitwise(splitter, ops[statement->kind]);
	case STATEMENT_SWAP_BYTES:
		return (struct pair){ { net_add(
			net, (struct net_node){ STEP_SWAP_BYTES,
						size_of(statement),
						{ operand(splitter, 0, 0) } }) } };
	case STATEMENT_RESIZE:
		return cut_to_size(splitter, splitter->words[statement->operands[0]]);
	case STATEMENT_IS_BELOW:
	case STATEMENT_DIFFERS:
		return (struct pair){ { split_comparison(splitter) } };
	case STATEMENT_SELECT:
		for (u32 i = 0; i < statement_words(statement); i++)
			pair.at[i] = net_select(net, operand(splitter, 0, 0), 1,
						operand(splitter, 1, i), operand(splitter, 2, i));
		return pair;
	case STATEMENT_LOAD:
		return (struct pair){ { add_access(splitter, STEP_LOAD, statement->width) } };
	default:
		return split_shift(splitter, ops[statement->kind]);
	}
}

static void split_effect(struct splitter *splitter)
{
	const struct statement *statement = splitter->statement,
			       *statements = splitter->meaning->routine->statements.at;
	struct net *net = splitter->net;
	struct net_block *block = &net->blocks[net->block];

	if (statement->kind == STATEMENT_STORE) {
		vec_push(&block->stores, add_access(splitter, STEP_STORE,
						    statements[statement->operands[1]].width) /
						 2);
	} else if (statement->kind == STATEMENT_PASS) {
		for (u32 i = 0; i < statement_words(&statements[statement->operands[0]]); i++)
			vec_push(&block->passes,
				 net_add(net,
					 (struct net_node){
						 STEP_COPY, .inputs = { operand(splitter, 0, i) },
						 .number = VALUE_WORDS * statement->number + i }) /
					 2);
	} else {
		block->end = statement;
		*(statement->kind == STATEMENT_BRANCH ? &block->condition : block->results) =
			operand(splitter, 0, 0);
		block->results[1] = operand(splitter, 1, 0);
		free_holders(&splitter->values);
		free_holders(&splitter->conditions);
	}
}

static void split_statement(struct splitter *splitter, size_t index)
{
	const struct statement *statement = splitter->statement;
	const integer *meant = splitter->meaning->values[index];
	struct pair *pair = &splitter->words[index], made = { 0 };
	bool is_known[VALUE_WORDS];

	for (size_t i = 0; i < ARRAY_SIZE(statement->operands) && statement->operands[i]; i++)
		for (size_t part = 0; part < VALUE_WORDS; part++)
			remember(splitter, meant_operand(splitter, i, part),
				 operand(splitter, i, part));
	for (size_t part = 0; part < VALUE_WORDS; part++)
		is_known[part] = recall(splitter, meant[part], &pair->at[part]);
	if (!is_known[0] || !is_known[1])
		made = split_value(splitter);
	for (size_t part = 0; part < VALUE_WORDS; part++) {
		if (!is_known[part] && !recall(splitter, meant[part], &pair->at[part]))
			pair->at[part] = made.at[part];
		remember(splitter, meant[part], pair->at[part]);
	}
}

void split_routine(const struct meaning *meaning, bool splits_funnels, struct net *net)
{
	const struct routine *routine = meaning->routine;
	struct splitter splitter = { meaning, meaning->integers, net, splits_funnels,
				     xcalloc(routine->statements.count, sizeof(struct pair)) };

	net_init(net, routine);
	for (size_t i = 1; i < routine->statements.count; i++) {
		splitter.statement = &routine->statements.at[i];
		net->block = splitter.statement->block;
		if (splitter.statement->kind >= STATEMENT_STORE)
			split_effect(&splitter);
		else
			split_statement(&splitter, i);
	}
	free(splitter.words);
}

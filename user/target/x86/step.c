// SPDX-License-Identifier: GPL-2.0-or-later
/* Each step works in rax, rcx and rdx, with an address in r10. */
#include "target/step.h"

#include <stdio.h>

#include "target/x86/stencil.h"

struct printer {
	const struct steps *steps;
	const struct step *step;
	struct buffer *text;
	u32 frame;
	VEC(u64) pool;
	char place[512];
};

struct scratch {
	const char *names[STACK_WORD + 1]; /* by size */
};

static const struct scratch accumulator = { { [1] = "%al", "%ax", [4] = "%eax", [8] = "%rax" } },
			    counter = { { [4] = "%ecx", [8] = "%rcx" } },
			    factor = { { [4] = "%edx", [8] = "%rdx" } };

#define LINE(printer, format, ...) buffer_printf((printer)->text, "\t" format "\n", ##__VA_ARGS__)

bool step_can_keep_flags(enum step_op op, feature_set features)
{
	return op <= STEP_ADD || op == STEP_SELECT || op == STEP_SWAP_BYTES ||
	       (op == STEP_PRODUCT && (features & FEATURE_BMI2));
}

bool steps_have_two_carriers(feature_set features)
{
	return (features & FEATURE_ADX) && (features & FEATURE_BMI2);
}

s64 steps_slot_position(u32 slot)
{
	return -STACK_WORD * ((s64)slot + 1);
}

static const char *sized(const struct printer *printer, const struct scratch *reg)
{
	return reg->names[printer->step->bytes];
}

static s64 slot_offset(const struct printer *printer, u32 slot)
{
	return printer->frame + steps_slot_position(slot);
}

static size_t pool_offset(struct printer *printer, u64 value)
{
	size_t entry = 0;

	while (entry < printer->pool.count && printer->pool.at[entry] != value)
		entry++;
	if (entry == printer->pool.count)
		vec_push(&printer->pool, value);
	return entry * sizeof(u64);
}

/* The text is valid until the next call. */
static const char *in_memory(struct printer *printer, const struct step_place *place)
{
	char *text = printer->place;
	size_t room = sizeof(printer->place);

	if (place->kind == PLACE_CONSTANT) {
		snprintf(text, room, ".Lordo.pool+%zu(%%rip)", pool_offset(printer, place->value));
	} else if (place->kind == PLACE_SLOT) {
		snprintf(text, room, "%" PRId64 "(%%rsp)", slot_offset(printer, place->slot));
	} else if (place->symbol) {
		snprintf(text, room, "\"%s\"%+" PRId64 "(%%rip)", place->symbol, (s64)place->value);
	} else {
		LINE(printer, "mov %" PRId64 "(%%rsp), %%r10", slot_offset(printer, place->slot));
		snprintf(text, room, "%" PRId64 "(%%r10)", (s64)place->value);
	}
	return text;
}

static bool is_loaded(const struct printer *printer, const struct step_place *place)
{
	return place->kind != PLACE_CONSTANT ||
	       (printer->steps->loads_constants && printer->step->bytes == STACK_WORD &&
		place->value > INT32_MAX);
}

static void fetch(struct printer *printer, const struct step_place *place,
		  const struct scratch *reg)
{
	const char *from = is_loaded(printer, place) ? in_memory(printer, place) : NULL;

	if (from)
		LINE(printer, "mov %s, %s", from, reg->names[STACK_WORD]);
	else if (place->value <= UINT32_MAX)
		LINE(printer, "mov $%" PRIu64 ", %s", place->value, reg->names[4]);
	else
		LINE(printer, "mov $%" PRId64 ", %s", (s64)place->value, reg->names[STACK_WORD]);
}

/* Of an instruction that takes a register or memory. */
static const char *source(struct printer *printer, const struct step_place *place)
{
	if (is_loaded(printer, place) && place->kind != PLACE_SLOT &&
	    printer->step->bytes == STACK_WORD)
		return in_memory(printer, place);
	fetch(printer, place, &counter);
	return sized(printer, &counter);
}

static bool is_immediate(const struct printer *printer, const struct step_place *place)
{
	return place->kind == PLACE_CONSTANT &&
	       (printer->step->bytes < STACK_WORD || (s64)place->value == (s32)place->value);
}

static const char *source_or_immediate(struct printer *printer, const struct step_place *place)
{
	if (!is_immediate(printer, place))
		return source(printer, place);
	snprintf(printer->place, sizeof(printer->place), "$%" PRId32, (s32)place->value);
	return printer->place;
}

static void keep(struct printer *printer, size_t result, const char *reg)
{
	const struct step_place *place = &printer->step->results[result];

	if (place->kind)
		LINE(printer, "mov %s, %s", reg, in_memory(printer, place));
}

static void print_binary(struct printer *printer, const char *mnemonic, bool takes_immediate)
{
	const struct step_place *operands = printer->step->operands;
	const char *second;

	fetch(printer, &operands[0], &accumulator);
	second = (takes_immediate ? source_or_immediate : source)(printer, &operands[1]);
	LINE(printer, "%s %s, %s", mnemonic, second, sized(printer, &accumulator));
}

static void print_addition(struct printer *printer)
{
	const struct step *step = printer->step;

	if (step->carrier) {
		print_binary(printer, step->carrier == CARRIER_FIRST ? "adcx" : "adox", false);
	} else if (!step->keeps_flags) {
		print_binary(printer, step->takes_flag ? "adc" : "add", true);
	} else {
		fetch(printer, &step->operands[0], &accumulator);
		if (is_immediate(printer, &step->operands[1])) {
			LINE(printer, "lea %" PRId32 "(%%rax), %s", (s32)step->operands[1].value,
			     sized(printer, &accumulator));
			return;
		}
		fetch(printer, &step->operands[1], &counter);
		LINE(printer, "lea (%%rax,%%rcx), %s", sized(printer, &accumulator));
	}
}

static void print_and(struct printer *printer)
{
	const struct step_place *operands = printer->step->operands;

	if (operands[1].kind == PLACE_CONSTANT && operands[1].value == UINT32_MAX) {
		fetch(printer, &operands[0], &accumulator);
		LINE(printer, "mov %%eax, %%eax");
	} else {
		print_binary(printer, "and", true);
	}
}

static void print_xor(struct printer *printer)
{
	const struct step_place *operands = printer->step->operands;

	if (is_immediate(printer, &operands[1]) && (u32)operands[1].value == UINT32_MAX) {
		fetch(printer, &operands[0], &accumulator);
		LINE(printer, "not %s", sized(printer, &accumulator));
	} else {
		print_binary(printer, "xor", true);
	}
}

static const char *condition(const struct step *step, bool is_inverted)
{
	static const char *const names[][2] = { { "c", "nc" }, { "ne", "e" }, { "o", "no" } };

	return names[step->carrier == CARRIER_SECOND ? 2 : step->flag_is_difference][is_inverted];
}

static void print_select(struct printer *printer)
{
	const struct step_place *operands = printer->step->operands;
	const char *chosen;

	if (operands[0].kind == PLACE_CONSTANT && operands[1].kind == PLACE_CONSTANT &&
	    (operands[0].value | operands[1].value) == 1) {
		LINE(printer, "mov $0, %%eax");
		LINE(printer, "set%s %%al", condition(printer->step, operands[1].value));
		return;
	}
	fetch(printer, &operands[1], &accumulator);
	chosen = source(printer, &operands[0]);
	LINE(printer, "cmov%s %s, %%rax", condition(printer->step, false), chosen);
}

static void print_product(struct printer *printer)
{
	const struct step_place *operands = printer->step->operands;
	bool has_mulx = printer->steps->features & FEATURE_BMI2;
	const char *second;

	fetch(printer, &operands[0], has_mulx ? &factor : &accumulator);
	second = source(printer, &operands[1]);
	LINE(printer, "%s %s%s", has_mulx ? "mulxq" : "mulq", second,
	     has_mulx ? ", %rax, %rdx" : "");
	keep(printer, 1, "%rdx");
}

static void print_shift(struct printer *printer, const char *mnemonic)
{
	const struct step_place *operands = printer->step->operands;

	fetch(printer, &operands[0], &accumulator);
	if (operands[1].kind == PLACE_CONSTANT) {
		LINE(printer, "%s $%" PRIu64 ", %s", mnemonic, operands[1].value,
		     sized(printer, &accumulator));
		return;
	}
	fetch(printer, &operands[1], &counter);
	LINE(printer, "%s %%cl, %s", mnemonic, sized(printer, &accumulator));
}

static void print_funnel(struct printer *printer)
{
	const struct step *step = printer->step;

	fetch(printer, &step->operands[0], &accumulator);
	if (!step->operands[1].kind) {
		LINE(printer, "ror $%u, %s", step->number, sized(printer, &accumulator));
		return;
	}
	fetch(printer, &step->operands[1], &counter);
	LINE(printer, "shrd $%u, %s, %s", step->number, sized(printer, &counter),
	     sized(printer, &accumulator));
}

static void print_access(struct printer *printer)
{
	static const char *const loads[] = { [1] = "movzbl", "movzwl", [4] = "mov", [8] = "mov" };
	const struct step *step = printer->step;
	const char *address;

	if (step->op == STEP_STORE)
		fetch(printer, &step->operands[1], &accumulator);
	address = in_memory(printer, &step->operands[0]);
	if (step->op == STEP_STORE)
		LINE(printer, "mov %s, %s", sized(printer, &accumulator), address);
	else
		LINE(printer, "%s %s, %s", loads[step->bytes], address,
		     accumulator.names[MAX(step->bytes, 4)]);
}

static void move_stack_pointer(struct printer *printer, s64 bytes)
{
	if (!bytes)
		return;
	LINE(printer, "lea %" PRId64 "(%%rsp), %%rsp", bytes);
	LINE(printer, ".cfi_adjust_cfa_offset %" PRId64, -bytes);
}

static void print_return(struct printer *printer)
{
	const struct step_place *operands = printer->step->operands;

	for (size_t i = 0; i < 2 && operands[i].kind; i++)
		fetch(printer, &operands[i], i ? &factor : &accumulator);
	move_stack_pointer(printer, printer->frame);
	LINE(printer, "ret");
	if (printer->frame && printer->step != vec_last(&printer->steps->all))
		LINE(printer, ".cfi_adjust_cfa_offset %u", printer->frame);
}

static void print_step(struct printer *printer, const struct step *step)
{
	static const char *const arguments[] = { "rdi", "rsi", "rdx", "rcx", "r8", "r9" };
	static const char *const mnemonics[] = {
		[STEP_DIFFERS] = "cmp",	   [STEP_MULTIPLY] = "imul",   [STEP_OR] = "or",
		[STEP_SHIFT_LEFT] = "shl", [STEP_SHIFT_RIGHT] = "shr", [STEP_SHIFT_SIGNED] = "sar"
	};

	switch ((enum step_op)step->op) {
	case STEP_CONSTANT:
	case STEP_COPY:
		fetch(printer, step->operands, &accumulator);
		break;
	case STEP_SYMBOL:
		LINE(printer, "lea \"%s\"(%%rip), %%rax", step->operands->symbol);
		break;
	case STEP_FAR_SYMBOL:
		LINE(printer, "mov \"%s\"@GOTPCREL(%%rip), %%rax", step->operands->symbol);
		break;
	case STEP_ARGUMENT:
		LINE(printer, "mov %%%s, %%rax", arguments[step->number]);
		break;
	case STEP_LOAD:
	case STEP_STORE:
		print_access(printer);
		break;
	case STEP_ADD:
		print_addition(printer);
		break;
	case STEP_SUBTRACT:
		print_binary(printer,
			     step->takes_flag	   ? "sbb"
			     : step->results->kind ? "sub"
						   : "cmp",
			     true);
		break;
	case STEP_DIFFERS:
	case STEP_MULTIPLY:
	case STEP_OR:
		print_binary(printer, mnemonics[step->op], true);
		break;
	case STEP_SELECT:
		print_select(printer);
		break;
	case STEP_PRODUCT:
		print_product(printer);
		break;
	case STEP_AND:
		print_and(printer);
		break;
	case STEP_XOR:
		print_xor(printer);
		break;
	case STEP_SHIFT_LEFT:
	case STEP_SHIFT_RIGHT:
	case STEP_SHIFT_SIGNED:
		print_shift(printer, mnemonics[step->op]);
		break;
	case STEP_FUNNEL:
		print_funnel(printer);
		break;
	case STEP_SWAP_BYTES:
		fetch(printer, step->operands, &accumulator);
		LINE(printer, "bswap %s", sized(printer, &accumulator));
		break;
	case STEP_CLEAR:
		LINE(printer, "xor %%eax, %%eax");
		break;
	case STEP_LABEL:
		buffer_printf(printer->text, ".Lordo.%u:\n", step->number);
		break;
	case STEP_JUMP:
		LINE(printer, "jmp .Lordo.%u", step->number);
		break;
	case STEP_BRANCH:
		LINE(printer, "j%s .Lordo.%u", condition(step, step->is_inverted), step->number);
		break;
	case STEP_RETURN:
		print_return(printer);
		break;
	}
	keep(printer, 0, "%rax");
}

void steps_print(const struct steps *steps, struct buffer *assembly)
{
	u32 bytes = STACK_WORD * steps->slot_count, spared = steps->has_red_zone * RED_ZONE_BYTES;
	struct printer printer = { steps, NULL, assembly, bytes - MIN(bytes, spared) };

	move_stack_pointer(&printer, -(s64)printer.frame);
	vec_for_each(step, &steps->all)
		print_step(&printer, printer.step = step);
	if (printer.pool.count) {
		LINE(&printer, ".pushsection .rodata.ordo.pool, \"a\"\n\t.p2align 3\n.Lordo.pool:");
		vec_for_each(value, &printer.pool)
			LINE(&printer, ".quad %#" PRIx64, *value);
		LINE(&printer, ".popsection");
	}
	vec_free(&printer.pool);
}

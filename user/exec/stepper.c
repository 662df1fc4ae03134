// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/stepper.h"

#include <signal.h>

#include "base/table.h"
#include "target/target.h"

/* Set in the child only, for its signal handler. */
static struct {
	const struct image *image;
	struct stepper_observer observer;
	u64 stops, most_stops;
	u64 function;
	u64 entry_stack; /* the stack pointer at the call; 0 between calls */
	struct table addresses;
	VEC(struct influence) influences;
	struct {
		u64 address; /* 0 if there is none */
		u8 bytes[INSN_MAX_LENGTH], length;
	} breakpoint;
} stepper;

static void finish(enum stepper_ending ending)
{
	stepper.observer.finish(stepper.observer.context, ending, stepper.stops);
	abort();
}

/* Valid until the next call. */
static const struct influence *influence_at(u64 address)
{
	u32 number = table_add(&stepper.addresses, &address);
	size_t room = MIN(INSN_MAX_LENGTH, IMAGE_PAGE - address % IMAGE_PAGE);
	struct influence *influence;

	if (number < stepper.influences.count)
		return &stepper.influences.at[number];
	influence = vec_add(&stepper.influences);
	/* The next page need not be there. */
	if (!influence_decode(image_pointer(address), room, address, influence) &&
	    !influence_decode(image_pointer(address), INSN_MAX_LENGTH, address, influence))
		finish(STEPPER_MET_UNKNOWN);
	return influence;
}

static void set_breakpoint(u64 address)
{
	stepper.breakpoint.address = address;
	stepper.breakpoint.length = influence_at(address)->length;
	memcpy(stepper.breakpoint.bytes, image_pointer(address), stepper.breakpoint.length);
	isa.fill_traps(image_pointer(address), stepper.breakpoint.length);
}

static u64 take_breakpoint(void)
{
	u64 address = stepper.breakpoint.address;

	memcpy(image_pointer(address), stepper.breakpoint.bytes, stepper.breakpoint.length);
	stepper.breakpoint.address = 0;
	return address;
}

static void show(u64 address, const struct influence *influence, struct register_file *registers)
{
	if (!stepper.observer.see(stepper.observer.context, address, influence, registers))
		finish(STEPPER_GAVE_UP);
	registers->words[isa.stack_pointer][0] += influence->stack_shift;
}

/* Shows all that these registers are enough for, and returns where that ends. */
static u64 show_run(u64 address, struct register_file *registers)
{
	const struct influence *influence = influence_at(address);

	for (regset stale = 0; !influence->jumps && !(influence->needs & stale);) {
		show(address, influence, registers);
		stale |= influence->changes;
		address += influence->length;
		influence = influence_at(address);
	}
	return address;
}

/* Branches on flags change nothing else, so they are taken here, which saves a trap each. */
static u64 take_branches(u64 address, const void *context, struct register_file *registers)
{
	for (const struct influence *branch; (branch = influence_at(address))->target;) {
		show(address, branch, registers);
		address = context_meets(context, branch->condition) ? branch->target
								    : address + branch->length;
	}
	return address;
}

static void await_next_call(void)
{
	const struct stepper_observer *observer = &stepper.observer;

	if (!observer->goes_on || !observer->goes_on(observer->context, stepper.stops))
		finish(STEPPER_RETURNED);
	stepper.entry_stack = 0;
	set_breakpoint(stepper.function);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	u64 address = stepper.breakpoint.address ? take_breakpoint() : context_instruction(context);
	struct register_file registers;
	bool is_single;

	context_read(context, &registers);
	stepper.stops++;
	stepper.entry_stack = stepper.entry_stack ?: registers.words[isa.stack_pointer][0];
	if (registers.words[isa.stack_pointer][0] > stepper.entry_stack) {
		await_next_call();
		context_resume(context, address, false);
		return;
	}
	if (stepper.stops > stepper.most_stops)
		finish(STEPPER_GAVE_UP);
	address = take_branches(address, context, &registers);
	/* Libraries cannot be written to. */
	is_single = !image_bytes(stepper.image, address) || influence_at(address)->jumps;
	if (is_single)
		show(address, influence_at(address), &registers);
	else
		set_breakpoint(show_run(address, &registers));
	context_resume(context, address, is_single);
}

void stepper_arm(const struct image *image, u64 function, u64 most_stops,
		 struct stepper_observer observer)
{
	stepper.image = image;
	stepper.function = function;
	stepper.observer = observer;
	stepper.most_stops = most_stops;
	stepper.addresses.key_size = sizeof(u64);
	machine_catch(SIGTRAP, on_trap);
	set_breakpoint(function);
}

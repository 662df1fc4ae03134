// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/fault.h"

#include "exec/imports.h"
#include "target/target.h"

static bool is_missing(const struct import *import)
{
	return import->address <= UINT32_MAX;
}

const struct import *fault_import(const struct linked *linked, const struct fault *fault)
{
	if (fault->class != FAULT_EXCEPTION)
		return NULL;
	vec_for_each(import, &linked->image.imports)
		if (fault->instruction == import->address ||
		    (is_missing(import) && fault->has_address &&
		     fault->address - import->address < MISSING_SYMBOL_SPAN))
			return import;
	return NULL;
}

static void describe_instruction(const struct runner *runner, u64 address, struct buffer *text)
{
	const struct linked *linked = &runner->linked;
	const u8 *bytes = image_bytes(&linked->image, address);
	size_t room = image_bytes(&linked->image, address + INSN_MAX_LENGTH)
			      ? INSN_MAX_LENGTH
			      : IMAGE_PAGE - address % IMAGE_PAGE;
	struct insn insn;
	char *spelled;

	buffer_printf(text, " at ");
	if (slot_holds(&runner->slot, address))
		buffer_printf(text, "an instruction of %s", runner->slot.function->name);
	else
		link_describe_address(linked, address, text);
	if (!bytes || !isa.decode(bytes, room, &insn))
		return;
	spelled = isa.disassemble(&insn, NULL);
	buffer_printf(text, " (%s)", spelled ?: isa.extension(bytes, room));
	free(spelled);
}

static void suggest_remedy(const struct runner *runner, const struct fault *fault,
			   struct buffer *text)
{
	const u8 *bytes = image_bytes(&runner->linked.image, fault->instruction);
	const char *extension =
		bytes ? isa.extension(bytes, MIN(INSN_MAX_LENGTH,
						 IMAGE_PAGE - fault->instruction % IMAGE_PAGE))
		      : NULL;

	if (strstr(fault->kind, "invalid opcode") && extension && !equals(extension, "PPRO"))
		buffer_printf(
			text,
			"; this CPU seems to lack %s, or Linux has not enabled it, so compile "
			"with --march native, or measure on a machine that has it",
			extension);
	else if (runner->workload->scene)
		buffer_printf(text, "; only the pages that a call touched are captured");
	else if (fault->has_address &&
		 fault->address > runner->linked.image.stack_top + IMAGE_PAGE * (u64)4 &&
		 runner->backend && runner->backend->ops == &backend_kmod)
		buffer_printf(text, "; under the module, data must be global or come from malloc");
	else
		buffer_printf(text, "; check the kernel, its prepare function and --args");
}

void fault_describe(const struct runner *runner, const struct fault *fault, struct buffer *text)
{
	const struct import *import = fault_import(&runner->linked, fault);

	if (import && is_missing(import)) {
		buffer_printf(
			text,
			"needs the symbol '%s', which no input defines; add the file that does",
			import->name);
	} else if (import) {
		buffer_printf(text,
			      "calls '%s' from the C library, which cannot run under the kernel "
			      "module; use --backend perf or --backend tsc",
			      import->name);
	} else if (fault->has_address && fault->address == HEAP_FULL_ADDRESS) {
		buffer_printf(text,
			      "ran out of heap: malloc gives prepare %" PRIu64
			      " MiB, and the timed "
			      "calls of one sample %" PRIu64 " MiB more; allocate large buffers in "
			      "prepare or pass them with --args, and free what each call allocates",
			      (HEAP_MAX_BYTES - HEAP_SPARE_BYTES) >> 20, HEAP_SPARE_BYTES >> 20);
	} else if (fault->class == FAULT_EXIT) {
		buffer_printf(text, "called exit with status %d; it must return instead",
			      (int)fault->address);
	} else if (fault->class == FAULT_TIMEOUT) {
		buffer_printf(text, "did not return within %g s, and timed out", fault->limit);
		if (fault->instruction)
			describe_instruction(runner, fault->instruction, text);
		buffer_printf(
			text, "; if that is no endless loop, %s",
			runner->backend && runner->backend->ops == &backend_kmod
				? "lower --calls, or use --backend perf, which has no such window"
				: "raise --timeout, or lower --calls");
	} else {
		buffer_printf(text, "crashed: %s", fault->kind);
		if (fault->has_address)
			buffer_printf(text, " of address %#" PRIx64, fault->address);
		if (fault->instruction)
			describe_instruction(runner, fault->instruction, text);
		suggest_remedy(runner, fault, text);
	}
}

int fault_report(const struct runner *runner, const char *who, const struct fault *fault)
{
	struct buffer text = { 0 };

	fault_describe(runner, fault, &text);
	notice("'%s' %s", who, buffer_text(&text));
	buffer_free(&text);
	return -ECANCELED;
}

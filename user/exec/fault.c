// SPDX-License-Identifier: GPL-2.0-or-later
/* Putting a crash into words. */
#include "exec/imports.h"
#include "exec/jobs.h"
#include "target/x86/decode.h"
#include "target/x86/text.h"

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

static void describe_instruction(const struct harness *harness, u64 address, struct buffer *text)
{
	const struct linked *linked = &harness->linked;
	const u8 *bytes = image_bytes(&linked->image, address);
	size_t room = image_bytes(&linked->image, address + INSN_MAX_LENGTH)
			      ? INSN_MAX_LENGTH
			      : IMAGE_PAGE - address % IMAGE_PAGE;
	struct insn insn;
	char *spelled;

	buffer_printf(text, " at ");
	if (address - linked->slot < slot_size_for(harness->slot.function))
		buffer_printf(text, "an instruction of %s", harness->slot.function->name);
	else
		link_describe_address(linked, address, text);
	if (!bytes || !x86_decode(bytes, room, &insn))
		return;
	spelled = x86_disassemble(&insn, NULL);
	buffer_printf(text, " (%s)", spelled ?: x86_extension(bytes, room));
	free(spelled);
}

static void suggest_remedy(const struct harness *harness, const struct fault *fault,
			   struct buffer *text)
{
	const u8 *bytes = image_bytes(&harness->linked.image, fault->instruction);
	const char *extension =
		bytes ? x86_extension(bytes, MIN(INSN_MAX_LENGTH,
						 IMAGE_PAGE - fault->instruction % IMAGE_PAGE))
		      : NULL;

	if (strstr(fault->kind, "invalid opcode") && extension && !equals(extension, "PPRO"))
		buffer_printf(text,
			      "; this CPU seems to lack %s, so compile with --march native, or "
			      "measure on a CPU that has it",
			      extension);
	else if (fault->has_address &&
		 fault->address > harness->linked.image.stack_top + IMAGE_PAGE * (u64)4 &&
		 harness->backend && harness->backend->ops == &backend_kmod)
		buffer_printf(text, "; under the module, data must be global or come from malloc");
	else
		buffer_printf(text, "; check the kernel, its prepare function and --args");
}

void fault_describe(const struct harness *harness, const struct fault *fault, struct buffer *text)
{
	const struct import *import = fault_import(&harness->linked, fault);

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
			describe_instruction(harness, fault->instruction, text);
		buffer_printf(
			text, "; if that is no endless loop, %s",
			harness->backend && harness->backend->ops == &backend_kmod
				? "lower --calls, or use --backend perf, which has no such window"
				: "raise --timeout, or lower --calls");
	} else {
		buffer_printf(text, "crashed: %s", fault->kind);
		if (fault->has_address)
			buffer_printf(text, " of address %#" PRIx64, fault->address);
		if (fault->instruction)
			describe_instruction(harness, fault->instruction, text);
		suggest_remedy(harness, fault, text);
	}
}

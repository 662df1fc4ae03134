// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Does what `ordo show --block all` does for every function of an archive, without a process for
 * each. It also lays each out again, and proves a random schedule from its bytes.
 */
#include <fcntl.h>
#include <libelf.h>
#include <stdio.h>
#include <unistd.h>

#include "emit/splice.h"
#include "object/elf.h"
#include "run/describe.h"
#include "target/target.h"
#include "verify/check.h"

struct totals {
	u64 functions, pinned, frozen, failed, insns, barriers;
	double slowest;
	json_t *reasons;
	json_t *frozen_names; /* a list for each reason */
};

static void count_barriers(const struct function *function, struct totals *totals)
{
	vec_for_each(block, &function->blocks) {
		vec_for_each(insn, &block->insns) {
			totals->insns++;
			if (!insn->barrier)
				continue;
			totals->barriers++;
			json_object_set_new(totals->reasons, insn->barrier,
					    json_integer(json_integer_value(json_object_get(
								 totals->reasons, insn->barrier)) +
							 1));
		}
	}
}

static void note_frozen(const struct function *function, struct totals *totals)
{
	if (!json_object_get(totals->frozen_names, function->frozen))
		json_object_set_new(totals->frozen_names, function->frozen, json_array());
	json_array_append_new(json_object_get(totals->frozen_names, function->frozen),
			      json_text(function->name));
	totals->frozen++;
}

/* A branch out of a function that may move must grow. Other functions get their own bytes back. */
static bool keeps_its_bytes(const struct function *function)
{
	const struct section *section = &function->object->sections.at[function->section];
	struct function *pinned = function_clone(function);
	struct code code = { 0 };
	bool is_same;

	pinned->pinned = "it is being compared";
	isa.layout(pinned, &code);
	vec_for_each(relocation, &code.relocations)
		if (!section_relocation_at(section, function->start + relocation->offset))
			isa.relocate(relocation, 0, code.bytes.bytes, function->start);
	is_same =
		code.bytes.size <= function->size &&
		!memcmp(code.bytes.bytes, section->bytes.bytes + function->start, code.bytes.size);
	code_free(&code);
	function_free(pinned);
	return is_same;
}

static int prove(const struct space *space, const struct function *function)
{
	struct code code = { 0 };
	struct object *object;
	int err;

	isa.layout(function, &code);
	object = splice_function(function, &code, 0);
	err = check_object(space->input, object, space->rules.strict_memory);
	object_free(object);
	code_free(&code);
	return err;
}

static int realize_at_random(struct space *space)
{
	u16 *schedule = xcalloc(space->length, sizeof(u16));
	struct function *function;
	mpz_t rank;
	int err;

	mpz_init(rank);
	space_draw(space, &(struct random){ space->length }, rank);
	space_unrank(space, rank, schedule);
	err = space_realize(space, schedule, &function);
	err = err ?: prove(space, function);
	function_free(function);
	mpz_clear(rank);
	free(schedule);
	return err;
}

static int examine_function(const struct object *object, u32 symbol, struct totals *totals)
{
	struct model_options options = { .blocks = "all", .commute = true };
	double start = seconds_now();
	struct function *function;
	struct space_record described;
	struct space *space;
	int err = isa.lift(object, symbol, TYPE_UNKNOWN, &function);

	err = err ?: space_create(function, &options, &space);
	if (err)
		return err;
	described = describe_space(space, NULL);
	schema_free(space_record_schema(), &described);
	totals->slowest = MAX(totals->slowest, seconds_now() - start);
	totals->pinned += function->pinned && !function->frozen;
	if (function->frozen)
		note_frozen(function, totals);
	count_barriers(function, totals);
	if (!keeps_its_bytes(function))
		err = fail(EPROTO, "%s: '%s' is laid out differently", object->name,
			   function->name);
	err = err ?: realize_at_random(space);
	space_free(space);
	return err;
}

static void examine_member(Elf *member, struct totals *totals)
{
	struct buffer file = { 0 };
	struct object *object;
	size_t size;
	const char *bytes = elf_rawfile(member, &size);

	buffer_append(&file, bytes, size);
	if (elf_read(elf_getarhdr(member)->ar_name, &file, &object)) {
		totals->failed++;
		return;
	}
	for (u32 i = 0; i < object->symbols.count; i++) {
		const struct symbol *symbol = &object->symbols.at[i];

		if (!symbol_in_section(symbol) ||
		    (symbol->type != STT_FUNC && symbol->type != STT_GNU_IFUNC))
			continue;
		totals->functions++;
		totals->failed += examine_function(object, i, totals) != 0;
	}
	object_free(object);
}

int main(int argc, char **argv)
{
	struct totals totals = { .reasons = json_object(), .frozen_names = json_object() };
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	Elf *archive, *member;
	json_t *result;

	elf_version(EV_CURRENT);
	archive = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(archive) != ELF_K_AR) {
		notice("give one archive of objects");
		return EXIT_FAILURE;
	}
	for (Elf_Cmd next = ELF_C_READ_MMAP; (member = elf_begin(fd, next, archive));
	     elf_end(member)) {
		if (elf_kind(member) == ELF_K_ELF)
			examine_member(member, &totals);
		next = elf_next(member);
	}
	result = json_pack("{sIsIsIsIsIsIsfsoso}", "functions", totals.functions, "pinned",
			   totals.pinned, "frozen", totals.frozen, "failed", totals.failed,
			   "instructions", totals.insns, "barriers", totals.barriers, "slowest",
			   totals.slowest, "reasons", totals.reasons, "frozen_names",
			   totals.frozen_names);
	json_print(result);
	json_decref(result);
	elf_end(archive);
	close(fd);
	return EXIT_SUCCESS;
}

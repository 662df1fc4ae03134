// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/witness.h"

#include <sys/mman.h>

#include "base/process.h"
#include "exec/imports.h"
#include "target/stack.h"
#include "verify/references.h"

#define MOST_EXTERNALS 3000

/* Compilers add, drop and expand calls of these. */
static bool is_pure(const char *name)
{
	static const char *const names[] = {
		"memcpy", "memmove", "memset", "memcmp",  "bcmp",   "memchr",	      "mempcpy",
		"strlen", "strnlen", "strcmp", "strncmp", "strchr", "strrchr",	      "strcpy",
		"stpcpy", "strncpy", "abs",    "labs",	  "llabs",  "__tls_get_addr",
	};
	static const char *const mathematical[] = {
		"sqrt", "fabs", "floor", "ceil",     "trunc", "round", "rint", "nearbyint",
		"fma",	"fmin", "fmax",	 "copysign", "ldexp", "pow",   "exp2", "lrint",
	};
	static const char *const modes[] = {
		"di2", "di3", "ti2", "ti3", "ti4", "sc3", "dc3", "tf3"
	};
	bool is = false;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		is |= equals(name, names[i]);
	for (size_t i = 0; i < ARRAY_SIZE(mathematical); i++) {
		size_t length = strlen(mathematical[i]);

		is |= starts_with(name, mathematical[i]) &&
		      (!name[length] || equals(name + length, "f"));
	}
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		is |= starts_with(name, "__") && ends_with(name, modes[i]);
	return is && imports_find(name).address;
}

static size_t number_of(struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (equals(words->at[i], word))
			return i;
	words_add(words, word);
	return words->count - 1;
}

static void redirect_externals(struct object *object, struct words *externals)
{
	vec_for_each(symbol, &object->symbols) {
		if ((symbol->section != SHN_UNDEF && !symbol_is_common(symbol)) || !*symbol->name ||
		    symbol->type == STT_TLS || is_pure(symbol->name) ||
		    externals->count == MOST_EXTERNALS)
			continue;
		symbol->value =
			WITNESS_EXTERNALS + WITNESS_SPAN * number_of(externals, symbol->name);
		symbol->section = SHN_ABS;
		symbol->binding = STB_LOCAL;
	}
}

/* Code that reaches nothing else runs at any address. */
static void keep_only_section(struct object *object, u32 kept)
{
	vec_for_each(section, &object->sections) {
		section->relocations.count = 0;
		if (section != &object->sections.at[kept])
			section->flags &= ~(u64)SHF_ALLOC;
	}
	vec_for_each(symbol, &object->symbols)
		symbol->binding = STB_LOCAL;
}

static void add_variable(struct witness *witness, const char *name)
{
	const struct object *object = witness->object;
	const struct symbol *symbol = references_variable(object, name);
	const struct section *section = &object->sections.at[symbol->section];
	bool is_loaded = (section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC;

	*vec_add(&witness->variables) = (struct witness_variable){
		link_address_of(&witness->linked,
				(struct callable){ object, symbol - object->symbols.at }),
		is_loaded ? references_extent(object, symbol) : 0,
		symbol->binding != STB_LOCAL && !section->relocations.count
	};
}

int witness_prepare(struct witness *witness, const struct function *function,
		    const struct prototype *prototype, struct witness_names *names)
{
	void *record = mmap(NULL, sizeof(*witness->record), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const struct object *object;
	int err;

	*witness = (struct witness){ object_clone(function->object),
				     .owned_stack = STACK_WORD * (1 + prototype->stack_words) };
	if (record == MAP_FAILED)
		return fail_errno("cannot map memory");
	witness->record = record;
	object = witness->object;
	if (object->is_linked)
		keep_only_section(witness->object, function->section);
	else
		redirect_externals(witness->object, &names->externals);
	err = link_objects(&object, 1, &(struct link_options){ 0 }, &witness->linked);
	if (err)
		return err;
	witness->entry =
		link_address_of(&witness->linked, (struct callable){ object, function->symbol });
	vec_for_each(name, &names->variables)
		add_variable(witness, *name);
	return 0;
}

void witness_free(struct witness *witness)
{
	if (witness->record)
		munmap(witness->record, sizeof(*witness->record));
	vec_free(&witness->variables);
	link_free(&witness->linked);
	object_free(witness->object);
}

void witness_run(const struct witness *witness, const struct example *example, u64 junk)
{
	pid_t child;

	memset(witness->record, 0, offsetof(struct witness_record, calls));
	child = process_fork();
	if (child == 0)
		witness_child_run(witness, example, junk);
	if (child < 0 || process_wait(child))
		witness->record->ending = ENDING_NONE;
}

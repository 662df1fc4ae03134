// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/link.h"

#include <xxhash.h>

#include "base/random.h"
#include "exec/imports.h"
#include "exec/sandbox.h"
#include "target/stub.h"
#include "target/target.h"

#define IMAGE_BASE ((u64)0x10000000)
#define GUARD_BYTES ((u64)64 << 10)
#define STACK_BYTES ((u64)8 << 20)
#define GOT_ENTRY_BYTES 16
#define COPIED_DATA_BYTES 4096
#define STACK_GUARD_OFFSET 0x28

/* The segments, in the order of their addresses. */
enum area {
	AREA_CODE,
	AREA_CONSTANT,
	AREA_DATA,
	AREA_THREAD,
	AREA_SCRATCH,
	AREA_STACK,
	AREA_NONE
};

struct definition {
	struct linked_object *owner;
	u32 symbol;
	u64 address; /* of an import, or of a common symbol */
};

struct linker {
	struct linked *linked;
	const struct link_options *options;
	struct random random;
	u64 next, limit; /* free addresses */
	struct table names;
	VEC(struct definition) definitions;
	u64 thunks, copies, copies_end; /* free room for imports */
	size_t missing;
};

static enum area area_of(const struct section *section)
{
	if (section->type == SHT_NULL || !(section->flags & SHF_ALLOC))
		return AREA_NONE;
	if (section->flags & SHF_TLS)
		return AREA_THREAD;
	if (equals(section->name, STUB_SCRATCH_SECTION))
		return AREA_SCRATCH;
	if (section->flags & SHF_EXECINSTR)
		return AREA_CODE;
	return section_is_variable(section) ? AREA_DATA : AREA_CONSTANT;
}

static bool is_transplanted(const struct linked *linked, const struct linked_object *owner)
{
	return linked->transplant && linked->transplant->unit == owner->object;
}

static u64 take(struct linker *linker, u64 size, u64 alignment)
{
	u64 address = align_up(linker->next, CLAMP(alignment, 1, HEAP_ADDRESS));

	linker->next = address + MIN(size, HEAP_ADDRESS);
	return address;
}

static u64 random_shift(struct linker *linker)
{
	return linker->options->layout_seed ? CACHE_LINE * random_below(&linker->random, 256) : 0;
}

static struct definition *definition_of(struct linker *linker, const char *name)
{
	XXH128_hash_t key = XXH3_128bits(name, strlen(name));
	u32 number = table_add(&linker->names, &key);

	return number < linker->definitions.count ? &linker->definitions.at[number]
						  : vec_add(&linker->definitions);
}

static int strength(const struct symbol *symbol)
{
	return symbol->binding != STB_GLOBAL ? 0 : symbol_is_common(symbol) ? 1 : 2;
}

static int collect_definitions(struct linker *linker, struct linked_object *owner)
{
	for (u32 i = 0; i < owner->object->symbols.count; i++) {
		const struct symbol *symbol = &owner->object->symbols.at[i], *rival;
		struct definition *definition;

		if (symbol->binding == STB_LOCAL || symbol->section == SHN_UNDEF)
			continue;
		definition = definition_of(linker, symbol->name);
		rival = definition->owner
				? &definition->owner->object->symbols.at[definition->symbol]
				: NULL;
		if (rival && strength(rival) == 2 && strength(symbol) == 2 &&
		    !(symbol_in_section(symbol) &&
		      owner->object->sections.at[symbol->section].group))
			return fail(
				EEXIST, "both %s and %s define '%s'; leave one out, or rename it",
				definition->owner->object->name, owner->object->name, symbol->name);
		if (!rival || strength(symbol) > strength(rival) ||
		    (symbol_is_common(symbol) && symbol_is_common(rival) &&
		     symbol->size > rival->size))
			*definition = (struct definition){ owner, i };
	}
	return 0;
}

/* Room for what the linker itself makes. Its exact size is known only after relocation. */
static void place_extras(struct linker *linker, enum area area)
{
	size_t got_users = 0, undefined = 0;

	vec_for_each(owner, &linker->linked->objects) {
		vec_for_each(symbol, &owner->object->symbols)
			undefined += symbol->section == SHN_UNDEF;
		vec_for_each(section, &owner->object->sections)
			vec_for_each(relocation, &section->relocations)
				got_users +=
					isa.relocation_type(relocation->type)->base != BASE_SYMBOL;
	}
	if (area == AREA_CODE)
		linker->thunks = take(linker, undefined * THUNK_BYTES, CACHE_LINE);
	if (area == AREA_CONSTANT)
		linker->linked->got = take(linker, got_users * GOT_ENTRY_BYTES, CACHE_LINE);
	if (area != AREA_DATA)
		return;
	vec_for_each(definition, &linker->definitions) {
		const struct symbol *symbol =
			&definition->owner->object->symbols.at[definition->symbol];

		if (symbol_is_common(symbol))
			definition->address = take(linker, symbol->size, symbol->value);
	}
	linker->copies = take(linker, COPIED_DATA_BYTES, CACHE_LINE);
	linker->copies_end = linker->next;
}

static void place_sections(struct linker *linker, enum area area)
{
	vec_for_each(owner, &linker->linked->objects) {
		/* An object starts on a cache line, but its variables keep their distances. */
		take(linker, 0, CACHE_LINE);
		for (size_t i = 0; i < owner->object->sections.count; i++) {
			const struct section *section = &owner->object->sections.at[i];

			if (area_of(section) == area && (!is_transplanted(linker->linked, owner) ||
							 linker->linked->transplant->is_moved[i]))
				owner->section_addresses[i] =
					take(linker, section->size,
					     MAX(section->alignment,
						 area == AREA_CODE ? CACHE_LINE : 1));
		}
	}
}

static int place_thread_data(struct linker *linker, u64 start)
{
	struct image *image = &linker->linked->image;

	image->thread_data = start;
	image->thread_data_size = linker->next - start;
	image->thread_pointer = start - sandbox_thread_data_offset();
	if (image->thread_data_size > THREAD_DATA_MAX_BYTES)
		return fail(
			EFBIG,
			"the thread-local data is over the limit of %d KiB; make some of it global",
			THREAD_DATA_MAX_BYTES >> 10);
	linker->next = image->thread_pointer + IMAGE_PAGE;
	return 0;
}

static int place_area(struct linker *linker, enum area area)
{
	static const enum segment_access accesses[] = {
		ACCESS_CODE, ACCESS_CONSTANT, ACCESS_DATA,
		ACCESS_DATA, ACCESS_SCRATCH,  ACCESS_SCRATCH
	};
	struct linked *linked = linker->linked;
	u64 start = take(linker, 0, IMAGE_PAGE);
	struct segment *segment;

	if (area != AREA_THREAD)
		linker->next += random_shift(linker);
	/* On pages of its own, so that writing a schedule does not flush the stub. */
	if (area == AREA_CODE) {
		linked->slot = take(linker, linker->options->slot_size, CACHE_LINE);
		take(linker, 0, IMAGE_PAGE);
	}
	if (area == AREA_STACK)
		linked->image.stack_top =
			take(linker, STACK_BYTES, CACHE_LINE) + STACK_BYTES - 1024;
	place_sections(linker, area);
	place_extras(linker, area);
	if (area == AREA_THREAD && place_thread_data(linker, start))
		return -EFBIG;
	if (linker->next + GUARD_BYTES > linker->limit)
		return fail(
			EFBIG,
			"code, variables and arguments are over the limit of %d MiB; shrink the "
			"arrays, or take them from malloc in prepare",
			(int)((HEAP_ADDRESS - IMAGE_BASE - STACK_BYTES) >> 20));
	segment = vec_add(&linked->image.segments);
	*segment = (struct segment){ start, align_up(linker->next, IMAGE_PAGE) - start,
				     accesses[area] };
	if (segment->access != ACCESS_SCRATCH)
		segment->bytes = image_allocate(segment->size);
	if (area == AREA_CODE)
		isa.fill_traps(segment->bytes, segment->size);
	linker->next += GUARD_BYTES;
	return 0;
}

static u64 own_address(const struct linked_object *owner, u32 index)
{
	const struct symbol *symbol = &owner->object->symbols.at[index];

	return symbol->value +
	       (symbol_in_section(symbol) ? owner->section_addresses[symbol->section] : 0);
}

/* Functions are reached through a jump in the image. Variables are copied into it, as ld does. */
static u64 import(struct linker *linker, const struct symbol *symbol)
{
	struct library_symbol found = imports_find(symbol->name);
	struct image *image = &linker->linked->image;
	u64 address = (uintptr_t)found.address, inside;

	if (!address && symbol->binding == STB_WEAK)
		return 0;
	if (address && found.data_size && found.data_size <= linker->copies_end - linker->copies) {
		inside = linker->copies;
		memcpy(image_bytes(image, inside), found.address, found.data_size);
		linker->copies = align_up(inside + found.data_size, 16);
		return inside;
	}
	if (address && !found.data_size) {
		inside = linker->thunks;
		isa.write_thunk(image_bytes(image, inside), address);
		linker->thunks += THUNK_BYTES;
	} else {
		address = inside =
			MISSING_SYMBOLS_ADDRESS + MISSING_SYMBOL_SPAN * linker->missing++;
	}
	linker->linked->uses_heap |= found.uses_heap;
	*vec_add(&image->imports) = (struct import){ xstrdup(symbol->name), address };
	return inside;
}

static u64 resolve(struct linker *linker, const struct linked_object *owner, u32 index)
{
	const struct symbol *symbol = &owner->object->symbols.at[index];
	struct definition *definition;

	if (is_transplanted(linker->linked, owner))
		return transplant_address(linker->linked->transplant, index)
			       ?: own_address(owner, index);
	if (symbol->binding == STB_LOCAL)
		return own_address(owner, index);
	if (equals(symbol->name, STUB_CALLEE))
		return link_address_of(linker->linked, linker->options->entry);
	if (equals(symbol->name, STUB_PREPARE))
		return link_address_of(linker->linked, linker->options->prepare);
	definition = definition_of(linker, symbol->name);
	if (!definition->address)
		definition->address = definition->owner
					      ? own_address(definition->owner, definition->symbol)
					      : import(linker, symbol);
	return definition->address;
}

static u64 got_entry(struct linked *linked, u64 first_word, u64 second_word)
{
	u64 entry[] = { first_word, second_word };
	u64 address = linked->got + GOT_ENTRY_BYTES * (u64)table_add(&linked->got_entries, entry);

	memcpy(image_bytes(&linked->image, address), entry, sizeof(entry));
	return address;
}

bool link_relocate(struct linked *linked, const struct linked_object *from,
		   const struct relocation *relocation, u8 *bytes, u64 address)
{
	u64 base = from->symbol_addresses[relocation->symbol];
	const struct image *image = &linked->image;
	struct relocation relaxed = *relocation;

	if (is_transplanted(linked, from) && transplant_base(linked->transplant, relocation, &base))
		return isa.relocate(relocation, base, bytes, address);
	if (from->is_defined[relocation->symbol])
		isa.relax(&relaxed, bytes);
	switch (isa.relocation_type(relaxed.type)->base) {
	case BASE_SYMBOL:
		break;
	case BASE_GOT_ENTRY:
		base = got_entry(linked, base, 0);
		break;
	case BASE_THREAD_OFFSET:
		base -= image->thread_pointer;
		break;
	case BASE_MODULE_OFFSET:
		base -= image->thread_data;
		break;
	case BASE_THREAD_OFFSET_ENTRY:
		base = got_entry(linked, base - image->thread_pointer, 0);
		break;
	case BASE_SYMBOL_INDEX:
		base = got_entry(linked, 0, base - image->thread_pointer);
		break;
	case BASE_MODULE_INDEX:
		base = got_entry(linked, 0, image->thread_data - image->thread_pointer);
		break;
	case BASE_UNSUPPORTED:
		return false;
	}
	return isa.relocate(&relaxed, base, bytes, address);
}

static int load_section(struct linked *linked, const struct linked_object *owner, size_t index)
{
	const struct section *section = &owner->object->sections.at[index];
	u64 address = owner->section_addresses[index];
	u8 *bytes = section->bytes.size ? image_bytes(&linked->image, address) : NULL;

	if (!bytes)
		return 0;
	memcpy(bytes, section->bytes.bytes, section->bytes.size);
	vec_for_each(relocation, &section->relocations) {
		const struct relocation_type *type = isa.relocation_type(relocation->type);
		const struct symbol *symbol = &owner->object->symbols.at[relocation->symbol];

		if (symbol->type == STT_GNU_IFUNC)
			return fail(
				ENOTSUP,
				"%s: '%s' is chosen at load time; call one version of it directly",
				owner->object->name, symbol->name);
		if (relocation->offset + type->size > section->size ||
		    !link_relocate(linked, owner, relocation, bytes, address))
			return fail(ENOTSUP,
				    "%s: cannot apply the relocation %s at %s+%#" PRIx64
				    "; build it with the default code model and TLS dialect",
				    owner->object->name, type->name ?: "of unknown type",
				    section->name, relocation->offset);
	}
	if (section->type == SHT_INIT_ARRAY || starts_with(section->name, ".ctors"))
		for (u64 at = 0; at + sizeof(u64) <= section->size; at += sizeof(u64))
			vec_push(&linked->constructors, load_unsigned(bytes + at, sizeof(u64)));
	return 0;
}

static int load_object(struct linker *linker, struct linked_object *owner)
{
	int err = 0;

	for (u32 i = 1; i < owner->object->symbols.count; i++) {
		const struct symbol *symbol = &owner->object->symbols.at[i];

		owner->symbol_addresses[i] = resolve(linker, owner, i);
		owner->is_defined[i] = symbol->section == SHN_UNDEF
					       ? definition_of(linker, symbol->name)->owner != NULL
					       : symbol->section != SHN_ABS;
	}
	for (size_t i = 0; i < owner->object->sections.count && !err; i++)
		if (owner->section_addresses[i])
			err = load_section(linker->linked, owner, i);
	return err;
}

static void finish_image(struct linker *linker)
{
	struct image *image = &linker->linked->image;
	u8 *control_block = image_bytes(image, image->thread_pointer);

	image->entry = definition_of(linker, STUB_ENTRY)->address;
	image->output = definition_of(linker, STUB_OUTPUT)->address;
	image->output_size = sizeof(struct stub_output);
	image->counters = definition_of(linker, STUB_COUNTER_TABLE)->address;
	linker->linked->stub_input = definition_of(linker, STUB_INPUT)->address;
	store_integer(control_block, sizeof(u64), image->thread_pointer);
	store_integer(control_block + STACK_GUARD_OFFSET, sizeof(u64), scramble(1) << 8);
}

int link_objects(const struct object *const *objects, size_t count,
		 const struct link_options *options, struct linked *linked)
{
	struct linker linker = { linked,
				 options,
				 { options->layout_seed },
				 options->base ?: IMAGE_BASE,
				 (options->base ?: IMAGE_BASE) + HEAP_ADDRESS - IMAGE_BASE,
				 .names = { sizeof(XXH128_hash_t) } };
	int err = 0;

	*linked = (struct linked){ .transplant = options->transplant,
				   .got_entries = { GOT_ENTRY_BYTES } };
	for (size_t i = 0; i < count; i++)
		*vec_add(&linked->objects) =
			(struct linked_object){ objects[i],
						xcalloc(objects[i]->sections.count, sizeof(u64)),
						xcalloc(objects[i]->symbols.count, sizeof(u64)),
						xcalloc(objects[i]->symbols.count, sizeof(bool)) };
	vec_for_each(owner, &linked->objects)
		if (!is_transplanted(linked, owner))
			err = err ?: collect_definitions(&linker, owner);
	for (enum area area = AREA_CODE; area < AREA_NONE; area++)
		err = err ?: place_area(&linker, area);
	vec_for_each(owner, &linked->objects)
		err = err ?: load_object(&linker, owner);
	if (!err)
		finish_image(&linker);
	table_free(&linker.names);
	vec_free(&linker.definitions);
	return err;
}

void link_free(struct linked *linked)
{
	vec_for_each(owner, &linked->objects) {
		free(owner->section_addresses);
		free(owner->symbol_addresses);
		free(owner->is_defined);
	}
	vec_free(&linked->objects);
	vec_free(&linked->constructors);
	table_free(&linked->got_entries);
	image_free(&linked->image);
}

const struct linked_object *link_find_object(const struct linked *linked,
					     const struct object *object)
{
	const struct linked_object *owner = linked->objects.at;

	while (owner->object != object)
		owner++;
	return owner;
}

u64 link_address_of(const struct linked *linked, struct callable callable)
{
	return callable.object
		       ? own_address(link_find_object(linked, callable.object), callable.symbol)
		       : 0;
}

void link_describe_address(const struct linked *linked, u64 address, struct buffer *text)
{
	const char *name = NULL;
	u64 nearest = 0;

	vec_for_each(owner, &linked->objects) {
		for (u32 i = 0; i < owner->object->symbols.count; i++) {
			const struct symbol *symbol = &owner->object->symbols.at[i];
			u64 start = own_address(owner, i);

			if (symbol_in_section(symbol) && *symbol->name && start >= nearest &&
			    address - start < (symbol->size ?: IMAGE_PAGE)) {
				name = symbol->name;
				nearest = start;
			}
		}
	}
	buffer_printf(text, "%s%s%#" PRIx64, name ?: "", name ? "+" : "", address - nearest);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The linked file's symbols say where things are defined. What has no symbols, such as stubs, slots
 * and the statics of a stripped file, is read back from the relocated fields of the unit's code.
 */
#include "binary/binding.h"

#include "emit/reach.h"
#include "object/dwarf.h"
#include "target/target.h"

/* A symbol of the linked file. A local one follows the symbol that names its source file. */
struct definition {
	const struct symbol *symbol, *file;
};

struct binder {
	const struct object *built, *linked;
	struct bindings *bindings;
	VEC(struct definition) definitions; /* by name */
	const char *source;		    /* the unit's, or NULL */
	const struct symbol *file;	    /* that starts the unit's local symbols, if known */
	bool lists_statics;		    /* so what has no symbol is not there */
	u64 *homes;			    /* by section of the unit, or 0 */
	VEC(u32) pending;		    /* sections with homes that are yet to be read */
	bool differs;			    /* so the file was not linked from this unit */
};

/* A function or a section of the unit, and the bytes that the linker made of it. */
struct linked_code {
	const struct section *section;
	u64 start, size, address;
	const u8 *bytes;
	bool may_be_twin; /* it may be another unit's copy, which leads to that one's statics */
};

static size_t position_of(const struct bindings *bindings, const char *name)
{
	size_t low = 0, high = bindings->all.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(bindings->all.at[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct name_binding *bindings_get(const struct bindings *bindings, const char *name)
{
	size_t at = position_of(bindings, name);

	return at < bindings->all.count && equals(bindings->all.at[at].name, name)
		       ? &bindings->all.at[at]
		       : NULL;
}

struct name_binding *bindings_add(struct bindings *bindings, const char *name)
{
	size_t at = position_of(bindings, name);

	if (!bindings_get(bindings, name)) {
		vec_add(&bindings->all);
		memmove(&bindings->all.at[at + 1], &bindings->all.at[at],
			(bindings->all.count - 1 - at) * sizeof(struct name_binding));
		bindings->all.at[at] = (struct name_binding){ xstrdup(name) };
	}
	return &bindings->all.at[at];
}

void bindings_free(struct bindings *bindings)
{
	vec_for_each(binding, &bindings->all)
		free(binding->name);
	vec_free(&bindings->all);
}

static bool find_bytes(const struct binder *binder, struct linked_code *code)
{
	struct place place = object_place_of_address(binder->linked, code->address);
	const struct buffer *bytes = &binder->linked->sections.at[place.section].bytes;

	if (!place.section || !code->size || code->start > code->section->bytes.size ||
	    code->size > code->section->bytes.size - code->start ||
	    place.offset + code->size > bytes->size)
		return false;
	code->bytes = bytes->bytes + place.offset;
	return true;
}

/* Whether the linker can have no other definition for it. */
static bool is_unrivalled(const struct object *built, const struct symbol *symbol)
{
	return symbol_in_section(symbol) && symbol->binding != STB_WEAK &&
	       symbol->type != STT_GNU_IFUNC && !built->sections.at[symbol->section].group &&
	       (built->sections.at[symbol->section].flags & (SHF_ALLOC | SHF_MERGE | SHF_TLS)) ==
		       SHF_ALLOC;
}

static bool find_code(const struct binder *binder, const struct symbol *function, u64 address,
		      struct linked_code *code)
{
	*code = (struct linked_code){ &binder->built->sections.at[function->section],
				      function->value, function->size, address,
				      .may_be_twin = !is_unrivalled(binder->built, function) };
	return find_bytes(binder, code);
}

#define for_each_relocation(relocation, code)                   \
	vec_for_each(relocation, &(code)->section->relocations) \
		if (relocation->offset - (code)->start < (code)->size)

/* Whether the two differ only where a linker may have been at work. */
static bool is_same_code(const struct linked_code *code)
{
	u8 *own = xmemdup(code->section->bytes.bytes + code->start, code->size);
	bool is_same;

	for_each_relocation(relocation, code)
	{
		const struct relocation_type *type = isa.relocation_type(relocation->type);
		u64 first = relocation->offset - code->start, end = first + type->size;

		if (type->is_rewritten) {
			first -= MIN(first, REWRITE_BEFORE);
			end += type->is_sequence ? SEQUENCE_AFTER : REWRITE_AFTER;
		} else if (!type->size && type->base == BASE_UNSUPPORTED) {
			end += SEQUENCE_AFTER;
		}
		memcpy(own + first, code->bytes + first, MIN(end, code->size) - first);
	}
	is_same = memcmp(own, code->bytes, code->size) == 0;
	free(own);
	return is_same;
}

/* Makes the relocation what the linker made it. Returns false if that is not known. */
static bool follow_rewriting(const struct linked_code *code, struct relocation *relocation)
{
	u8 own[REWRITE_BEFORE + sizeof(u64) + REWRITE_AFTER] = { 0 };
	u64 before = MIN(relocation->offset, REWRITE_BEFORE), first = relocation->offset - before;
	/* What precedes an instruction's two last bytes before the field may be another field. */
	u64 skipped = before - MIN(before, 2);

	memcpy(own, code->section->bytes.bytes + code->start + first, before);
	if (!memcmp(own + skipped, code->bytes + first + skipped, before - skipped))
		return true;
	relocation->offset = before;
	isa.relax(relocation, own);
	before = relocation->offset;
	relocation->offset += first;
	return !memcmp(own + skipped, code->bytes + first + skipped, before - skipped) &&
	       isa.relocation_type(relocation->type)->base == BASE_SYMBOL;
}

static void place_section(struct binder *binder, u32 section, u64 home)
{
	if (binder->homes[section]) {
		binder->differs |= binder->homes[section] != home;
	} else if (home) {
		binder->homes[section] = home;
		vec_push(&binder->pending, section);
	}
}

/* The linker merges such a section's entries with others, so each has a home of its own. */
static void compare_entry(struct binder *binder, const struct section *section, u64 start,
			  u64 address)
{
	struct linked_code entry = { section, start, section->entry_size, address };

	if (start >= section->bytes.size)
		return;
	if ((section->flags & SHF_STRINGS) && entry.size == 1)
		entry.size += strnlen((const char *)section->bytes.bytes + start,
				      section->bytes.size - start);
	binder->differs |= !find_bytes(binder, &entry) || !is_same_code(&entry);
}

/* The code has been given `value` for the address of one of the unit's own symbols. */
static void follow(struct binder *binder, const struct linked_code *code,
		   const struct relocation *relocation, u64 value)
{
	const struct symbol *symbol = &binder->built->symbols.at[relocation->symbol];
	const struct section *section = &binder->built->sections.at[symbol->section];
	s64 within = symbol->type == STT_SECTION ? relocation->addend : 0;

	if (symbol->binding != STB_LOCAL && symbol->visibility != STV_HIDDEN)
		return;
	if (is_unrivalled(binder->built, symbol) && !code->may_be_twin)
		place_section(binder, symbol->section, value - symbol->value);
	else if ((section->flags & SHF_MERGE) &&
		 (symbol->type != STT_SECTION ||
		  !isa.relocation_type(relocation->type)->is_relative))
		compare_entry(binder, section, symbol->value + within, value + within);
}

static void read_back(struct binder *binder, const struct linked_code *code,
		      struct relocation relocation, bool may_be_rewritten)
{
	const struct symbol *symbol = &binder->built->symbols.at[relocation.symbol];
	bool is_branch = isa.is_branch_relocation(code->section, &relocation);
	const struct relocation_type *type;
	struct name_binding *binding;
	const u8 *field;
	u64 value;

	relocation.offset -= code->start;
	if (may_be_rewritten && !follow_rewriting(code, &relocation))
		return;
	type = isa.relocation_type(relocation.type);
	if (type->base == BASE_UNSUPPORTED || !type->size ||
	    relocation.offset + type->size > code->size)
		return;
	field = code->bytes + relocation.offset;
	value = (type->is_unsigned ? load_unsigned(field, type->size)
				   : (u64)load_signed(field, type->size)) -
		relocation.addend + (type->is_relative ? code->address + relocation.offset : 0);
	if (type->base == BASE_SYMBOL && symbol_in_section(symbol))
		follow(binder, code, &relocation, value);
	if (symbol->type == STT_SECTION || !*symbol->name || starts_with(symbol->name, ".L"))
		return;
	binding = bindings_add(binder->bindings, symbol->name);
	/* A missing weak function has a stub for calls, but its address is 0. */
	if (type->base == BASE_SYMBOL && binding->is_direct &&
	    (is_branch || !binding->values[BASE_SYMBOL]))
		return;
	binding->known |= BIT(type->base);
	binding->values[type->base] = value;
	binding->is_direct |= type->base == BASE_SYMBOL && !is_branch;
}

static void read_all_back(struct binder *binder, const struct linked_code *code)
{
	bool ends_sequence = false;

	for_each_relocation(relocation, code)
	{
		const struct relocation_type *type = isa.relocation_type(relocation->type);

		read_back(binder, code, *relocation, type->is_rewritten || ends_sequence);
		ends_sequence = type->is_sequence;
	}
}

static void read_pending(struct binder *binder)
{
	while (binder->pending.count && !binder->differs) {
		u32 index = binder->pending.at[--binder->pending.count];
		const struct section *section = &binder->built->sections.at[index];
		struct linked_code code = { section, 0, section->bytes.size, binder->homes[index] };

		if (section_is_variable(section) || !code.size)
			continue;
		if (!find_bytes(binder, &code) || !is_same_code(&code))
			binder->differs = true;
		else if (section_is_code(section))
			read_all_back(binder, &code);
	}
}

static u64 address_of(const struct object *linked, const struct symbol *symbol)
{
	return linked->sections.at[symbol->section].address + symbol->value;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct definition *)a)->symbol->name,
		      ((const struct definition *)b)->symbol->name);
}

static void list_definitions(struct binder *binder, const struct symbol *function, u64 address)
{
	const struct symbol *file = NULL;

	vec_for_each(symbol, &binder->built->symbols)
		if (symbol->type == STT_FILE && !binder->source)
			binder->source = symbol->name;
	vec_for_each(symbol, &binder->linked->symbols) {
		file = symbol->type == STT_FILE ? symbol : file;
		if (!symbol_in_section(symbol) || !*symbol->name || symbol->type == STT_TLS ||
		    symbol->type == STT_GNU_IFUNC)
			continue;
		*vec_add(&binder->definitions) = (struct definition){ symbol, file };
		binder->lists_statics |= file && *file->name && symbol->type == STT_FUNC &&
					 symbol->binding == STB_LOCAL &&
					 symbol->visibility == STV_DEFAULT;
		if (function->binding == STB_LOCAL && equals(symbol->name, function->name) &&
		    address_of(binder->linked, symbol) == address)
			binder->file = file;
	}
	vec_sort(&binder->definitions, by_name);
}

/* 0 if it cannot be the one. A linker makes hidden symbols local. */
static int likeness(const struct binder *binder, const struct symbol *own,
		    const struct definition *other)
{
	bool is_local = other->symbol->binding == STB_LOCAL;

	if (own->binding != STB_LOCAL)
		return !is_local ? 2
				 : own->section != SHN_UNDEF && own->size == other->symbol->size;
	if (!is_local || !other->file || own->size != other->symbol->size)
		return 0;
	return binder->file ? other->file == binder->file
			    : equals(other->file->name, binder->source ?: "");
}

/* 0 unless one symbol is more like it than all others. Sets `is_named` if any is like it. */
static u64 find_home(const struct binder *binder, const struct symbol *own, bool *is_named)
{
	const struct definition *all = binder->definitions.at, key = { own };
	const struct definition *other =
		all ? bsearch(&key, all, binder->definitions.count, sizeof(key), by_name) : NULL;
	u64 home = 0;
	int best = 0;

	while (other && other > all && !by_name(&key, other - 1))
		other--;
	for (; other && other < all + binder->definitions.count && !by_name(&key, other); other++) {
		int own_likeness = likeness(binder, own, other);

		if (own_likeness && own_likeness >= best)
			home = own_likeness > best ? address_of(binder->linked, other->symbol) : 0;
		best = MAX(best, own_likeness);
	}
	*is_named = best;
	return home;
}

/* Reads the unit's function if it is at that address, and then all that it leads to. */
static bool read_function(struct binder *binder, const struct symbol *function, u64 address)
{
	struct linked_code code;

	if (!find_code(binder, function, address, &code) || !is_same_code(&code))
		return false;
	if (code.may_be_twin)
		read_all_back(binder, &code);
	else
		place_section(binder, function->section, address - function->value);
	read_pending(binder);
	return true;
}

static void bind_by_name(struct binder *binder, const struct symbol *symbol, u64 home)
{
	bool is_named = true, is_own = false;
	struct name_binding *binding;

	home = home ?: find_home(binder, symbol, &is_named);
	if (home && symbol->type == STT_FUNC && symbol_in_section(symbol))
		is_own = binder->homes[symbol->section]
				 ? binder->homes[symbol->section] + symbol->value == home
				 : read_function(binder, symbol, home);
	binding = bindings_add(binder->bindings, symbol->name);
	binding->home = home;
	binding->is_own = is_own;
	binding->is_absent = home ? !is_own && !is_unrivalled(binder->built, symbol)
				  : !is_named && binder->lists_statics;
}

/* Where the unit's code leads is surer than a name, which another unit may have too. */
static void bind_by_section(struct binder *binder, const struct symbol *symbol)
{
	const struct buffer *bytes = &binder->built->sections.at[symbol->section].bytes;
	struct name_binding *binding = bindings_add(binder->bindings, symbol->name);

	binding->size = symbol->size;
	if (symbol->value < bytes->size && symbol->size <= bytes->size - symbol->value)
		binding->bytes = bytes->bytes + symbol->value;
	if (!binder->homes[symbol->section] || !is_unrivalled(binder->built, symbol))
		return;
	binding->home = binder->homes[symbol->section] + symbol->value;
	binding->is_own = true;
	binding->is_absent = false;
}

/* The linked file's unwind rules for the same code, or NULL. */
static const struct frame *find_frame(const struct binder *binder, const struct frame *own)
{
	vec_for_each(symbol, &binder->built->symbols) {
		const struct name_binding *binding =
			symbol->section == own->section && symbol->value == own->start
				? bindings_get(binder->bindings, symbol->name)
				: NULL;

		if (binding && binding->is_own)
			return object_frame_at(
				binder->linked,
				object_place_of_address(binder->linked, binding->home));
	}
	return NULL;
}

/* Only unwind rules lead to a personality routine, or to the slot that holds its address. */
static void bind_personality(struct binder *binder, const struct frame *own)
{
	const struct symbol *symbol = &binder->built->symbols.at[own->personality.symbol];
	struct name_binding *binding = *symbol->name && symbol->type != STT_SECTION
					       ? bindings_add(binder->bindings, symbol->name)
					       : NULL;
	const struct frame *frame = binding && !binding->home ? find_frame(binder, own) : NULL;
	struct place place;

	if (!frame || !frame->personality.symbol ||
	    ((frame->personality.encoding ^ own->personality.encoding) & DW_EH_PE_indirect))
		return;
	place = object_place(binder->linked, frame->personality.symbol, frame->personality.addend);
	binding->home = binder->linked->sections.at[place.section].address + place.offset -
			own->personality.addend;
}

/* A linker may fold equal functions into one, whose callers in other units count on its code. */
static bool is_folded(const struct binder *binder, u64 address)
{
	const struct definition *previous = NULL;
	bool has_twin = false;

	vec_for_each(other, &binder->definitions) {
		const char *name = other->symbol->name;
		char *plain;

		if (other->symbol->type != STT_FUNC || other->symbol->binding == STB_WEAK ||
		    address_of(binder->linked, other->symbol) != address)
			continue;
		plain = xasprintf("%.*s", (int)strcspn(name, "@"), name);
		has_twin |= (!reach_symbol(binder->built, name) &&
			     !reach_symbol(binder->built, plain)) ||
			    (previous && !by_name(previous, other) &&
			     previous->symbol->binding == STB_LOCAL &&
			     other->symbol->binding == STB_LOCAL);
		previous = other;
		free(plain);
	}
	return has_twin;
}

static bool bind_unit(struct binder *binder, const struct symbol *function, u64 address)
{
	if (!read_function(binder, function, address) || binder->differs)
		return false;
	list_definitions(binder, function, address);
	if ((binder->file && binder->source && !equals(binder->file->name, binder->source)) ||
	    is_folded(binder, address))
		return false;
	vec_for_each(symbol, &binder->built->symbols)
		if (*symbol->name && symbol->type != STT_FILE)
			bind_by_name(binder, symbol, symbol == function ? address : 0);
	vec_for_each(symbol, &binder->built->symbols)
		if (*symbol->name && symbol_in_section(symbol))
			bind_by_section(binder, symbol);
	vec_for_each(frame, &binder->built->frames)
		bind_personality(binder, frame);
	return !binder->differs;
}

static const struct symbol *find_function(const struct object *object, const char *name)
{
	vec_for_each(symbol, &object->symbols)
		if (symbol->type == STT_FUNC && symbol_in_section(symbol) &&
		    equals(symbol->name, name))
			return symbol;
	return NULL;
}

bool bindings_find(const struct object *built, const struct object *linked, const char *function,
		   u64 address, struct bindings *bindings)
{
	const struct symbol *own = find_function(built, function);
	struct binder binder = { built, linked, bindings,
				 .homes = xcalloc(built->sections.count, sizeof(u64)) };
	bool is_ours = own && bind_unit(&binder, own, address);

	if (!is_ours)
		bindings_free(bindings);
	vec_free(&binder.definitions);
	vec_free(&binder.pending);
	free(binder.homes);
	return is_ours;
}

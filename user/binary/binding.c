// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The linked file's symbols say where things are defined. What the linker made for the unit, such
 * as stubs and slots, has no symbols, and is read back from the relocated fields of the unit's
 * code.
 */
#include "binary/binding.h"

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
};

/* A function of the unit, and the bytes that the linker made of it. */
struct linked_code {
	const struct section *section;
	u64 start, size, address;
	const u8 *bytes;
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

static bool find_code(const struct binder *binder, const struct symbol *function, u64 address,
		      struct linked_code *code)
{
	const struct section *own = &binder->built->sections.at[function->section];
	struct place place = object_place_of_address(binder->linked, address);
	const struct buffer *bytes = &binder->linked->sections.at[place.section].bytes;

	if (!place.section || function->value + function->size > own->bytes.size ||
	    place.offset + function->size > bytes->size)
		return false;
	*code = (struct linked_code){ own, function->value, function->size, address,
				      bytes->bytes + place.offset };
	return function->size;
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

static void read_back(struct binder *binder, const struct linked_code *code,
		      struct relocation relocation, bool may_be_rewritten)
{
	const struct symbol *symbol = &binder->built->symbols.at[relocation.symbol];
	const struct relocation_type *type;
	struct name_binding *binding;
	const u8 *field;

	relocation.offset -= code->start;
	if (symbol->type == STT_SECTION || !*symbol->name || starts_with(symbol->name, ".L") ||
	    (may_be_rewritten && !follow_rewriting(code, &relocation)))
		return;
	type = isa.relocation_type(relocation.type);
	if (type->base == BASE_UNSUPPORTED || !type->size ||
	    relocation.offset + type->size > code->size)
		return;
	field = code->bytes + relocation.offset;
	binding = bindings_add(binder->bindings, symbol->name);
	binding->known |= BIT(type->base);
	binding->values[type->base] = (type->is_unsigned ? load_unsigned(field, type->size)
							 : (u64)load_signed(field, type->size)) -
				      relocation.addend +
				      (type->is_relative ? code->address + relocation.offset : 0);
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

/* 0 unless one symbol is more like it than all others. */
static u64 find_home(const struct binder *binder, const struct symbol *own)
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
	return home;
}

static void bind_symbol(struct binder *binder, const struct symbol *symbol, u64 home)
{
	struct linked_code code;

	if (!home)
		return;
	bindings_add(binder->bindings, symbol->name)->home = home;
	if (symbol->type == STT_FUNC && symbol_in_section(symbol) &&
	    find_code(binder, symbol, home, &code) && is_same_code(&code))
		read_all_back(binder, &code);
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
	struct binder binder = { built, linked, bindings };
	struct linked_code code;
	bool is_ours;

	if (!own || !find_code(&binder, own, address, &code) || !is_same_code(&code))
		return false;
	list_definitions(&binder, own, address);
	is_ours = !binder.file || !binder.source || equals(binder.file->name, binder.source);
	vec_for_each(symbol, &built->symbols)
		if (is_ours && *symbol->name && symbol->type != STT_FILE)
			bind_symbol(&binder, symbol,
				    symbol == own ? address : find_home(&binder, symbol));
	vec_free(&binder.definitions);
	return is_ours;
}

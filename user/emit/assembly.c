// SPDX-License-Identifier: GPL-2.0-or-later
/* Sections, symbols and unwind directives. Every offset stays as it is in the object. */
#include "emit/assembly.h"

#include <xxhash.h>

#include "emit/listing.h"
#include "object/abi.h"

/* Something to print before the byte at `offset`. At one offset, the kinds come in this order. */
struct event {
	u32 section;
	u64 offset;
	enum {
		EVENT_RULE,
		EVENT_FRAME_END,
		EVENT_SYMBOL,
		EVENT_FRAME,
		EVENT_FIRST_RULE
	} kind;
	u32 index, rule;
};

struct events {
	struct event *at;
	size_t count, room;
};

/* Local names may repeat, or be like our labels, in an object that has been through here. */
static void name_symbols(struct listing *listing)
{
	const struct object *object = listing->object;
	struct table taken = { sizeof(u64) };

	vec_for_each(symbol, &object->symbols)
		if (symbol->binding != STB_LOCAL)
			table_add(&taken,
				  &(u64){ XXH3_64bits(symbol->name, strlen(symbol->name)) });
	for (size_t i = 0; i < object->symbols.count; i++) {
		const struct symbol *symbol = &object->symbols.at[i];
		size_t known = taken.count;
		bool clashes =
			symbol->binding == STB_LOCAL &&
			(table_add(&taken, &(u64){ XXH3_64bits(symbol->name,
							       strlen(symbol->name)) }) < known ||
			 starts_with(symbol->name, ".Lo"));
		char *name = clashes ? xasprintf("%s.%zu", symbol->name, i) : xstrdup(symbol->name);
		struct buffer quoted = { 0 };

		listing_append_name(&quoted, name);
		words_add(&listing->names, i ? buffer_text(&quoted) : "0");
		buffer_free(&quoted);
		free(name);
	}
	table_free(&taken);
}

static void print_attributes(struct listing *listing, u32 index)
{
	static const char *const types[] = { [STT_OBJECT] = "object",
					     [STT_FUNC] = "function",
					     [STT_TLS] = "tls_object",
					     [STT_GNU_IFUNC] = "gnu_indirect_function",
					     [15] = NULL };
	static const char *const visibilities[] = { NULL, "internal", "hidden", "protected" };
	const struct symbol *symbol = &listing->object->symbols.at[index];
	const char *name = listing->names.at[index];
	const char *type =
		symbol->binding == STB_GNU_UNIQUE ? "gnu_unique_object" : types[symbol->type];

	if (symbol->binding == STB_WEAK || symbol->binding == STB_GNU_UNIQUE)
		buffer_printf(listing->text, "\t.weak %s\n", name);
	else if (symbol->binding != STB_LOCAL)
		buffer_printf(listing->text, "\t.globl %s\n", name);
	if (symbol->visibility)
		buffer_printf(listing->text, "\t.%s %s\n", visibilities[symbol->visibility], name);
	if (type)
		buffer_printf(listing->text, "\t.type %s,@%s\n", name, type);
	if (symbol->size && symbol_in_section(symbol))
		buffer_printf(listing->text, "\t.size %s,%" PRIu64 "\n", name, symbol->size);
}

static void print_placeless_symbols(struct listing *listing)
{
	for (u32 i = 1; i < listing->object->symbols.count; i++) {
		const struct symbol *symbol = &listing->object->symbols.at[i];

		if (symbol_in_section(symbol) || symbol->type == STT_FILE || !*symbol->name)
			continue;
		print_attributes(listing, i);
		if (symbol_is_common(symbol))
			buffer_printf(listing->text, "\t.%s %s,%" PRIu64 ",%" PRIu64 "\n",
				      symbol->section == SHN_COMMON ? "comm" : "largecomm",
				      listing->names.at[i], symbol->size, symbol->value);
		if (symbol->section == SHN_ABS)
			buffer_printf(listing->text, "\t.set %s,%#" PRIx64 "\n",
				      listing->names.at[i], symbol->value);
	}
}

static void print_frame_pointer(struct listing *listing, const char *directive,
				struct frame_pointer pointer)
{
	if (!pointer.symbol)
		return;
	buffer_printf(listing->text, "\t%s %#x,", directive, pointer.encoding);
	listing_append_expression(listing, pointer.symbol, pointer.addend, "", listing->text);
	buffer_printf(listing->text, "\n");
}

static void print_rule(struct buffer *text, const struct frame *frame, const struct cfi *rule)
{
	static const struct {
		const char *name;
		bool has_register, has_value;
	} directives[] = { [CFI_CFA] = { "def_cfa ", true, true },
			   [CFI_CFA_REGISTER] = { "def_cfa_register ", true },
			   [CFI_CFA_OFFSET] = { "def_cfa_offset ", false, true },
			   [CFI_SAVED] = { "offset ", true, true },
			   [CFI_RESTORED] = { "restore ", true },
			   [CFI_REMEMBER] = { "remember_state" },
			   [CFI_RECALL] = { "restore_state" },
			   [CFI_RAW] = { "escape " } };

	buffer_printf(text, "\t.cfi_%s", directives[rule->kind].name);
	if (directives[rule->kind].has_register)
		buffer_printf(text, "%u%s", rule->reg, directives[rule->kind].has_value ? "," : "");
	if (directives[rule->kind].has_value)
		buffer_printf(text, "%" PRId64, rule->value);
	for (u32 i = 0; i < rule->size; i++)
		buffer_printf(text, "%s%#x", i ? "," : "", frame->raw.bytes[rule->value + i]);
	buffer_printf(text, "\n");
}

/* No line starts in the middle of a relocated word, or outside its section. */
static void print_symbol(struct listing *listing, u32 index, u64 at)
{
	s64 distance = (s64)(listing->object->symbols.at[index].value - at);

	if (distance)
		buffer_printf(listing->text, "\t.set %s,.%+" PRId64 "\n", listing->names.at[index],
			      distance);
	print_attributes(listing, index);
	if (!distance)
		buffer_printf(listing->text, "%s:\n", listing->names.at[index]);
}

static void print_event(struct listing *listing, const struct event *event, u64 at)
{
	const struct frame *frame;

	if (event->kind == EVENT_SYMBOL) {
		print_symbol(listing, event->index, at);
		return;
	}
	frame = &listing->object->frames.at[event->index];
	if (event->kind == EVENT_FRAME) {
		buffer_printf(listing->text, "\t.cfi_startproc%s\n%s",
			      frame->from_scratch ? " simple" : "",
			      frame->is_signal ? "\t.cfi_signal_frame\n" : "");
		print_frame_pointer(listing, ".cfi_personality", frame->personality);
		print_frame_pointer(listing, ".cfi_lsda", frame->exception_table);
	} else if (event->kind == EVENT_FRAME_END) {
		buffer_printf(listing->text, "\t.cfi_endproc\n");
	} else {
		print_rule(listing->text, frame, &frame->rules.at[event->rule]);
	}
}

static int by_place(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return COMPARE(a->section, b->section) ?: COMPARE(a->offset, b->offset) ?:
	       COMPARE(a->kind, b->kind) ?: COMPARE(a->index, b->index) ?: COMPARE(a->rule, b->rule);
}

static void add_event(struct listing *listing, struct events *events, struct event event)
{
	const struct section *section = &listing->object->sections.at[event.section];

	if (!listing->marks[event.section])
		return;
	event.offset = MIN(event.offset, section->size);
	vec_push(events, event);
	if (event.offset <= section->bytes.size)
		listing->marks[event.section][event.offset] |= LISTING_BREAK;
}

static void add_frame_events(struct listing *listing, struct events *events, u32 index)
{
	const struct frame *frame = &listing->object->frames.at[index];

	add_event(listing, events,
		  (struct event){ frame->section, frame->start, EVENT_FRAME, index });
	add_event(listing, events,
		  (struct event){ frame->section, frame->start + frame->size, EVENT_FRAME_END,
				  index });
	for (u32 i = 0; i < frame->rules.count; i++) {
		u32 offset = frame->rules.at[i].offset;

		add_event(listing, events,
			  (struct event){ frame->section, frame->start + offset,
					  offset ? EVENT_RULE : EVENT_FIRST_RULE, index, i });
	}
	listing_mark_label(listing, object_place(listing->object, frame->personality.symbol,
						 frame->personality.addend));
	listing_mark_label(listing, object_place(listing->object, frame->exception_table.symbol,
						 frame->exception_table.addend));
}

/* The linker merges strings and constants, so a pointer to one needs a label of its own. */
static void mark_targets(struct listing *listing, const struct section *section)
{
	const struct object *object = listing->object;

	vec_for_each(relocation, &section->relocations) {
		struct place place = object_place(object, relocation->symbol, relocation->addend);
		bool is_merged = object->sections.at[place.section].flags & SHF_MERGE;

		if (object->symbols.at[relocation->symbol].type == STT_SECTION &&
		    (is_merged ||
		     (relocation->type == abi.address64 && !section_is_debugging(section))))
			listing_mark_label(listing, place);
	}
}

static void survey(struct listing *listing, struct events *events)
{
	const struct object *object = listing->object;

	for (u32 i = 0; i < object->sections.count; i++)
		if (listing_has_section(&object->sections.at[i]))
			listing->marks[i] = xcalloc(object->sections.at[i].bytes.size + 1, 1);
	for (u32 i = 0; i < object->sections.count; i++) {
		const struct section *section = &object->sections.at[i];

		listing_mark_label(listing, (struct place){ i, 0 });
		if (listing->marks[i] && section_is_code(section))
			listing_survey_code(listing, i);
		if (listing->marks[i])
			mark_targets(listing, section);
	}
	for (u32 i = 0; i < object->symbols.count; i++) {
		const struct symbol *symbol = &object->symbols.at[i];

		if (symbol_in_section(symbol) && symbol->type != STT_SECTION)
			add_event(
				listing, events,
				(struct event){ symbol->section, symbol->value, EVENT_SYMBOL, i });
	}
	for (u32 i = 0; i < object->frames.count; i++)
		if (object->frames.at[i].size)
			add_frame_events(listing, events, i);
	vec_sort(events, by_place);
	listing_check_round_trips(listing);
}

static void print_section(struct listing *listing, u32 index, const struct events *events)
{
	const struct section *section = &listing->object->sections.at[index];
	const u8 *marks = listing->marks[index];
	size_t next = 0;

	while (next < events->count && events->at[next].section < index)
		next++;
	listing_print_section_header(listing, index);
	for (u64 at = 0;;) {
		u64 end = section->size;

		for (; next < events->count && events->at[next].section == index; next++) {
			if (events->at[next].offset > at) {
				end = events->at[next].offset;
				break;
			}
			print_event(listing, &events->at[next], at);
		}
		if (at <= section->bytes.size && (marks[at] & LISTING_LABEL))
			buffer_printf(listing->text, ".Lo%u_%" PRIx64 ":\n", index, at);
		if (at >= section->size)
			break;
		if (section->type == SHT_NOBITS) {
			buffer_printf(listing->text, "\t.zero %" PRIu64 "\n", end - at);
			at = end;
		} else {
			at = (marks[at] & LISTING_CODE ? listing_print_insn
						       : listing_print_data)(listing, index, at);
		}
	}
	/* Branches that appear as bytes would go astray. */
	if (section_is_code(section) && section->size)
		buffer_printf(listing->text,
			      "# These fail if the assembler has changed the length of the code.\n"
			      "1:\t.org .Lo%u_0+%" PRIu64 "\n\t.org 1b\n",
			      index, section->size);
}

/* gcc's assembler wants to make this section itself. */
static void print_comments(const struct object *object, struct buffer *text)
{
	const struct section *section = object_find_section(object, ".comment");

	for (size_t at = 0, length; section && at < section->bytes.size; at += length + 1) {
		length = strlen(buffer_text(&section->bytes) + at);
		if (length)
			listing_print_string(text, ".ident", section->bytes.bytes + at, length);
	}
}

/* LLVM's assembler must have seen a section before another can be tied to it. */
static void print_sections(struct listing *listing, const struct events *events, bool are_tied)
{
	for (u32 i = 0; i < listing->object->sections.count; i++)
		if (listing->marks[i] && (listing->object->sections.at[i].link != 0) == are_tied)
			print_section(listing, i, events);
}

int assembly_print(const struct object *object, struct buffer *text)
{
	struct listing listing = { object, text, .encodings = { INSN_MAX_LENGTH + 1 } };
	struct events events = { 0 };
	int err = listing_check_sections(object);

	if (err)
		return err;
	listing.marks = xcalloc(object->sections.count, sizeof(u8 *));
	name_symbols(&listing);
	survey(&listing, &events);
	if (object->has_debug_frame)
		buffer_printf(text, "\t.cfi_sections %s.debug_frame\n",
			      object->has_eh_frame ? ".eh_frame," : "");
	print_placeless_symbols(&listing);
	print_sections(&listing, &events, false);
	print_sections(&listing, &events, true);
	print_comments(object, text);

	for (u32 i = 0; i < object->sections.count; i++)
		free(listing.marks[i]);
	free(listing.marks);
	words_free(&listing.names);
	table_free(&listing.encodings);
	vec_free(&listing.round_trips);
	vec_free(&events);
	return 0;
}

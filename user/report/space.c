// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/space.h"

#include "report/provenance.h"
#include "report/terminal.h"
#include "sched/selection.h"
#include "target/target.h"

static json_t *count_to_json(const mpz_t count)
{
	struct buffer text = { 0 };
	json_t *string;

	count_print(count, &text);
	string = json_string(buffer_text(&text));
	buffer_free(&text);
	return string;
}

static json_t *instructions_to_json(const struct function *function, u32 index)
{
	const struct block *block = &function->blocks.at[index];
	json_t *texts = isa.describe_block(function, index), *list = json_array();

	for (size_t i = 0; i < block->insns.count; i++) {
		const struct insn *insn = &block->insns.at[i];
		char bytes[2 * INSN_MAX_LENGTH + 1];

		print_hex(bytes, insn->bytes, insn->length);
		json_array_append_new(list,
				      json_pack("{sisOsssiss*}", "index", (int)i, "text",
						json_array_get(texts, i), "bytes", bytes, "offset",
						insn->origin, "barrier", insn->barrier));
	}
	json_decref(texts);
	return list;
}

static json_t *block_to_json(const struct space *space, const struct selected_block *selected,
			     bool is_selected)
{
	const struct block *block = &space->function->blocks.at[selected->index];
	char *label = function_block_label(space->function, selected->index);
	json_t *edges = json_array(), *successors = json_array(), *described;

	vec_for_each(edge, &selected->dag.edges)
		json_array_append_new(edges,
				      json_pack("{sisiss}", "from", edge->from, "to", edge->to,
						"kind", edge_kind_name(edge->kind)));
	vec_for_each(successor, &block->successors)
		json_array_append_new(successors, json_integer(*successor));
	described = json_pack(
		"{sisosbsisososbsoso}", "index", selected->index, "label", json_text(label),
		"selected", is_selected, "loop_depth", block->loop_depth, "successors", successors,
		"schedules", count_to_json(selected->orders.count), "exact", selected->orders.exact,
		"instructions", instructions_to_json(space->function, selected->index), "edges",
		edges);
	if (is_selected)
		json_object_set_new(described, "input",
				    isa.describe_block(space->input, selected->index));
	free(label);
	return described;
}

json_t *space_to_json(const struct space *space, const struct space *others)
{
	const struct function *function = space->function;
	json_t *blocks = json_array(), *saved = json_array();
	size_t next = 0;

	for (u32 i = 0; i < function->blocks.count; i++) {
		if (next < space->selected.count && space->selected.at[next].index == i)
			json_array_append_new(
				blocks, block_to_json(space, &space->selected.at[next++], true));
		else if (others)
			json_array_append_new(
				blocks, block_to_json(others, &others->selected.at[i], false));
	}
	regset_for_each(reg, function->saved)
		json_array_append_new(saved, json_string(isa.register_name(reg)));
	return json_pack("{sososbss?ss?sosbsoso}", "function", json_text(function->name),
			 "schedules", count_to_json(space->count), "exact", space->exact, "pinned",
			 function->pinned, "frozen", function->frozen, "saved", saved,
			 "ordered_memory", space->rules.strict_memory, "compiler",
			 provenance_to_json(provenance_find(function->object)), "blocks", blocks);
}

static void print_count(const json_t *owner, FILE *out)
{
	char *count = terminal_count(json_get_text(owner, "schedules"),
				     json_is_true(json_object_get(owner, "exact")));

	fprintf(out, "%s schedule%s\n", count, equals(count, "1") ? "" : "s");
	free(count);
}

static void print_block(const json_t *block, FILE *out)
{
	const json_t *edges = json_object_get(block, "edges"), *insn, *edge;
	bool is_selected = json_is_true(json_object_get(block, "selected"));
	size_t index, next = 0;

	fprintf(out, "\nblock %" PRId64 " (%s)%s, loop depth %" PRId64 ": ",
		json_get_integer(block, "index"), json_get_text(block, "label"),
		is_selected ? ", selected" : "", json_get_integer(block, "loop_depth"));
	print_count(block, out);
	json_array_foreach(json_object_get(block, "instructions"), index, insn) {
		struct buffer notes = { 0 };

		if (json_object_get(insn, "barrier"))
			buffer_printf(&notes, " barrier: %s", json_get_text(insn, "barrier"));
		for (; (edge = json_array_get(edges, next)) &&
		       json_get_integer(edge, "to") == (s64)index;
		     next++)
			if (is_selected && !equals(json_get_text(edge, "kind"), "barrier"))
				buffer_printf(&notes, " %s:%" PRId64, json_get_text(edge, "kind"),
					      json_get_integer(edge, "from"));
		fprintf(out, "%5zu  %-*s%s\n", index, notes.size ? 42 : 0,
			json_get_text(insn, "text"), buffer_text(&notes));
		buffer_free(&notes);
	}
}

void space_print_text(const json_t *space, FILE *out)
{
	const json_t *item;
	size_t index;

	fprintf(out, "%s: ", json_get_text(space, "function"));
	print_count(space, out);
	provenance_print_text(json_object_get(space, "compiler"), out);
	if (*json_get_text(space, "pinned"))
		fprintf(out, "Nothing is %s, because %s.\n",
			*json_get_text(space, "frozen") ? "changed" : "renamed or placed",
			json_get_text(space, "pinned"));
	if (json_is_true(json_object_get(space, "ordered_memory")))
		fprintf(out, "All memory accesses keep their order.\n");
	json_array_foreach(json_object_get(space, "saved"), index, item)
		fprintf(out, "Renaming saves and uses %s.\n", json_string_value(item));
	json_array_foreach(json_object_get(space, "blocks"), index, item)
		print_block(item, out);
}

/* Inside a quoted dot string. Graphviz also expands HTML entities there. */
static void print_escaped(const char *text, FILE *out)
{
	for (; *text; text++) {
		if (*text == '&')
			fputs("&amp;", out);
		else
			fprintf(out, "%s%c", strchr("\"\\", *text) ? "\\" : "",
				(u8)*text < ' ' ? ' ' : *text);
	}
}

/* Okabe and Ito's colours, with line styles for those who cannot tell them apart. */
static const char *edge_style(const char *kind)
{
	static const char *const styles[EDGE_KINDS] = {
		[EDGE_FLOW] = "color=\"#000000\"",
		[EDGE_ANTI] = "color=\"#d55e00\", style=dashed",
		[EDGE_OUTPUT] = "color=\"#0072b2\", style=dashed",
		[EDGE_FLAG] = "color=\"#009e73\", style=dotted",
		[EDGE_MEMORY] = "color=\"#cc79a7\", style=bold",
		[EDGE_BARRIER] = "color=\"#999999\"",
		[EDGE_TWIN] = "color=\"#e69f00\", style=dotted",
	};

	for (int i = 0; i < EDGE_KINDS; i++)
		if (equals(kind, edge_kind_name(i)))
			return styles[i];
	return styles[EDGE_BARRIER];
}

static void print_cluster(const json_t *block, FILE *out)
{
	s64 number = json_get_integer(block, "index");
	const json_t *item;
	size_t index;

	fprintf(out, "\tsubgraph cluster_%" PRId64 " {\n\t\tlabel=\"", number);
	print_escaped(json_get_text(block, "label"), out);
	fprintf(out, "\";\n");
	json_array_foreach(json_object_get(block, "instructions"), index, item) {
		fprintf(out, "\t\tb%" PRId64 "_%zu [label=\"%zu: ", number, index, index);
		print_escaped(json_get_text(item, "text"), out);
		fprintf(out, "\"%s];\n", json_object_get(item, "barrier") ? ", style=filled" : "");
	}
	json_array_foreach(json_object_get(block, "edges"), index, item) {
		fprintf(out,
			"\t\tb%" PRId64 "_%" PRId64 " -> b%" PRId64 "_%" PRId64 " [%s, label=\"",
			number, json_get_integer(item, "from"), number,
			json_get_integer(item, "to"), edge_style(json_get_text(item, "kind")));
		print_escaped(json_get_text(item, "kind"), out);
		fprintf(out, "\"];\n");
	}
	fprintf(out, "\t}\n");
}

void space_print_dot(const json_t *space, s64 only, FILE *out)
{
	const json_t *block;
	size_t index;

	fprintf(out,
		"digraph dependencies {\n\tnode [shape=box, fontname=monospace, fontsize=11];\n"
		"\tedge [fontname=\"sans-serif\", fontsize=9];\n");
	json_array_foreach(json_object_get(space, "blocks"), index, block)
		if (only < 0 ? json_is_true(json_object_get(block, "selected"))
			     : json_get_integer(block, "index") == only)
			print_cluster(block, out);
	fprintf(out, "}\n");
}

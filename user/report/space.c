// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/space.h"

#include "report/provenance.h"
#include "report/terminal.h"
#include "run/describe.h"

json_t *space_to_json(const struct space *space, const struct space *others)
{
	struct space_record record = describe_space(space, others);
	json_t *described = schema_encode(space_record_schema(), &record);

	schema_free(space_record_schema(), &record);
	json_object_update_new(
		described, json_pack("{ss?so}", "frozen", space->function->frozen, "compiler",
				     provenance_to_json(provenance_find(space->function->object))));
	return described;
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

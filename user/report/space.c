// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/space.h"

#include "base/schema_table.h"
#include "object/provenance.h"
#include "report/terminal.h"
#include "run/describe.h"

struct shown_compiler {
	const char *command, *version, *cpu, *flags;
};

struct shown_space {
	struct space_record space;
	const char *frozen;
	const struct shown_compiler *compiler; /* NULL for an object that the user brought */
};

static SCHEMA(shown_compiler, FIELD(command), FIELD(version), FIELD(cpu), FIELD(flags));
static SCHEMA(shown_space, STRUCT(space, space_record, INLINE), FIELD(frozen, NULLABLE),
	      STRUCT(compiler, shown_compiler, NULLABLE));

void space_print_json(const struct space *space, const struct space *others)
{
	struct provenance made = provenance_find(space->function->object);
	struct shown_compiler compiler = { made.compiler, made.version, made.cpu, made.flags };
	struct shown_space shown = { describe_space(space, others), space->function->frozen,
				     *made.compiler ? &compiler : NULL };

	schema_print(shown_space_schema(), &shown);
	schema_free(space_record_schema(), &shown.space);
}

static void print_count(const char *schedules, bool is_exact)
{
	char *count = terminal_count(schedules, is_exact);

	printf("%s schedule%s\n", count, equals(count, "1") ? "" : "s");
	free(count);
}

static void print_block(const struct block_record *block)
{
	const struct edge_record *edge = block->edges.at, *end = edge + block->edges.count;

	printf("\nblock %u (%s)%s, loop depth %u: ", block->index, block->label,
	       block->selected ? ", selected" : "", block->loop_depth);
	print_count(block->schedules, block->exact);
	vec_for_each(insn, &block->instructions) {
		struct buffer notes = { 0 };

		if (insn->barrier)
			buffer_printf(&notes, " barrier: %s", insn->barrier);
		for (; edge < end && edge->to == insn->index; edge++)
			if (block->selected && !equals(edge->kind, edge_kind_name(EDGE_BARRIER)))
				buffer_printf(&notes, " %s:%u", edge->kind, edge->from);
		printf("%5u  %-*s%s\n", insn->index, notes.size ? 42 : 0, insn->text,
		       buffer_text(&notes));
		buffer_free(&notes);
	}
}

void space_print_text(const struct space *space, const struct space *others)
{
	struct provenance made = provenance_find(space->function->object);
	struct space_record record = describe_space(space, others);

	printf("%s: ", record.function);
	print_count(record.schedules, record.exact);
	if (*made.compiler)
		printf("Built by %s%s%s.\n", *made.version ? made.version : made.compiler,
		       *made.cpu ? " for " : "", made.cpu);
	if (record.pinned)
		printf("Nothing is %s, because %s.\n",
		       space->function->frozen ? "changed" : "renamed or placed", record.pinned);
	if (record.ordered_memory)
		printf("All memory accesses keep their order.\n");
	vec_for_each(name, &record.saved)
		printf("Renaming saves and uses %s.\n", *name);
	vec_for_each(block, &record.blocks)
		print_block(block);
	schema_free(space_record_schema(), &record);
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

static void print_cluster(const struct block_record *block, FILE *out)
{
	fprintf(out, "\tsubgraph cluster_%u {\n\t\tlabel=\"", block->index);
	print_escaped(block->label, out);
	fprintf(out, "\";\n");
	vec_for_each(insn, &block->instructions) {
		fprintf(out, "\t\tb%u_%u [label=\"%u: ", block->index, insn->index, insn->index);
		print_escaped(insn->text, out);
		fprintf(out, "\"%s];\n", insn->barrier ? ", style=filled" : "");
	}
	vec_for_each(edge, &block->edges)
		fprintf(out, "\t\tb%u_%u -> b%u_%u [%s, label=\"%s\"];\n", block->index, edge->from,
			block->index, edge->to, edge_style(edge->kind), edge->kind);
	fprintf(out, "\t}\n");
}

void space_print_dot(const struct space_record *space, s64 only, FILE *out)
{
	fprintf(out,
		"digraph dependencies {\n\tnode [shape=box, fontname=monospace, fontsize=11];\n"
		"\tedge [fontname=\"sans-serif\", fontsize=9];\n");
	vec_for_each(block, &space->blocks)
		if (only < 0 ? block->selected : block->index == only)
			print_cluster(block, out);
	fprintf(out, "}\n");
}

void space_print_selected_dot(const struct space *space)
{
	struct space_record record = describe_space(space, NULL);

	space_print_dot(&record, -1, stdout);
	schema_free(space_record_schema(), &record);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "search/rule_report.h"

#include "target/target.h"

void rule_report_counts(const struct synthesis *synthesis, struct synthesis_record *record)
{
	struct synthesis_counts counts = synthesis_counts(synthesis);

	*record = (struct synthesis_record){ counts.cones, counts.searched, counts.proved,
					     counts.cached, counts.seconds };
}

static void describe_frame(const struct snippet_frame *frame, struct synthesised_rule *record)
{
	for (size_t i = 0; i < frame->input_count; i++) {
		const char *name = isa.register_name(frame->inputs[i]);
		char *text = frame->input_bytes[i] < frame->words * sizeof(u64)
				     ? xasprintf("%s < 2^%u", name, 8 * frame->input_bytes[i])
				     : xstrdup(name);

		words_add(&record->inputs, text);
		free(text);
	}
	record->result = xstrdup(isa.register_name(frame->result));
}

static void describe_answer(const struct rewrite *rewrite, struct synthesised_rule *record)
{
	const struct rule *rule = rewrite->rule;
	unsigned int last = 0, delay = sequence_delay(&rewrite->sequence, rule->model.arrivals);

	for (size_t i = 0; i < SEQUENCE_INPUTS; i++)
		last = MAX(last, rule->model.arrivals[i]);
	snippet_print(&rule->before, &record->before);
	snippet_print(&rewrite->after, &record->after);
	vec_for_each(insn, &rewrite->insns) {
		const char *name = isa.excluded_extension(insn->bytes, insn->length, "");

		if (name && !words_have(&record->extensions, name))
			words_add(&record->extensions, name);
	}
	record->instructions_before = rule->size;
	record->instructions_after = sequence_size(&rewrite->sequence);
	record->latency_before = MAX(rule->before.delay, last) - last;
	record->latency_after = MAX(delay, last) - last;
	record->critical = rule->model.is_critical;
}

static int by_offset(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

void rule_report_describe(const struct graph *graph, const struct rewrites *rewrites,
			  const struct rule *rule, struct synthesised_rule *record)
{
	describe_frame(&rule->before.frame, record);
	vec_for_each(rewrite, rewrites) {
		const struct cone *cone = &(*rewrite)->cone;

		if ((*rewrite)->rule != rule)
			continue;
		if (!record->offsets.count)
			describe_answer(*rewrite, record);
		vec_push(&record->offsets, graph->regions.at[cone->region]
						   .nodes.at[cone->nodes[0]]
						   .operation.source->origin);
	}
	vec_sort(&record->offsets, by_offset);
}

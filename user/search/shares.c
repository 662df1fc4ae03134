// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A slow instruction is put into each block in turn. The delay that it adds tells how often the
 * block runs, and that times the block's length stands for its time.
 */
#include "search/shares.h"

#include <math.h>

#include "target/x86/decode.h"
#include "target/x86/layout.h"

#define PROBE_REPEATS 5
/* A delay below this share of the kernel's time cannot be told from noise. */
#define LEAST_DELAY 0.01
/* Where code cannot be inserted, a loop is taken to run this often. */
#define GUESSED_TRIPS 8

static int measure_delay(struct arena *arena, u32 index, double *delay)
{
	static const u8 pause[] = { 0xf3, 0x90 };
	struct study *study = arena->study;
	struct function *probed = function_clone(study->space->input);
	struct block *block = &probed->blocks.at[index];
	size_t place = block_body_length(block);
	struct code code = { 0 };
	struct variant variant;
	double ratio;
	int err;

	vec_add(&block->insns);
	memmove(block->insns.at + place + 1, block->insns.at + place,
		(block->insns.count - place - 1) * sizeof(struct insn));
	x86_decode(pause, sizeof(pause), &block->insns.at[place]);
	x86_layout(probed, &code);
	variant = study_place(study, &code, study->placements[0]);
	err = arena_compare(arena, study_place(study, &study->baseline, study->placements[0]),
			    &variant, 1, PROBE_REPEATS, &ratio);
	if (err == -EFAULT || err == -EILSEQ)
		err = study_report_failure(study, study->harness, "the baseline with a pause in it",
					   probed);
	*delay = err || !isfinite(ratio) ? NAN : ratio - 1 < LEAST_DELAY ? 0 : ratio - 1;
	code_free(&code);
	function_free(probed);
	return err;
}

static double guess_runs(const struct block *block)
{
	return pow(GUESSED_TRIPS, block->loop_depth);
}

int shares_measure(struct arena *arena, double *shares)
{
	const struct space *space = arena->study->space;
	bool is_measured = !space->input->pinned && space->selected.count > 1;
	double total = 0;

	for (size_t i = 0; i < space->selected.count && is_measured; i++) {
		const struct selected_block *selected = &space->selected.at[i];
		int err = 0;

		shares[i] = 0;
		if (selected->dag.size > 2)
			err = measure_delay(arena, selected->index, &shares[i]);
		if (err)
			return err;
		total += shares[i];
	}
	is_measured = total > 0;
	total = 0;
	for (size_t i = 0; i < space->selected.count; i++) {
		const struct block *block = &space->input->blocks.at[space->selected.at[i].index];

		shares[i] =
			(is_measured ? shares[i] : guess_runs(block)) * (double)block->insns.count;
		total += shares[i];
	}
	for (size_t i = 0; i < space->selected.count; i++)
		shares[i] /= total;
	return 0;
}

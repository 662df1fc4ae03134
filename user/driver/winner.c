// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/winner.h"

#include "emit/cutting.h"
#include "object/elf.h"
#include "object/signature.h"
#include "store/key.h"

int winner_refuse(const struct winner *winner, const struct buffer *why_not)
{
	return fail(ENOTSUP, "cannot use '%s' of %s: %s", winner->function, winner->run->folder,
		    buffer_text(why_not));
}

static int open_baseline(struct winner *winner, struct buffer *why_not)
{
	const struct run *run = winner->run;
	u32 symbol;
	int err;

	if (run->starts.functions.count > 1)
		return fail(
			EINVAL,
			"%1$s has several functions; give each that gained, from %1$s/function-1 on",
			run->folder);
	err = program_find_function(&run->program, run->header.function, &winner->baseline,
				    &symbol);
	if (err)
		return err;
	winner->function = winner->baseline->symbols.at[symbol].name;
	winner->promises = object_find_section(winner->baseline, SIGNATURE_SECTION)
				   ? key_promises(winner->baseline, winner->function)
				   : xstrdup("");
	winner->key = key_of(winner->baseline, winner->function, why_not);
	return winner->key ? 0 : winner_refuse(winner, why_not);
}

static int take_cutting(struct winner *winner, struct buffer *why_not)
{
	const struct run *run = winner->run;
	struct buffer file;
	int err;

	if (!run->verdict.proof.verdict || !equals(run->verdict.proof.verdict, "equal"))
		return fail(EINVAL, "the winner of %s is not proved; tune it again with this ordo",
			    run->folder);
	file = buffer_clone(&run->winner);
	err = elf_read(run->folder, &file, &winner->unit);
	if (err)
		return err;
	winner->cutting = cutting_take(winner->baseline, winner->unit, winner->function,
				       KIN_DESCENDANT, why_not);
	return winner->cutting ? 0 : winner_refuse(winner, why_not);
}

int winner_open(const char *folder, struct winner *winner)
{
	struct buffer why_not = { 0 };
	int err;

	*winner = (struct winner){ 0 };
	err = run_open(folder, &winner->run);
	err = err ?: open_baseline(winner, &why_not);
	if (!err && run_has_winner(winner->run))
		err = take_cutting(winner, &why_not);
	buffer_free(&why_not);
	return err;
}

void winner_close(struct winner *winner)
{
	object_free(winner->cutting);
	object_free(winner->unit);
	free(winner->key);
	free(winner->promises);
	run_free(winner->run);
}

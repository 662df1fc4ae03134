// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/keep.h"

#include <stdio.h>

#include "cli/commands.h"

static int keep(struct invocation *invocation)
{
	int err = 0;

	vec_for_each(run, &invocation->operands) {
		char *path;
		int own = keep_run(*run, &path);

		if (!own)
			printf("%s\n", path);
		free(path);
		err = err ?: own;
	}
	return err;
}

static const struct command command_keep = {
	"keep",
	"RUN...",
	"Put a run's winner into the store, for 'ordo cc' to use in later builds",
	"  ordo keep run\n"
	"  ORDO_STORE=../tuned ordo keep run-mul run-square\n",
	1,
	ANY_NUMBER,
	{ NULL },
	keep
};
REGISTER_COMMAND(command_keep);

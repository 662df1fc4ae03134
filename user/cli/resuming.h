/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --resume, for the commands that can go on with a run. */
#ifndef ORDO_CLI_RESUMING_H
#define ORDO_CLI_RESUMING_H

#include "cli/measuring.h"

#define RESUME_OPTION                                                               \
	{                                                                           \
		"resume", OPTION_FLAG, NULL,                                        \
			"go on with the folder's run, or start it if there is none" \
	}

/* measuring_open that honours --resume. `*previous` is the stored run, to be freed, or NULL. */
int resuming_open(const struct invocation *invocation, struct measuring *measuring,
		  struct run **previous);

#endif

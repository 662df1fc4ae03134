// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/resuming.h"

int resuming_open(const struct invocation *invocation, struct measuring *measuring,
		  struct run **previous)
{
	bool resumes = option_given(invocation, "resume");
	int err;

	*previous = NULL;
	if (resumes && option_given(invocation, "force"))
		return fail(EUSAGE, "give either --resume, to go on, or --force, to start again");
	measuring->study.previous = resumes ? previous : NULL;
	err = measuring_open(invocation, measuring);
	measuring->study.previous = NULL;
	return err;
}

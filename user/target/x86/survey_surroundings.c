// SPDX-License-Identifier: GPL-2.0-or-later
/* What belongs to a function besides its instructions. */
#include "target/x86/survey.h"

void survey_surroundings(struct survey *survey)
{
	(void)survey;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A search's incumbent in the log, so that a later sitting can make it again. */
#ifndef ORDO_SEARCH_CHECKPOINT_H
#define ORDO_SEARCH_CHECKPOINT_H

#include "search/study.h"

int checkpoint_log(const struct study *study, const struct version *version);
/* Its orders and registers, as far as they pass the static check. */
struct version checkpoint_arrange(const struct study *study,
				  const struct checkpoint_record *checkpoint);
/* Empty unless it is a candidate of the value graph. The caller frees it. */
struct buffer checkpoint_recipe(const struct checkpoint_record *checkpoint);

#endif

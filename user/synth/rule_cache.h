/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Answers from earlier runs. They are only suggestions: none is used before it is proved again. */
#ifndef ORDO_SYNTH_RULE_CACHE_H
#define ORDO_SYNTH_RULE_CACHE_H

#include "synth/rule.h"

struct rule_cache;

/* Where the environment wants it, or NULL for nowhere. The caller frees it. */
char *rule_cache_path(void);
/* Never fails: what cannot be read is said to be ignored. `path` may be NULL. */
struct rule_cache *rule_cache_open(const char *path);
/* Accepts NULL. */
void rule_cache_free(struct rule_cache *cache);

/* Tells a rule what is known of it. Returns whether that gave it a guess. */
bool rule_cache_recall(struct rule_cache *cache, struct rule *rule);
/* Says that such a guess was wrong. */
void rule_cache_blame(struct rule_cache *cache);
void rule_cache_note(struct rule_cache *cache, const struct rule *rule);
/* Adds what was noted to the file as it is now. */
void rule_cache_save(struct rule_cache *cache);

#endif

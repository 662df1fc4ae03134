// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sequences of two steps are so few that every cone gets them. Those of three go to the cones that
 * are likeliest to gain, for as long as there is time. Proofs take longest, so of the guesses that
 * overlap, only the best gets one.
 */
#include "synth/synthesis.h"

#include <math.h>

#include "base/process.h"
#include "synth/packing.h"
#include "synth/rule_cache.h"

#define SHORT_LENGTH 2
#define COLD_SHARE 0.005
#define CRITICAL_WEIGHT 4
/* Of a sitting, if there are long searches to do. */
#define SURVEY_SHARE 0.7
/* Of the time that is left for proofs. */
#define PROOF_SHARE 0.6
#define SAMPLED_ROOTS 24
#define SAMPLED_CONES 4
#define SAMPLED_RULES 3

struct root {
	u32 region;
	u16 node;
	double weight;
};

struct question {
	struct rule *rule;
	double promise;
	bool is_recalled, is_guess_cached;
	u64 settling; /* the last in which its guess was tried */
};

struct lexicon {
	u64 widths;
	struct vocabulary vocabulary;
};

struct synthesis {
	const struct graph *graph;
	const double *shares;
	char *cache_path;
	struct rule_cache *cache;
	struct cone_finder *finders; /* by region, as they are needed */
	VEC(struct lexicon *) lexicons;

	VEC(struct root) roots; /* the heaviest first */
	size_t surveyed;
	struct table keys;
	VEC(struct question) questions;
	struct sites sites;
	VEC(struct rewrite *) rewrites;
	u64 findings, settlings;
	struct synthesis_counts counts;
};

bool rule_set_has(const struct rule_set *set, const struct rule *rule)
{
	vec_for_each(member, set)
		if (*member == rule)
			return true;
	return false;
}

struct synthesis *synthesis_create(const struct graph *graph, const double *shares,
				   const char *cache)
{
	return xmemdup(&(struct synthesis){ graph, shares, cache ? xstrdup(cache) : NULL,
					    .finders = xcalloc(graph->regions.count,
							       sizeof(struct cone_finder)),
					    .keys = { sizeof(u64) } },
		       sizeof(struct synthesis));
}

void synthesis_free(struct synthesis *synthesis)
{
	if (!synthesis)
		return;
	for (size_t i = 0; i < synthesis->graph->regions.count; i++)
		cone_finder_free(&synthesis->finders[i]);
	vec_for_each(rewrite, &synthesis->rewrites)
		rewrite_free(*rewrite);
	vec_for_each(question, &synthesis->questions) {
		rule_free(question->rule);
		free(question->rule);
	}
	vec_for_each(lexicon, &synthesis->lexicons)
		free(*lexicon);
	vec_free(&synthesis->rewrites);
	vec_free(&synthesis->questions);
	vec_free(&synthesis->lexicons);
	vec_free(&synthesis->roots);
	vec_free(&synthesis->sites);
	table_free(&synthesis->keys);
	rule_cache_free(synthesis->cache);
	free(synthesis->finders);
	free(synthesis->cache_path);
	free(synthesis);
}

static const struct cone_finder *finder_for(const struct synthesis *synthesis, u32 region)
{
	if (!synthesis->finders[region].region)
		cone_finder_init(&synthesis->finders[region], synthesis->graph, region);
	return &synthesis->finders[region];
}

/* Of the widths that the cone's own instructions have. */
static const struct vocabulary *vocabulary_for(struct synthesis *synthesis, const struct cone *cone)
{
	const struct region *region = &synthesis->graph->regions.at[cone->region];
	const struct operand_shape *result = region->nodes.at[cone->nodes[0]].operation.outputs;
	struct dialect dialect = synthesis->graph->dialect;
	u64 widths = result->bytes;
	struct lexicon *made;

	for (size_t i = 1; i < cone->count && !result->class; i++)
		if (region->nodes.at[cone->nodes[i]].operation.input_count)
			widths |= region->nodes.at[cone->nodes[i]].operation.outputs->bytes;
	dialect.features = region->features;
	vec_for_each(lexicon, &synthesis->lexicons)
		if ((*lexicon)->widths == widths && (*lexicon)->vocabulary.class == result->class &&
		    (*lexicon)->vocabulary.dialect.features == dialect.features)
			return &(*lexicon)->vocabulary;
	made = xcalloc(1, sizeof(*made));
	made->widths = widths;
	vocabulary_init(&made->vocabulary, &dialect, result->class, widths);
	vec_push(&synthesis->lexicons, made);
	return &made->vocabulary;
}

/* NULL if there is nothing to answer it with. Valid until the next is asked. */
static struct question *ask(struct synthesis *synthesis, const struct cone *cone)
{
	const struct vocabulary *vocabulary = vocabulary_for(synthesis, cone);
	struct rule rule;
	u32 number;

	if (!vocabulary->count)
		return NULL;
	rule_init(&rule, synthesis->graph, cone, vocabulary);
	number = table_add(&synthesis->keys, &rule.key);
	if (number == synthesis->questions.count)
		vec_add(&synthesis->questions)->rule = xmemdup(&rule, sizeof(rule));
	else
		rule_free(&rule);
	return &synthesis->questions.at[number];
}

static void remember(const struct synthesis *synthesis, const struct rule *rule)
{
	/* A short search that failed is sooner done again than looked up. */
	if (synthesis->cache && !rule->has_guess && !rule->is_hard &&
	    (rule->is_proved || rule->searched == SEQUENCE_LENGTH))
		rule_cache_note(synthesis->cache, rule);
}

static void guess(struct synthesis *synthesis, struct question *question, unsigned int steps,
		  double deadline)
{
	struct rule *rule = question->rule;
	unsigned int saving;

	if (!question->is_recalled && synthesis->cache)
		question->is_guess_cached = rule_cache_recall(synthesis->cache, rule);
	question->is_recalled = true;
	if (rule->searched >= steps || seconds_now() >= deadline)
		return;
	saving = rule_saving(rule, true);
	rule_guess(rule, steps, deadline);
	question->is_guess_cached &= rule_saving(rule, true) == saving;
	if (steps == SEQUENCE_LENGTH)
		remember(synthesis, rule);
}

static void settle(struct synthesis *synthesis, struct question *question, double deadline)
{
	struct rule *rule = question->rule;
	bool was_right = rule_settle(rule, deadline);

	if (rule->has_guess && was_right)
		return;
	if (question->is_guess_cached && !was_right) {
		rule_cache_blame(synthesis->cache);
		rule_cache_note(synthesis->cache, rule);
	}
	synthesis->counts.cached += question->is_guess_cached && was_right && rule->is_proved;
	synthesis->findings += rule->is_proved;
	if (!question->is_guess_cached)
		remember(synthesis, rule);
	question->is_guess_cached = false;
}

/* Returns false if the deadline came first. */
static bool survey_root(struct synthesis *synthesis, const struct root *root, size_t most_cones,
			double deadline)
{
	struct cones cones = { 0 };

	cone_finder_list(finder_for(synthesis, root->region), root->node, &cones);
	cones.count = MIN(cones.count, most_cones);
	vec_for_each(cone, &cones) {
		struct question *question = seconds_now() < deadline ? ask(synthesis, cone) : NULL;

		if (!question)
			continue;
		guess(synthesis, question, SHORT_LENGTH, deadline);
		/* Fewer leaves are searched sooner, and a value that is used twice may cancel. */
		question->promise += root->weight * (0.25 + cone->reuses) *
				     __builtin_popcount(cone->dying) / pow(cone->leaf_count, 3);
		*vec_add(&synthesis->sites) =
			(struct site){ *cone, question - synthesis->questions.at, root->weight };
	}
	vec_free(&cones);
	return seconds_now() < deadline;
}

static int by_weight(const void *a, const void *b)
{
	const struct root *one = a, *other = b;

	return COMPARE(other->weight, one->weight) ?:
	       COMPARE(one->region, other->region) ?: COMPARE(other->node, one->node);
}

static void list_roots(struct synthesis *synthesis)
{
	for (u32 i = 0; i < synthesis->graph->regions.count; i++) {
		size_t count = synthesis->graph->regions.at[i].nodes.count;

		for (u16 node = 0; node < count && synthesis->shares[i] >= COLD_SHARE; node++)
			*vec_add(&synthesis->roots) = (struct root){
				i, node,
				synthesis->shares[i] / (double)count *
					(cone_finder_is_critical(finder_for(synthesis, i), node)
						 ? CRITICAL_WEIGHT
						 : 1)
			};
	}
	vec_sort(&synthesis->roots, by_weight);
}

static void survey(struct synthesis *synthesis, double pause, double deadline)
{
	while (synthesis->surveyed < synthesis->roots.count && seconds_now() < pause &&
	       !stop_requested() &&
	       survey_root(synthesis, &synthesis->roots.at[synthesis->surveyed], SIZE_MAX,
			   deadline))
		synthesis->surveyed++;
}

static int by_promise(const void *a, const void *b)
{
	const struct question *one = *(struct question *const *)a,
			      *other = *(struct question *const *)b;

	return COMPARE(other->promise, one->promise) ?: COMPARE(one, other);
}

static void search_longer(struct synthesis *synthesis, double deadline)
{
	VEC(struct question *) open = { 0 };

	vec_for_each(question, &synthesis->questions)
		if (question->rule->searched < SEQUENCE_LENGTH && question->promise)
			vec_push(&open, question);
	vec_sort(&open, by_promise);
	vec_for_each(question, &open)
		if (!stop_requested())
			guess(synthesis, *question, SEQUENCE_LENGTH, deadline);
	vec_free(&open);
}

static struct question *question_at(const struct synthesis *synthesis, const struct site *site)
{
	return &synthesis->questions.at[site->question];
}

struct settling {
	struct synthesis *synthesis;
	size_t proofs_left;
	double deadline;
};

/* One hard proof must not take the time of all the others. */
static bool settle_site(void *context, const struct site *site)
{
	struct settling *settling = context;
	struct question *question = question_at(settling->synthesis, site);
	double now = seconds_now();

	if (question->rule->has_guess && question->settling != settling->synthesis->settlings &&
	    settling->proofs_left && now < settling->deadline && !stop_requested()) {
		question->settling = settling->synthesis->settlings;
		settling->proofs_left--;
		settle(settling->synthesis, question,
		       now + PROOF_SHARE * (settling->deadline - now));
	}
	return question->rule->is_proved;
}

/* Returns the seconds that it took. */
static double settle_best(struct synthesis *synthesis, size_t most, double deadline)
{
	double started = seconds_now();

	synthesis->settlings++;
	vec_for_each(site, &synthesis->sites)
		site->worth = site->weight * rule_saving(question_at(synthesis, site)->rule, true);
	sites_pack(&synthesis->sites, settle_site, &(struct settling){ synthesis, most, deadline });
	return seconds_now() - started;
}

bool synthesis_run(struct synthesis *synthesis, double seconds, double most_seconds)
{
	double started = seconds_now(), deadline = started + seconds,
	       limit = started + most_seconds;
	u64 findings = synthesis->findings;

	if (!synthesis->cache) {
		synthesis->cache = rule_cache_open(synthesis->cache_path);
		list_roots(synthesis);
	}
	survey(synthesis, started + SURVEY_SHARE * seconds, deadline);
	deadline = fmin(deadline + settle_best(synthesis, SIZE_MAX, limit), limit);
	search_longer(synthesis, deadline);
	survey(synthesis, deadline, deadline);
	settle_best(synthesis, SIZE_MAX, limit);
	rule_cache_save(synthesis->cache);
	synthesis->counts.seconds += seconds_now() - started;
	return synthesis->findings > findings;
}

void synthesis_sample(struct synthesis *synthesis, struct random *random)
{
	for (u32 i = 0; i < synthesis->graph->regions.count; i++)
		for (size_t node = 0; node < synthesis->graph->regions.at[i].nodes.count; node++)
			*vec_add(&synthesis->roots) =
				(struct root){ i, node, random_fraction(random) };
	vec_sort(&synthesis->roots, by_weight);
	for (size_t i = 0; i < MIN(synthesis->roots.count, SAMPLED_ROOTS); i++)
		survey_root(synthesis, &synthesis->roots.at[i], SAMPLED_CONES, INFINITY);
	settle_best(synthesis, SAMPLED_RULES, INFINITY);
}

struct synthesis_counts synthesis_counts(const struct synthesis *synthesis)
{
	struct synthesis_counts counts = synthesis->counts;

	counts.cones = synthesis->questions.count;
	vec_for_each(question, &synthesis->questions) {
		counts.searched += question->rule->searched == SEQUENCE_LENGTH;
		counts.proved += question->rule->is_proved;
	}
	return counts;
}

static bool are_same_steps(const struct sequence *a, const struct sequence *b)
{
	bool are_same = a->count == b->count && a->result == b->result;

	for (size_t i = 0; i < a->count; i++)
		are_same &= a->steps[i].primitive == b->steps[i].primitive &&
			    a->steps[i].a == b->steps[i].a && a->steps[i].b == b->steps[i].b &&
			    a->steps[i].constant == b->steps[i].constant;
	return are_same;
}

/* Equal ones are made once, so that their addresses can be compared. */
static const struct rewrite *rewrite_for(struct synthesis *synthesis, const struct cone *cone,
					 const struct rule *rule, const struct sequence *sequence)
{
	struct rewrite *made;

	vec_for_each(known, &synthesis->rewrites)
		if ((*known)->cone.region == cone->region && (*known)->cone.count == cone->count &&
		    !memcmp((*known)->cone.nodes, cone->nodes, sizeof(cone->nodes)) &&
		    are_same_steps(&(*known)->sequence, sequence))
			return *known;
	made = rewrite_create(synthesis->graph, cone, rule, sequence);
	if (made)
		vec_push(&synthesis->rewrites, made);
	return made;
}

static bool admit_any(void *context, const struct site *site)
{
	return true;
}

void synthesis_select(struct synthesis *synthesis, const struct rule_set *banned,
		      struct rewrites *rewrites)
{
	vec_for_each(site, &synthesis->sites) {
		const struct rule *rule = question_at(synthesis, site)->rule;

		site->worth =
			rule_set_has(banned, rule) ? 0 : site->weight * rule_saving(rule, false);
	}
	sites_pack(&synthesis->sites, admit_any, NULL);
	vec_for_each(site, &synthesis->sites) {
		const struct rule *rule = question_at(synthesis, site)->rule;
		const struct rewrite *rewrite =
			site->is_chosen ? rewrite_for(synthesis, &site->cone, rule, &rule->after)
					: NULL;

		if (rewrite)
			vec_push(rewrites, rewrite);
	}
}

void rewrites_print(const struct rewrites *rewrites, struct buffer *text)
{
	vec_for_each(rewrite, rewrites) {
		buffer_printf(text, "%u", (*rewrite)->cone.region);
		for (size_t i = 0; i < (*rewrite)->cone.count; i++)
			buffer_printf(text, ",%u", (*rewrite)->cone.nodes[i]);
		buffer_printf(text, ":");
		sequence_print(&(*rewrite)->sequence, text);
		buffer_printf(text, "\n");
	}
}

static const struct rewrite *parse_line(struct synthesis *synthesis, const char *line)
{
	char *rest;
	u64 region = strtoull(line, &rest, 10);
	const struct question *question;
	struct sequence sequence;
	struct cone cone = { 0 };

	while (*rest == ',' && cone.count < CONE_NODES)
		cone.nodes[cone.count++] = strtoul(rest + 1, &rest, 10);
	if (*rest != ':' || region >= synthesis->graph->regions.count ||
	    !cone_finder_complete(finder_for(synthesis, region), &cone))
		return NULL;
	question = ask(synthesis, &cone);
	return question && sequence_parse(rest + 1, question->rule->vocabulary, cone.leaf_count,
					  &sequence)
		       ? rewrite_for(synthesis, &cone, question->rule, &sequence)
		       : NULL;
}

bool synthesis_parse(struct synthesis *synthesis, const char *text, struct rewrites *rewrites)
{
	for (const struct rewrite *rewrite;
	     strchr(text, '\n') && (rewrite = parse_line(synthesis, text));
	     text = strchr(text, '\n') + 1)
		vec_push(rewrites, rewrite);
	return !*text;
}

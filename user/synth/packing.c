// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Small cones go first, as their rules are more general and far easier to prove. A larger one takes
 * their place only if it is worth more than all of them.
 */
#include "synth/packing.h"

#include "base/table.h"

/* So that rounding does not decide between equals. */
#define MARGIN 1.001

struct owners {
	struct table nodes;
	VEC(struct site *) sites;
};

static int by_density(const void *a, const void *b)
{
	const struct site *one = a, *other = b;

	return COMPARE(other->worth / other->cone.count, one->worth / one->cone.count) ?:
	       COMPARE(one->cone.region, other->cone.region) ?:
	       memcmp(one->cone.nodes, other->cone.nodes, sizeof(one->cone.nodes));
}

static struct site **owner_of(struct owners *owners, const struct cone *cone, size_t place)
{
	u32 number = table_add(&owners->nodes, (u32[]){ cone->region, cone->nodes[place] });

	return number == owners->sites.count ? vec_add(&owners->sites) : &owners->sites.at[number];
}

/* Returns how many chosen sites share a node with the cone. */
static size_t find_rivals(struct owners *owners, const struct cone *cone, struct site **rivals)
{
	size_t count = 0;

	mask_for_each(place, cone->dying) {
		struct site *owner = *owner_of(owners, cone, place);
		bool is_new = owner && owner->is_chosen;

		for (size_t i = 0; i < count; i++)
			is_new &= rivals[i] != owner;
		if (is_new)
			rivals[count++] = owner;
	}
	return count;
}

void sites_pack(struct sites *sites, bool (*admits)(void *context, const struct site *site),
		void *context)
{
	struct owners owners = { { 2 * sizeof(u32) } };

	vec_for_each(site, sites)
		site->is_chosen = false;
	vec_sort(sites, by_density);
	for (int displaces = 0; displaces < 2; displaces++) {
		vec_for_each(site, sites) {
			struct site *rivals[CONE_NODES];
			size_t count = site->worth ? find_rivals(&owners, &site->cone, rivals) : 0;
			double lost = 0;

			for (size_t i = 0; i < count; i++)
				lost += rivals[i]->worth;
			if (site->worth <= MARGIN * lost || (count > 0) != displaces ||
			    !admits(context, site))
				continue;
			while (count)
				rivals[--count]->is_chosen = false;
			mask_for_each(place, site->cone.dying)
				*owner_of(&owners, &site->cone, place) = site;
			site->is_chosen = true;
		}
	}
	table_free(&owners.nodes);
	vec_free(&owners.sites);
}

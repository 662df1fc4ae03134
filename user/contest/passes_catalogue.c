// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/passes_catalogue.h"

#include <llvm/Config/llvm-config.h>

#include "base/buffer.h"

/* From LLVM 18, the bare name is for LLVM's own tests: it aborts unless one round was enough. */
#if LLVM_VERSION_MAJOR >= 18
#define INSTCOMBINE "instcombine<no-verify-fixpoint>"
#else
#define INSTCOMBINE "instcombine"
#endif

/* Names are LLVM 14's. One that another version lacks only loses its candidates. */
static const struct pass {
	const char *text;
	u8 weight;
	bool is_for_modules; /* else it goes inside function(...) */
} catalogue[] = {
	[PASS_O3] = { "default<O3>", 3, true },
	{ "default<O2>", 1, true },
	{ "default<O1>", 2, true },
	{ "default<Os>", 1, true },
	{ "cgscc(inline)", 3, true },
	{ "cgscc(function-attrs)", 1, true },
	{ "globalopt", 1, true },
	{ "ipsccp", 1, true },

	{ "sroa", 4 },
	{ "mem2reg", 1 },
	{ INSTCOMBINE, 5 },
	{ "aggressive-instcombine", 1 },
	{ "instsimplify", 1 },
	{ "simplifycfg", 4 },
	{ "early-cse<memssa>", 2 },
	{ "gvn", 3 },
	{ "newgvn", 1 },
	{ "gvn-hoist", 1 },
	{ "gvn-sink", 1 },
	{ "sccp", 1 },
	{ "adce", 1 },
	{ "bdce", 1 },
	{ "dse", 1 },
	{ "memcpyopt", 1 },
	{ "mldst-motion", 1 },
	{ "jump-threading", 1 },
	{ "correlated-propagation", 1 },
	{ "speculative-execution", 1 },
	{ "tailcallelim", 1 },
	{ "sink", 1 },
	{ "reassociate", 2 },
	{ "nary-reassociate", 1 },
	{ "slsr", 1 },
	{ "separate-const-offset-from-gep", 1 },
	{ "div-rem-pairs", 1 },
	{ "float2int", 1 },

	{ "loop(loop-rotate)", 4 },
	{ "loop-mssa(licm)", 3 },
	{ "loop(indvars)", 2 },
	{ "loop(loop-idiom)", 1 },
	{ "loop(loop-deletion)", 1 },
	{ "loop(loop-reduce)", 1 },
	{ "loop-mssa(simple-loop-unswitch<nontrivial>)", 1 },
	{ "loop(loop-interchange)", 2 },
	{ "loop(loop-flatten)", 1 },
	{ "loop(loop-unroll-and-jam)", 1 },
	{ "loop(loop-unroll-full)", 2 },
	{ "loop-unroll<O3>", 2 },
	{ "loop-unroll<O3;partial;runtime>", 2 },
	{ "loop-distribute", 1 },
	{ "loop-fusion", 1 },
	{ "loop-load-elim", 1 },
	{ "irce", 1 },

	{ "loop-vectorize", 3 },
	{ "loop-vectorize<interleave-forced-only>", 1 },
	{ "slp-vectorizer", 3 },
	{ "load-store-vectorizer", 1 },
	{ "vector-combine", 1 },
	{ "scalarizer", 1 },
};

size_t passes_known(void)
{
	return ARRAY_SIZE(catalogue);
}

u8 passes_draw(struct random *random)
{
	u64 total = 0, left;
	u8 pass = 0;

	for (size_t i = 0; i < ARRAY_SIZE(catalogue); i++)
		total += catalogue[i].weight;
	for (left = random_below(random, total); left >= catalogue[pass].weight; pass++)
		left -= catalogue[pass].weight;
	return pass;
}

char *passes_text(const struct sequence *pipeline)
{
	struct buffer text = { 0 };
	bool is_open = false;

	for (size_t i = 0; i < pipeline->count; i++) {
		const struct pass *pass = &catalogue[pipeline->at[i]];

		buffer_printf(&text, "%s%s%s%s", is_open && pass->is_for_modules ? ")" : "",
			      i ? "," : "", is_open || pass->is_for_modules ? "" : "function(",
			      pass->text);
		is_open = !pass->is_for_modules;
	}
	/* opt takes no empty pipeline. */
	buffer_printf(&text, "%s", !pipeline->count ? "no-op-module" : is_open ? ")" : "");
	return (char *)text.bytes;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Selected code is run beside what gcc makes of the same source without optimising. */
#include <dlfcn.h>
#include <stdio.h>

#include "base/process.h"
#include "base/random.h"
#include "emit/emit.h"
#include "select/selector.h"
#include "tests/unit/select/source.h"
#include "tests/unit/unit.h"
#include "toolchain/compile.h"

#define CALLS 3000
#define CORRUPTIONS 12

struct trial {
	u64 seed;
	struct selector selector;
	void *reference;
};

static void *load(const char *file)
{
	static int count;
	char *library = xasprintf("./%d.so", count++);
	char *argv[] = { "gcc",	  "-shared",	"-fPIC", "-fno-strict-aliasing", "-w", "-o",
			 library, (char *)file, NULL };
	struct process_result result;
	void *handle;

	CHECK(process_run(argv, 60, &result));
	CHECK((handle = dlopen(library, RTLD_NOW)));
	remove(library);
	process_result_free(&result);
	free(library);
	return handle;
}

static bool open_trial(struct trial *trial, u64 seed)
{
	const struct compile_options options = { .march = seed % 4 ? "native" : "x86-64",
						 .cflags = "-fPIC -fno-strict-aliasing",
						 .function = "f" };
	struct buffer text = { 0 }, macros = { 0 }, why = { 0 };
	bool is_open;

	source_draw(seed, &text);
	CHECK(!buffer_write_file(&text, "f.c", 0644));
	compile_list_macros(&options, &macros);
	is_open = selector_open(&trial->selector, "f.c", "f", &options,
				features_from_macros(buffer_text(&macros)), &why);
	if (!is_open)
		printf("seed %" PRIu64 ": %s\n", seed, buffer_text(&why));
	trial->seed = seed;
	trial->reference = load("f.c");
	buffer_free(&text);
	buffer_free(&macros);
	buffer_free(&why);
	return is_open;
}

static void close_trial(struct trial *trial)
{
	selector_free(&trial->selector);
	dlclose(trial->reference);
}

/* A carry through a whole word needs several edge values at once. */
static u64 draw_word(struct random *random, u64 edge_odds)
{
	const u64 edges[] = {
		0, 0, 1, UINT64_MAX, UINT64_MAX, UINT64_MAX - 1, BIT(63), UINT32_MAX
	};

	return random_below(random, 8) < edge_odds ? edges[random_below(random, ARRAY_SIZE(edges))]
						   : random_next(random);
}

static bool agrees(const struct trial *trial, struct object *object)
{
	void *handles[2] = { trial->reference };
	bool is_same = true;

	CHECK(!emit_write(object, "a test", "f.o"));
	object_free(object);
	handles[1] = load("f.o");
	for (u64 call = 0; call < CALLS && is_same; call++) {
		u64 memory[2][4 * SOURCE_WORDS + 1];

		for (int side = 0; side < 2; side++) {
			u64 *own = memory[side], *counts = dlsym(handles[side], "counts");
			struct random random = { hash_with(trial->seed, call) };

			for (size_t i = 0; i < ARRAY_SIZE(*memory); i++)
				own[i] = draw_word(&random, call % 9);
			memcpy(counts, own + 3 * SOURCE_WORDS, SOURCE_WORDS * sizeof(u64));
			own[4 * SOURCE_WORDS] = ((source_function *)dlsym(handles[side], "f"))(
				own + random_below(&random, 2 * SOURCE_WORDS + 1), own,
				own + SOURCE_WORDS, random_below(&random, 4));
			memcpy(own + 3 * SOURCE_WORDS, counts, SOURCE_WORDS * sizeof(u64));
		}
		is_same = !memcmp(memory[0], memory[1], sizeof(*memory));
	}
	dlclose(handles[1]);
	return is_same;
}

TEST(selected_code_computes_what_its_source_does)
{
	u64 cases = unit_cases(10), built = 0;

	for (u64 seed = 0; seed < cases; seed++) {
		struct buffer why = { 0 };
		struct object *object = NULL;
		struct trial trial;

		if (open_trial(&trial, seed))
			object = selector_build(&trial.selector, seed % SELECTOR_STYLES, &why);
		if (why.size)
			printf("seed %" PRIu64 ": %s\n", seed, buffer_text(&why));
		built += object != NULL;
		CHECK(!object || agrees(&trial, object));
		close_trial(&trial);
		buffer_free(&why);
	}
	printf("%" PRIu64 " of %" PRIu64 " were selected and proved\n", built, cases);
	CHECK(10 * built >= 8 * cases);
}

/* Drops a line, or changes a mnemonic, a slot or an offset in it. */
static struct buffer corrupt(const struct buffer *text, struct random *random)
{
	static const char *const changes[][2] = {
		{ "adc ", "add " },
		{ "add ", "adc " },
		{ "sbb ", "sub " },
		{ "adox", "adcx" },
		{ "adcx", "adox" },
		{ "shr ", "sar " },
		{ "and ", "or " },
		{ "cmovc", "cmovnc" },
		{ "setc", "setnc" },
		{ "-16(%rsp)", "-24(%rsp)" },
		{ "-32(%rsp)", "-40(%rsp)" },
		{ "8(%r10)", "0(%r10)" },
		{ "jne", "je" },
		{ "\tmov %rax, ", "#" },
		{ "\tadc ", "#" },
		{ "\txor ", "#" },
		{ "%rcx", "%rdx" },
	};
	struct buffer changed = { 0 };

	while (!changed.size) {
		const char *const *change = changes[random_below(random, ARRAY_SIZE(changes))];
		const char *start = buffer_text(text),
			   *found = strstr(start + random_below(random, text->size), change[0]);

		if (found)
			buffer_printf(&changed, "%.*s%s%s", (int)(found - start), start, change[1],
				      found + strlen(change[0]));
	}
	return changed;
}

TEST(no_corrupted_selection_is_proved_unless_it_still_agrees)
{
	u64 rejected = 0, proved = 0;

	for (u64 seed = 1001; seed < 1001 + unit_cases(3); seed++) {
		struct random random = { scramble(seed) };
		struct buffer why = { 0 };
		struct object *whole = NULL;
		struct trial trial;

		if (open_trial(&trial, seed))
			whole = selector_build(&trial.selector, STYLE_TWO_CHAINS, &why);
		for (int i = 0; i < CORRUPTIONS && whole; i++) {
			struct listing listing = *trial.selector.listings.at;
			struct object *object;

			listing.text = corrupt(&listing.text, &random);
			object = selector_finish(&trial.selector, &listing, &why);
			*(object ? &proved : &rejected) += 1;
			CHECK(!object || agrees(&trial, object));
			buffer_free(&listing.text);
		}
		object_free(whole);
		close_trial(&trial);
		buffer_free(&why);
	}
	printf("%" PRIu64 " were rejected, and %" PRIu64 " harmless\n", rejected, proved);
	CHECK(rejected > proved);
}

/* `line` may use %sum, which nothing else does. */
static bool opens(const char *parameter, const char *attributes, const char *line)
{
	struct buffer text = { 0 }, why = { 0 };
	struct selector selector;
	bool is_open;

	buffer_printf(&text,
		      "define i64 @f(i64* %s %%p, i64 %%a) %s {\n"
		      "%%sum = add i64 %%a, 1\n%s\nret i64 %%a\n}\n",
		      parameter, attributes, line);
	CHECK(!buffer_write_file(&text, "f.ll", 0644));
	is_open = selector_open(&selector, "f.ll", "f", &(struct compile_options){ 0 }, 0, &why);
	CHECK(is_open || strstr(buffer_text(&why), "it has "));
	selector_free(&selector);
	buffer_free(&text);
	buffer_free(&why);
	return is_open;
}

TEST(selection_steps_aside_for_what_it_would_not_keep)
{
	CHECK(opens("", "", ""));
	CHECK(!opens("swiftself", "", ""));
	CHECK(!opens("", "\"frame-pointer\"=\"all\"", ""));
	CHECK(!opens("", "\"target-cpu\"=\"x86-64\" \"target-features\"=\"+lvi-load-hardening\"",
		     ""));
	CHECK(!opens(
		"", "",
		"call i64 asm sideeffect \"\", \"=r,0,~{dirflag},~{fpsr},~{flags}\"(i64 %sum)"));
}

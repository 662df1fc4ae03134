// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/opt/specimen.h"

#include <stdio.h>
#include <sys/mman.h>
#include <xxhash.h>

#include "emit/splice.h"
#include "object/elf.h"
#include "opt/mutation.h"
#include "sched/flow.h"
#include "sched/origins.h"
#include "target/target.h"
#include "tests/unit/unit.h"
#include "toolchain/compile.h"
#include "verify/check.h"

#define WORDS 64
#define SLOTS 10
#define CODE_BYTES 65536
#define DATA_REGISTERS 11

/* %rdi and %rsi are the arrays, %r14 counts trips and %r15 holds how many. */
static const char *const names[4][DATA_REGISTERS] = {
	{ "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "rbx", "rbp", "r12", "r13" },
	{ "eax", "ecx", "edx", "r8d", "r9d", "r10d", "r11d", "ebx", "ebp", "r12d", "r13d" },
	{ "ax", "cx", "dx", "r8w", "r9w", "r10w", "r11w", "bx", "bp", "r12w", "r13w" },
	{ "al", "cl", "dl", "r8b", "r9b", "r10b", "r11b", "bl", "bpl", "r12b", "r13b" },
};

/*
 * Q is a register, or with q the same as last time; D, W and B are its narrower parts; E is either
 * Q or D throughout. M is memory, S a slot, R any of Q, M and S. I is an immediate, N a count, C a
 * condition, L a long constant. X and Y are vectors, and V a slot for one.
 */
static const char *const scalar_patterns[] = {
	"mov E,E",
	"mov E,E",
	"mov R,Q",
	"mov Q,M",
	"mov Q,S",
	"mov S,Q",
	"mov D,M",
	"mov M,D",
	"mov S,D",
	"add E,E",
	"add E,E",
	"add R,Q",
	"xor E,E",
	"xor R,Q",
	"sub E,E",
	"and E,E",
	"or R,Q",
	"add Q,S",
	"xor Q,M",
	"add $I,E",
	"sub $I,E",
	"and $I,E",
	"and $255,E",
	"xor $I,E",
	"inc E",
	"dec E",
	"neg E",
	"not E; and e,E",
	"movabs $L,Q",
	"mov $I,D",
	"xor D,d",
	"movq $I,S",
	"movabs $L,Q; add q,Q",
	"add E,E; add E,e; add $I,e; add E,e",
	"xor E,E; xor E,e; xor E,e",
	"add $I,E; add $I,e",
	"lea I(Q,Q,4),E",
	"lea (Q,Q),E",
	"lea I(Q),E",
	"lea (Q,q,8),E",
	"lea 0(,Q,4),E",
	"lea I(Q,Q),E",
	"shl $N,E",
	"shl $2,E",
	"shr $N,E",
	"sar $N,E",
	"rol $N,E",
	"ror $N,E",
	"rol E",
	"shl %cl,E",
	"shr %cl,E",
	"sar %cl,E",
	"shld $N,E,E",
	"shrd $N,E,E",
	"imul E,E",
	"imul R,Q",
	"imul $I,E,E",
	"imul $9,E,E",
	"imul $24,E,E",
	"mul Q",
	"mul D",
	"mulq M",
	"imulq S",
	"bswap E",
	"xchg Q,Q",
	"cqo",
	"cltq",
	"movslq D,Q",
	"movzbl B,D",
	"movswq W,Q",
	"movzbl M,D",
	"mov B,M",
	"add B,B",
	"mov W,W",
	"movzbl %ah,%ecx",
	"popcnt E,E",
	"add R,Q; adc R,Q",
	"add Q,Q; adc Q,Q; adc Q,Q",
	"add Q,Q; mov R,Q; adc $0,Q",
	"sub Q,Q; sbb R,Q; sbb Q,q",
	"add %r8,%r10; adc %r9,%r11; add %rax,%r10; adc %rdx,%r11; add M,%r10; adc %rcx,%r11; mov %r10,M",
	"add Q,Q; inc Q; lea 1(Q),Q; adc Q,Q",
	"cmp E,E; cmovC E,E",
	"cmp $I,E; mov $0,D; setC B",
	"test E,E; cmove R,Q",
	"and Q,Q; test q,q; cmovs Q,Q",
	"bt $N,Q; adc Q,Q",
	"mov Q,%rcx; or $1,%rcx; xor %edx,%edx; div %rcx",
};
static const char *const bmi_patterns[] = {
	"rorx $N,E,E",
	"mulx Q,Q,Q",
	"mulx M,%r8,%r9; add %r8,%r10; adc %r9,%r11; mulx M,%r8,%r9; add %r8,%r10; adc %r9,%r11",
	"andn E,E,E",
	"shlx E,E,E",
	"shrx Q,R,Q",
	"sarx E,E,E",
	"bzhi E,E,E",
	"pext Q,Q,Q",
	"blsr E,E",
	"xor D,d; adcx Q,Q; adox R,Q; adcx Q,Q; adox Q,Q",
};
static const char *const sse_patterns[] = {
	"movups M,X",
	"movups X,M",
	"movaps X,X",
	"paddd X,X",
	"pxor X,X",
	"movq Q,X",
	"movq X,Q",
	"movups X,V",
	"movups V,X",
	"pshufd $27,X,X",
	"psllq $N,X",
	"pmuludq X,X",
	"cvtdq2ps X,X; addps x,x",
	"pxor X,x",
	"movsd X,X",
	"movd X,M",
};
static const char *const avx_patterns[] = {
	"vmovups M,Y",	 "vmovups Y,M",	     "vmovaps Y,Y",	    "vmovaps X,X",
	"vpaddd Y,Y,Y",	 "vpxor M,Y,Y",	     "vpaddq V,Y,Y",	    "vmovq Q,X",
	"vmovq X,Q",	 "vmovups Y,V",	     "vmovups V,Y",	    "vpshufd $27,Y,Y",
	"vpsllq $N,Y,Y", "vpshufb Y,Y,Y",    "vextracti128 $1,Y,X", "vcvtdq2ps Y,Y; vmulps y,y,Y",
	"vpxor X,x,x",	 "vbroadcastss M,Y", "vpaddd X,X,X",	    "vpand V,X,X",
};

struct writer {
	struct buffer *text;
	struct random random;
	unsigned int registers, vectors, labels, last, last_vector;
	enum {
		NO_VECTORS,
		SSE,
		AVX
	} dialect;
	int slot_base, vector_bytes;
	bool is_in_loop;
};

static unsigned int below(struct writer *writer, u64 limit)
{
	return random_below(&writer->random, limit);
}

static void write_operand(struct writer *writer, char letter, unsigned int either)
{
	static const char *const conditions[] = { "e", "ne", "b", "ae", "a", "l", "ge", "s", "o" };
	const char *width = strchr("QDWB", letter & ~0x20);

	if (letter == 'R') {
		write_operand(writer, "QQMS"[below(writer, 4)], either);
	} else if (strchr("QDWBEqde", letter)) {
		writer->last = letter & 0x20 ? writer->last : below(writer, writer->registers);
		buffer_printf(writer->text, "%%%s",
			      names[width ? strlen("QDWB") - strlen(width) : either][writer->last]);
	} else if (strchr("XYxy", letter)) {
		writer->last_vector =
			letter & 0x20 ? writer->last_vector : below(writer, writer->vectors);
		buffer_printf(writer->text, "%%%cmm%u", letter | 0x20, writer->last_vector);
	} else if (letter == 'M') {
		buffer_printf(writer->text, "%u(%%r%ci%s)", 4 * below(writer, 24),
			      "ds"[below(writer, 2)],
			      writer -> is_in_loop &&below(writer, 2) ? ",%r14,8" : "");
	} else if (letter == 'S' || letter == 'V') {
		buffer_printf(writer->text, "%d(%%rsp)",
			      writer->slot_base +
				      (letter == 'S' ? 8 * (int)below(writer, SLOTS)
						     : 8 * SLOTS + writer->vector_bytes *
									   (int)below(writer, 3)));
	} else if (letter == 'C') {
		buffer_printf(writer->text, "%s",
			      conditions[below(writer, ARRAY_SIZE(conditions))]);
	} else {
		buffer_printf(writer->text, "%" PRId64,
			      letter == 'N' ? 1 + below(writer, 31)
					    : (s64)random_next(&writer->random) >>
						      (letter == 'L' ? 0 : 33 + below(writer, 30)));
	}
}

/* A small letter stands for an operand only where it is a word of its own. */
static void write_pattern(struct writer *writer, const char *pattern)
{
	unsigned int either = below(writer, 2);

	for (const char *at = pattern; *at; at++) {
		if ((*at >= 'A' && *at <= 'Z') || (strchr("qdexy", *at) && at > pattern + 1 &&
						   strchr(" ,", at[-1]) && strchr(",;", at[1])))
			write_operand(writer, *at, either);
		else
			buffer_printf(writer->text, "%c", *at);
	}
	buffer_printf(writer->text, "\n");
}

#define WRITE_ONE(writer, patterns) \
	write_pattern(writer, (patterns)[below(writer, ARRAY_SIZE(patterns))])

static bool has_extensions(void)
{
	return features_from_macros(" __BMI__ ") && features_from_macros(" __BMI2__ ") &&
	       features_from_macros(" __ADX__ ") && __builtin_cpu_supports("avx2");
}

static void write_run(struct writer *writer, unsigned int length)
{
	while (length--) {
		unsigned int kind = below(writer, 10);

		if (kind < 4 && writer->dialect == SSE)
			WRITE_ONE(writer, sse_patterns);
		else if (kind < 4 && writer->dialect == AVX)
			WRITE_ONE(writer, avx_patterns);
		else if (kind == 9 && has_extensions())
			WRITE_ONE(writer, bmi_patterns);
		else
			WRITE_ONE(writer, scalar_patterns);
	}
}

static void write_part(struct writer *writer)
{
	unsigned int label = writer->labels++, kind = below(writer, writer->is_in_loop ? 2 : 5);

	if (kind == 0) {
		write_run(writer, 1 + below(writer, 25));
	} else if (kind == 1) {
		write_pattern(writer, "cmp E,E; mov Q,Q");
		buffer_printf(writer->text, "jb .Lelse%u\n", label);
		write_run(writer, below(writer, 6));
		buffer_printf(writer->text, "jmp .Lend%1$u\n.Lelse%1$u:\n", label);
		write_run(writer, below(writer, 6));
		buffer_printf(writer->text, ".Lend%u:\n", label);
	} else {
		buffer_printf(writer->text, "xor %%r14d,%%r14d\n.Lloop%u:\n", label);
		writer->is_in_loop = true;
		write_run(writer, 1 + below(writer, 30));
		if (kind == 2)
			write_part(writer);
		writer->is_in_loop = false;
		buffer_printf(writer->text, "inc %%r14; cmp %%r15,%%r14; jb .Lloop%u\n", label);
	}
}

/* Loads all registers and slots from the first array, or stores them to the second. */
static void write_transfers(struct writer *writer, bool stores)
{
	const char *move = writer->dialect == AVX ? "vmovups" : "movups";
	char size = writer->dialect == AVX ? 'y' : 'x';

	for (unsigned int i = 0; i < DATA_REGISTERS; i++)
		if (!stores || below(writer, 3))
			buffer_printf(writer->text,
				      stores ? "xor %%%s,%u(%%rsi)\n" : "mov %2$u(%%rdi),%%%1$s\n",
				      names[0][i], 8 * i);
	for (int i = 0; i < SLOTS; i++)
		buffer_printf(writer->text,
			      stores ? "add %d(%%rsp),%%%s\n" : "mov %%%2$s,%1$d(%%rsp)\n",
			      writer->slot_base + 8 * i, names[0][stores ? 0 : i]);
	for (unsigned int i = 0; i < writer->vectors && writer->dialect; i++)
		buffer_printf(writer->text,
			      stores ? "%s %%%cmm%u,%u(%%rsi)\n"
				     : "%1$s %4$u(%%rdi),%%%2$cmm%3$u\n",
			      move, size, i, 96 + 24 * i);
	for (int i = 0; i < 3 && writer->dialect && !stores; i++)
		buffer_printf(writer->text, "%s %%%cmm%d,%d(%%rsp)\n", move, size, i,
			      writer->slot_base + 8 * SLOTS + writer->vector_bytes * i);
}

void specimen_draw(struct specimen *specimen, u64 seed)
{
	struct writer writer = { &specimen->text, { scramble(seed) } };
	int frame;

	*specimen = (struct specimen){ 0 };
	writer.registers = 4 + below(&writer, DATA_REGISTERS - 3);
	writer.vectors = 3 + below(&writer, 14);
	writer.dialect =
		below(&writer, 2) ? NO_VECTORS : SSE + below(&writer, 1 + has_extensions());
	writer.vector_bytes = writer.dialect == AVX ? 32 : 16;
	writer.slot_base = below(&writer, 2) ? 0 : -RED_ZONE_BYTES;
	frame = 200 + writer.slot_base;
	buffer_printf(
		writer.text,
		".globl f\n.type f,@function\nf: push %%rbx; push %%rbp; push %%r12; push %%r13; push %%r14; push %%r15\n"
		"sub $%d,%%rsp; mov %%rdx,%%r15\n",
		frame);
	write_transfers(&writer, false);
	for (unsigned int parts = 1 + below(&writer, 3); parts; parts--)
		write_part(&writer);
	write_transfers(&writer, true);
	buffer_printf(
		writer.text,
		"%sadd $%d,%%rsp; pop %%r15; pop %%r14; pop %%r13; pop %%r12; pop %%rbp; pop %%rbx; ret\n.size f,.-f\n",
		writer.dialect == AVX ? "vzeroupper\n" : "", frame);
	specimen_assemble(specimen);
}

void specimen_assemble(struct specimen *specimen)
{
	feature_set features = features_from_macros(" __SSE2__ __BMI__ __BMI2__ __ADX__ ");
	const char *refusal;
	u32 symbol = 0;

	CHECK(!compile_assembly("f", buffer_text(&specimen->text), &specimen->object));
	while (!equals(specimen->object->symbols.at[symbol].name, "f"))
		symbol++;
	CHECK(!isa.lift(specimen->object, symbol, TYPE_I64, &specimen->function));
	flow_find_loops(specimen->function);
	flow_find_liveness(specimen->function);
	origins_annotate(specimen->function, specimen->no_alias);
	specimen->graph =
		graph_lift(specimen->function, (struct graph_options){ features, true }, &refusal);
	if (refusal)
		printf("%s\n%s\n", buffer_text(&specimen->text), refusal);
	CHECK(specimen->graph);
}

void specimen_free(struct specimen *specimen)
{
	graph_free(specimen->graph);
	function_free(specimen->function);
	object_free(specimen->object);
	buffer_free(&specimen->text);
}

/* Calls %rcx with the callee-saved registers from the six words at %r8, and leaves them there. */
u64 call_and_watch(u64 *first, u64 *second, u64 trips, const void *code, u64 *saved);
__asm__(".pushsection .text\n"
	"call_and_watch:\n"
	"	push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; push %r8\n"
	"	mov (%r8),%rbx; mov 8(%r8),%rbp; mov 16(%r8),%r12; mov 24(%r8),%r13; mov 32(%r8),%r14; mov 40(%r8),%r15\n"
	"	call *%rcx\n"
	"	pop %r8\n"
	"	mov %rbx,(%r8); mov %rbp,8(%r8); mov %r12,16(%r8); mov %r13,24(%r8); mov %r14,32(%r8); mov %r15,40(%r8)\n"
	"	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
	".popsection");

u64 specimen_run(const struct buffer *code, u64 seed)
{
	static u8 *page;
	static u64 words[2 * WORDS + 8];
	struct random random = { seed };

	page = page
		       ?: mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(page != MAP_FAILED && code->size <= CODE_BYTES);
	if (memcmp(page, code->bytes, code->size) != 0)
		memcpy(page, code->bytes, code->size);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const u64 edges[] = { 0, 1, UINT64_MAX, BIT(63), UINT32_MAX };

		words[i] = seed % 2 && random_below(&random, 2)
				   ? edges[random_below(&random, ARRAY_SIZE(edges))]
				   : random_next(&random);
	}
	words[2 * WORDS + 6] =
		call_and_watch(words, words + (seed % 4 < 2 ? WORDS : random_below(&random, 4)),
			       1 + random_below(&random, 9), page, words + 2 * WORDS);
	return XXH3_64bits(words, sizeof(words));
}

/* Proofs that succeed take far less, and the solver may spend its whole limit on the others. */
#define HOPELESS_PROOF_SECONDS 1.0

bool specimen_is_proved(const struct specimen *specimen, const struct code *code, bool explains)
{
	struct object *object = splice_function(specimen->function, code, 0);
	struct buffer why = { 0 };
	bool is_proved =
		check_passes_with(specimen->function, object, false, NULL,
				  explains ? 0 : seconds_now() + HOPELESS_PROOF_SECONDS, &why);

	if (!is_proved && explains)
		printf("%s\n", buffer_text(&why));
	buffer_free(&why);
	object_free(object);
	return is_proved;
}

void specimen_keep_evidence(const struct specimen *specimen, const struct code *code)
{
	struct object *object = splice_function(specimen->function, code, 0);
	struct buffer file = { 0 };

	CHECK(!elf_write(object, &file) && !buffer_write_file(&file, "candidate.o", 0666));
	CHECK(!buffer_write_file(&specimen->object->file, "source.o", 0666));
}

void specimen_wander(struct lowering *lowering, struct random *random, struct candidate **candidate,
		     size_t changes)
{
	double *weights = xcalloc((*candidate)->graph->regions.count, sizeof(double));

	for (size_t i = 0; i < (*candidate)->graph->regions.count; i++)
		weights[i] = 5 + (double)(*candidate)->graph->regions.at[i].nodes.count;
	mutate_at_random(&(struct mutator){ random, weights, true }, lowering, candidate, changes);
	free(weights);
}

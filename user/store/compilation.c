// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/compilation.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/path.h"

#define DEEPEST_RESPONSE_FILE 8
#define RESPONSE_FILE_MAX_BYTES ((size_t)16 << 20)

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+=,./:"

/* Each word of these lists lies between spaces. */
#define SOURCE_SUFFIXES " .c .i .cc .cpp .cxx .c++ .C .ii .s .S "
#define OTHER_INPUT_SUFFIXES " .h .hh .hpp .hxx .sx .o .lo .a .so "
#define WRITES_NO_CODE                                                                      \
	" -E -S -M -MM -fsyntax-only -### --version --help -emit-llvm -emit-ast --analyze " \
	"--assemble --preprocess -dumpversion -dumpmachine "
#define TAKES_VALUE                                                                                \
	" -o -x -I -D -U -L -l -B -T -u -z -e -R -MF -MT -MQ -MJ -include -imacros -isystem "      \
	"-iquote -idirafter -isysroot -iprefix -iwithprefix -iwithprefixbefore --sysroot --param " \
	"-target -mllvm -Xclang -Xlinker -Xassembler -Xpreprocessor -dumpbase -dumpbase-ext "      \
	"-dumpdir -aux-info -specs -rpath --output --entry --include --std "
#define FOR_LINKER                                                            \
	" -Xlinker -T -u -z -e -R -rpath --entry "                            \
	"-s -r -shared -static -static-pie -pie -no-pie -rdynamic -nostdlib " \
	"-nostartfiles -nodefaultlibs -static-libgcc -static-libstdc++ "

static bool is_listed(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; length && (at = strstr(at + 1, word));)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

/* A pipe is left for the compiler to read. */
static bool read_response_file(const char *path, struct words *words)
{
	struct buffer text = { 0 };
	struct stat status;
	int fd = !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
								 : -1;
	bool is_read = fd >= 0 && buffer_read_fd(&text, fd, RESPONSE_FILE_MAX_BYTES) == 0;

	if (is_read)
		words_split_quoted(words, buffer_text(&text));
	if (fd >= 0)
		close(fd);
	buffer_free(&text);
	return is_read;
}

static void expand(const char *word, int depth, struct words *words)
{
	struct words inner = { 0 };

	if (*word != '@' || depth == DEEPEST_RESPONSE_FILE || !read_response_file(word + 1, &inner))
		words_add(words, word);
	vec_for_each(each, &inner)
		expand(*each, depth + 1, words);
	words_free(&inner);
}

static bool is_source(const char *word)
{
	return *word != '-' && is_listed(SOURCE_SUFFIXES, strrchr(word, '.') ?: "");
}

/* Words before the first option are otherwise the compiler's, as in "ccache gcc". */
static bool is_input(const char *word)
{
	return is_source(word) || is_listed(OTHER_INPUT_SUFFIXES, strrchr(word, '.') ?: "");
}

static bool lists_headers(const char *option)
{
	return starts_with(option, "-M") || starts_with(option, "-Wp,-M") ||
	       is_listed(" --write-dependencies --write-user-dependencies ", option);
}

/* What follows the option that names the output, in the same word; or NULL if it is another. */
static const char *after_output_option(const char *option)
{
	if (equals(option, "--output") || starts_with(option, "--output="))
		return option + strlen("--output") + !!strchr(option, '=');
	return starts_with(option, "-o") ? option + strlen("-o") : NULL;
}

static bool is_about_output(const char *option)
{
	return equals(option, "-c") || after_output_option(option) || lists_headers(option) ||
	       starts_with(option, "-save-temps") || starts_with(option, "-g");
}

static bool is_for_linker(const char *option)
{
	return is_listed(FOR_LINKER, option) || starts_with(option, "-l") ||
	       starts_with(option, "-L") || starts_with(option, "-Wl,") ||
	       starts_with(option, "-fuse-ld=");
}

/* `value` is NULL unless it is a word of its own. */
static void read_option(struct compilation *compilation, const char *option, const char *value)
{
	if (after_output_option(option))
		compilation->output = value ?: after_output_option(option);
	if (equals(option, "-c"))
		compilation->product = MAX(compilation->product, PRODUCT_OBJECT);
	if (is_listed(WRITES_NO_CODE, option))
		compilation->product = PRODUCT_OTHER;
	if (equals(option, "-flto") || starts_with(option, "-flto=") || equals(option, "-fno-lto"))
		compilation->is_for_lto = !equals(option, "-fno-lto");
	if (starts_with(option, "-g"))
		words_add(&compilation->debugging, option);
	if (is_about_output(option) || is_for_linker(option))
		return;
	words_add(&compilation->flags, option);
	if (value)
		words_add(&compilation->flags, value);
}

void compilation_parse(char *const *argv, struct compilation *compilation)
{
	const struct words *words = &compilation->words;
	size_t i = 0;

	*compilation = (struct compilation){ 0 };
	for (; *argv; argv++)
		expand(*argv, 0, &compilation->words);
	for (; i < words->count && *words->at[i] != '-' && !is_input(words->at[i]); i++)
		words_add(&compilation->compiler, words->at[i]);
	for (; i < words->count; i++) {
		const char *word = words->at[i];

		if (is_source(word))
			words_add(&compilation->sources, word);
		else if (*word == '-')
			read_option(compilation, word,
				    is_listed(TAKES_VALUE, word) ? words->at[++i] : NULL);
	}
	if (compilation->output &&
	    (equals(compilation->output, "-") || starts_with(compilation->output, "/dev/null")))
		compilation->product = PRODUCT_OTHER;
}

char *compilation_output(const struct compilation *compilation, const char *source)
{
	const char *name = name_of(source);

	if (compilation->output)
		return xstrdup(compilation->output);
	if (compilation->product == PRODUCT_PROGRAM)
		return xstrdup("a.out");
	return xasprintf("%.*s.o", (int)(strrchr(name, '.') - name), name);
}

void compilation_isolate(const struct compilation *compilation, const char *source,
			 const char *object, struct compilation *alone)
{
	const char *const last[] = { "-c", source, "-o", object };
	struct words argv = { 0 };

	words_add_all(&argv, &compilation->compiler);
	words_add_all(&argv, &compilation->flags);
	words_add_all(&argv, &compilation->debugging);
	for (size_t i = 0; i < ARRAY_SIZE(last); i++)
		words_add(&argv, last[i]);
	compilation_parse(argv.at, alone);
	words_free(&argv);
}

void compilation_add_words_without_lists(const struct compilation *compilation, struct words *argv)
{
	for (size_t i = 0; i < compilation->words.count; i++) {
		char *const *word = &compilation->words.at[i];
		bool has_value = is_listed(TAKES_VALUE, *word) && word[1];

		for (int k = 0; k <= has_value && !lists_headers(*word); k++)
			words_add(argv, word[k]);
		i += has_value;
	}
}

static char *quoted(const struct words *words)
{
	struct buffer text = { 0 };

	vec_for_each(word, words) {
		const char *quote = **word && !(*word)[strspn(*word, PLAIN_LETTERS)] ? "" : "'";

		buffer_printf(&text, "%s%s", text.size ? " " : "", quote);
		for (const char *at = *word; *at; at++)
			buffer_printf(&text, *at == '\'' ? "'\"%c\"'" : "%c", *at);
		buffer_printf(&text, "%s", quote);
	}
	return text.bytes ? (char *)text.bytes : xstrdup("");
}

char *compilation_quote_compiler(const struct compilation *compilation)
{
	const struct words *compiler = &compilation->compiler;

	return compiler->count == 1 ? xstrdup(compiler->at[0]) : quoted(compiler);
}

char *compilation_quote_flags(const struct compilation *compilation)
{
	return quoted(&compilation->flags);
}

void compilation_free(struct compilation *compilation)
{
	words_free(&compilation->words);
	words_free(&compilation->compiler);
	words_free(&compilation->flags);
	words_free(&compilation->debugging);
	words_free(&compilation->sources);
}

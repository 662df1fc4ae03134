// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/notes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/buffer.h"

char *notes_folder(void)
{
	const char *chosen = getenv("ORDO_NOTES"), *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");

	if (chosen)
		return *chosen ? xstrdup(chosen) : NULL;
	if (cache && *cache == '/')
		return xasprintf("%s/ordo/commands", cache);
	return home && *home == '/' ? xasprintf("%s/.cache/ordo/commands", home) : NULL;
}

/* Unlike a JSON library, this keeps the bytes of a path that is not UTF-8. */
static void print_string(struct buffer *note, const char *before, const char *string)
{
	buffer_printf(note, "%s\"", before);
	for (; *string; string++)
		if ((u8)*string < ' ' || *string == '"' || *string == '\\')
			buffer_printf(note, "\\u%04x", *string);
		else
			buffer_append(note, string, 1);
	buffer_printf(note, "\"");
}

/* Commands may hold secrets, so only their owner can read them. */
static void make_private_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
}

static void save(const struct buffer *note, const char *path)
{
	char *draft = xasprintf("%s.%d", path, getpid());
	int fd;

	make_private_folders(draft);
	fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && (write_fully(fd, note->bytes, note->size) || rename(draft, path)))
		unlink(draft);
	if (fd >= 0)
		close(fd);
	free(draft);
}

static void write_note(const struct compilation *compilation, const char *source,
		       const char *folder, const char *directory)
{
	char *object = compilation_output(compilation, source);
	char *place = xasprintf("%s/%s%s", *object == '/' ? "" : directory, object,
				compilation->product == PRODUCT_PROGRAM ? source : "");
	char *path = xasprintf("%s/%016" PRIx64 ".json", folder, XXH3_64bits(place, strlen(place)));
	struct buffer note = { 0 };

	print_string(&note, "{\"directory\": ", directory);
	vec_for_each(word, &compilation->words)
		print_string(&note, word == compilation->words.at ? ", \"arguments\": [" : ", ",
			     *word);
	print_string(&note, "], \"file\": ", source);
	print_string(&note, ", \"output\": ", object);
	buffer_printf(&note, "}\n");
	save(&note, path);
	buffer_free(&note);
	free(path);
	free(place);
	free(object);
}

/* Of configure or CMake. Their notes would pile up, since each has a folder of its own. */
static bool is_probe(const char *source, const char *directory)
{
	return starts_with(source, "conftest.") || strstr(directory, "/CMakeFiles/");
}

void notes_write(const struct compilation *compilation)
{
	char *folder = notes_folder(), *directory = getcwd(NULL, 0);

	vec_for_each(source, &compilation->sources)
		if (folder && directory && compilation->product != PRODUCT_OTHER &&
		    !is_probe(*source, directory))
			write_note(compilation, *source, folder, directory);
	free(directory);
	free(folder);
}

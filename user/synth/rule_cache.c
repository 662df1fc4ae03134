// SPDX-License-Identifier: GPL-2.0-or-later
/* After its heading, a line has a rule's key, the steps that were searched, and any answer. */
#include "synth/rule_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

#define HEADING "ordo rules "
#define FORMAT "1"
#define KEY_DIGITS 16
#define MOST_ENTRIES 40000
#define MOST_BYTES (16 << 20)

struct entry {
	u8 searched;
	bool is_noted;
	char *answer; /* or NULL */
};

struct rule_cache {
	char *path; /* NULL if nothing may be written */
	struct table keys;
	VEC(struct entry) entries;
	bool has_news, has_warned;
};

char *rule_cache_path(void)
{
	const char *chosen = getenv("ORDO_RULES"), *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");

	if (chosen)
		return *chosen ? xstrdup(chosen) : NULL;
	if (cache && *cache == '/')
		return xasprintf("%s/ordo/rules", cache);
	return home && *home == '/' ? xasprintf("%s/.cache/ordo/rules", home) : NULL;
}

static struct entry *entry_for(struct rule_cache *cache, u64 key)
{
	u32 number = table_add(&cache->keys, &key);

	return number == cache->entries.count ? vec_add(&cache->entries)
					      : &cache->entries.at[number];
}

void rule_cache_blame(struct rule_cache *cache)
{
	if (!cache->has_warned && cache->path)
		notice("%s has damaged or wrong rules, which are dropped and searched again",
		       cache->path);
	cache->has_warned = cache->has_news = true;
}

static void read_line(struct rule_cache *cache, const char *line)
{
	const char *rest = line + KEY_DIGITS;
	struct entry *entry;

	if (strspn(line, "0123456789abcdef") != KEY_DIGITS || rest[0] != ' ' || rest[1] < '0' ||
	    rest[1] > '0' + SEQUENCE_LENGTH || (rest[2] && rest[2] != ' ')) {
		rule_cache_blame(cache);
		return;
	}
	entry = entry_for(cache, strtoull(line, NULL, 16));
	if (entry->is_noted)
		return;
	free(entry->answer);
	*entry = (struct entry){ rest[1] - '0', .answer = rest[2] ? xstrdup(rest + 3) : NULL };
}

static void give_up(struct rule_cache *cache, const char *reason)
{
	notice("rules are not cached, as %s %s; remove it, or set ORDO_RULES to another file",
	       cache->path, reason);
	free(cache->path);
	cache->path = NULL;
}

/* A file that is not ours, or is of a later ordo, is never replaced. */
static void read_file(struct rule_cache *cache)
{
	int fd = open(cache->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct buffer text = { 0 };
	struct stat status;

	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return;
	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode) ||
	    buffer_read_fd(&text, fd, MOST_BYTES))
		give_up(cache, "cannot be read");
	else if (text.size && !starts_with(buffer_text(&text), HEADING))
		give_up(cache, "is no cache of rules");
	else if (text.size && !starts_with(buffer_text(&text), HEADING FORMAT "\n"))
		give_up(cache, "is of another version of ordo");
	else if (text.size)
		for (char *rest = (char *)text.bytes + strlen(HEADING FORMAT "\n"), *line;
		     (line = strsep(&rest, "\n"));)
			if (*line)
				read_line(cache, line);
	if (fd >= 0)
		close(fd);
	buffer_free(&text);
}

struct rule_cache *rule_cache_open(const char *path)
{
	struct rule_cache *cache = xcalloc(1, sizeof(*cache));

	*cache = (struct rule_cache){ path ? xstrdup(path) : NULL, { sizeof(u64) } };
	if (path)
		read_file(cache);
	return cache;
}

void rule_cache_free(struct rule_cache *cache)
{
	if (!cache)
		return;
	vec_for_each(entry, &cache->entries)
		free(entry->answer);
	vec_free(&cache->entries);
	table_free(&cache->keys);
	free(cache->path);
	free(cache);
}

bool rule_cache_recall(struct rule_cache *cache, struct rule *rule)
{
	s64 number = table_find(&cache->keys, &rule->key);
	const struct entry *entry = number < 0 ? NULL : &cache->entries.at[number];
	struct sequence sequence;

	if (!entry)
		return false;
	if (!entry->answer || (sequence_parse(entry->answer, rule->vocabulary,
					      rule->before.frame.input_count, &sequence) &&
			       rule_suggest(rule, &sequence))) {
		rule->searched = entry->searched;
		return rule->has_guess;
	}
	rule_cache_blame(cache);
	rule_cache_note(cache, rule);
	return false;
}

void rule_cache_note(struct rule_cache *cache, const struct rule *rule)
{
	struct entry *entry = entry_for(cache, rule->key);
	struct buffer text = { 0 };

	if (rule->is_proved)
		sequence_print(&rule->after, &text);
	free(entry->answer);
	*entry = (struct entry){ rule->searched, true, (char *)text.bytes };
	cache->has_news = true;
}

/* The oldest give way, but those with an answer only if half of all have one. */
static void print_entries(const struct rule_cache *cache, struct buffer *text)
{
	size_t excess[2] = { 0 };

	vec_for_each(entry, &cache->entries)
		excess[entry->answer != NULL]++;
	for (size_t kind = 0; kind < 2; kind++)
		excess[kind] -= MIN(excess[kind], MOST_ENTRIES / 2);
	for (size_t i = 0; i < cache->entries.count; i++) {
		const struct entry *entry = &cache->entries.at[i];

		if (excess[entry->answer != NULL])
			excess[entry->answer != NULL]--;
		else
			buffer_printf(text, "%016" PRIx64 " %u%s%s\n",
				      *(const u64 *)table_key(&cache->keys, i), entry->searched,
				      entry->answer ? " " : "", entry->answer ?: "");
	}
}

/* Of two runs that save at once, one may lose its news, but the file is always whole. */
void rule_cache_save(struct rule_cache *cache)
{
	struct buffer text = { 0 };
	char *folder;

	if (cache->path && cache->has_news)
		read_file(cache);
	if (!cache->path || !cache->has_news)
		return;
	folder = folder_of(cache->path);
	buffer_printf(&text, HEADING FORMAT "\n");
	print_entries(cache, &text);
	if (make_folders(folder) || buffer_write_file(&text, cache->path, 0600)) {
		notice("the run goes on without caching rules; set ORDO_RULES to another file, or to nothing");
		free(cache->path);
		cache->path = NULL;
	}
	cache->has_news = false;
	buffer_free(&text);
	free(folder);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "store/store.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

/* Otherwise anyone could put code into other people's builds with a store in /tmp. */
static bool is_trusted(const char *path, const struct stat *store)
{
	struct stat here;

	if (store->st_uid == geteuid() || !store->st_uid ||
	    (!stat(".", &here) && store->st_uid == here.st_uid))
		return true;
	notice("%s belongs to another user, and is ignored; name it in ORDO_STORE to use it", path);
	return false;
}

char *store_find(void)
{
	const char *chosen = getenv("ORDO_STORE");
	char *folder, *found = NULL;

	if (chosen && *chosen)
		return xstrdup(chosen);
	folder = getcwd(NULL, 0);
	for (char *end = folder ? strchr(folder, '\0') : NULL; end && !found;
	     end = strrchr(folder, '/')) {
		struct stat status;

		*end = '\0';
		found = xasprintf("%s/" STORE_NAME, folder);
		if (stat(found, &status) || !S_ISDIR(status.st_mode) ||
		    !is_trusted(found, &status)) {
			free(found);
			found = NULL;
		}
	}
	free(folder);
	return found;
}

char *store_folder_for(const char *store, const char *source)
{
	return xasprintf("%s/%s", store, name_of(source));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void store_list(const char *store, const char *source, struct words *paths)
{
	char *path = store_folder_for(store, source);
	DIR *folder = opendir(path);

	for (const struct dirent *file; folder && (file = readdir(folder));) {
		char *entry = xasprintf("%s/%s", path, file->d_name);

		if (*file->d_name != '.' && ends_with(entry, STORE_SUFFIX))
			words_add(paths, entry);
		free(entry);
	}
	if (folder)
		closedir(folder);
	vec_sort(paths, by_name);
	free(path);
}

bool store_has(const char *store, const char *source)
{
	struct words paths = { 0 };
	bool has;

	store_list(store, source, &paths);
	has = paths.count;
	words_free(&paths);
	return has;
}

bool store_serves(const char *store, const struct compilation *compilation)
{
	vec_for_each(source, &compilation->sources)
		if (store && compilation->product != PRODUCT_OTHER && store_has(store, *source))
			return true;
	return false;
}

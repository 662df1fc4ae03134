// SPDX-License-Identifier: GPL-2.0-or-later
#include "toolchain/products.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static char *kept_in;

static void remove_all(void)
{
	DIR *folder = opendir(kept_in);

	for (struct dirent *entry; folder && (entry = readdir(folder));)
		unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
	rmdir(kept_in);
}

void products_keep_in(const char *folder)
{
	if (kept_in)
		remove_all();
	free(kept_in);
	kept_in = NULL;
	if (!folder)
		return;
	mkdir(folder, 0700);
	kept_in = realpath(folder, NULL);
	/* A job that was killed may have left some, of other headers. */
	if (kept_in) {
		remove_all();
		mkdir(kept_in, 0700);
	}
}

char *products_path(const struct words *command, const char *source, const struct buffer *input)
{
	struct buffer key = { 0 };
	struct stat here, file = { 0 };
	XXH128_hash_t hash;

	if (!kept_in || stat(".", &here) || (source && stat(source, &file)))
		return NULL;
	buffer_printf(&key, "%lu %lu %ld.%ld", here.st_ino, file.st_ino, file.st_mtim.tv_sec,
		      file.st_mtim.tv_nsec);
	vec_for_each(word, command)
		buffer_append(&key, *word, strlen(*word) + 1);
	if (input)
		buffer_append(&key, input->bytes, input->size);
	hash = XXH3_128bits(key.bytes, key.size);
	buffer_free(&key);
	return xasprintf("%s/%016" PRIx64 "%016" PRIx64, kept_in, hash.high64, hash.low64);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/doctor_file.h"

#include <ctype.h>
#include <libgen.h>
#include <pwd.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/words.h"

#define HIDDEN "[hidden]"
/* A shorter name is part of too many other words. */
#define LEAST_JOINED_LENGTH 3

static void add_secret(struct words *secrets, const char *word)
{
	/* These tell nothing, and remedies speak of them. */
	if (word && *word && !equals(word, "root") && !equals(word, "/"))
		words_add(secrets, word);
}

/* Longer ones first, since a folder may begin with a name or hold one. */
static void find_secrets(const char *host, struct words *secrets)
{
	static const char *const variables[] = { "HOME", "SUDO_USER", "DOAS_USER", "USER",
						 "LOGNAME" };
	const struct passwd *account = getpwuid(getuid());
	char *program = realpath("/proc/self/exe", NULL);
	char *short_host = xasprintf("%.*s", (int)strcspn(host, "."), host);

	add_secret(secrets, program ? dirname(program) : NULL);
	add_secret(secrets, host);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		add_secret(secrets, getenv(variables[i]));
	add_secret(secrets, account ? account->pw_name : NULL);
	add_secret(secrets, getlogin());
	add_secret(secrets, short_host);
	free(short_host);
	free(program);
}

/* The length of the secret that stands at `at`, as a whole word unless `joined`; or 0. */
static size_t secret_at(const struct words *secrets, const char *text, const char *at, bool joined)
{
	bool starts_word = at == text || !isalnum((u8)at[-1]);

	vec_for_each(secret, secrets) {
		size_t length = strlen(*secret);

		if (strncasecmp(at, *secret, length) != 0)
			continue;
		if ((starts_word && !isalnum((u8)at[length])) ||
		    (joined && length >= LEAST_JOINED_LENGTH))
			return length;
	}
	return 0;
}

static void hide(const struct words *secrets, json_t *object, const char *key, bool joined)
{
	const char *text = json_string_value(json_object_get(object, key));
	struct buffer clean = { 0 };

	if (!text)
		return;
	for (const char *at = text; *at;) {
		size_t length = secret_at(secrets, text, at, joined);

		buffer_append(&clean, length ? HIDDEN : at, length ? strlen(HIDDEN) : 1);
		at += length ?: 1;
	}
	json_object_set_new(object, key, json_text(buffer_text(&clean)));
	buffer_free(&clean);
}

void diagnosis_write_anonymously(const struct diagnosis *diagnosis, const char *version, FILE *file)
{
	json_t *report = schema_encode(diagnosis_schema(), diagnosis), *list;
	struct words secrets = { 0 };
	const char *key;

	find_secrets(diagnosis->host.name, &secrets);
	json_object_del(json_object_get(report, "host"), "name");
	/* A kernel that was built at home may be named after its builder. */
	hide(&secrets, json_object_get(report, "host"), "linux", true);
	json_object_foreach(report, key, list) {
		for (size_t i = 0; i < json_array_size(list); i++) {
			hide(&secrets, json_array_get(list, i), "finding", false);
			hide(&secrets, json_array_get(list, i), "remedy", false);
		}
	}
	json_object_set_new(report, "version", json_text(version));
	json_dumpf(report, file, JSON_INDENT(2));
	fputc('\n', file);
	json_decref(report);
	words_free(&secrets);
}

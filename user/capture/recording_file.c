// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/recording_file.h"

#include <sys/stat.h>
#include <xxhash.h>

#include "base/schema_table.h"
#include "object/demangle.h"
#include "run/record_codec.h"

#define MAGIC "ordo recording\n"
#define PART_MAX_BYTES ((u64)3 * CALL_MAX_MIB << 20)

struct file_header {
	char magic[sizeof(MAGIC)];
	u64 format, parts;
};

struct part_header {
	u64 size, checksum;
};

static SCHEMA(hot_block, FIELD(index), FIELD(offset), FIELD(instructions), FIELD(share));
static SCHEMA(hot_function, FIELD(name), FIELD(demangled, OPTIONAL), FIELD(file),
	      FIELD(file_hash, OPTIONAL), FIELD(address), FIELD(size), FIELD(samples), FIELD(share),
	      FIELD(captured), FIELD(reason, OPTIONAL), FIELD(calls), FIELD(refused_calls),
	      STRUCTS(blocks, hot_block));
SCHEMA(program_profile, FIELD(program), FIELD(seconds), FIELD(exit_status), FIELD(signal, OPTIONAL),
       FIELD(threads), FIELD(has_children), FIELD(was_ended), FIELD(samples), FIELD(kernel_samples),
       FIELD(captured_share), STRUCTS(functions, hot_function));
static SCHEMA(captured_call, FIELD(function), FIELD(time), FIELD(stack_floor));

static void write_part(struct record record, FILE *file)
{
	struct buffer payload = { 0 };

	record_pack(&record, &payload);
	fwrite(&(struct part_header){ payload.size, XXH64(payload.bytes, payload.size, 0) },
	       sizeof(struct part_header), 1, file);
	fwrite(payload.bytes, 1, payload.size, file);
	buffer_free(&payload);
	json_decref(record.members);
}

static struct blob blob_of_pages(const char *name, const struct call_pages *pages)
{
	return (struct blob){ name, pages->at ?: (void *)"", pages->count * sizeof(*pages->at) };
}

/* As bytes, since paths need not be text. Each word ends with a NUL. */
static void write_profile(const struct recording *recording, FILE *file)
{
	struct buffer command = { 0 };

	vec_for_each(word, &recording->command)
		buffer_append(&command, *word, strlen(*word) + 1);
	write_part((struct record){ "profile",
				    schema_encode(program_profile_schema(), &recording->profile),
				    { { "command", buffer_text(&command), command.size },
				      { "directory", recording->directory,
					strlen(recording->directory) } } },
		   file);
	buffer_free(&command);
}

void recording_file_write(const struct recording *recording, FILE *file)
{
	struct file_header header = { MAGIC, RECORDING_FORMAT, 1 + recording->calls.count };

	fwrite(&header, sizeof(header), 1, file);
	write_profile(recording, file);
	vec_for_each(call, &recording->calls)
		write_part(
			(struct record){ "call",
					 schema_encode(captured_call_schema(), call),
					 { { "entry", &call->entry, sizeof(call->entry) },
					   { "vectors", call->vectors.bytes, call->vectors.size },
					   { "result", &call->result, sizeof(call->result) },
					   blob_of_pages("touched", &call->touched),
					   blob_of_pages("changed", &call->changed) } },
			file);
}

static bool take_exactly(struct blob blob, void *value, size_t size)
{
	if (blob.size == size)
		memcpy(value, blob.bytes, size);
	return blob.size == size;
}

static bool take_pages(struct blob blob, struct call_pages *pages)
{
	if (blob.size % sizeof(*pages->at))
		return false;
	pages->at = xmemdup(blob.bytes, blob.size);
	pages->count = pages->room = blob.size / sizeof(*pages->at);
	return true;
}

static bool take_call(const struct record *record, struct recording *recording)
{
	struct captured_call *call = vec_add(&recording->calls);
	struct blob vectors = record_blob(record, "vectors");

	schema_decode(captured_call_schema(), record->members, call);
	buffer_append(&call->vectors, vectors.bytes, vectors.size);
	return call->function < recording->profile.functions.count &&
	       take_exactly(record_blob(record, "entry"), &call->entry, sizeof(call->entry)) &&
	       take_exactly(record_blob(record, "result"), &call->result, sizeof(call->result)) &&
	       take_pages(record_blob(record, "touched"), &call->touched) &&
	       take_pages(record_blob(record, "changed"), &call->changed);
}

static void take_command(const struct record *record, struct recording *recording)
{
	struct blob command = record_blob(record, "command");
	struct blob directory = record_blob(record, "directory");
	struct buffer text = { 0 };

	buffer_append(&text, command.bytes, command.size);
	for (size_t at = 0; at < text.size; at += strlen(*vec_last(&recording->command)) + 1)
		words_add(&recording->command, buffer_text(&text) + at);
	buffer_truncate(&text, 0);
	buffer_append(&text, directory.bytes, directory.size);
	recording->directory = xstrdup(buffer_text(&text));
	buffer_free(&text);
}

static int take_part(const struct record *record, void *context)
{
	struct recording *recording = context;

	if (recording->directory)
		return equals(record->type, "call") && take_call(record, recording) ? 0 : -EBADMSG;
	if (!equals(record->type, "profile"))
		return -EBADMSG;
	schema_decode(program_profile_schema(), record->members, &recording->profile);
	take_command(record, recording);
	return 0;
}

static bool read_part(FILE *file, struct recording *recording)
{
	struct buffer payload = { 0 };
	struct part_header header;
	bool is_whole =
		fread(&header, sizeof(header), 1, file) == 1 && header.size <= PART_MAX_BYTES &&
		fread(buffer_extend(&payload, header.size), 1, header.size, file) == header.size &&
		XXH64(payload.bytes, payload.size, 0) == header.checksum &&
		!record_unpack(&payload, take_part, recording);

	buffer_free(&payload);
	return is_whole;
}

static bool has_magic(FILE *file)
{
	char magic[sizeof(MAGIC)];

	return fread(magic, sizeof(magic), 1, file) == 1 && !memcmp(magic, MAGIC, sizeof(magic));
}

static int read_parts(const char *path, FILE *file, struct recording *recording)
{
	struct file_header header;
	bool is_whole;

	if (!has_magic(file))
		return fail(EINVAL, "%s is no recording; make one with 'ordo record'", path);
	is_whole = !fseek(file, 0, SEEK_SET) && fread(&header, sizeof(header), 1, file) == 1 &&
		   header.format && header.parts;
	if (is_whole && header.format > RECORDING_FORMAT)
		return fail(ENOTSUP,
			    "%s has format %" PRIu64 ", and this ordo reads format %d; use a newer "
			    "ordo, or record the program again",
			    path, header.format, RECORDING_FORMAT);
	for (u64 i = 0; is_whole && i < header.parts; i++)
		is_whole = read_part(file, recording);
	if (!is_whole || fgetc(file) != EOF)
		return fail(EBADMSG, "%s is damaged or cut short; record the program again", path);
	return 0;
}

int recording_file_read(const char *path, struct recording *recording)
{
	FILE *file = fopen(path, "re");
	int err;

	*recording = (struct recording){ 0 };
	if (!file)
		return fail_errno("cannot read %s", path);
	err = read_parts(path, file, recording);
	fclose(file);
	return err;
}

bool recording_file_is_one(const char *path)
{
	struct stat status;
	FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	bool is_one = file && has_magic(file);

	if (file)
		fclose(file);
	return is_one;
}

void recording_free(struct recording *recording)
{
	schema_free(program_profile_schema(), &recording->profile);
	vec_for_each(call, &recording->calls)
		captured_call_free(call);
	vec_free(&recording->calls);
	words_free(&recording->command);
	free(recording->directory);
	recording->directory = NULL;
}

int recording_find_function(const struct recording *recording, const char *name, size_t *index)
{
	const struct program_profile *profile = &recording->profile;
	struct suggestion suggestion = { name };

	if (!profile->functions.count)
		return fail(ENOENT, "the recording of %s has no hot function; record a longer run",
			    profile->program);
	vec_for_each(function, &profile->functions) {
		*index = function - profile->functions.at;
		if (!name || equals(function->name, name) || demangle_matches(function->name, name))
			return 0;
		suggestion_offer(&suggestion, function->name);
	}
	return fail(ENOENT,
		    "the recording of %s has no hot function '%s'%s; 'ordo replay' lists them",
		    profile->program, name, suggestion_text(&suggestion, ""));
}

char *recording_hash_file(const struct buffer *contents)
{
	return xasprintf("%016" PRIx64, (u64)XXH64(contents->bytes, contents->size, 0));
}

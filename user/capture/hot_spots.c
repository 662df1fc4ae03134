// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/hot_spots.h"

#include "base/path.h"
#include "object/demangle.h"
#include "target/target.h"

#define LEAST_SHARE 0.005
#define LEAST_SAMPLES 2
#define MOST_BLOCKS 8

static const struct binary *find_binary(struct hot_spots *spots, const char *path)
{
	vec_for_each(binary, &spots->binaries)
		if (equals((*binary)->path, path))
			return *binary;
	vec_push(&spots->binaries, binary_open(path));
	return *vec_last(&spots->binaries);
}

static struct hot_spot *find_spot(struct hot_spots *spots, struct hot_spot wanted)
{
	vec_for_each(spot, &spots->all)
		if (spot->binary == wanted.binary && spot->function == wanted.function)
			return spot;
	vec_push(&spots->all, wanted);
	return vec_last(&spots->all);
}

size_t hot_spots_count(struct hot_spots *spots, const struct mapping *mapping, u64 address,
		       u64 *entry)
{
	const struct binary *binary = find_binary(spots, mapping ? mapping->name : "");
	u64 file_offset = mapping ? address - mapping->start + mapping->file_offset : 0, offset = 0;
	const struct binary_function *function = binary_function_at(binary, file_offset, &offset);
	struct hot_spot *spot = find_spot(spots, (struct hot_spot){ binary, function });

	vec_push(&spot->samples, (u32)offset);
	spots->samples++;
	*entry = address - offset;
	return spot - spots->all.at;
}

static double share_of(const struct hot_spots *spots, size_t samples)
{
	return (double)samples / (double)spots->samples;
}

bool hot_spot_matters(const struct hot_spots *spots, const struct hot_spot *spot)
{
	return spot->samples.count >= LEAST_SAMPLES &&
	       share_of(spots, spot->samples.count) >= LEAST_SHARE;
}

const char *hot_spot_obstacle(const struct hot_spot *spot)
{
	if (spot->function)
		return spot->function->is_fragment ? "it is only a part of a function, or a stub"
						   : NULL;
	if (spot->binary->object)
		return "neither symbols nor unwind rules show its functions; do not strip the file";
	if (*spot->binary->path == '/')
		return "its file cannot be read as an executable or library";
	return "it is in no file: Linux supplies it, or the program generates it";
}

static int hotter_first(const void *left, const void *right)
{
	const struct hot_block *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: COMPARE(a->index, b->index);
}

static void list_blocks(const struct hot_spots *spots, const struct hot_spot *spot,
			const struct function *function, struct hot_function *described)
{
	u32 *counts = xcalloc(function->size, sizeof(*counts));
	u64 end = function->size;

	vec_for_each(offset, &spot->samples)
		counts[*offset]++;
	for (u32 index = function->blocks.count; index--;) {
		const struct block *block = &function->blocks.at[index];
		size_t samples = 0;

		while (end > block->origin)
			samples += counts[--end];
		if (samples)
			*vec_add(&described->blocks) =
				(struct hot_block){ index, block->origin, block->insns.count,
						    share_of(spots, samples) };
	}
	vec_sort(&described->blocks, hotter_first);
	described->blocks.count = MIN(described->blocks.count, MOST_BLOCKS);
	free(counts);
}

/* Lifting it from its whole file would decode all of that file's code. */
static void describe_blocks(const struct hot_spots *spots, const struct hot_spot *spot,
			    struct hot_function *described)
{
	struct object *excerpt = binary_excerpt(spot->binary, spot->function);
	struct function *function = NULL;

	if (spot->function->size <= FUNCTION_MAX_BYTES &&
	    !isa.lift(excerpt, excerpt->symbols.count - 1, TYPE_UNKNOWN, &function))
		list_blocks(spots, spot, function, described);
	function_free(function);
	object_free(excerpt);
}

static char *name_whole(const struct binary *binary)
{
	if (*binary->path == '[')
		return xstrdup(binary->path);
	return xasprintf("[%s]", *binary->path ? name_of(binary->path) : "generated code");
}

void hot_spot_describe(const struct hot_spots *spots, const struct hot_spot *spot,
		       struct hot_function *described)
{
	const struct binary *binary = spot->binary;

	*described = (struct hot_function){
		.name = spot->function ? xstrdup(spot->function->name) : name_whole(binary),
		.file = xstrdup(binary->path),
		.file_hash = binary->hash ? xstrdup(binary->hash) : NULL,
		.samples = spot->samples.count,
		.share = share_of(spots, spot->samples.count),
	};
	if (!spot->function)
		return;
	described->demangled = demangle_symbol(described->name);
	described->address = binary_function_address(binary, spot->function);
	described->size = spot->function->size;
	describe_blocks(spots, spot, described);
}

void hot_spots_free(struct hot_spots *spots)
{
	vec_for_each(binary, &spots->binaries)
		binary_free(*binary);
	vec_free(&spots->binaries);
	vec_for_each(spot, &spots->all)
		vec_free(&spot->samples);
	vec_free(&spots->all);
}

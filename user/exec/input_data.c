// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/input_data.h"

#include <float.h>
#include <math.h>
#include <sys/mman.h>

#include "base/random.h"
#include "exec/image.h"
#include "target/stub.h"

#define LARGE_BYTES ((u64)1 << 20)
/* Made-up data repeats after this, which no predictor notices, and caches see other addresses. */
#define PERIOD_BYTES ((u64)16 << 20)

static u64 element_size(const struct argument *argument)
{
	return argument->kind == ARGUMENT_FLOATS ? sizeof(float) : sizeof(u64);
}

static double draw_real(struct random *random, enum flavour flavour, bool is_float)
{
	const double edges[] = {
		0, -0.0, 1, -1, is_float ? FLT_TRUE_MIN : DBL_TRUE_MIN, is_float ? FLT_MAX : DBL_MAX
	};
	double radius = sqrt(-2 * log(1 - random_fraction(random)));
	double normal = radius * cos(2 * M_PI * random_fraction(random));

	if (flavour == FLAVOUR_EDGES && random_below(random, 2))
		return edges[random_below(random, ARRAY_SIZE(edges))];
	return flavour == FLAVOUR_LOWEST    ? 0
	       : flavour == FLAVOUR_HIGHEST ? normal * 0x1p40
					    : normal;
}

static u64 draw_word(struct random *random, enum flavour flavour)
{
	static const u64 edges[] = {
		0, 1, UINT64_MAX, UINT64_MAX, BIT(63), BIT(63) - 1, UINT32_MAX
	};

	if (flavour == FLAVOUR_EDGES && random_below(random, 8))
		return edges[random_below(random, ARRAY_SIZE(edges))];
	return flavour == FLAVOUR_LOWEST    ? 0
	       : flavour == FLAVOUR_HIGHEST ? UINT64_MAX
					    : random_next(random);
}

/* The buffers take their turns on one stream, whether or not all of each is drawn. */
static struct random stream_for(const struct arguments *arguments, const struct argument *argument,
				u64 seed)
{
	struct random random = { scramble(seed) };

	for (const struct argument *before = arguments->list.at; before < argument; before++)
		if (before->kind >= ARGUMENT_RANDOM)
			random_skip(&random, align_up(before->size, element_size(before)) /
						     element_size(before) *
						     (before->kind == ARGUMENT_RANDOM ? 1 : 2));
	return random;
}

static void make_up(const struct argument *argument, struct random random, enum flavour flavour,
		    u8 *bytes, u64 size)
{
	u64 step = element_size(argument);

	for (u64 at = 0; at < size; at += step) {
		if (argument->kind == ARGUMENT_FLOATS)
			memcpy(bytes + at, &(float){ (float)draw_real(&random, flavour, true) },
			       step);
		else if (argument->kind == ARGUMENT_DOUBLES)
			memcpy(bytes + at, &(double){ draw_real(&random, flavour, false) }, step);
		else
			store_integer(bytes + at, MIN(step, size - at),
				      draw_word(&random, flavour));
	}
}

static void copy_piece(const struct input_data *data, const struct argument *argument,
		       const struct piece *piece, u8 *bytes, u64 size)
{
	u64 at = 0;

	for (const struct argument *before = data->arguments->list.at; before < argument; before++)
		at += before->kind >= ARGUMENT_FILE ? before->size : 0;
	memcpy(bytes, data->program->files.at[piece->file].contents.bytes + piece->offset + at,
	       MIN(size, piece->size - at));
}

/* Writes the first `size` bytes of an argument, over zeros. Input 0 is the user's. */
static void fill(const struct input_data *data, const struct argument *argument, u64 input,
		 enum flavour flavour, u8 *bytes, u64 size)
{
	const struct arguments *arguments = data->arguments;
	const struct piece *piece = arguments->pieces.count
					    ? &arguments->pieces.at[input % arguments->pieces.count]
					    : NULL;

	if (argument->kind == ARGUMENT_SIZE)
		store_integer(bytes, sizeof(u64), piece ? piece->size : argument->bits);
	else if (piece && argument->kind >= ARGUMENT_FILE)
		copy_piece(data, argument, piece, bytes, size);
	else if (argument->kind == ARGUMENT_FILE)
		memcpy(bytes, data->program->files.at[argument->file].contents.bytes, size);
	else if (argument->kind >= ARGUMENT_RANDOM)
		make_up(argument, stream_for(arguments, argument, data->seed + (input << 32)),
			flavour, bytes, size);
}

static int write_large(const struct input_data *data, struct argument *argument)
{
	u64 period = argument->kind == ARGUMENT_FILE ? argument->size
						     : MIN(argument->size, PERIOD_BYTES);
	u8 *bytes = xcalloc(period, 1);
	int file = memfd_create("argument", 0), err = file < 0 ? -errno : 0;

	fill(data, argument, 0, FLAVOUR_PLAIN, bytes, period);
	for (u64 at = 0; at < argument->size && !err; at += period)
		err = write_fully(file, bytes, MIN(period, argument->size - at));
	argument->contents = MAX(file, 0);
	free(bytes);
	return err ? fail(-err, "cannot hold a buffer of --args in memory: %s", strerror(-err)) : 0;
}

int input_data_write_large(struct arguments *arguments, const struct program *program, u64 seed)
{
	struct input_data data = { arguments, program, seed };
	int err = 0;

	vec_for_each(argument, &arguments->list)
		if (!err && argument->kind >= ARGUMENT_FILE && argument->size > LARGE_BYTES &&
		    !arguments->pieces.count)
			err = write_large(&data, argument);
	return err;
}

/* The user's own files differ throughout. */
static u64 varied_bytes(const struct input_data *data, const struct argument *argument)
{
	bool is_users = data->arguments->pieces.count && argument->kind >= ARGUMENT_FILE;

	return is_users ? argument->size : MIN(argument->size, INPUT_HEAD_BYTES);
}

u64 input_data_stride(const struct input_data *data, const struct argument *argument)
{
	return argument->kind >= ARGUMENT_SIZE && data->rotation.copies > 1
		       ? align_up(argument->size, argument->alignment)
		       : 0;
}

u64 input_data_refill_bytes(const struct input_data *data, const struct argument *argument)
{
	if (argument->kind < ARGUMENT_SIZE || !data->rotation.windows)
		return 0;
	return data->rotation.copies * input_data_stride(data, argument)
		       ?: varied_bytes(data, argument);
}

static struct section *add_variable(struct object *object, char *name, const char *section_name,
				    u64 flags, u64 size)
{
	*vec_add(&object->symbols) =
		(struct symbol){ name, 0, size, object->sections.count, STT_OBJECT, STB_GLOBAL };
	object_add_section(object, section_name, SHT_PROGBITS, flags);
	vec_last(&object->sections)->size = size;
	return vec_last(&object->sections);
}

static void add_argument(const struct input_data *data, size_t index, struct stimulus stimulus,
			 struct object *object)
{
	const struct argument *argument = &data->arguments->list.at[index];
	u64 size = MAX(argument->size, input_data_refill_bytes(data, argument));
	u64 filled = argument->contents ? INPUT_HEAD_BYTES : argument->size;
	struct section *section = add_variable(object, xasprintf(STUB_ARGUMENT "%zu", index),
					       ".data", SHF_ALLOC | SHF_WRITE, size);

	section->alignment = argument->alignment;
	if (argument->contents) {
		section->alignment = MAX(argument->alignment, IMAGE_PAGE);
		section->size = align_up(size, IMAGE_PAGE);
	}
	if (argument->kind != ARGUMENT_ZEROS)
		fill(data, argument, stimulus.seed, stimulus.flavour,
		     buffer_extend(&section->bytes, filled), filled);
}

static void add_window(const struct input_data *data, u64 window, struct stimulus stimulus,
		       struct buffer *pool)
{
	u64 copies = data->rotation.copies;

	vec_for_each(argument, &data->arguments->list) {
		u64 size = input_data_refill_bytes(data, argument);
		u8 *bytes = buffer_extend(pool, size);

		for (u64 copy = 0; copy < copies && size; copy++)
			fill(data, argument,
			     stimulus.seed + (window ? (window - 1) * copies + copy + 1 : 0),
			     stimulus.flavour, bytes + copy * input_data_stride(data, argument),
			     varied_bytes(data, argument));
	}
}

struct cast input_data_cast(const struct input_data *data, struct stimulus stimulus)
{
	if (data->rotation.windows)
		return (struct cast){ data->scene, data->rotation.first_call,
				      data->rotation.windows - 1, true };
	return (struct cast){ data->scene, stimulus.seed % data->scene->calls.count, 1 };
}

struct object *input_data_make_object(const struct input_data *data, struct stimulus stimulus)
{
	struct object *object = xcalloc(1, sizeof(*object));
	struct buffer pool = { 0 };
	struct section *section;

	object->name = xstrdup("--args");
	object_add_section(object, "", SHT_NULL, 0);
	for (size_t i = 0; i < data->arguments->list.count; i++)
		if (data->arguments->list.at[i].kind >= ARGUMENT_SIZE)
			add_argument(data, i, stimulus, object);
	for (u64 window = 0; window < data->rotation.windows; window++)
		add_window(data, window, stimulus, &pool);
	if (data->scene) {
		struct cast cast = input_data_cast(data, stimulus);

		scene_fill_pool(&cast, &pool);
	}
	section = add_variable(object, xstrdup(STUB_POOL), ".rodata", SHF_ALLOC, pool.size);
	section->bytes = pool;
	section->alignment = 64;
	return object;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/prepare.h"

#include <stdio.h>

#include "exec/imports.h"
#include "exec/sandbox.h"

struct preparation {
	const struct linked *linked;
	const struct prepare_options *options;
};

/* Comes before its bytes on the channel. An empty one ends the list. */
struct stretch {
	u64 address, size;
};

struct sender {
	struct sandbox *sandbox;
	u64 address;
};

static void send_stretch(u64 offset, u64 size, void *context)
{
	const struct sender *sender = context;
	struct stretch stretch = { sender->address + offset, size };

	sandbox_write(sender->sandbox, &stretch, sizeof(stretch));
	sandbox_write(sender->sandbox, image_pointer(stretch.address), size);
}

static void send_written(struct sandbox *sandbox, u64 address, u64 size)
{
	image_visit_written(image_pointer(address), size, send_stretch,
			    &(struct sender){ sandbox, address });
}

static void serve(struct sandbox *sandbox, void *context)
{
	const struct preparation *preparation = context;
	const struct linked *linked = preparation->linked;
	struct heap_header *heap = image_pointer(HEAP_ADDRESS);
	u64 heap_size = 0;

	if (linked->uses_heap)
		*heap = (struct heap_header){ sizeof(*heap), HEAP_MAX_BYTES - HEAP_SPARE_BYTES };
	if (preparation->options->random_seed) {
		srand(preparation->options->random_seed);
		srand48(preparation->options->random_seed);
	}
	vec_for_each(constructor, &linked->constructors)
		sandbox_call(sandbox, *constructor);
	if (preparation->options->function)
		sandbox_call(sandbox, preparation->options->function);
	fflush(stdout);
	if (linked->uses_heap) {
		heap_size =
			align_up(MIN(heap->used, HEAP_MAX_BYTES - HEAP_SPARE_BYTES), IMAGE_PAGE);
		heap->limit = heap_size + HEAP_SPARE_BYTES;
	}
	sandbox_write(sandbox, &heap_size, sizeof(heap_size));
	vec_for_each(segment, &linked->image.segments)
		if (segment->access == ACCESS_DATA)
			send_written(sandbox, segment->address,
				     segment->address == HEAP_ADDRESS ? heap_size : segment->size);
	sandbox_write(sandbox, &(struct stretch){ 0 }, sizeof(struct stretch));
}

static int receive_stretches(struct sandbox *sandbox, struct image *image, struct fault *fault)
{
	struct stretch stretch;
	int err;

	while (!(err = sandbox_receive(sandbox, &stretch, sizeof(stretch), fault)) &&
	       stretch.size &&
	       !(err = sandbox_receive(sandbox, image_bytes(image, stretch.address), stretch.size,
				       fault)))
		continue;
	return err;
}

static int take_snapshot(struct sandbox *sandbox, struct linked *linked, struct fault *fault)
{
	struct image *image = &linked->image;
	u64 heap_size;
	int err = sandbox_receive(sandbox, &heap_size, sizeof(heap_size), fault);

	if (!err && linked->uses_heap) {
		vec_last(&image->segments)->size = heap_size;
		vec_last(&image->segments)->bytes = image_allocate(heap_size);
	}
	err = err ?: receive_stretches(sandbox, image, fault);
	if (!err && linked->uses_heap)
		*vec_add(&image->segments) =
			(struct segment){ HEAP_ADDRESS + heap_size, HEAP_SPARE_BYTES, ACCESS_DATA };
	return err;
}

int prepare_image(struct linked *linked, const struct prepare_options *options, struct fault *fault)
{
	struct preparation preparation = { linked, options };
	struct sandbox sandbox;
	int err;

	if (linked->uses_heap)
		*vec_add(&linked->image.segments) =
			(struct segment){ HEAP_ADDRESS, HEAP_MAX_BYTES, ACCESS_DATA };
	err = sandbox_start(&sandbox, &linked->image,
			    &(struct sandbox_options){ -1, options->timeout, options->shows_output,
						       serve, &preparation });
	if (err)
		err = fail(EIO, "cannot start a process for the kernel: %s", strerror(-err));
	err = err ?: take_snapshot(&sandbox, linked, fault);
	sandbox_stop(&sandbox);
	return err;
}

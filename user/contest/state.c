// SPDX-License-Identifier: GPL-2.0-or-later
#include "contest/state.h"

#include "exec/imports.h"
#include "exec/sandbox.h"

/* What the image's malloc puts before each block. */
struct heap_block {
	u64 size, used_before, previous, is_free;
};

struct errand {
	const struct linked *linked;
	u64 calls;
};

static bool is_fixed_data(const struct linked *linked, const struct segment *segment)
{
	return segment->access == ACCESS_DATA &&
	       (segment->address < HEAP_ADDRESS || !linked->uses_heap);
}

static void serve(struct sandbox *sandbox, void *context)
{
	const struct errand *errand = context;
	const struct image *image = &errand->linked->image;
	const struct heap_header *heap = image_pointer(HEAP_ADDRESS);
	u64 heap_size;

	*(struct stub_input *)image_pointer(errand->linked->stub_input) =
		(struct stub_input){ .calls = errand->calls };
	sandbox_call(sandbox, image->entry);
	heap_size = errand->linked->uses_heap ? MIN(heap->used, HEAP_MAX_BYTES) : 0;
	sandbox_write(sandbox, image_pointer(image->output), sizeof(struct stub_output));
	sandbox_write(sandbox, &heap_size, sizeof(heap_size));
	vec_for_each(segment, &image->segments)
		if (is_fixed_data(errand->linked, segment))
			sandbox_write(sandbox, image_pointer(segment->address), segment->size);
	sandbox_write(sandbox, heap, heap_size);
}

static int receive_state(struct sandbox *sandbox, struct state *state, struct fault *fault)
{
	struct stub_output output = { 0 };
	u64 heap_size = 0;
	int err = sandbox_receive(sandbox, &output, sizeof(output), fault);

	err = err ?: sandbox_receive(sandbox, &heap_size, sizeof(heap_size), fault);
	if (err)
		return err;
	state->result = output.result;
	vec_for_each(segment, &state->runner.linked.image.segments)
		if (is_fixed_data(&state->runner.linked, segment))
			vec_push(&state->after.segments, *segment);
	*vec_add(&state->after.segments) = (struct segment){ HEAP_ADDRESS, heap_size, ACCESS_DATA };
	vec_for_each(segment, &state->after.segments) {
		segment->bytes = image_allocate(segment->size);
		err = err ?: sandbox_receive(sandbox, segment->bytes, segment->size, fault);
	}
	return err;
}

static int call_entry(struct state *state, u64 calls, double timeout, struct fault *fault)
{
	struct errand errand = { &state->runner.linked, calls };
	struct sandbox sandbox;
	int err = sandbox_start(
		&sandbox, &state->runner.linked.image,
		&(struct sandbox_options){ -1, timeout, .serve = serve, .context = &errand });

	if (err)
		err = fail(EIO, "cannot start a process for the kernel: %s", strerror(-err));
	err = err ?: receive_state(&sandbox, state, fault);
	sandbox_stop(&sandbox);
	return err;
}

static int describe_fault(const struct linked *linked, const char *who, const struct fault *fault,
			  struct buffer *why)
{
	if (fault->class == FAULT_TIMEOUT) {
		buffer_printf(why, "%s does not return within %g s (see --timeout)", who,
			      fault->limit);
		return -ETIMEDOUT;
	}
	if (fault->class == FAULT_EXIT) {
		buffer_printf(why, "%s calls exit with status %d", who, (int)fault->address);
		return -EFAULT;
	}
	vec_for_each(import, &linked->image.imports) {
		if (fault->has_address && fault->address - import->address < MISSING_SYMBOL_SPAN) {
			buffer_printf(why, "%s needs '%s', which no file defines", who,
				      import->name);
			return -EFAULT;
		}
	}
	buffer_printf(why, "%s at ", fault->kind);
	link_describe_address(linked, fault->instruction, why);
	return -EFAULT;
}

/* Assembly need not give a size. Then the next symbol ends it. */
static u64 extent_of(const struct object *object, const struct symbol *symbol)
{
	u64 end;

	if (symbol->size || !symbol_in_section(symbol))
		return symbol->size;
	end = MAX(object->sections.at[symbol->section].size, symbol->value);
	vec_for_each(other, &object->symbols)
		if (other->section == symbol->section && other->value > symbol->value)
			end = MIN(end, other->value);
	return end - symbol->value;
}

static void add_symbol(struct state *state, size_t file, u32 index)
{
	const struct linked_object *owner = &state->runner.linked.objects.at[file];
	const struct symbol *symbol = &owner->object->symbols.at[index];
	struct region region = { .address = owner->symbol_addresses[index],
				 .is_private = symbol->binding == STB_LOCAL };

	if (!*symbol->name || *symbol->name == '.' || symbol->type == STT_SECTION ||
	    (symbol->section != SHN_COMMON &&
	     !(symbol_in_section(symbol) && owner->section_addresses[symbol->section])))
		return;
	region.size = extent_of(owner->object, symbol);
	region.is_writable = image_bytes(&state->after, region.address);
	if (starts_with(symbol->name, STUB_ARGUMENT))
		region.name = xasprintf(
			"arg%lu", strtoul(symbol->name + strlen(STUB_ARGUMENT), NULL, 10) + 1);
	else
		region.name = symbol_plain_name(symbol);
	region.key =
		region.is_private ? xasprintf("%zu %s", file, region.name) : xstrdup(symbol->name);
	vec_push(&state->regions, region);
}

/* A block is known by its size and its turn among such, so that other blocks may come and go. */
static void add_heap_blocks(struct state *state)
{
	const u8 *header = state_bytes(state, HEAP_ADDRESS, sizeof(struct heap_header));
	u64 address = header ? load_unsigned(header + offsetof(struct heap_header, last), 8) : 0;
	struct table sizes = { sizeof(u64) };
	VEC(struct region) blocks = { 0 };
	VEC(size_t) counts = { 0 };
	struct heap_block block;

	while ((header = state_bytes(state, address - sizeof(block), sizeof(block)))) {
		memcpy(&block, header, sizeof(block));
		if (!block.is_free && state_bytes(state, address, block.size))
			*vec_add(&blocks) =
				(struct region){ NULL, xstrdup("heap"), address, block.size, true };
		address = block.previous < address ? block.previous : 0;
	}
	while (blocks.count) {
		struct region region = blocks.at[--blocks.count];
		u32 kind = table_add(&sizes, &region.size);
		size_t *count = kind < counts.count ? &counts.at[kind] : vec_add(&counts);

		region.key = xasprintf("heap %" PRIu64 " %zu", region.size, ++*count);
		vec_push(&state->regions, region);
	}
	table_free(&sizes);
	vec_free(&blocks);
	vec_free(&counts);
}

/* They come after the image's own, which hold none of the unit's variables. */
static void add_captured_segments(struct state *state)
{
	const struct image *image = &state->runner.linked.image;
	const struct segment *segment = vec_last(&image->segments);

	for (; image->stack_top - segment->address >= segment->size; segment--)
		if (segment->access == ACCESS_DATA)
			*vec_add(&state->regions) =
				(struct region){ xasprintf("captured %" PRIx64, segment->address),
						 xstrdup("the program's memory"), segment->address,
						 segment->size, true };
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct region *)a)->key, ((const struct region *)b)->key);
}

static void list_regions(struct state *state, size_t files)
{
	for (size_t file = 0; file < files; file++)
		for (u32 i = 1; i < state->runner.linked.objects.at[file].object->symbols.count;
		     i++)
			add_symbol(state, file, i);
	if (state->runner.workload->scene)
		add_captured_segments(state);
	else
		add_heap_blocks(state);
	vec_sort(&state->regions, by_key);
	for (size_t i = 1; i < state->regions.count; i++) {
		struct region *region = &state->regions.at[i];

		/* Weak and common symbols repeat too, but at one address. */
		if (region->is_private && equals(region[-1].key, region->key))
			region[-1].is_ambiguous = region->is_ambiguous = true;
	}
}

int state_observe(const struct workload *workload, struct exercise exercise, double timeout,
		  struct state *state, struct buffer *why)
{
	struct fault fault;
	int err;

	*state = (struct state){ .returns = workload->returns };
	err = runner_load(&state->runner, workload,
			  &(struct runner_options){ .stimulus = exercise.stimulus, timeout },
			  &fault);
	if (err == -EFAULT)
		return describe_fault(&state->runner.linked, runner_name_set_up(&state->runner),
				      &fault, why);
	err = err ?: call_entry(state, exercise.calls, timeout, &fault);
	if (err == -EFAULT)
		return describe_fault(&state->runner.linked, callable_name(workload->entry), &fault,
				      why);
	if (!err)
		list_regions(state, workload->program->objects.count + 1);
	return err;
}

void state_free(struct state *state)
{
	vec_for_each(region, &state->regions) {
		free(region->key);
		free(region->name);
	}
	vec_free(&state->regions);
	image_free(&state->after);
	runner_free(&state->runner);
}

const struct region *state_find(const struct state *state, const char *key)
{
	const struct region *found = bsearch(&(struct region){ (char *)key }, state->regions.at,
					     state->regions.count, sizeof(*found), by_key);

	return found && !found->is_ambiguous ? found : NULL;
}

static const u8 *bytes_within(const struct image *image, u64 address, u64 size)
{
	vec_for_each(segment, &image->segments) {
		u64 offset = address - segment->address;

		if (segment->bytes && offset <= segment->size && size <= segment->size - offset)
			return segment->bytes + offset;
	}
	return NULL;
}

const u8 *state_bytes(const struct state *state, u64 address, u64 size)
{
	return bytes_within(&state->after, address, size)
		       ?: bytes_within(&state->runner.linked.image, address, size);
}

bool state_has_changed(const struct state *state, const struct region *region)
{
	const u8 *before = bytes_within(&state->runner.linked.image, region->address, region->size);
	const u8 *after = state_bytes(state, region->address, region->size);

	return !before || !after || memcmp(before, after, region->size) != 0;
}

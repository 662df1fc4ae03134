// SPDX-License-Identifier: GPL-2.0-or-later
#include "exec/scene.h"

#include <sys/mman.h>

#include "base/table.h"
#include "exec/snapshot.h"

#define MEBIBYTE ((u64)1 << 20)
#define IMAGE_ROOM (256 * MEBIBYTE)
#define BASE_STEP (64 * MEBIBYTE)
#define FARTHEST_BASE (1024 * MEBIBYTE)
/* Calls whose stack pointers are further apart are taken to be on different stacks. */
#define STACK_SPREAD MEBIBYTE
/* Another version may need this much more stack than the calls did. */
#define SPARE_STACK (MEBIBYTE / 4)
/* Gaps between pages are filled, the narrowest first, until there are only so many segments. */
#define MOST_SEGMENTS 200
#define WIDEST_GAP (16 * MEBIBYTE)

static_assert(CALL_PAGE_BYTES == IMAGE_PAGE && STUB_PAGE_BYTES == IMAGE_PAGE, "one size of page");

struct page_use {
	u64 address;
	const struct call_page *page;	  /* as the first call that touches it has it; or NULL */
	const struct captured_call *call; /* that one */
	bool varies;			  /* a call may find other bytes there than it had */
};

struct page_survey {
	struct table addresses;
	VEC(struct page_use) uses;
	/* Pages of the stack: from the deepest call's up to the highest's, and what lies below. */
	u64 stack_start, stack_end, scratch_start;
};

static u64 page_of(u64 address)
{
	return address - address % IMAGE_PAGE;
}

static u64 stack_of(const struct captured_call *call)
{
	return thread_stack_after_return(&call->entry);
}

static bool is_code(const struct call_page *page)
{
	return page && (page->protection & PROT_EXEC) && !(page->protection & PROT_WRITE);
}

static bool has_same_code(const struct captured_call *call, const struct captured_call *other)
{
	vec_for_each(page, &call->touched)
		for (size_t i = 0; is_code(page) && i < other->touched.count; i++)
			if (other->touched.at[i].address == page->address &&
			    memcmp(&other->touched.at[i], page, sizeof(*page)) != 0)
				return false;
	return true;
}

void scene_add_call(struct scene *scene, const struct captured_call *call)
{
	vec_for_each(earlier, &scene->calls) {
		const struct captured_call *other = earlier->captured;

		if (thread_pointer(&call->entry) != thread_pointer(&other->entry) ||
		    thread_instruction(&call->entry) != thread_instruction(&other->entry) ||
		    stack_of(call) - stack_of(other) + STACK_SPREAD > 2 * STACK_SPREAD ||
		    !has_same_code(call, other) || !has_same_code(other, call))
			return;
	}
	*vec_add(&scene->calls) = (struct scene_call){ call, 1 };
}

static bool is_free(const struct scene *scene, u64 base)
{
	vec_for_each(call, &scene->calls)
		vec_for_each(page, &call->captured->touched)
			if (page->address - (base - WIDEST_GAP) < IMAGE_ROOM + 2 * WIDEST_GAP)
				return false;
	return true;
}

/* Below the program is tried first, as its heap lies above. */
bool scene_find_base(struct scene *scene)
{
	u64 near = thread_instruction(&scene->calls.at->captured->entry) / BASE_STEP * BASE_STEP;

	for (u64 distance = IMAGE_ROOM; distance <= FARTHEST_BASE; distance += BASE_STEP) {
		scene->base = near - distance;
		if (near > distance + IMAGE_ROOM && is_free(scene, scene->base))
			return true;
		scene->base = near + distance;
		if (near < FARTHEST_BASE && is_free(scene, scene->base))
			return true;
	}
	return false;
}

void scene_free(struct scene *scene)
{
	vec_free(&scene->calls);
}

static bool is_scratch(const struct captured_call *call, u64 page)
{
	return page >= page_of(call->stack_floor) && page < page_of(thread_stack(&call->entry));
}

/* With zeros below the call's stack pointer, as the stub leaves them. */
static void copy_page(const struct captured_call *call, const struct call_page *page, u8 *bytes)
{
	memcpy(bytes, page->bytes, IMAGE_PAGE);
	if (page->address == page_of(thread_stack(&call->entry)))
		memset(bytes, 0, stack_of(call) - page->address);
}

static struct page_use *use_of(struct page_survey *survey, u64 address)
{
	u32 number = table_add(&survey->addresses, &address);

	if (number == survey->uses.count)
		vec_add(&survey->uses)->address = address;
	return &survey->uses.at[number];
}

static void survey_call(struct page_survey *survey, const struct captured_call *call)
{
	vec_for_each(page, &call->touched) {
		struct page_use *use;

		if (is_scratch(call, page->address)) {
			survey->scratch_start = MIN(survey->scratch_start, page->address);
			continue;
		}
		use = use_of(survey, page->address);
		use->varies |= use->page && memcmp(use->page->bytes, page->bytes, IMAGE_PAGE) != 0;
		use->call = use->call ?: call;
		use->page = use->page ?: page;
	}
	vec_for_each(page, &call->changed)
		use_of(survey, page->address)->varies = true;
	survey->stack_start = MIN(survey->stack_start, page_of(thread_stack(&call->entry)));
	survey->stack_end =
		MAX(survey->stack_end, page_of(thread_stack(&call->entry)) + IMAGE_PAGE);
}

static struct page_survey survey_pages(const struct cast *cast)
{
	const struct scene_call *calls = cast->scene->calls.at + cast->first;
	struct page_survey survey = { { sizeof(u64) },
				      .stack_start = UINT64_MAX,
				      .scratch_start = UINT64_MAX };

	for (size_t i = 0; i < cast->count; i++)
		survey_call(&survey, calls[i].captured);
	for (u64 address = survey.stack_start; address < survey.stack_end; address += IMAGE_PAGE)
		use_of(&survey, address)->varies = true;
	/* A stack protector reads the thread's control block. */
	use_of(&survey, page_of(thread_pointer(&calls->captured->entry)));
	survey.scratch_start = MIN(survey.scratch_start, survey.stack_start) - SPARE_STACK;
	vec_for_each(use, &survey.uses)
		if (use->address < survey.stack_start)
			survey.scratch_start = MAX(survey.scratch_start, use->address + IMAGE_PAGE);
	return survey;
}

static void survey_free(struct page_survey *survey)
{
	table_free(&survey->addresses);
	vec_free(&survey->uses);
}

static struct stub_call add_window(const struct cast *cast, struct page_survey *survey,
				   const struct captured_call *call, struct buffer *pool)
{
	struct stub_call window;

	thread_describe_call(&call->entry, &call->vectors, &window);
	window.junk = survey->stack_start;
	window.junk_bytes = window.stack - window.junk;
	window.pages = pool->size;
	vec_for_each(page, &call->touched) {
		u8 *copy;

		if (!cast->refills || is_scratch(call, page->address) || is_code(page) ||
		    !use_of(survey, page->address)->varies)
			continue;
		copy = buffer_extend(pool, sizeof(struct stub_page));
		copy_page(call, page, copy);
		store_integer(copy + offsetof(struct stub_page, address), sizeof(u64),
			      page->address);
		window.page_count++;
	}
	return window;
}

void scene_fill_pool(const struct cast *cast, struct buffer *pool)
{
	struct page_survey survey = survey_pages(cast);
	const size_t size = sizeof(struct stub_call);

	buffer_extend(pool, align_up((cast->count + 1) * size, _Alignof(struct stub_page)));
	for (size_t i = 0; i < cast->count; i++) {
		struct stub_call window = add_window(
			cast, &survey, cast->scene->calls.at[cast->first + i].captured, pool);

		memcpy(pool->bytes + (i + 1) * size, &window, size);
	}
	memcpy(pool->bytes, pool->bytes + size, size);
	survey_free(&survey);
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct page_use *)a)->address,
		       ((const struct page_use *)b)->address);
}

static bool starts_segment(const struct page_survey *survey, const struct page_use *use, u64 gap)
{
	return use == survey->uses.at || use->address == survey->stack_start ||
	       is_code(use->page) != is_code(use[-1].page) ||
	       use->address - use[-1].address > IMAGE_PAGE + gap;
}

static size_t count_segments(const struct page_survey *survey, u64 gap)
{
	size_t count = 0;

	vec_for_each(use, &survey->uses)
		count += starts_segment(survey, use, gap);
	return count;
}

/* Returns the use after its last. Even read-only pages are data, since they may hold secrets. */
static const struct page_use *add_segment(const struct page_survey *survey,
					  const struct page_use *first, u64 gap,
					  struct image *image)
{
	const struct page_use *end = first + 1;
	struct segment *segment = vec_add(&image->segments);

	while (end <= vec_last(&survey->uses) && !starts_segment(survey, end, gap))
		end++;
	*segment = (struct segment){ first->address, end[-1].address + IMAGE_PAGE - first->address,
				     is_code(first->page) ? ACCESS_CODE : ACCESS_DATA };
	segment->bytes = image_allocate(segment->size);
	for (const struct page_use *use = first; use < end; use++)
		if (use->page)
			copy_page(use->call, use->page,
				  segment->bytes + (use->address - segment->address));
	return end;
}

bool scene_add_to_image(const struct cast *cast, struct image *image)
{
	struct page_survey survey = survey_pages(cast);
	u64 gap = 0;

	vec_sort(&survey.uses, by_address);
	while (gap <= WIDEST_GAP && count_segments(&survey, gap) > MOST_SEGMENTS)
		gap = 2 * gap ?: IMAGE_PAGE;
	for (const struct page_use *use = survey.uses.at;
	     gap <= WIDEST_GAP && use <= vec_last(&survey.uses);)
		use = add_segment(&survey, use, gap, image);
	*vec_add(&image->segments) =
		(struct segment){ survey.scratch_start, survey.stack_start - survey.scratch_start,
				  ACCESS_SCRATCH };
	image->thread_pointer = thread_pointer(&cast->scene->calls.at->captured->entry);
	image->has_captured_thread = true;
	survey_free(&survey);
	return gap <= WIDEST_GAP;
}

u64 scene_expected_digest(const struct captured_call *call)
{
	u8 bytes[IMAGE_PAGE];
	u64 digest = 0;

	vec_for_each(page, &call->changed) {
		copy_page(call, page, bytes);
		digest += snapshot_digest_page(bytes, page->address);
	}
	return digest;
}

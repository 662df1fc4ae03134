// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds backend_kmod to the contract of backend.h, in the guest: backend-check [CORE].
 * The status is 1, with the backend's advice, if it does not open, and 2 if it breaks the contract.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "kmod/protocol.h"
#include "exec/backend.h"

#define CODE 0x10000000
#define SCRATCH 0x10100000
#define SCRATCH_SIZE (4 << 20)
#define DATA 0x20000000
#define DATA_SIZE (3 << 20)
#define ARGUMENT (SCRATCH + 0x100)
#define TIMEOUT 0.2

#define TEXT(value) #value
#define STRING(value) TEXT(value)
#define expect(condition) ((condition) ? (void)0 : broken(#condition, __LINE__))

/* Gives the word that its argument points at, and then inverts that word. */
/* clang-format off */
asm(".pushsection .rodata\n"
    "stub:	mov " STRING(ARGUMENT) ", %rdi\n"
    "stub_load:	mov (%rdi), %rax\n"
    "		mov %rax, " STRING(SCRATCH) "\n"
    "		notq (%rdi)\n"
    "		ret\n"
    "stub_end:\n"
    ".popsection");
/* clang-format on */
extern const u8 stub[], stub_load[], stub_end[];

static volatile sig_atomic_t alarms;

static void broken(const char *condition, int line)
{
	notice("line %d: %s is false", line, condition);
	exit(2);
}

/* Every third page of the first half is zeros. The second half is too long for one write. */
static u64 word_at(u64 offset)
{
	return offset < DATA_SIZE / 2 && offset / IMAGE_PAGE % 3 == 1 ? 0 : offset + 1;
}

static void make_image(struct image *image)
{
	u8 *code = xcalloc(IMAGE_PAGE, 1), *data = xcalloc(DATA_SIZE, 1);

	memcpy(code, stub, (uintptr_t)stub_end - (uintptr_t)stub);
	for (u64 offset = 0; offset < DATA_SIZE; offset += sizeof(u64))
		store_integer(data + offset, sizeof(u64), word_at(offset));
	*vec_add(&image->segments) = (struct segment){ CODE, IMAGE_PAGE, ACCESS_CODE, code };
	*vec_add(&image->segments) = (struct segment){ CODE + IMAGE_PAGE, 0, ACCESS_CONSTANT };
	*vec_add(&image->segments) = (struct segment){ SCRATCH, SCRATCH_SIZE, ACCESS_SCRATCH };
	*vec_add(&image->segments) = (struct segment){ DATA, DATA_SIZE, ACCESS_DATA, data };
	image->entry = CODE;
	image->stack_top = SCRATCH + SCRATCH_SIZE;
	image->output = SCRATCH;
	image->output_size = 256;
}

static void add_patch(struct batch *batch, u64 address, const void *bytes, u32 size)
{
	*vec_add(&batch->patches) = (struct patch){ address, size, batch->patch_bytes.size };
	buffer_append(&batch->patch_bytes, bytes, size);
	vec_last(&batch->jobs)->patch_count++;
}

static void add_job(struct batch *batch, u64 pointer)
{
	vec_add(&batch->jobs)->first_patch = batch->patches.count;
	add_patch(batch, ARGUMENT, &pointer, sizeof(pointer));
}

static u64 output_of(const struct batch *batch, const struct image *image, size_t job)
{
	expect((job + 1) * image->output_size <= batch->outputs.size);
	return load_unsigned(batch->outputs.bytes + job * image->output_size, sizeof(u64));
}

static void free_batch(struct batch *batch)
{
	vec_free(&batch->jobs);
	vec_free(&batch->patches);
	buffer_free(&batch->patch_bytes);
	buffer_free(&batch->outputs);
}

static void count_alarm(int signal)
{
	alarms++;
}

static u64 offset_for(size_t job)
{
	return job % 24 * 31 * IMAGE_PAGE + job % 512 * sizeof(u64);
}

/* More jobs than a request holds, under signals, with a fault in the last request. */
static void check_long_batch(struct backend *backend, const struct image *image)
{
	const size_t good = ORDO_MAX_JOBS + 100;
	struct sigaction action = { .sa_handler = count_alarm };
	struct itimerval often = { { 0, 20000 }, { 0, 20000 } }, never = { 0 };
	struct batch batch = { 0 };
	struct fault fault;

	for (size_t i = 0; i < good; i++) {
		add_job(&batch, DATA + offset_for(i));
		vec_last(&batch.jobs)->wants_digest = i % 100 == 0;
	}
	add_job(&batch, DATA + DATA_SIZE);
	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	expect(backend_kmod.run(backend, &batch, &fault) == -EFAULT);
	setitimer(ITIMER_REAL, &never, NULL);

	expect(alarms > 0);
	expect(fault.class == FAULT_EXCEPTION && equals(fault.kind, "page fault on read"));
	expect(fault.job == good && fault.has_address && fault.address == DATA + DATA_SIZE);
	expect(fault.instruction == CODE + (uintptr_t)stub_load - (uintptr_t)stub);
	for (size_t i = 0; i < good; i++) {
		expect(output_of(&batch, image, i) == word_at(offset_for(i)));
		expect((batch.jobs.at[i].digest != 0) == batch.jobs.at[i].wants_digest);
	}
	free_batch(&batch);
}

/* A patch larger than a request, more patches than a job may have, and both persisting. */
static void check_large_jobs(struct backend *backend, const struct image *image)
{
	const u64 area = SCRATCH + IMAGE_PAGE, size = 2 * ORDO_MAX_MESSAGE + 8;
	u8 *bytes = memset(xcalloc(size, 1), 0x11, size);
	struct batch batch = { 0 };
	struct fault fault;

	add_job(&batch, area + size - sizeof(u64));
	add_patch(&batch, area, bytes, size);
	add_job(&batch, area);
	for (u64 i = 1; i <= ORDO_MAX_PATCHES; i++)
		add_patch(&batch, area, &i, sizeof(i));
	add_job(&batch, area + ORDO_MAX_MESSAGE);
	expect(backend_kmod.run(backend, &batch, &fault) == 0);
	expect(output_of(&batch, image, 0) == 0x1111111111111111);
	expect(output_of(&batch, image, 1) == ORDO_MAX_PATCHES);
	expect(output_of(&batch, image, 2) == 0x1111111111111111);
	free_batch(&batch);
	free(bytes);
}

static void check_timeout(struct backend *backend)
{
	static const u8 jump_to_itself[] = { 0xeb, 0xfe };
	struct batch batch = { 0 };
	struct fault fault;

	expect(backend_kmod.run(backend, &batch, &fault) == 0);
	add_job(&batch, DATA);
	add_patch(&batch, CODE, jump_to_itself, sizeof(jump_to_itself));
	expect(backend_kmod.run(backend, &batch, &fault) == -EFAULT);
	expect(fault.class == FAULT_TIMEOUT && fault.instruction == CODE && !fault.has_address);
	expect(equals(fault.kind, "timeout") ? fault.limit == TIMEOUT : fault.limit > 0);
	free_batch(&batch);
}

int main(int argc, char **argv)
{
	struct backend_options options = { .timeout = TIMEOUT };
	static struct image image;
	struct buffer why = { 0 };
	struct backend *backend;

	options.core = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
	make_image(&image);
	if (backend_kmod.open(&image, &options, &backend, &why)) {
		notice("%s", buffer_text(&why));
		return 1;
	}
	check_long_batch(backend, &image);
	check_large_jobs(backend, &image);
	check_timeout(backend);
	backend_kmod.close(backend);
	return 0;
}

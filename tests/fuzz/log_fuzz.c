// SPDX-License-Identifier: GPL-2.0-or-later
/* Any log is refused or opens, and then gives the same samples by subject as in their own order. */
#include <endian.h>
#include <xxhash.h>

#include "analyze/summary.h"
#include "base/path.h"

#define FOLDER "fuzzed-run"
#define MAGIC "\x93\xa4ordo\xcf"
#define CHECKSUM_AT 7
#define SIZE_AT 16
#define PAYLOAD_AT 20

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

/* Or no change would get past them. A checksum that ends in 0 stays wrong. */
static void mend_checksums(struct buffer *log)
{
	u8 *end = log->bytes + log->size;

	for (u8 *at = log->bytes; (at = memmem(at, end - at, MAGIC, strlen(MAGIC))); at++) {
		u32 size;

		if (end - at < PAYLOAD_AT)
			return;
		size = be32toh(load_unsigned(at + SIZE_AT, sizeof(u32)));
		if (size <= end - at - PAYLOAD_AT && at[SIZE_AT - 2])
			store_integer(at + CHECKSUM_AT, sizeof(u64),
				      htobe64(XXH64(at + PAYLOAD_AT, size, 0)));
	}
}

static int count_batch(const struct samples *batch, void *total)
{
	*(u64 *)total += batch->rows.count;
	return 0;
}

static void read_all(const struct run *run)
{
	struct ranking ranking;
	u64 samples = 0;

	if (!ranking_of(run, &ranking) &&
	    !run_visit_samples(run, PHASE_EXPLORE, count_batch, &samples)) {
		struct summary summary = summary_of(run, &ranking);

		assert(samples == ranking.samples);
		json_decref(schema_encode(summary_schema(), &summary));
	}
	ranking_free(&ranking);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct buffer log = { 0 };
	struct run *run;

	if (!size)
		return 0;
	buffer_append(&log, bytes, size);
	mend_checksums(&log);
	if (make_folders(FOLDER) || buffer_write_file(&log, FOLDER "/" LOG_FILE, 0666))
		abort();
	buffer_free(&log);
	if (!run_open(FOLDER, &run))
		read_all(run);
	run_free(run);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/log.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/path.h"

/* As msgpack: an array of the string "ordo", a 64-bit checksum, and the payload as binary. */
struct envelope {
	u8 magic[7];
	u64 checksum;
	u8 binary_tag;
	u32 size;
} __attribute__((packed));

static const u8 magic[] = { 0x93, 0xa4, 'o', 'r', 'd', 'o', 0xcf };
#define BINARY_TAG 0xc6
#define SEARCH_CHUNK 65536
#define LOCK_SECONDS 1.0

struct log {
	char *path;
	int fd;
	struct buffer scratch;
};

static char *log_path(const char *folder)
{
	return xasprintf("%s/" LOG_FILE, folder);
}

bool log_exists(const char *folder)
{
	char *path = log_path(folder);
	bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

u64 log_size(const char *folder)
{
	char *path = log_path(folder);
	struct stat status;
	u64 size = stat(path, &status) ? 0 : status.st_size;

	free(path);
	return size;
}

int log_check_new(const char *folder, bool replace)
{
	struct stat status;

	if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
		return fail(ENOTDIR, "%s is a file; -o names a folder for the run", folder);
	if (!replace && log_exists(folder))
		return fail(
			EEXIST,
			"%s already holds a run; choose another folder, go on with --resume, or replace it with --force",
			folder);
	return 0;
}

/* The children of a writer that was killed hold its lock for a moment longer. */
static int take_lock(const struct log *log)
{
	double deadline = seconds_now() + LOCK_SECONDS;

	while (flock(log->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		if (seconds_now() > deadline)
			return fail(
				EBUSY,
				"another process is writing %s; wait for it, or choose another folder",
				log->path);
		usleep(10000);
	}
	return 0;
}

static int open_for_writing(const char *folder, int flags, struct log **result)
{
	struct log *log;
	int err = make_folders(folder);

	if (err)
		return err;
	log = xcalloc(1, sizeof(*log));
	log->path = log_path(folder);
	log->fd = open(log->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0666);
	err = log->fd < 0 ? fail_errno("cannot write %s", log->path) : take_lock(log);
	if (err)
		log_close(log);
	*result = err ? NULL : log;
	return err;
}

int log_create(const char *folder, bool replace, struct log **log)
{
	int err = log_check_new(folder, replace);

	err = err ?: open_for_writing(folder, replace ? 0 : O_EXCL, log);
	return err ?: log_cut(*log, 0);
}

int log_reopen(const char *folder, struct log **log)
{
	return log_check_new(folder, true) ?: open_for_writing(folder, 0, log);
}

int log_cut(struct log *log, u64 size)
{
	return ftruncate(log->fd, (off_t)size) ? fail_errno("cannot shorten %s", log->path) : 0;
}

struct log *log_over_pipe(int fd)
{
	return xmemdup(&(struct log){ xstrdup("a pipe"), fd }, sizeof(struct log));
}

int log_copy(struct log *log, const struct record *record)
{
	struct envelope envelope = { .binary_tag = BINARY_TAG };
	struct buffer *bytes = &log->scratch;
	int err;

	buffer_truncate(bytes, 0);
	buffer_extend(bytes, sizeof(envelope));
	record_pack(record, bytes);
	memcpy(envelope.magic, magic, sizeof(magic));
	envelope.size = htobe32(bytes->size - sizeof(envelope));
	envelope.checksum =
		htobe64(XXH64(bytes->bytes + sizeof(envelope), be32toh(envelope.size), 0));
	memcpy(bytes->bytes, &envelope, sizeof(envelope));
	err = write_fully(log->fd, bytes->bytes, bytes->size);
	return err ? fail(EIO,
			  "cannot write %s: %s; what it holds so far is safe, and --resume goes on from there",
			  log->path, strerror(-err))
		   : 0;
}

int log_append(struct log *log, const struct record *record)
{
	int err = log_copy(log, record);

	json_decref(record->members);
	return err;
}

int log_close(struct log *log)
{
	int err = 0;

	if (!log)
		return 0;
	if (log->fd >= 0 && fdatasync(log->fd) && errno != EINVAL)
		err = fail_errno("cannot write %s", log->path);
	if (log->fd >= 0)
		close(log->fd);
	buffer_free(&log->scratch);
	free(log->path);
	free(log);
	return err;
}

static bool read_fully(int fd, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(fd, (u8 *)bytes + done, size - done);

		if (got == 0 || (got < 0 && errno != EINTR))
			return false;
		done += MAX(got, 0);
	}
	return true;
}

int log_receive(int fd, int (*visit)(const struct record *, void *), void *context)
{
	struct buffer payload = { 0 };
	struct envelope envelope;
	int err = -EPIPE;

	if (read_fully(fd, &envelope, sizeof(envelope)) &&
	    read_fully(fd, buffer_extend(&payload, be32toh(envelope.size)), be32toh(envelope.size)))
		err = record_unpack(&payload, visit, context);
	buffer_free(&payload);
	return err;
}

struct reader {
	int fd;
	u64 size;
	struct buffer payload;
	struct log_health *health;
};

static bool read_payload(struct reader *reader, u64 at)
{
	struct envelope envelope;
	u32 size;

	if (pread(reader->fd, &envelope, sizeof(envelope), (off_t)at) != sizeof(envelope) ||
	    memcmp(envelope.magic, magic, sizeof(magic)) != 0 || envelope.binary_tag != BINARY_TAG)
		return false;
	size = be32toh(envelope.size);
	if (at + sizeof(envelope) + size > reader->size)
		return false;
	buffer_truncate(&reader->payload, 0);
	return pread(reader->fd, buffer_extend(&reader->payload, size), size,
		     (off_t)(at + sizeof(envelope))) == size &&
	       XXH64(reader->payload.bytes, size, 0) == be64toh(envelope.checksum);
}

/* The next whole record after `at`, or the end. */
static u64 find_next_record(struct reader *reader, u64 at)
{
	u8 chunk[SEARCH_CHUNK];
	ssize_t got;

	for (at++; (got = pread(reader->fd, chunk, sizeof(chunk), (off_t)at)) >=
		   (ssize_t)sizeof(magic);) {
		const u8 *found = memmem(chunk, got, magic, sizeof(magic));

		if (found && read_payload(reader, at + (found - chunk)))
			return at + (found - chunk);
		at += found ? (u64)(found - chunk) + 1 : got - sizeof(magic) + 1;
	}
	return reader->size;
}

static bool starts_like_a_log(const struct reader *reader)
{
	u8 start[sizeof(magic)];
	ssize_t got = pread(reader->fd, start, sizeof(start), 0);

	return got >= 0 && memcmp(start, magic, got) == 0;
}

static int read_records(struct reader *reader, const char *path, bool quiet,
			int (*visit)(const struct record *, void *), void *context)
{
	for (u64 at = 0, next; at < reader->size; at = next) {
		int err = read_payload(reader, at) ? record_unpack(&reader->payload, visit, context)
						   : -EBADMSG;

		if (err && err != -EBADMSG)
			return err;
		next = err ? find_next_record(reader, at)
			   : at + sizeof(struct envelope) + reader->payload.size;
		if (!err)
			reader->health->whole_size = next;
		else if (next < reader->size || (!at && !starts_like_a_log(reader)))
			reader->health->gaps++;
		if (err && !quiet && next < reader->size)
			notice("%s is damaged from byte %" PRIu64 " to %" PRIu64
			       "; reading the rest",
			       path, at, next);
		else if (err && !quiet && at)
			notice("%s ends in a torn record at byte %" PRIu64
			       "; reading what comes before",
			       path, at);
	}
	return 0;
}

static int read_log(const char *folder, bool quiet, int (*visit)(const struct record *, void *),
		    void *context, struct log_health *health)
{
	char *path = log_path(folder);
	struct reader reader = { open(path, O_RDONLY | O_CLOEXEC), .health = health };
	struct stat status;
	int err;

	*health = (struct log_health){ 0 };
	if (reader.fd < 0 && (errno == ENOENT || errno == ENOTDIR)) {
		err = fail(ENOENT,
			   "%s is not a run, since it has no " LOG_FILE
			   "; give a folder that 'ordo explore' or 'ordo tune' wrote",
			   folder);
	} else if (reader.fd < 0 || fstat(reader.fd, &status)) {
		err = fail_errno("cannot read %s", path);
	} else {
		reader.size = status.st_size;
		err = read_records(&reader, path, quiet, visit, context);
	}
	if (reader.fd >= 0)
		close(reader.fd);
	buffer_free(&reader.payload);
	free(path);
	return err;
}

int log_read(const char *folder, bool quiet, int (*visit)(const struct record *, void *),
	     void *context)
{
	struct log_health health;

	return read_log(folder, quiet, visit, context, &health);
}

int log_inspect(const char *folder, int (*visit)(const struct record *, void *), void *context,
		struct log_health *health)
{
	return read_log(folder, false, visit, context, health);
}

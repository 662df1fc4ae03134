// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/record.h"

#include <fcntl.h>

#include "base/temp_file.h"
#include "capture/replay.h"

#define OWNER_ALONE 0600

/* The file is opened first, so that no program runs in vain. */
int record_job(const struct tracee_options *options, const char *path, struct recording *recording)
{
	struct temp_file output;
	int err = temp_file_open_as(&output, path, OWNER_ALONE);

	*recording = (struct recording){ 0 };
	if (!err)
		fcntl(fileno(output.file), F_SETFD, FD_CLOEXEC);
	err = err ?: collector_run(options, recording);
	if (!err)
		recording_file_write(recording, output.file);
	return temp_file_close(&output, err);
}

int replay_job(const char *path, struct recording *recording)
{
	int err = recording_file_read(path, recording);

	vec_for_each(call, &recording->calls) {
		const char *reason = err ? NULL : replay_check(call);

		if (reason)
			err = fail(
				EILSEQ,
				"%s: a call of '%s' cannot be replayed: %s; record the program on this machine",
				path, recording->profile.functions.at[call->function].name, reason);
	}
	return err;
}

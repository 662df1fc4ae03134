// SPDX-License-Identifier: GPL-2.0-or-later
#include "driver/explore.h"

#include "base/process.h"
#include "driver/second_baseline.h"
#include "driver/worker_pool.h"
#include "run/compatibility.h"
#include "run/scales.h"

/* Shards of a stored run take samples of its size, and put the baseline where it did. */
static void follow_pattern(struct session *session, const struct run *pattern)
{
	struct buffer why = { 0 };

	if (!run_compatibility_check_cpu(&pattern->header.host, &session->header.host, &why))
		notice("this shard calibrates itself, since %s comes from elsewhere: %s",
		       pattern->folder, buffer_text(&why));
	else if (!session->options.harness.size.calls)
		session->pattern = pattern;
	buffer_free(&why);
}

static int measure(struct session *session, const struct selection *selection, u32 samples,
		   const struct cores *cores)
{
	const char *folder = session->options.folder;
	struct exploration exploration;
	int err = exploration_begin(&exploration, &session->study, selection, samples);

	if (!err && selection->count)
		err = cores->count > 1 ? worker_pool_run(session, &exploration, cores)
				       : exploration_measure(&exploration, 0, 1);
	if (!err && (session->previous || cores->count > 1))
		err = scales_record(folder, session->recorder.log);
	err = err ?: exploration_conclude(&exploration, folder);
	exploration_free(&exploration);
	return err;
}

static int explore_selection(struct session *session, const struct selection *selection,
			     const struct explore_options *options)
{
	struct cores cores;
	int err = exploration_check_size(selection);

	err = err
		      ?: cores_choose(session->options.harness.backend_options.core, options->jobs,
				      &cores);
	if (!err && session->input.run && options->selection.shards)
		follow_pattern(session, session->input.run);
	if (!err && !selection->count)
		notice("shard %" PRIu64 "/%" PRIu64 " is empty, as there are fewer schedules than "
		       "shards; it still merges",
		       options->selection.shard + 1, options->selection.shards);
	session->options.harness.size.seconds = exploration_sample_seconds(selection);
	err = err ?: session_start(session);
	err = err ?: session_begin(session);
	err = err ?: measure(session, selection, options->samples, &cores);
	return err || !selection->count ? err : second_baseline_measure(session, options->samples);
}

int explore_job(const struct session_options *session_options,
		const struct explore_options *options)
{
	struct selection selection;
	struct session session;
	int err = session_load(&session, session_options, NULL);

	if (!err) {
		selection_init(&selection, session.input.space, &options->selection);
		err = explore_selection(&session, &selection, options);
		selection_free(&selection);
	}
	return session_close(&session, err, !stop_requested());
}

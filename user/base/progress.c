// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_WIDTH 20
#define REDRAW_SECONDS 0.2

struct progress progress_start(const char *unit)
{
	return (struct progress){ unit, seconds_now(), seconds_now() };
}

void progress_update(struct progress *progress, double fraction, u64 done, const char *note)
{
	double now = seconds_now(), elapsed = now - progress->started;
	char bar[BAR_WIDTH + 1] = { 0 };
	long left;

	if (now - progress->last_drawn < REDRAW_SECONDS || !isatty(STDERR_FILENO))
		return;
	progress->last_drawn = now;
	fraction = CLAMP(fraction, 0, 1);
	left = (long)(elapsed * (1 - fraction) / MAX(fraction - progress->head_start, 1e-6) + 0.5);
	for (int i = 0; i < BAR_WIDTH; i++)
		bar[i] = i < fraction * BAR_WIDTH ? '#' : '.';
	fprintf(stderr, "\r\033[K[%s] %3.0f%%  %.0f %s/s  %ld:%02ld left  %s", bar, 100 * fraction,
		(double)done / elapsed, progress->unit, left / 60, left % 60, note ?: "");
}

void progress_finish(struct progress *progress)
{
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
}

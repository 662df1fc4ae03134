// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/stand_in.h"

#include <unistd.h>

#include "tests/unit/unit.h"

TEST(a_program_that_runs_itself_again_gets_the_stand_in_again)
{
	static char *const scripts[] = { "exec ./shell -c 'exit 7'",
					 "exec /proc/self/exe -c 'exit 7'",
					 "exec \"$(readlink /proc/$$/exe)\" -c 'exit 7'" };
	struct buffer shell = { 0 };
	struct stand_in stand_in;

	CHECK(!buffer_read_file(&shell, "/bin/sh", SIZE_MAX / 2));
	CHECK(!buffer_write_file(&(struct buffer){ (u8 *)"no program", 10 }, "shell", 0700));
	CHECK(!stand_in_create(&stand_in, "shell", &shell, "."));
	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++) {
		bool took_all = false;

		CHECK(stand_in_run((char *[]){ "./shell", "-c", scripts[i], NULL }, &stand_in, 1,
				   &took_all) == 7);
		CHECK(took_all);
	}
	close(stand_in.file);
	buffer_free(&shell);
}

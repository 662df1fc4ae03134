// SPDX-License-Identifier: GPL-2.0-or-later
// Folds its standard input. Its argument says how it takes it if `fold` is not as it was built.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <unistd.h>

extern "C" uint64_t fold(const uint8_t *bytes, size_t size, void (*complain)());
extern "C" uint64_t fold_count;

static void complain()
{
	throw 42;
}

int main(int, char **argv)
{
	static uint8_t bytes[16384];

	if (!strcmp(argv[1], "again"))
		execl(argv[0], argv[0], "quiet", nullptr);

	size_t size = fread(bytes, 1, sizeof(bytes), stdin);
	bool is_patched = memchr(reinterpret_cast<const void *>(fold), 0xe9, 5);
	uint64_t total = 0;

	for (size_t i = 0; i < 1500 && size > 100; i++)
		total += fold(bytes + i % 7, size - 7, complain);
	try {
		fold(bytes, 0, complain);
	} catch (int caught) {
		printf("%lx %lu %d\n", total, fold_count, caught);
	}
	if (is_patched && !strcmp(argv[1], "tells"))
		puts("patched");
	if (is_patched && !strcmp(argv[1], "sleeps"))
		usleep(300000);
	return 3;
}

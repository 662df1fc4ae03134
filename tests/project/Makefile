# SPDX-License-Identifier: GPL-2.0-or-later
CFLAGS = -O2 -g

blur: main.o blur.o
	$(CC) $(LDFLAGS) -o $@ $^

main.o blur.o: blur.h

clean:
	rm -f blur *.o

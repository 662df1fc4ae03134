/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table that is written row by row, in any format. */
#ifndef ORDO_RUN_SHEET_H
#define ORDO_RUN_SHEET_H

#include "base/buffer.h"
#include "base/temp_file.h"

enum cell_type {
	CELL_TEXT,
	CELL_U32,
	CELL_U64,
	CELL_REAL,
};

union cell {
	const char *text; /* UTF-8 */
	u64 number;
	double real;
};

struct sheet_column {
	const char *name;
	enum cell_type type;
};

struct sheet;

/* Errors of the stream itself are left for the sheet to find. */
struct sheet_format {
	const char *suffix;
	void (*begin)(struct sheet *sheet);
	int (*add_row)(struct sheet *sheet, const union cell *row);
	/* Also releases the state. */
	int (*end)(struct sheet *sheet);
};

/* Set the format, add the columns, and open it. */
struct sheet {
	const struct sheet_format *format;
	VEC(struct sheet_column) columns;
	VEC(union cell) row; /* so far */
	struct temp_file output;
	void *state; /* the format's */
};

/* Borrows the name. */
void sheet_add_column(struct sheet *sheet, const char *name, enum cell_type type);
/* Call sheet_close even if it fails. */
int sheet_open(struct sheet *sheet, const char *path);
/* Keeps the file unless `err` says that filling it failed. Returns the first error. */
int sheet_close(struct sheet *sheet, int err);

/* A row has a cell for each column. Its texts are borrowed until it ends. */
void sheet_put_text(struct sheet *sheet, const char *text);
void sheet_put_number(struct sheet *sheet, u64 number);
void sheet_put_real(struct sheet *sheet, double real);
int sheet_end_row(struct sheet *sheet);

#endif

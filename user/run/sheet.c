// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/sheet.h"

void sheet_add_column(struct sheet *sheet, const char *name, enum cell_type type)
{
	*vec_add(&sheet->columns) = (struct sheet_column){ name, type };
}

int sheet_open(struct sheet *sheet, const char *path)
{
	int err = temp_file_open(&sheet->output, path);

	if (!err)
		sheet->format->begin(sheet);
	return err;
}

int sheet_close(struct sheet *sheet, int err)
{
	int ending = sheet->output.file ? sheet->format->end(sheet) : 0;

	vec_free(&sheet->columns);
	vec_free(&sheet->row);
	return temp_file_close(&sheet->output, err ?: ending);
}

void sheet_put_text(struct sheet *sheet, const char *text)
{
	vec_add(&sheet->row)->text = text;
}

void sheet_put_number(struct sheet *sheet, u64 number)
{
	vec_add(&sheet->row)->number = number;
}

void sheet_put_real(struct sheet *sheet, double real)
{
	vec_add(&sheet->row)->real = real;
}

int sheet_end_row(struct sheet *sheet)
{
	int err;

	assert(sheet->row.count == sheet->columns.count);
	sheet->row.count = 0;
	err = sheet->format->add_row(sheet, sheet->row.at);
	if (!err && ferror(sheet->output.file))
		return fail_errno("cannot write %s", sheet->output.path);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/csv.h"

/* Quoted where need be, and never something that a spreadsheet would evaluate. */
static void print_text(FILE *file, const char *text)
{
	bool is_formula = *text && strchr("=+-@\t\r", *text), is_quoted = strpbrk(text, ",\"\r\n");

	fputs(is_quoted ? "\"" : "", file);
	fputs(is_formula ? "'" : "", file);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', file);
		fputc(*text, file);
	}
	fputs(is_quoted ? "\"" : "", file);
}

static void end_cell(const struct sheet *sheet, size_t column)
{
	fputc(column + 1 < sheet->columns.count ? ',' : '\n', sheet->output.file);
}

static void begin(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->columns.count; i++) {
		print_text(sheet->output.file, sheet->columns.at[i].name);
		end_cell(sheet, i);
	}
}

static int add_row(struct sheet *sheet, const union cell *row)
{
	for (size_t i = 0; i < sheet->columns.count; i++) {
		enum cell_type type = sheet->columns.at[i].type;

		if (type == CELL_TEXT)
			print_text(sheet->output.file, row[i].text);
		else if (type ==
			 CELL_REAL) /* All the digits, so that statistics come out as ordo's. */
			fprintf(sheet->output.file, "%.17g", row[i].real);
		else
			fprintf(sheet->output.file, "%" PRIu64, row[i].number);
		end_cell(sheet, i);
	}
	return 0;
}

static int end(struct sheet *sheet)
{
	return 0;
}

const struct sheet_format csv_format = { ".csv", begin, add_row, end };

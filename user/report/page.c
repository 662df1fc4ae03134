// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/page.h"

#include "base/temp_file.h"
#include "report/page_data.h"

#define SIGNIFICANT_DIGITS 9

#define EMBED(name, file)                                                           \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"user/report/page/" file \
		"\"\n.byte 0\n.popsection");                                        \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_style, "style.css");
EMBED(page_elements, "elements.js");
EMBED(page_plot, "plot.js");
EMBED(page_figures, "figures.js");
EMBED(page_explanation, "explanation.js");
EMBED(page_sections, "sections.js");

static const char opening[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<title>ordo report</title>\n";

/* In JSON, '<' can only be inside a string. Without it, no text can end the script. */
static int print_escaped(const char *text, size_t size, void *file)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<')
			fputs("\\u003c", file);
		else
			fputc(text[i], file);
	}
	return 0;
}

static void print_page(const json_t *data, FILE *file)
{
	fprintf(file, "%s<style>\n%s</style>\n", opening, page_style);
	fputs("<noscript>This report draws itself with JavaScript. "
	      "'ordo analyze' prints the same figures as text.</noscript>\n<main></main>\n"
	      "<script type=\"application/json\" id=\"data\">",
	      file);
	json_dump_callback(data, print_escaped, file,
			   JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
	fprintf(file, "</script>\n<script type=\"module\">\n%s%s%s%s%s</script>\n</html>\n",
		page_elements, page_plot, page_figures, page_explanation, page_sections);
}

int page_write(const struct profiles *profiles, const struct program_explanation *program,
	       const char *path)
{
	struct temp_file output;
	json_t *data = NULL;
	int err = temp_file_open(&output, path);

	err = err ?: page_data_of(profiles, &data);
	if (!err && program)
		json_object_set_new(data, "program",
				    schema_encode(program_explanation_schema(), program));
	if (!err)
		print_page(data, output.file);
	json_decref(data);
	return temp_file_close(&output, err);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * repatch LINKED OUT FUNCTION [BUILT REBUILT]
 *
 * Patches a function with code that does the same, so that no search is needed: with its own
 * machine code, or with that of REBUILT, callers included. Prints the reason if that is refused.
 */
#include <stdio.h>

#include "binary/patch.h"
#include "binary/unlink.h"
#include "capture/binary.h"
#include "emit/reach.h"
#include "object/elf.h"

static struct object *open_object(const char *path)
{
	struct buffer file = { 0 };
	struct object *object;

	if (buffer_read_file(&file, path, SIZE_MAX / 2) || elf_read(path, &file, &object))
		exit(EXIT_FAILURE);
	return object;
}

static bool make_piece(struct binary *binary, char **argv, struct patch_piece *piece,
		       struct bindings *bindings, struct buffer *why_not)
{
	const struct symbol *symbol = reach_symbol(binary->object, argv[3]);
	u64 address;

	if (!symbol || !symbol_in_section(symbol))
		return refuse(why_not, "it is not in the file");
	address = binary->object->sections.at[symbol->section].address + symbol->value;
	words_add(&piece->functions, argv[3]);
	if (!argv[4]) {
		piece->unit = unlink_function(binary->object, symbol - binary->object->symbols.at,
					      false, bindings, why_not);
		return piece->unit;
	}
	if (!bindings_find(open_object(argv[4]), binary->object, argv[3], address, bindings))
		return refuse(why_not, "it is not of that object");
	piece->unit = open_object(argv[5]);
	return patch_add_callers(piece, why_not);
}

int main(int argc, char **argv)
{
	struct buffer file = { 0 }, why_not = { 0 };
	struct bindings bindings = { 0 };
	struct patch_piece piece = { .bindings = &bindings };
	struct binary *binary = argc == 4 || argc == 6 ? binary_open(argv[1]) : NULL;

	if (!binary || !binary->object)
		return EXIT_FAILURE;
	if (make_piece(binary, argv, &piece, &bindings, &why_not) &&
	    patch_file(binary->object, &piece, 1, &file, &why_not))
		return buffer_write_file(&file, argv[2], 0777) ? EXIT_FAILURE : EXIT_SUCCESS;
	puts(buffer_text(&why_not));
	return EXIT_SUCCESS;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/parquet.h"

#include <zstd.h>

#include "run/thrift.h"

#define MAGIC "PAR1"
#define ROW_GROUP_BYTES ((size_t)4 << 20)
#define COMPRESSION_LEVEL 3

/* These values, and the fields' numbers below, are those of parquet.thrift. */
enum {
	PHYSICAL_INT32 = 1,
	PHYSICAL_INT64 = 2,
	PHYSICAL_DOUBLE = 5,
	PHYSICAL_BYTE_ARRAY = 6,
	CONVERTED_NONE = -1,
	CONVERTED_UTF8 = 0,
	CONVERTED_UINT_32 = 13,
	CONVERTED_UINT_64 = 14,
	REPETITION_REQUIRED = 0,
	ENCODING_PLAIN = 0,
	ENCODING_RLE = 3,
	CODEC_ZSTD = 6,
	PAGE_DATA = 0,
	FORMAT_VERSION = 1,
};

static const struct {
	s32 physical, converted;
	size_t size;
} types[] = {
	[CELL_TEXT] = { PHYSICAL_BYTE_ARRAY, CONVERTED_UTF8 },
	[CELL_U32] = { PHYSICAL_INT32, CONVERTED_UINT_32, 4 },
	[CELL_U64] = { PHYSICAL_INT64, CONVERTED_UINT_64, 8 },
	[CELL_REAL] = { PHYSICAL_DOUBLE, CONVERTED_NONE, 8 },
};

/* One column of one row group, which is a single page. Sizes include the page's header. */
struct chunk {
	s64 offset, size, plain_size, rows;
};

struct parquet {
	struct buffer *pages; /* by column */
	size_t pending_rows, pending_bytes;
	VEC(struct chunk) chunks;
	s64 offset, rows;
};

static void put_bytes(struct sheet *sheet, const void *bytes, size_t size)
{
	struct parquet *parquet = sheet->state;

	parquet->offset += (s64)fwrite(bytes, 1, size, sheet->output.file);
}

static void describe_page(struct thrift *thrift, size_t rows, size_t plain_size, size_t size)
{
	thrift_begin(thrift, THRIFT_ELEMENT); /* PageHeader */
	thrift_i32(thrift, 1, PAGE_DATA);
	thrift_i32(thrift, 2, (s32)plain_size);
	thrift_i32(thrift, 3, (s32)size);
	thrift_begin(thrift, 5); /* DataPageHeader */
	thrift_i32(thrift, 1, (s32)rows);
	thrift_i32(thrift, 2, ENCODING_PLAIN);
	/* For the levels, which required columns do not have. */
	thrift_i32(thrift, 3, ENCODING_RLE);
	thrift_i32(thrift, 4, ENCODING_RLE);
	thrift_end(thrift);
	thrift_end(thrift);
}

static int write_page(struct sheet *sheet, struct buffer *page)
{
	struct parquet *parquet = sheet->state;
	size_t room = ZSTD_compressBound(page->size);
	u8 *packed = xcalloc(room, 1);
	size_t size = ZSTD_compress(packed, room, page->bytes, page->size, COMPRESSION_LEVEL);
	struct thrift header = { 0 };

	if (ZSTD_isError(size)) {
		free(packed);
		return fail(ENOMEM, "cannot compress %s: %s", sheet->output.path,
			    ZSTD_getErrorName(size));
	}
	describe_page(&header, parquet->pending_rows, page->size, size);
	*vec_add(&parquet->chunks) =
		(struct chunk){ parquet->offset, (s64)(header.bytes.size + size),
				(s64)(header.bytes.size + page->size), (s64)parquet->pending_rows };
	put_bytes(sheet, header.bytes.bytes, header.bytes.size);
	put_bytes(sheet, packed, size);
	buffer_free(&header.bytes);
	buffer_truncate(page, 0);
	free(packed);
	return 0;
}

static int write_row_group(struct sheet *sheet)
{
	struct parquet *parquet = sheet->state;
	int err = 0;

	for (size_t i = 0; i < sheet->columns.count && parquet->pending_rows && !err; i++)
		err = write_page(sheet, &parquet->pages[i]);
	parquet->rows += (s64)parquet->pending_rows;
	parquet->pending_rows = parquet->pending_bytes = 0;
	return err;
}

static void describe_schema(struct thrift *thrift, const struct sheet *sheet)
{
	thrift_begin(thrift, THRIFT_ELEMENT); /* SchemaElement, for the root */
	thrift_text(thrift, 4, "schema");
	thrift_i32(thrift, 5, (s32)sheet->columns.count);
	thrift_end(thrift);
	vec_for_each(column, &sheet->columns) {
		thrift_begin(thrift, THRIFT_ELEMENT);
		thrift_i32(thrift, 1, types[column->type].physical);
		thrift_i32(thrift, 3, REPETITION_REQUIRED);
		thrift_text(thrift, 4, column->name);
		if (types[column->type].converted != CONVERTED_NONE)
			thrift_i32(thrift, 6, types[column->type].converted);
		thrift_end(thrift);
	}
}

static void describe_chunk(struct thrift *thrift, const struct sheet_column *column,
			   const struct chunk *chunk)
{
	thrift_begin(thrift, THRIFT_ELEMENT); /* ColumnChunk */
	thrift_i64(thrift, 2, 0);	      /* required, but deprecated */
	thrift_begin(thrift, 3);	      /* ColumnMetaData */
	thrift_i32(thrift, 1, types[column->type].physical);
	thrift_list(thrift, 2, THRIFT_I32, 1);
	thrift_i32(thrift, THRIFT_ELEMENT, ENCODING_PLAIN);
	thrift_list(thrift, 3, THRIFT_TEXT, 1);
	thrift_text(thrift, THRIFT_ELEMENT, column->name);
	thrift_i32(thrift, 4, CODEC_ZSTD);
	thrift_i64(thrift, 5, chunk->rows);
	thrift_i64(thrift, 6, chunk->plain_size);
	thrift_i64(thrift, 7, chunk->size);
	thrift_i64(thrift, 9, chunk->offset);
	thrift_end(thrift);
	thrift_end(thrift);
}

static void describe_row_group(struct thrift *thrift, const struct sheet *sheet,
			       const struct chunk *chunks)
{
	s64 plain_size = 0;

	thrift_begin(thrift, THRIFT_ELEMENT); /* RowGroup */
	thrift_list(thrift, 1, THRIFT_STRUCT, sheet->columns.count);
	for (size_t i = 0; i < sheet->columns.count; i++) {
		describe_chunk(thrift, &sheet->columns.at[i], &chunks[i]);
		plain_size += chunks[i].plain_size;
	}
	thrift_i64(thrift, 2, plain_size);
	thrift_i64(thrift, 3, chunks->rows);
	thrift_end(thrift);
}

static void write_footer(struct sheet *sheet)
{
	const struct parquet *parquet = sheet->state;
	size_t width = sheet->columns.count;
	struct thrift footer = { 0 };
	u32 size;

	thrift_begin(&footer, THRIFT_ELEMENT); /* FileMetaData */
	thrift_i32(&footer, 1, FORMAT_VERSION);
	thrift_list(&footer, 2, THRIFT_STRUCT, 1 + width);
	describe_schema(&footer, sheet);
	thrift_i64(&footer, 3, parquet->rows);
	thrift_list(&footer, 4, THRIFT_STRUCT, parquet->chunks.count / width);
	for (size_t i = 0; i + width <= parquet->chunks.count; i += width)
		describe_row_group(&footer, sheet, &parquet->chunks.at[i]);
	thrift_text(&footer, 6, "ordo");
	thrift_end(&footer);
	size = footer.bytes.size;
	put_bytes(sheet, footer.bytes.bytes, size);
	put_bytes(sheet, &size, sizeof(size));
	put_bytes(sheet, MAGIC, strlen(MAGIC));
	buffer_free(&footer.bytes);
}

static void begin(struct sheet *sheet)
{
	struct parquet *parquet = xcalloc(1, sizeof(*parquet));

	parquet->pages = xcalloc(sheet->columns.count, sizeof(*parquet->pages));
	sheet->state = parquet;
	put_bytes(sheet, MAGIC, strlen(MAGIC));
}

static int add_row(struct sheet *sheet, const union cell *row)
{
	struct parquet *parquet = sheet->state;

	for (size_t i = 0; i < sheet->columns.count; i++) {
		enum cell_type type = sheet->columns.at[i].type;
		u32 size = type == CELL_TEXT ? strlen(row[i].text) : types[type].size;

		if (type == CELL_TEXT)
			buffer_append(&parquet->pages[i], &size, sizeof(size));
		buffer_append(&parquet->pages[i],
			      type == CELL_TEXT ? (const void *)row[i].text : &row[i], size);
		parquet->pending_bytes += size;
	}
	parquet->pending_rows++;
	return parquet->pending_bytes < ROW_GROUP_BYTES ? 0 : write_row_group(sheet);
}

static int end(struct sheet *sheet)
{
	struct parquet *parquet = sheet->state;
	int err = write_row_group(sheet);

	write_footer(sheet);
	for (size_t i = 0; i < sheet->columns.count; i++)
		buffer_free(&parquet->pages[i]);
	free(parquet->pages);
	vec_free(&parquet->chunks);
	free(parquet);
	return err;
}

const struct sheet_format parquet_format = { ".parquet", begin, add_row, end };

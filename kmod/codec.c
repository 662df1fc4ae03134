// SPDX-License-Identifier: GPL-2.0
#include "codec.h"
#include "protocol.h"

/* A run of tags with one type. The number is the tag's offset in the run, or follows the tag. */
struct format {
	u8 first, last;
	u8 type;
	u8 width; /* of the number after the first tag; it doubles with each further tag */
};

#define TAG_ARRAY32 0xdd

/* Within a type, shortest first. */
static const struct format formats[] = {
	{ 0x00, 0x7f, ORDO_UINT, 0 },	  /* positive fixint */
	{ 0x80, 0x8f, ORDO_MAP, 0 },	  /* fixmap */
	{ 0x90, 0x9f, ORDO_ARRAY, 0 },	  /* fixarray */
	{ 0xa0, 0xbf, ORDO_STR, 0 },	  /* fixstr */
	{ 0xc0, 0xc0, ORDO_NIL, 0 },	  /* nil */
	{ 0xc2, 0xc3, ORDO_BOOL, 0 },	  /* false, true */
	{ 0xc4, 0xc6, ORDO_BIN, 1 },	  /* bin 8 to 32 */
	{ 0xcc, 0xcf, ORDO_UINT, 1 },	  /* uint 8 to 64 */
	{ 0xd0, 0xd3, ORDO_NEGATIVE, 1 }, /* int 8 to 64, which need not be negative */
	{ 0xd9, 0xdb, ORDO_STR, 1 },	  /* str 8 to 32 */
	{ 0xdc, 0xdd, ORDO_ARRAY, 2 },	  /* array 16 and 32 */
	{ 0xde, 0xdf, ORDO_MAP, 2 },	  /* map 16 and 32 */
	{ 0xe0, 0xff, ORDO_NEGATIVE, 0 }, /* negative fixint */
};

#define FORMATS_END (formats + ARRAY_SIZE(formats))

static const struct format *format_of(u8 tag)
{
	for (const struct format *format = formats; format < FORMATS_END; format++)
		if (tag >= format->first && tag <= format->last)
			return format;
	return NULL;
}

static unsigned int width_of(const struct format *format, u8 tag)
{
	return format->width ? format->width << (tag - format->first) : 0;
}

static size_t bytes_left(const struct ordo_span *input)
{
	return input->end - input->at;
}

static int decode_head(struct ordo_span *input, struct ordo_value *value)
{
	const struct format *format = bytes_left(input) ? format_of(*input->at) : NULL;
	unsigned int width;
	u8 tag;

	if (!format)
		return -EBADMSG;
	tag = *input->at++;
	width = width_of(format, tag);
	if (width > bytes_left(input))
		return -EBADMSG;

	value->type = format->type;
	value->number = width ? 0 : tag - format->first;
	if (value->type == ORDO_NEGATIVE) {
		if (!width)
			value->number = ~0xffULL | tag;
		else if (*input->at & 0x80)
			value->number = ~0ULL;
		else
			value->type = ORDO_UINT;
	}
	while (width--)
		value->number = value->number << 8 | *input->at++;
	return 0;
}

/* Every value takes a byte or more, so the input's size bounds the work whatever it claims. */
static int decode(struct ordo_span *input, struct ordo_value *value, unsigned int depth)
{
	int err = decode_head(input, value);

	if (err)
		return err;
	value->body.at = input->at;
	if (value->type == ORDO_STR || value->type == ORDO_BIN) {
		if (value->number > bytes_left(input))
			return -EBADMSG;
		input->at += value->number;
	} else if (value->type == ORDO_ARRAY || value->type == ORDO_MAP) {
		u64 children = value->type == ORDO_MAP ? 2 * value->number : value->number;
		struct ordo_value child;

		if (depth == ORDO_MAX_DEPTH)
			return -E2BIG;
		while (!err && children--)
			err = decode(input, &child, depth + 1);
	}
	value->body.end = input->at;
	return err;
}

int ordo_decode(struct ordo_span *input, struct ordo_value *value)
{
	return decode(input, value, 0);
}

bool ordo_is_string(const struct ordo_value *value, const char *string)
{
	return value->type == ORDO_STR && value->number == strlen(string) &&
	       !memcmp(value->body.at, string, value->number);
}

static u8 *reserve(struct ordo_writer *writer, size_t size)
{
	if (size > writer->room - writer->size)
		writer->overflow = true;
	if (writer->overflow)
		return NULL;
	writer->size += size;
	return writer->bytes + writer->size - size;
}

static void store_big_endian(u8 *bytes, u64 number, unsigned int width)
{
	for (; width--; number >>= 8)
		bytes[width] = number;
}

static void put_tag(struct ordo_writer *writer, u8 tag, u64 number, unsigned int width)
{
	u8 *bytes = reserve(writer, 1 + width);

	if (bytes) {
		bytes[0] = tag;
		store_big_endian(bytes + 1, number, width);
	}
}

static void put_head(struct ordo_writer *writer, enum ordo_type type, u64 number)
{
	for (const struct format *format = formats; format < FORMATS_END; format++) {
		if (format->type != type)
			continue;
		if (!format->width && number <= (u8)(format->last - format->first)) {
			put_tag(writer, format->first + number, 0, 0);
			return;
		}
		for (u8 tag = format->first; format->width && tag <= format->last; tag++) {
			unsigned int width = width_of(format, tag);

			if (width == sizeof(number) || !(number >> 8 * width)) {
				put_tag(writer, tag, number, width);
				return;
			}
		}
	}
	writer->overflow = true;
}

void ordo_put_nil(struct ordo_writer *writer)
{
	put_head(writer, ORDO_NIL, 0);
}

void ordo_put_bool(struct ordo_writer *writer, bool value)
{
	put_head(writer, ORDO_BOOL, value);
}

void ordo_put_uint(struct ordo_writer *writer, u64 value)
{
	put_head(writer, ORDO_UINT, value);
}

static void put_text(struct ordo_writer *writer, const char *text, size_t size)
{
	u8 *bytes;

	put_head(writer, ORDO_STR, size);
	bytes = reserve(writer, size);
	if (bytes)
		memcpy(bytes, text, size);
}

void ordo_put_string(struct ordo_writer *writer, const char *string)
{
	put_text(writer, string, strlen(string));
}

u8 *ordo_put_bin(struct ordo_writer *writer, u32 size)
{
	put_head(writer, ORDO_BIN, size);
	return reserve(writer, size);
}

void ordo_put_array(struct ordo_writer *writer, u32 elements)
{
	put_head(writer, ORDO_ARRAY, elements);
}

void ordo_put_map(struct ordo_writer *writer, u32 pairs)
{
	put_head(writer, ORDO_MAP, pairs);
}

void ordo_put_pair(struct ordo_writer *writer, const char *key, u64 value)
{
	ordo_put_string(writer, key);
	ordo_put_uint(writer, value);
}

size_t ordo_begin_array(struct ordo_writer *writer)
{
	put_tag(writer, TAG_ARRAY32, 0, sizeof(u32));
	return writer->size;
}

void ordo_end_array(struct ordo_writer *writer, size_t mark, u32 elements)
{
	if (!writer->overflow)
		store_big_endian(writer->bytes + mark - sizeof(u32), elements, sizeof(u32));
}

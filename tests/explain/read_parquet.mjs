// SPDX-License-Identifier: GPL-2.0-or-later
// Prints a Parquet file as JSON, as hyparquet reads it. 64-bit integers become strings.
import { decompress } from "fzstd";
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";

const file = await asyncBufferFromFile(process.argv[2]);
const { schema, row_groups } = await parquetMetadataAsync(file);
const rows = await parquetReadObjects({ file, compressors: { ZSTD: (bytes) => decompress(bytes) } });
const columns = schema.slice(1).map((column) => ({
  ...column,
  values: rows.map((row) => row[column.name]),
}));
const plain = (_, value) => (typeof value === "bigint" ? String(value) : value);
console.log(JSON.stringify({ row_groups: row_groups.length, columns }, plain));

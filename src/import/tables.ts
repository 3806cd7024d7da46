/** The rows of CSV and Parquet files. */
import { pipeline, Readable } from "node:stream";
import { parse } from "csv-parse";
import { objectOf } from "../collector/json.js";
import { MAX_REQUEST_BYTES } from "../collector/limits.js";
import { InputError, messageOf } from "../schemas/errors.js";
import type { Bytes } from "./bytes.js";
import type { Item } from "./files.js";

export async function* csvRowsIn(bytes: Bytes, delimiter: string): AsyncGenerator<Item> {
  const faults: Item[] = [];
  const parser = parse({
    columns: (names: string[]) => names.map((name) => name.trim()),
    delimiter,
    info: true,
    // Spaces after a separator, or alone on a line, are no data.
    ltrim: delimiter !== "\t",
    max_record_size: MAX_REQUEST_BYTES,
    record_delimiter: ["\r\n", "\n", "\r"],
    skip_empty_lines: true,
    skip_records_with_empty_values: true,
    skip_records_with_error: true,
    on_skip: (error) => void faults.push({ line: Number(error?.lines), fault: messageOf(error) }),
  });
  for await (const { record, info } of pipeline(Readable.from(bytes.chunksLeft()), parser, () => {})) {
    yield* faults.splice(0);
    yield { line: info.lines, row: record };
  }
  yield* faults;
}

const exactly = (_: string, value: unknown): unknown =>
  typeof value !== "bigint" ? value : Number.isSafeInteger(Number(value)) ? Number(value) : String(value);

/** One row group at a time. Times keep their microseconds, which order the calls of a quick agent. */
export async function* parquetRowsIn(path: string | undefined): AsyncGenerator<Item> {
  if (!path) throw new InputError("Parquet is read from its end. Name the file itself, unpacked.");
  const { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } = await import("hyparquet");
  const { compressors } = await import("hyparquet-compressors");
  const file = await asyncBufferFromFile(path);
  const parsers = { timestampFromMicroseconds: Number, timestampFromNanoseconds: Number };
  const metadata = await parquetMetadataAsync(file);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    for (const row of await parquetReadObjects({ file, metadata, compressors, parsers, rowStart, rowEnd })) {
      yield { line: ++rowStart, row: objectOf(JSON.parse(JSON.stringify(row, exactly))) };
    }
  }
}

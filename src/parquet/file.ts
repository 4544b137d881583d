/** A Parquet file of one row group, without nested columns. */

import { compressPages } from "./compression.ts";
import { type ColumnChunk, encodeFooter, encodePageHeader, MAGIC, type ParquetColumn } from "./metadata.ts";
import type { Pages } from "./pages.ts";

/** The file's bytes, in pieces. */
export async function encodeParquet(
  columns: readonly ParquetColumn[],
  pages: readonly Pages[],
  rowCount: number,
): Promise<Uint8Array[]> {
  const compressed = await Promise.all(pages.map(({ bodies }) => compressPages(bodies)));
  const pieces: Uint8Array[] = [MAGIC];
  let end = MAGIC.length;
  const chunks = pages.map(({ bodies, dictionarySize, nullCount, bounds }, column): ColumnChunk => {
    const start = end;
    let [dataAt, size] = [start, 0];
    for (const [index, body] of bodies.entries()) {
      const stored = compressed[column]?.[index] ?? body;
      const kind = index < bodies.length - 1 ? "dictionary" : dictionarySize > 0 ? "codes" : "plain";
      const header = encodePageHeader(
        kind,
        kind === "dictionary" ? dictionarySize : rowCount,
        body.length,
        stored.length,
      );
      pieces.push(header, stored);
      dataAt = end;
      size += header.length + body.length;
      end += header.length + stored.length;
    }
    return { start, dataAt, size, storedSize: end - start, isCompressed: !!compressed[column], nullCount, bounds };
  });
  return [...pieces, encodeFooter(columns, chunks, rowCount)];
}

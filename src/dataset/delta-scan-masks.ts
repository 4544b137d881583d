/** Picking rows out of a scan by position, with a bit for each row. That is several times faster than a join. */

import { tooManyRows } from "../delta/deletion-vector-format.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { pacer } from "../engine/pace.ts";

export interface FilePositions {
  readonly path: string;
  readonly positions: Uint32Array;
}

/** DuckDB numbers a string's bits with 32-bit integers. */
const MAX_POSITION = 2 ** 31 - 9;
const MAX_HINTED_POSITIONS = 2000;

/** SQL for the list of each file's mask, in order. A mask ends at its last set bit, and is NULL if it has none. */
export async function holdMasks(session: Session, files: readonly FilePositions[]): Promise<string> {
  const table = session.tableName();
  await session.run(`CREATE TABLE ${table} (file INTEGER, mask BLOB)`);
  await session.withConnection(async (connection) => {
    const appender = await connection.createAppender(table);
    try {
      const pace = pacer();
      for (const [index, file] of files.entries()) {
        appender.appendInteger(index);
        if (file.positions.length === 0) appender.appendNull();
        else appender.appendBlob(maskOf(file));
        appender.endRow();
        await pace();
      }
    } finally {
      appender.closeSync();
    }
  });
  return `(SELECT list(mask::BIT ORDER BY file) FROM ${table})`;
}

/** SQL that is true if a mask has the bit at this position set, and false otherwise. */
export function isMasked(mask: string, position: string): string {
  return `CASE WHEN ${position} < bit_length(${mask}) THEN get_bit(${mask}, ${position}::INTEGER) = 1 ELSE false END`;
}

/** For a few positions, a condition that DuckDB can apply inside the files, to decode little besides those rows. */
export function positionHint(files: readonly FilePositions[], position: string): string[] {
  if (files.reduce((sum, { positions }) => sum + positions.length, 0) > MAX_HINTED_POSITIONS) return [];
  return [`${position} IN (${[...new Set(files.flatMap(({ positions }) => [...positions]))].join(", ")})`];
}

function maskOf({ path, positions }: FilePositions): Uint8Array {
  let last = 0;
  for (const position of positions) if (position > last) last = position;
  if (last > MAX_POSITION) throw tooManyRows(path);
  const mask = new Uint8Array((last >>> 3) + 1);
  for (const position of positions) mask[position >>> 3] = (mask[position >>> 3] ?? 0) | (128 >>> (position & 7));
  return mask;
}

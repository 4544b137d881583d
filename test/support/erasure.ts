import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { withSession } from "../../src/engine/duckdb/session.ts";
import { quoteText } from "../../src/sql/duckdb/text.ts";

/** The files under a folder whose name, bytes or decoded Parquet values hold a text. */
export async function filesHolding(folder, text) {
  const found = [];
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const file = join(entry.parentPath, entry.name);
    const bytes = readFileSync(file);
    const isParquet = bytes.subarray(0, 4).toString() === "PAR1";
    if (file.includes(text) || bytes.includes(text) || (isParquet && (await decodes(file, text))))
      found.push(relative(folder, file));
  }
  return found;
}

function decodes(file, text) {
  return withSession(undefined, async (session) => {
    const sql = `SELECT count(*) FROM read_parquet(${quoteText(file)}) whole WHERE contains(whole::VARCHAR, ${quoteText(text)})`;
    return (await session.run(sql)).getChunk(0).getRowValues(0)[0] > 0;
  });
}

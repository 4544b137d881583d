/** Files as parts of an input. Text stays text here: the table's types decide what it means. */

import type { Session } from "../../engine/duckdb/session.ts";
import { fixedSource } from "../../engine/relation.ts";
import { field, findField } from "../../schema/types.ts";
import { quoteName, quoteText } from "../../sql/duckdb/text.ts";
import type { SourcePart } from "../source.ts";
import { readCsv } from "./csv.ts";
import { readJson } from "./json.ts";
import type { FileOptions } from "./options.ts";
import { readParquet } from "./parquet.ts";
import { findFiles, type InputFile } from "./paths.ts";

export { FILE_FORMATS, type FileFormat, type FileOptions } from "./options.ts";

const READERS = { csv: readCsv, tsv: readCsv, json: readJson, jsonl: readJson, parquet: readParquet };

/**
 * Checks the options and that there are files to read, and returns paths for `readFiles`. Folders are expanded, except
 * those whose subfolders' names hold columns.
 */
export async function checkFiles(paths: readonly string[], options: FileOptions = {}): Promise<string[]> {
  const files = await findFiles(paths, options);
  return files.some(({ partition }) => partition.length > 0) ? [...paths] : files.map(({ path }) => path);
}

/** One part for each file, valid until the session closes. */
export async function readFiles(
  session: Session,
  paths: readonly string[],
  options: FileOptions = {},
): Promise<SourcePart[]> {
  const parts: SourcePart[] = [];
  for (const file of await findFiles(paths, options)) {
    parts.push(await withPartitionColumns(session, await READERS[file.format](session, file, options), file));
  }
  return parts;
}

async function withPartitionColumns(session: Session, part: SourcePart, { partition }: InputFile): Promise<SourcePart> {
  const added = partition.filter(([name]) => !findField(part.relation.schema, name));
  if (added.length === 0) return part;
  const constants = added.map(([name, value]) => {
    const text = value === null ? "NULL" : quoteText(part.origin === "json" ? JSON.stringify(value) : value);
    return `CAST(${text} AS VARCHAR) AS ${quoteName(name)}`;
  });
  const extend = (statement: string): string => `SELECT *, ${constants.join(", ")} FROM (${statement})`;
  const schema = [...part.relation.schema, ...added.map(([name]) => field(name, "string"))];
  const relation = fixedSource(schema, extend(await session.select(part.relation)));
  return { ...part, relation, numbered: part.numbered && extend(part.numbered) };
}

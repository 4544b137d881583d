/** From the paths that a user gives to the files that are read. */

import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { LakegateError, messageOf } from "../../errors.ts";
import { quoteText } from "../../sql/duckdb/text.ts";
import { assertFileOptions, type FileFormat, type FileOptions } from "./options.ts";

export interface InputFile {
  readonly path: string;
  readonly format: FileFormat;
  /** From `name=value` folders between a given folder and the file, where Spark and Hive keep partition columns. */
  readonly partition: readonly (readonly [name: string, value: string | null])[];
}

const FORMATS = new Map<string, FileFormat>([
  ["csv", "csv"],
  ["tsv", "tsv"],
  ["tab", "tsv"],
  ["json", "json"],
  ["jsonl", "jsonl"],
  ["ndjson", "jsonl"],
  ["parquet", "parquet"],
  ["pq", "parquet"],
]);
const WORKBOOKS = new Set(["xlsx", "xlsm", "xls", "ods", "numbers"]);
const TABLE_FOLDERS = new Map([
  ["_delta_log", "Delta"],
  [".hoodie", "Hudi"],
]);
const byName = new Intl.Collator("en", { numeric: true });

/** Files in the order given; a folder's are in name order, with 2 before 10. */
export async function findFiles(paths: readonly string[], options: FileOptions): Promise<InputFile[]> {
  assertFileOptions(options);
  if (paths.length === 0) throw new LakegateError("invalid", "No file was given. Name at least one.");
  const files: InputFile[] = [];
  for (const path of paths) {
    const found = await stat(path).catch((error) => failToRead(path, error));
    if (found.isDirectory()) {
      const inside = await walk(path, options, []);
      if (inside.length === 0) {
        throw new LakegateError("not-found", `The folder ${path} has no CSV, TSV, JSON, JSON Lines or Parquet files.`);
      }
      for (const file of inside) files.push(file);
    } else {
      files.push({ path, format: formatOf(path, options), partition: [] });
    }
  }
  return files;
}

async function walk(folder: string, options: FileOptions, partition: InputFile["partition"]): Promise<InputFile[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error) => failToRead(folder, error));
  const files: InputFile[][] = [];
  for (const entry of entries.sort((left, right) => byName.compare(left.name, right.name))) {
    const table = TABLE_FOLDERS.get(entry.name);
    if (table) {
      const message = `${folder} is a ${table} table, whose files also hold deleted rows, so it cannot be read as a folder of files.`;
      throw new LakegateError(
        "invalid",
        `${message} ${table === "Delta" ? "Open it as a table" : "Export its rows first"}.`,
      );
    }
    const path = join(folder, entry.name);
    const target = entry.isSymbolicLink() ? await stat(path).catch((error) => failToRead(path, error)) : entry;
    const [, name, value = ""] = (target.isDirectory() && /^([^=]+)=(.*)$/s.exec(entry.name)) || [];
    if (name !== undefined) {
      const text = value === "__HIVE_DEFAULT_PARTITION__" ? null : unescapeFolder(value);
      files.push(await walk(path, options, [...partition, [unescapeFolder(name), text]]));
    } else if (!/^(\.|_|~\$)/.test(entry.name)) {
      if (target.isDirectory()) files.push(await walk(path, options, partition));
      else if (isData(path, options)) files.push([{ path, format: formatOf(path, options), partition }]);
    }
  }
  return files.flat();
}

/** Unless a format is given, notes and the like are passed over. A workbook is not, since its rows would be missed. */
function isData(path: string, { format }: FileOptions): boolean {
  const extension = extensionOf(path);
  return format !== undefined || FORMATS.has(extension) || WORKBOOKS.has(extension);
}

function unescapeFolder(name: string): string {
  return name.replace(/(%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

function extensionOf(path: string): string {
  return /\.(\w+?)(\.gz)?$/.exec(path.toLowerCase())?.[1] ?? "";
}

function formatOf(path: string, options: FileOptions): FileFormat {
  const extension = extensionOf(path);
  if (WORKBOOKS.has(extension))
    throw new LakegateError("invalid", `${path} is a spreadsheet. Save the sheet as CSV UTF-8 and give that.`);
  const format = options.format ?? FORMATS.get(extension);
  if (format) return format;
  throw new LakegateError(
    "invalid",
    `The name of ${path} does not tell its format. Set format (--input-format) to csv, tsv, json, jsonl or parquet.`,
  );
}

export function failToRead(path: string, error: unknown): never {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") {
    const hint = /[*?]/.test(path) ? "Patterns are not expanded: give the folder, or each file." : "Check the path.";
    throw new LakegateError("not-found", `There is no file or folder ${path}. ${hint}`);
  }
  throw new LakegateError(code === "EACCES" ? "invalid" : "system", `Cannot read ${path}: ${messageOf(error)}`, {
    cause: error,
  });
}

/** A path as DuckDB SQL that names that one file, though it reads `*`, `?` and `[` as a pattern and `~` as home. */
export function literalPath(path: string): string {
  return quoteText(resolve(path).replace(/[*?[]/g, "[$&]"));
}

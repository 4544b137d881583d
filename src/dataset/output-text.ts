/** Rows as the text of CSV, TSV, JSON and JSON Lines files. */

import type { Chunk, Column } from "../engine/column.ts";
import { rowsOf } from "../engine/duckdb/rows.ts";
import { jsonWriter, textWriter } from "../engine/json.ts";
import { valuesOf } from "../engine/values.ts";
import type { FileFormat, FileOutputOptions } from "../plugin/dataset.ts";
import { isNested, type Schema } from "../schema/types.ts";

export type TextFormat = Exclude<FileFormat, "parquet">;
export type TextOptions = Pick<FileOutputOptions, "rawText">;

/** What a spreadsheet takes for the start of a formula, in ASCII and in full width. Some skip white space first. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/;
/** Text that a spreadsheet reads as a signed number and does not run, such as -5 or +4930123456. */
const SIGNED_NUMBER = /^[+-](?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** Readers guess at separators and trim spaces, so all of them are quoted in both formats. */
const NEEDS_QUOTES = /^$|[",;|\t\r\n]|^[\s#]|\s$/;

export async function* formatText(
  chunks: AsyncIterable<Chunk>,
  schema: Schema,
  format: TextFormat,
  { rawText = false }: TextOptions,
): AsyncGenerator<string> {
  if (format === "csv" || format === "tsv") {
    yield* delimited(chunks, schema, format === "csv" ? "," : "\t", rawText);
    return;
  }
  const objectText = jsonWriter({ kind: "struct", fields: schema });
  let empty = true;
  for await (const chunk of chunks) {
    const objects = rowsOf(chunk, schema).map(objectText);
    yield format === "jsonl" ? `${objects.join("\n")}\n` : `${empty ? "[" : ","}\n${objects.join(",\n")}`;
    empty = false;
  }
  if (format === "json") yield empty ? "[]\n" : "\n]\n";
}

/** NULL is an empty cell, and the empty string a pair of quotes. */
async function* delimited(
  chunks: AsyncIterable<Chunk>,
  schema: Schema,
  separator: string,
  rawText: boolean,
): AsyncGenerator<string> {
  const textCell = (text: string): string => quoted(rawText ? text : defused(text));
  // The header waits for the first rows, so that a query that fails at once prints nothing.
  let header = `${schema.map(({ name }) => textCell(name)).join(separator)}\n`;
  for await (const { rowCount, columns } of chunks) {
    const lines = new Array<string>(rowCount).fill("");
    schema.forEach(({ type }, position) => {
      const text = textWriter(type);
      // Base64 can begin with a plus sign. Numbers and times need no care.
      const cellOf = type.kind === "string" || type.kind === "binary" ? textCell : isNested(type) ? quoted : String;
      const lead = position === 0 ? "" : separator;
      valuesOf(columns[position] as Column, type).forEach((value, row) => {
        lines[row] += value === null ? lead : lead + cellOf(text(value));
      });
    });
    yield `${header}${lines.join("\n")}\n`;
    header = "";
  }
  if (header) yield header;
}

/** A leading apostrophe makes a spreadsheet show a cell as text. */
function defused(text: string): string {
  return FORMULA.test(text) && !SIGNED_NUMBER.test(text) ? `'${text}` : text;
}

function quoted(text: string): string {
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

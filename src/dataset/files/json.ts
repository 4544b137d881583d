import type { Session } from "../../engine/duckdb/session.ts";
import { fixedSource } from "../../engine/relation.ts";
import { LakegateError } from "../../errors.ts";
import { field } from "../../schema/types.ts";
import { quoteName } from "../../sql/duckdb/text.ts";
import { foldNames, jsonMember, jsonMembers, keepDigits } from "../conform/json.ts";
import { memberNames } from "../conform/observe.ts";
import type { SourcePart } from "../source.ts";
import type { FileOptions } from "./options.ts";
import { type InputFile, literalPath } from "./paths.ts";
import { MAX_ROW_LENGTH, readText, stageText } from "./text.ts";

/** Reads an array of objects, or objects one after another, whatever the file is called. */
export async function readJson(session: Session, { path }: InputFile, options: FileOptions): Promise<SourcePart> {
  let opening: string | undefined;
  async function* text(): AsyncGenerator<string> {
    for await (const chunk of readText(path, options.encoding)) {
      opening ??= /\S/.exec(chunk)?.[0];
      yield chunk;
    }
  }
  const staged = await stageText(session, text());
  if (opening === undefined) throw new LakegateError("invalid", `${path} is empty. For no rows, write [] in it.`);
  if (opening !== "[" && opening !== "{") {
    throw new LakegateError(
      "invalid",
      `${path} does not start with a JSON array or object. Check its format (--input-format) and encoding (--encoding).`,
    );
  }

  const table = session.tableName();
  const scan = `read_json_objects(${literalPath(staged)}, format = '${opening === "[" ? "array" : "unstructured"}',
    hive_partitioning = false, maximum_object_size = ${MAX_ROW_LENGTH})`;
  const records = `SELECT ${keepDigits("CAST(json AS VARCHAR)")} AS record FROM ${scan}`;
  const objects = `SELECT ${jsonMembers("record")} AS members FROM (${records})`;
  const created = await session
    .run(`CREATE TABLE ${table} AS SELECT ${foldNames("members")} AS v, map_keys(members) AS names FROM (${objects})`)
    .catch((error) => failToParse(path, error));
  const odd = await session.run(`SELECT rowid FROM ${table} WHERE v IS NULL ORDER BY rowid LIMIT 1`);
  const [[row] = []] = await odd.getRows();
  if (row !== undefined) {
    throw new LakegateError(
      "invalid",
      `Row ${Number(row) + 1} of ${path} is not an object, or has a duplicate name, ignoring case. Write each row like {"id": 1}.`,
    );
  }

  const names = await memberNames(session, `SELECT names FROM ${table}`, path);
  const columns = names.map((name) => `${jsonMember("v", name)} AS ${quoteName(name)}`);
  return {
    relation: fixedSource(
      names.map((name) => field(name, "string")),
      `SELECT ${columns.join(", ") || "NULL"} FROM ${table}`,
    ),
    rowCount: Number(created.getChunk(0).getRows()[0]?.[0]),
    origin: "json",
    label: path,
    spelling: { dateOrder: options.dateOrder },
  };
}

function failToParse(path: string, error: unknown): never {
  if (!(error instanceof LakegateError) || error.detail === undefined) throw error;
  const { detail } = error;
  if (detail.includes("maximum_object_size")) {
    throw new LakegateError(
      "invalid",
      `${path} has a row of more than ${MAX_ROW_LENGTH} bytes, or one that never ends. Give the rows as an array, or one to a line.`,
    );
  }
  const [, row, reason] = /in (?:line|record\/value) (\d+): ([^.\n]*)/.exec(detail) ?? [];
  // The engine counts one past the row that it was reading.
  const where = row === undefined ? "" : ` near row ${Number(row) - 1} (${reason})`;
  throw new LakegateError(
    "invalid",
    `${path} is not valid JSON${where}. Mend it, or copy it again if it was cut short.`,
  );
}

/** Conforms one part, with as few statements and copies as its types allow. */

import type { Session } from "../../engine/duckdb/session.ts";
import { type Field, findField, type Schema } from "../../schema/types.ts";
import { quoteName, quoteText } from "../../sql/duckdb/text.ts";
import { ROW, type SourcePart } from "../source.ts";
import { inputOf } from "./columns.ts";
import { type Context, type Conversion, convert, enter, type Input, inputText, type Problem } from "./convert.ts";
import { ConversionError } from "./problems.ts";
import { firstOf } from "./sql.ts";

export interface ConformOptions {
  /** Leave out columns and struct fields that the schema lacks. Without it they are an error. */
  readonly ignoreUnknown?: boolean | undefined;
  /** For these columns a value that does not convert becomes NULL, and its row is listed in `unconvertible`. */
  readonly tolerate?: ((column: string) => boolean) | undefined;
}

/** Each statement has ROW, counted from 0. */
export interface ConformedPart {
  readonly rowCount: number;
  readonly rows: string;
  readonly original: string;
  /** Has `columns`, and is absent if every value converted. */
  readonly unconvertible?: string | undefined;
}

const FAULT = "__lakegate_fault";
const TOLERATED = "__lakegate_tolerated";
const ABSENT: Input = { sql: "NULL", type: { kind: "void" } };

interface Plan {
  /** The schema's columns, FAULT, TOLERATED and whatever else is named in `carried`. */
  select(source: string, carried: readonly string[]): string;
  /** Only the schema's columns and ROW, for rows that are known to have no fault. */
  selectSound(source: string): string;
  readonly canFail: boolean;
  readonly problems: readonly Problem[];
}

export async function conformPart(
  session: Session,
  part: SourcePart,
  schema: Schema,
  options: ConformOptions,
  describeRow: (row: number) => string,
): Promise<ConformedPart> {
  const inputs = schema.map((column) => {
    const given = findField(part.relation.schema, column.name);
    return { column, input: given ? inputOf(part, given) : ABSENT };
  });
  let plan = planOf(part, inputs, options, false);
  let { numbered, rowCount } = part;
  const isFile = part.origin === "text" || part.origin === "json";
  // A query may answer differently each time, so it runs once. A file's text can be read again if it is needed.
  if (!isFile && (numbered === undefined || rowCount === undefined)) {
    ({ numbered, rowCount } = await hold(session, await session.select(part.relation)));
  }
  const source = numbered ?? (await session.select(part.relation));
  const texts = inputs.map(({ column, input }) => `${inputText(input)} AS ${quoteName(column.name)}`);
  const original = `SELECT ${numbered ? ROW : `row_number() OVER () - 1 AS ${ROW}`}, ${texts.join(", ")} FROM (${source})`;

  const attempt = async (thorough: boolean): Promise<Attempt> => {
    if (!isFile && !thorough && rowCount !== undefined) {
      const checked = plan.select(source, [ROW]);
      return { checked, rowCount, rows: plan.selectSound(source), ...(await findFaults(session, checked, plan)) };
    }
    const held = await hold(session, plan.select(source, []));
    const rows = `SELECT * EXCLUDE (${FAULT}, ${TOLERATED}) FROM (${held.numbered})`;
    return {
      checked: held.numbered,
      rowCount: held.rowCount,
      rows,
      ...(await findFaults(session, held.numbered, plan)),
    };
  };
  let result = await attempt(false);
  if (result.any) {
    plan = planOf(part, inputs, options, true);
    result = await attempt(true);
  }
  if (result.first) {
    const [, index, text = ""] = /^(\d+):(.*)$/s.exec(result.first.fault) ?? [];
    const problem = plan.problems[Number(index)] as Problem;
    const { reason, value } = problem.describe(text);
    throw new ConversionError(describeRow(result.first.row), problem.path, reason, value);
  }
  const unconvertible = `SELECT ${ROW}, ${TOLERATED} AS columns FROM (${result.checked}) WHERE ${TOLERATED} IS NOT NULL`;
  return {
    rowCount: result.rowCount,
    rows: result.rows,
    original,
    unconvertible: result.any ? unconvertible : undefined,
  };
}

interface Faults {
  /** Whether any value failed, tolerated or not. */
  readonly any: boolean;
  /** The first that is not tolerated. */
  readonly first?: { row: number; fault: string };
}

interface Attempt extends Faults {
  readonly checked: string;
  readonly rows: string;
  readonly rowCount: number;
}

async function findFaults(session: Session, checked: string, plan: Plan): Promise<Faults> {
  if (!plan.canFail) return { any: false };
  const result = await session.run(
    `SELECT ${ROW}, ${FAULT} FROM (${checked} OFFSET 0) WHERE ${FAULT} IS NOT NULL OR ${TOLERATED} IS NOT NULL
     ORDER BY ${FAULT} IS NULL, ${ROW} LIMIT 1`,
  );
  const [found] = await result.getRows();
  if (!found) return { any: false };
  const [row, fault] = found;
  return typeof fault === "string" ? { any: true, first: { row: Number(row), fault } } : { any: true };
}

async function hold(session: Session, statement: string): Promise<{ numbered: string; rowCount: number }> {
  const table = session.tableName();
  // The columns are stored under other names, because one called rowid would hide the table's own.
  const created = await session.run(
    `CREATE TABLE ${table} AS SELECT COLUMNS('(?s)^(.*)$') AS "_\\1" FROM (${statement})`,
  );
  const numbered = `SELECT COLUMNS('(?s)^_(.*)$') AS "\\1", rowid AS ${ROW} FROM ${table}`;
  return { numbered, rowCount: Number(created.getChunk(0).getRows()[0]?.[0]) };
}

function planOf(
  part: SourcePart,
  inputs: readonly { column: Field; input: Input }[],
  { ignoreUnknown = false, tolerate }: ConformOptions,
  thorough: boolean,
): Plan {
  const { origin, label, spelling = {} } = part;
  const context: Context = {
    origin,
    label,
    spelling,
    thorough,
    ignoreUnknown,
    inferred: false,
    path: "",
    lists: 0,
    problems: [],
  };
  const columns = inputs.map(({ column, input }, index) => {
    const { value, fault }: Conversion = convert(input, column.type, enter(context, column));
    const alias = `__lakegate_value_${index}`;
    const tolerated = fault !== undefined && tolerate?.(column.name) === true;
    return { name: column.name, value, alias, fault: fault?.(alias), tolerated };
  });
  const fatal = firstOf(columns.map(({ fault, tolerated }) => (tolerated ? undefined : fault)));
  const failedNames = columns
    .filter(({ tolerated }) => tolerated)
    .map(({ name, fault }) => `CASE WHEN ${fault} IS NOT NULL THEN ${quoteText(name)} END`);
  const failed =
    failedNames.length > 0 && `nullif(list_filter([${failedNames.join(", ")}], lambda name: name IS NOT NULL), [])`;
  const outputs = [
    ...columns.map(
      ({ name, alias, fault, tolerated }) =>
        `${tolerated ? `CASE WHEN ${fault} IS NULL THEN ${alias} END` : alias} AS ${quoteName(name)}`,
    ),
    `CAST(${fatal ?? "NULL"} AS VARCHAR) AS ${FAULT}`,
    `CAST(${failed || "NULL"} AS VARCHAR[]) AS ${TOLERATED}`,
  ];
  const values = columns.map(({ value, alias }) => `${value} AS ${alias}`).join(", ");
  return {
    select: (source, carried) =>
      `SELECT ${[...outputs, ...carried].join(", ")} FROM (SELECT *, ${values} FROM (${source}))`,
    selectSound: (source) =>
      `SELECT ${columns.map(({ name, value }) => `${value} AS ${quoteName(name)}`).join(", ")}, ${ROW} FROM (${source})`,
    canFail: columns.some(({ fault }) => fault !== undefined),
    problems: context.problems,
  };
}

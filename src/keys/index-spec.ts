/** What an index is over, and how its values become digests. */

import { createHash } from "node:crypto";
import type { Column } from "../contract/columns.ts";
import { FILE, POSITION } from "../dataset/delta-scan.ts";
import { physicalName } from "../delta/column-mapping.ts";
import type { TableShape } from "../delta/snapshot.ts";
import type { Session } from "../engine/duckdb/session.ts";
import { fixedSource, type Relation } from "../engine/relation.ts";
import { formatType } from "../schema/ddl.ts";
import { type DataType, field } from "../schema/types.ts";
import { lengthPrefixed, quoteName, quoteText } from "../sql/duckdb/text.ts";

/** An index maps the values of `columns` to the rows that have them, and holds those rows' `carried` values. */
export interface IndexSpec {
  /** Runs with one signature can be read together. */
  readonly signature: string;
  /** Called k0, k1… in narrow relations. */
  readonly columns: readonly Column[];
  /** How many of the first columns match nothing when they are null. In the rest, null matches null. */
  readonly required: number;
  /** By their names in narrow relations. */
  readonly carried: ReadonlyMap<string, Column>;
}

const FORMAT = 1;

export function indexSpec(table: TableShape, parts: Omit<IndexSpec, "signature">): IndexSpec {
  const describe = ({ root, sql, type }: Column): string[] => [physicalName(root, table), sql, formatType(type)];
  const { columns, required, carried } = parts;
  const description = [FORMAT, table.metadata.id, required, columns.map(describe), [...carried.values()].map(describe)];
  return { ...parts, signature: createHash("sha256").update(JSON.stringify(description)).digest("hex").slice(0, 12) };
}

/** The select list that narrows a table's rows, which the query calls `alias`, to what the index holds. */
export function indexedValues({ columns, carried }: IndexSpec, alias: string): string {
  const keys = columns.map(({ sql }, index) => `${alias}.${sql} as k${index}`);
  return [...keys, ...[...carried].map(([name, { sql }]) => `${alias}.${sql} as ${name}`)].join(", ");
}

/** The same, then each row's `file` and `position`, from a scan that has positions. */
export function indexedValuesAndPlace(spec: IndexSpec, alias: string): string {
  return `${indexedValues(spec, alias)}, ${alias}.${FILE} as file, ${alias}.${POSITION} as position`;
}

/** Narrow rows as `high` and `low`, the halves of their key's digest, then the `kept` columns. */
export async function withDigests(
  session: Session,
  spec: IndexSpec,
  rows: Relation,
  kept: readonly string[],
  arrange: "sorted" | "distinct" | "as-given",
): Promise<Relation> {
  const keys = spec.columns.map((_, index) => `k${index}`);
  const [high, low] = digestHalves("digest");
  const names = kept.map(quoteName);
  const statement = `
    SELECT ${[`${high} AS high`, `${low} AS low`, ...names].join(", ")} FROM (
      SELECT ${[`${md5Of(spec, keys)} AS digest`, ...names].join(", ")}
      FROM (${arrange === "distinct" ? `SELECT DISTINCT ${names.join(", ")} ` : ""}FROM (${await session.select(rows)}))
      WHERE ${isIndexed(spec, keys)}
    ) ${arrange === "sorted" ? "ORDER BY high" : ""}`;
  const keptFields = kept.flatMap((name) => rows.schema.filter((column) => column.name === name));
  return fixedSource([field("high", "long"), field("low", "long"), ...keptFields], statement);
}

/** In DuckDB's SQL, the digest of the indexed values that `keys` name. NULL for a row that the index leaves out. */
export function digestOf(spec: IndexSpec, keys: readonly string[]): string {
  return `CASE WHEN ${isIndexed(spec, keys)} THEN ${md5Of(spec, keys)} END`;
}

/** `high` and `low`, of 63 bits each. A billion keys collide in both with a chance of 1 in 10^20. */
export function digestHalves(digest: string): [high: string, low: string] {
  return [`(${digest} >> 65)::BIGINT`, `(${digest} & 9223372036854775807::UHUGEINT)::BIGINT`];
}

function isIndexed({ required }: IndexSpec, keys: readonly string[]): string {
  const present = keys.slice(0, required).map((key) => `${key} IS NOT NULL`);
  return present.join(" AND ");
}

/** The signature is a salt, so published MD5 collisions are not collisions here. */
function md5Of({ signature, columns }: IndexSpec, keys: readonly string[]): string {
  const texts = columns.map(({ type }, index) => {
    const text = canonicalText(keys[index] as string, type);
    return columns.length === 1 ? text : lengthPrefixed(text);
  });
  return `md5_number(${[quoteText(signature), ...texts].join(" || ")})`;
}

/** Text that two values share only if SQL calls them equal, and that does not depend on the engine's formatting. */
function canonicalText(column: string, type: DataType): string {
  switch (type.kind) {
    case "string":
      return column;
    case "binary":
      return `hex(${column})`;
    case "date":
      return `(${column} - DATE '1970-01-01')::VARCHAR`;
    case "timestamp":
    case "timestamp_ntz":
      return `epoch_us(${column})::VARCHAR`;
    case "float":
    case "double":
      return `(CASE WHEN ${column} = 0 THEN '0' WHEN isnan(${column}) THEN 'n' ELSE ${column}::BIT::VARCHAR END)`;
    default:
      return `${column}::VARCHAR`;
  }
}

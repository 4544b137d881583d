/** Tables that differ from the standard one in one respect. */

export interface Shape {
  /** Begins the names of the workload's files. */
  readonly prefix: string;
  readonly key: readonly string[];
  readonly partitionBy: readonly string[];
  /** SQL for columns to replace or add, from the row's number `n` and a random draw that changes with each revision. */
  readonly columns?: (draw: (salt: string) => string) => Record<string, string>;
  /** The share of the table, its newest rows, on which updates fall. */
  readonly hotShare?: number;
}

export const STANDARD: Shape = { prefix: "", key: ["id"], partitionBy: ["region"] };

export const UNPARTITIONED: Shape = { ...STANDARD, partitionBy: [] };

export const SKEWED: Shape = { ...STANDARD, prefix: "skewed-", hotShare: 0.01 };

export const INTEGER_KEY: Shape = { ...STANDARD, prefix: "integer-", columns: () => ({ id: "n::bigint" }) };

export const COMPOSITE_KEY: Shape = {
  ...STANDARD,
  prefix: "composite-",
  key: ["tenant", "id"],
  columns: () => ({ id: "(n // 100)::bigint", tenant: "'tenant-' || (n % 100)" }),
};

export const MANY_PARTITIONS: Shape = {
  ...STANDARD,
  prefix: "partitions-",
  columns: () => ({ region: "'r' || (hash(n) % 1000)" }),
};

/** Adds 191 columns to the nine: integers, doubles and text in turn. */
export const WIDE: Shape = {
  ...STANDARD,
  prefix: "wide-",
  columns: (draw) =>
    Object.fromEntries(
      Array.from({ length: 191 }, (_, index) => {
        const value = `(${draw(`c${index}`)} % 10000)`;
        return [`c${index}`, [`${value}::integer`, `${value} / 100`, `'v' || ${value}`][index % 3] as string];
      }),
    ),
};

import { databaseKind } from "../dataset/database/address.ts";
import type { ReadOptions } from "../plugin/index.ts";
import type { StoreOptions } from "../store/open.ts";
import { Table } from "./table.ts";

/** The columns that a table's contract masks. Any other source has none. */
export async function storedSensitive(
  location: string,
  options: StoreOptions & ReadOptions,
): Promise<readonly string[]> {
  if (databaseKind(location) || !(await Table.exists(location, options))) return [];
  const table = await Table.open(location, options);
  try {
    return (await table.contract()).sensitive;
  } finally {
    await table.close();
  }
}

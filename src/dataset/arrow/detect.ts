/** Arrow is recognised by its shape: it may come from another copy of the package, and ours need not be loaded. */

import type { RecordBatch, Table } from "apache-arrow";

export function isArrow(value: unknown): value is Table | RecordBatch {
  const candidate = value as Partial<Table> | null | undefined;
  return typeof candidate?.getChildAt === "function" && Array.isArray(candidate.schema?.fields);
}

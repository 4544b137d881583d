import type { TableShape } from "../delta/snapshot.ts";

/** How long old versions, tombstones and idempotency keys are kept, in milliseconds. */
export function retentionTime(_table: TableShape): number {
  return 7 * 86_400_000;
}

import type { Snapshot } from "../delta/snapshot.ts";
import type { CallOptions } from "../store/store.ts";
import { withoutLapsedKeys } from "../timeline/idempotency.ts";
import { withoutForgottenMarks } from "../timeline/positions.ts";
import type { Timeline } from "../timeline/timeline.ts";
import type { Writer } from "../write/writer.ts";

export interface CheckpointResult {
  /** Null if the table has no commit yet. */
  readonly version: number | null;
  /** False if that version already had a checkpoint. */
  readonly written: boolean;
}

/** Sums up the log so far in one file, from which readers start. */
export async function checkpoint(writer: Writer, { signal }: CallOptions = {}): Promise<CheckpointResult> {
  const { snapshot } = await writer.timeline.head(signal);
  if (!snapshot || writer.dryRun) return { version: snapshot?.version ?? null, written: false };
  return { version: snapshot.version, written: await storeCheckpoint(writer.timeline, snapshot, signal) };
}

export async function storeCheckpoint(
  { store, clock, log }: Timeline,
  snapshot: Snapshot,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const { writeCheckpoint } = await import("../delta/checkpoint/write.ts");
  const now = clock.now();
  const trimmed = withoutForgottenMarks(withoutLapsedKeys(snapshot, now));
  const written = await writeCheckpoint(store, trimmed, { now, signal });
  log.replace(snapshot, trimmed);
  return written;
}

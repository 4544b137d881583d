/** Taking turns. None of this is needed for safety, which rests on the conditional put: it saves wasted work. */

import { LakegateError } from "../errors.ts";
import { onDisk } from "../store/disk.ts";
import { backOff } from "./clock.ts";
import { Heartbeat } from "./heartbeat.ts";
import type { Instant } from "./instant.ts";
import { TURN_PATH } from "./paths.ts";
import { decodeDocument, encodeDocument } from "./record.ts";
import type { Head, Timeline } from "./timeline.ts";

/** A writer that has lost this often asks the others to wait, or quick writers would starve a slow one. */
const LOSSES_BEFORE_CLAIM = 2;
/** How long a dead writer's claim holds the others up. */
const CLAIM_MS = 5000;
/** Reached only against engines that do not take turns. */
const MOST_LOSSES = 100;

interface Claim {
  readonly instant: string;
  readonly time: number;
}

/** Calls `tryOn` with the newest head until it resolves to something. Undefined means that it lost the race. */
export async function contend<T>(
  timeline: Timeline,
  instant: Instant,
  signal: AbortSignal | undefined,
  tryOn: (head: Head) => Promise<T | undefined>,
): Promise<T> {
  const { store, clock } = timeline;
  const contents = (): Uint8Array => encodeDocument({ instant: instant.id, time: clock.now() } satisfies Claim);
  const ownClaim = new Heartbeat(store, clock, TURN_PATH, CLAIM_MS / 4, contents);
  instant.expectCommit(signal);
  try {
    for (let losses = 0, waits = 0; losses < MOST_LOSSES; ) {
      signal?.throwIfAborted();
      const [head, claimant] = await Promise.all([timeline.head(signal), liveClaimant(timeline, signal)]);
      instant.assertNotRolledBack(head);
      // The oldest attempt goes first, so each gets its turn in the end.
      if (claimant !== undefined && claimant < instant.id) {
        await backOff(clock, Math.min(++waits, 4), signal);
        continue;
      }
      if (losses >= LOSSES_BEFORE_CLAIM && claimant !== instant.id) await ownClaim.beat();
      const result = await onDisk(`prepare a commit to ${store.location}`, () => tryOn(head)).catch(
        async (error: unknown) => {
          if (!(await wasCleanedUnder(timeline, head, error))) throw error;
          return undefined;
        },
      );
      if (result !== undefined) return result;
      await backOff(clock, Math.min(++losses, LOSSES_BEFORE_CLAIM + 1), signal);
    }
  } finally {
    await ownClaim.stop();
  }
  throw new LakegateError(
    "conflict",
    `Other writers committed to ${store.location} first ${MOST_LOSSES} times in a row. Nothing was published. Try again.`,
  );
}

/** A writer that stalls can find the files of its version gone. That is a lost race, and no fault of the table. */
async function wasCleanedUnder(timeline: Timeline, { snapshot, readAt }: Head, error: unknown): Promise<boolean> {
  const uncertain = error instanceof LakegateError && error.kind === "unknown-outcome";
  if (uncertain || !snapshot || !timeline.isStale(readAt)) return false;
  const { state } = await timeline.head();
  return snapshot.version < (state.retainedFrom ?? 0);
}

async function liveClaimant({ store, clock }: Timeline, signal: AbortSignal | undefined): Promise<string | undefined> {
  try {
    const bytes = await store.get(TURN_PATH, { signal });
    const claim = bytes && decodeDocument<Claim>(bytes, TURN_PATH);
    return claim && Math.abs(clock.now() - claim.time) < CLAIM_MS ? claim.instant : undefined;
  } catch {
    return undefined;
  }
}

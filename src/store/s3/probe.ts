/** Some stores accept `If-None-Match` and ignore it, or test and then write with no lock. Either would lose commits. */

import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { LakegateError } from "../../errors.ts";
import { mapConcurrently, untilAborted } from "../concurrency.ts";
import type { S3Bucket } from "./bucket.ts";
import { isAmazonS3 } from "./client.ts";

const RACES = 5;
const RACERS = 8;
/** Time for a store that answers to be left clean, though the process exits as soon as its aborted call ends. */
const GRACE_MS = 1000;

/** Writers share it, so a signal ends one caller's wait and not the requests. */
export interface Probe {
  /** Rejects unless each race had one winner. */
  verdict(signal?: AbortSignal): Promise<void>;
  /** Deletes the scratch keys, once, whatever the verdict. Never rejects. */
  tidy(signal?: AbortSignal): Promise<void>;
}

/** Races conditional puts on fresh keys under a prefix. The races run side by side, and take two round trips. */
export function probeAtomicCreate(bucket: S3Bucket, prefix: string): Probe {
  const keys: string[] = [];
  const verdict = bucket.host(prefix + randomUUID(), {}).then(async (host) => {
    if (isAmazonS3(host)) return;
    keys.push(...Array.from({ length: RACES }, () => prefix + randomUUID()));
    let isUnsound = false;
    let turn = Promise.resolve();
    // One race that fails settles it, whatever became of the others.
    await mapConcurrently(keys, RACES, async (key) => {
      // Signing all the puts at one go would hold up the event loop.
      turn = turn.then(() => setImmediate());
      await turn;
      if (!(await hasOneWinner(bucket, key))) isUnsound = true;
    }).catch((error: unknown) => {
      if (!isUnsound) throw error;
    });
    if (!isUnsound) return;
    throw new LakegateError(
      "unsupported",
      `The store at ${host} does not enforce conditional writes (If-None-Match), so two writers could overwrite ` +
        "each other's commits. Nothing was committed. Use a store that does, such as Amazon S3 or a recent MinIO.",
    );
  });
  let tidied: Promise<void> | undefined;
  return {
    verdict: (signal) => untilAborted(verdict, signal),
    async tidy(signal) {
      // A few stray bytes are no reason to refuse a write, or to hide the verdict.
      tidied ??= verdict.finally(() => bucket.delete(keys, {})).catch(() => {});
      const deleted = tidied;
      await untilAborted(deleted, signal)
        .catch(() => untilAborted(deleted, AbortSignal.timeout(GRACE_MS)))
        .catch(() => {});
    },
  };
}

async function hasOneWinner(bucket: S3Bucket, key: string): Promise<boolean> {
  const bodies = Array.from({ length: RACERS }, (_, racer) => Buffer.from(`racer ${racer}`));
  const won = await mapConcurrently(bodies, RACERS, (body) => bucket.putIfAbsent(key, body, {}));
  const winners = bodies.filter((_, racer) => won[racer]);
  const stored = await bucket.get(key, {});
  // A winner whose answer was lost is told, when it tries again, that it lost.
  const candidates = winners.length === 0 ? bodies : winners;
  return winners.length <= 1 && stored !== undefined && candidates.some((body) => body.equals(stored));
}

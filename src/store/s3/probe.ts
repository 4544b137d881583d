/** Some stores accept `If-None-Match` and ignore it, or test and then write with no lock. Either would lose commits. */

import { randomUUID } from "node:crypto";
import { LakegateError } from "../../errors.ts";
import { mapConcurrently } from "../concurrency.ts";
import type { S3Bucket } from "./bucket.ts";
import { isAmazonS3 } from "./client.ts";

const ROUNDS = 5;
const RACERS = 8;

/** Races conditional puts on fresh keys under a prefix, and throws unless each race has one winner. */
export async function requireAtomicCreate(bucket: S3Bucket, prefix: string): Promise<void> {
  const host = await bucket.host(prefix + randomUUID(), {});
  if (isAmazonS3(host)) return;
  const keys = Array.from({ length: ROUNDS }, () => prefix + randomUUID());
  try {
    for (const key of keys) {
      if (await hasOneWinner(bucket, key)) continue;
      throw new LakegateError(
        "unsupported",
        `The store at ${host} does not enforce conditional writes (If-None-Match), so two writers could overwrite ` +
          "each other's commits. Nothing was committed. Use a store that does, such as Amazon S3 or a recent MinIO.",
      );
    }
  } finally {
    // A few stray bytes are no reason to refuse a write, or to hide the verdict.
    await bucket.delete(keys, {}).catch(() => {});
  }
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

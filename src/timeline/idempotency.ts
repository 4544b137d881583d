/** Idempotency keys are Delta transaction ids, so they reach checkpoints and outlive the commits that set them. */

import { createHash } from "node:crypto";
import type { Action, Txn } from "../delta/actions.ts";
import { transactionRetention } from "../delta/retention.ts";
import type { Snapshot } from "../delta/snapshot.ts";

const PREFIX = "lakegate:";
/** Every reader of the table loads the keys, so their number is bounded as well as their age. */
export const MOST_KEYS = 10_000;

/** The version that a batch with this key made, if that was within the retention time. */
export function committedUnder(key: string, snapshot: Snapshot, now: number): number | undefined {
  const use = snapshot.transactions.get(appIdOf(key));
  return use && use.version >= 0 && now - Number(use.lastUpdated) < transactionRetention(snapshot.metadata)
    ? Number(use.version)
    : undefined;
}

export function useKey(key: string, version: number, now: number): Action {
  return { txn: { appId: appIdOf(key), version, lastUpdated: now } };
}

/** The snapshot itself if none of its keys has left the window. Other engines' transaction ids always stay. */
export function withoutLapsedKeys(snapshot: Snapshot, now: number): Snapshot {
  const since = now - transactionRetention(snapshot.metadata);
  const ours = [...snapshot.transactions.values()].filter(({ appId }) => appId.startsWith(PREFIX));
  const isRecent = ({ lastUpdated = 0 }: Txn): boolean => lastUpdated > since;
  const newestFirst = ours.filter(isRecent).sort((a, b) => Number(b.version) - Number(a.version));
  const lapsed = [...ours.filter((use) => !isRecent(use)), ...newestFirst.slice(MOST_KEYS)];
  if (lapsed.length === 0) return snapshot;
  const transactions = new Map(snapshot.transactions);
  for (const { appId } of lapsed) transactions.delete(appId);
  return { ...snapshot, transactions };
}

/** A digest, since keys may be long or hold things that do not belong in a log. */
function appIdOf(key: string): string {
  return `${PREFIX}${createHash("sha256").update(key, "utf16le").digest("base64url")}`;
}

/** Idempotency keys are Delta transaction ids, so they reach checkpoints and outlive the commits that set them. */

import { createHash } from "node:crypto";
import type { Action } from "../delta/actions.ts";
import type { Snapshot } from "../delta/snapshot.ts";
import { deletedFileRetention } from "../delta/retention.ts";

/** The version that a batch with this key made, if that was within the retention time. */
export function committedUnder(key: string, snapshot: Snapshot, now: number): number | undefined {
  const use = snapshot.transactions.get(appIdOf(key));
  return use && now - Number(use.lastUpdated) < deletedFileRetention(snapshot.metadata) ? Number(use.version) : undefined;
}

export function useKey(key: string, version: number, now: number): Action {
  return { txn: { appId: appIdOf(key), version, lastUpdated: now } };
}

/** A digest, since keys may be long or hold things that do not belong in a log. */
function appIdOf(key: string): string {
  return `lakegate:${createHash("sha256").update(key, "utf16le").digest("base64url")}`;
}

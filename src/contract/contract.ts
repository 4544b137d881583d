/** The contract: what every writer of a table must enforce. It lives in the table's Delta metadata. */

import { LakegateError } from "../errors.ts";
import type { Check } from "../plugin/index.ts";

export interface Contract {
  readonly key: readonly string[];
  readonly keyScope: "table" | "partition";
  readonly ordering: readonly string[];
  readonly sensitive: readonly string[];
  readonly checks: readonly Check[];
}

export const CONTRACT_PROPERTY = "lakegate.contract";

const FORMAT = 1;

export function encodeContract({ key, keyScope, ordering, sensitive, checks }: Contract): string {
  return JSON.stringify({ format: FORMAT, key, keyScope, ordering, sensitive, checks });
}

export function decodeContract(text: string): Contract {
  const { key, keyScope, ordering, sensitive, checks } = parseVersioned<Contract>(text, FORMAT, "The table's contract");
  if (![key, ordering, sensitive, checks].every(Array.isArray)) throw damaged("The table's contract");
  return { key, keyScope, ordering, sensitive, checks };
}

/** Reads one of our stored JSON documents, and refuses one that a later release wrote. */
export function parseVersioned<T>(text: string, format: number, what: string): T {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw damaged(what);
  }
  return assertFormat<T>(parsed, format, what);
}

export function assertFormat<T>(document: unknown, format: number, what: string): T {
  const stored = (document as { format?: unknown } | null)?.format;
  if (typeof stored !== "number") throw damaged(what);
  if (stored > format) {
    throw new LakegateError(
      "unsupported",
      `${what} is in format ${stored}, and this release reads up to ${format}. Upgrade Lakegate.`,
    );
  }
  return document as T;
}

function damaged(what: string): LakegateError {
  return new LakegateError("corrupt", `${what} is damaged. Restore the table's _delta_log folder from a backup.`);
}

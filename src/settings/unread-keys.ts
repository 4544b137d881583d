/** What becomes of a key that Lakegate does not read: an error if it could change a result, else a notice. */

import leven from "leven";
import { LakegateError } from "../errors.ts";
import { type Settings, VALIDATORS_KEY } from "./settings.ts";

/** Families of keys that decide which rows are stored, or what they hold. */
const CHANGES_RESULTS = [
  /^hoodie\.datasource\.(write|insert|overwrite)\./,
  /^hoodie\.(payload|combine|prewrite|partition\.ttl|bootstrap|errortable)\./,
  /^hoodie\.((delta)?streamer\.)?(keygen|transformer|csv)\./,
  /^hoodie\.(write\.)?record\.merge\./,
  /^hoodie\.(index\.class|write\.schema|sql\.insert\.mode|spark\.sql\.insert\.into\.operation)$/,
  /^include$/,
];

/** Members of those families that affect only speed, layout or bookkeeping. */
const ONLY_TUNES = [
  /^hoodie\.datasource\.write\.(hive_style_partitioning|partitionpath\.urlencode|drop\.partition\.columns)$/,
  /^hoodie\.datasource\.write\.(row\.writer\.enable|commitmeta\.key\.prefix|streaming\..*)$/,
  /^hoodie\.datasource\.write\.keygenerator\.consistent\.logical\.timestamp\.enabled$/,
  /^hoodie\.(combine\.before\.delete|payload\.event\.time\.field)$/,
];

const MAX_TYPOS = 2;

export function reviewUnreadKeys(settings: Settings, hasPlugins: boolean): void {
  const known = settings.knownKeys();
  const unread = settings.unreadKeys();
  for (const key of unread) {
    const [meant = VALIDATORS_KEY] = known.toSorted((a, b) => distance(key, a) - distance(key, b));
    if (distance(key, meant) <= MAX_TYPOS || claimsToValidate(key, hasPlugins)) {
      throw new LakegateError("invalid", `There is no setting ${key}. The nearest is ${meant}.`);
    }
  }

  const matches = (key: string, patterns: readonly RegExp[]) => patterns.some((pattern) => pattern.test(key));
  const refused = unread.filter((key) => matches(key, CHANGES_RESULTS) && !matches(key, ONLY_TUNES));
  if (refused.length > 0) {
    throw new LakegateError(
      "unsupported",
      `Lakegate does not honour these settings, and ignoring them could change what is written. Remove them: ${refused.join(", ")}`,
    );
  }

  const tuning = unread.filter((key) => key.startsWith("hoodie.") && !key.startsWith(VALIDATORS_KEY));
  if (tuning.length > 0) settings.notice(`Ignored settings that only tune Hudi: ${tuning.join(", ")}`);
  const others = unread.filter((key) => !tuning.includes(key));
  if (others.length > 0 && !hasPlugins) {
    settings.notice(`Ignored settings that only a plugin could read: ${others.join(", ")}`);
  }
}

function distance(key: string, candidate: string): number {
  return leven(key.toLowerCase(), candidate);
}

/** A check that silently never runs is the worst outcome, so anything like a validator's key must be a real one. */
function claimsToValidate(key: string, hasPlugins: boolean): boolean {
  if (key.startsWith("lakegate.")) return true;
  // A plugin may keep its own settings under Hudi's prefix.
  if (hasPlugins && key.startsWith(`${VALIDATORS_KEY}.`)) return /sql|quer|equal|single/i.test(key);
  return /pre.?commit.?valid|valid.*sql.quer|^hoodie\.(pre.?commit|validators?\b)/i.test(key);
}

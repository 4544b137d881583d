/** How protocol versions and named table features stand for each other. */

import type { Protocol } from "./actions.ts";

/** The writer feature that makes other engines refuse to change a table. */
export const GUARD_FEATURE = "lakegate";

/** From these versions on, features are listed by name. */
export const LISTING_READER = 3;
export const LISTING_WRITER = 7;

/** The writer version that brought each of the features that are older than the lists. */
const LEGACY_FEATURES: ReadonlyMap<string, number> = new Map([
  ["appendOnly", 2],
  ["invariants", 2],
  ["checkConstraints", 3],
  ["changeDataFeed", 4],
  ["generatedColumns", 4],
  ["columnMapping", 5],
  ["identityColumns", 6],
]);

/** Of the features that we turn on, those that only a reader with a list can be told about. */
const LISTED_READER_FEATURES: ReadonlySet<string> = new Set(["deletionVectors", "timestampNtz"]);

export function readerFeatures({ minReaderVersion, readerFeatures: listed }: Protocol): readonly string[] {
  if (minReaderVersion >= LISTING_READER) return listed ?? [];
  return minReaderVersion === 2 ? ["columnMapping"] : [];
}

export function writerFeatures({ minWriterVersion, writerFeatures: listed }: Protocol): readonly string[] {
  if (minWriterVersion >= LISTING_WRITER) return listed ?? [];
  return [...LEGACY_FEATURES].filter(([, since]) => since <= minWriterVersion).map(([feature]) => feature);
}

/** Whether the protocol allows a feature. A property or the schema says whether it is in use. */
export function supports(protocol: Protocol, feature: string): boolean {
  return readerFeatures(protocol).includes(feature) || writerFeatures(protocol).includes(feature);
}

/** The lowest protocol that allows these features, and all that `current` does. `current` itself if that is enough. */
export function protocolWith(current: Protocol | undefined, needed: readonly string[]): Protocol {
  if (current && needed.every((feature) => supports(current, feature))) return current;
  const forReaders = needed.filter((feature) => feature === "columnMapping" || LISTED_READER_FEATURES.has(feature));
  const minReaderVersion = Math.max(
    current?.minReaderVersion ?? 1,
    ...forReaders.map((feature) => (LISTED_READER_FEATURES.has(feature) ? LISTING_READER : 2)),
  );
  const minWriterVersion = Math.max(
    current?.minWriterVersion ?? 2,
    ...needed.map((feature) => LEGACY_FEATURES.get(feature) ?? LISTING_WRITER),
  );
  return {
    minReaderVersion,
    minWriterVersion,
    ...(minReaderVersion >= LISTING_READER && {
      readerFeatures: union(current && readerFeatures(current), forReaders),
    }),
    ...(minWriterVersion >= LISTING_WRITER && { writerFeatures: union(current && writerFeatures(current), needed) }),
  };
}

/** The protocol less our guard, back at a numbered version if the guard was all that needed a list. */
export function protocolWithoutGuard(current: Protocol): Protocol {
  if (!supports(current, GUARD_FEATURE)) return current;
  const rest = writerFeatures(current).filter((feature) => feature !== GUARD_FEATURE);
  const legacy = current.minReaderVersion < LISTING_READER && rest.every((feature) => LEGACY_FEATURES.has(feature));
  return legacy ? protocolWith(undefined, rest) : { ...current, writerFeatures: rest };
}

function union(left: readonly string[] | undefined, right: readonly string[]): string[] {
  return [...new Set([...(left ?? []), ...right])];
}

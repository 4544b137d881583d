/** Baselines that are rows, not stored profiles: the table at some version, or a view. */

import { LRUCache } from "lru-cache";
import { scanTable } from "../dataset/delta-scan.ts";
import type { Snapshot } from "../delta/snapshot.ts";
import type { Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { Baseline } from "../plugin/index.ts";
import { type Field, findField, type Schema, sameName } from "../schema/types.ts";
import type { Store } from "../store/store.ts";
import type { Trailing } from "./history.ts";
import { type Measuring, measure } from "./measure.ts";
import { familyOf, identityOf, type Profile } from "./profile.ts";

export type FixedBaseline = Exclude<Baseline, Trailing>;

export interface BaselineSources {
  readonly store: Store;
  readonly views: Readonly<Record<string, Relation>>;
  /** Two calls with the same purge behind them give the same rows for the same version. */
  readonly purgedAt: number | undefined;
  findVersion(choice: Exclude<FixedBaseline, { view: string }>): Promise<{ readonly snapshot: Snapshot }>;
}

const versionProfiles = new WeakMap<Store, LRUCache<string, Profile>>();

export async function profileOfBaseline(
  measuring: Measuring,
  baseline: FixedBaseline,
  { store, views, purgedAt, findVersion }: BaselineSources,
): Promise<Profile> {
  if ("view" in baseline) {
    const [, rows] = Object.entries(views).find(([name]) => sameName(name, baseline.view)) as [string, Relation];
    return measureAs(measuring, rows, ({ name }) => findField(rows.schema, name));
  }
  const { snapshot } = await findVersion(baseline);
  const { columns, sliceBy, sensitive, exact } = measuring;
  const cache = versionProfiles.get(store) ?? new LRUCache<string, Profile>({ max: 8 });
  versionProfiles.set(store, cache);
  const key = JSON.stringify([snapshot.metadata.id, snapshot.version, purgedAt, columns, sliceBy, sensitive, exact]);
  const twinOf = (column: Field): Field | undefined =>
    snapshot.schema.find((old) => identityOf(old) === identityOf(column));
  const profile = cache.get(key) ?? (await measureAs(measuring, scanTable(store, snapshot), twinOf));
  if (!exact) cache.set(key, profile);
  return profile;
}

/** Profiles other rows as if their columns were the table's. */
async function measureAs(
  measuring: Measuring,
  rows: Relation,
  twinOf: (column: Field) => Field | undefined,
): Promise<Profile> {
  const twins = new Map<string, { readonly own: Field; readonly twin: Field }>();
  for (const own of measuring.columns) {
    const twin = twinOf(own);
    if (twin && familyOf(twin.type) !== familyOf(own.type)) {
      throw new LakegateError(
        "invalid",
        `The column ${own.name} is ${twin.type.kind} in the baseline and ${own.type.kind} in the table. Cast it, or leave it out of \`columns\`.`,
      );
    }
    if (twin) twins.set(twin.name, { own, twin });
  }
  if (twins.size === 0)
    throw new LakegateError("invalid", "The baseline has none of the columns to compare. Choose another.");
  const columns: Schema = [...twins.values()].map(({ twin }) => twin);
  const sensitive = measuring.sensitive.flatMap((column) => twinOf(column) ?? []);
  const { slices } = await measure({ ...measuring, columns, sensitive, aggregates: [] }, rows);
  return {
    slices: slices.map((slice) => ({
      ...slice,
      columns: slice.columns.map((column) => {
        const own = twins.get(column.name)?.own as Field;
        return { ...column, id: identityOf(own), name: own.name };
      }),
    })),
  };
}

/** Other data that checks read. A writer is given it, since a stored location would let a table send us anywhere. */

import { relationOf } from "../dataset/dataset.ts";
import type { Session } from "../engine/duckdb/session.ts";
import type { Relation } from "../engine/relation.ts";
import { LakegateError } from "../errors.ts";
import type { Check, Dataset } from "../plugin/index.ts";
import { sameName } from "../schema/types.ts";
import { TABLE_NAME } from "../sql/index.ts";
import { viewsNamedBy } from "../validation/plan.ts";

/** Each is opened anew for every write, so that a table is read at its newest version. */
export type ViewSources = Readonly<Record<string, (signal: AbortSignal | undefined) => Promise<Dataset>>>;

const namesByCheck = new WeakMap<Check, readonly string[]>();

/** The views that the checks name, and no others. */
export async function openViews(
  session: Session,
  sources: ViewSources,
  checks: readonly Check[],
): Promise<Record<string, Relation>> {
  const views = new Map<string, Relation>();
  for (const check of checks) {
    for (const wanted of namesIn(check)) {
      const [name, open] = Object.entries(sources).find(([given]) => sameName(given, wanted)) ?? [];
      if (name === undefined || !open) {
        throw new LakegateError(
          "invalid",
          `The check "${check.name}" reads "${wanted}", which this writer was not given. ` +
            `Name its location in \`views\` (--view ${wanted}=<location>) or, if it means this table, write ${TABLE_NAME}.`,
        );
      }
      if (!views.has(name)) views.set(name, await relationOf(await open(session.signal), session));
    }
  }
  return Object.fromEntries(views);
}

function namesIn(check: Check): readonly string[] {
  try {
    const names = namesByCheck.get(check) ?? viewsNamedBy(check);
    namesByCheck.set(check, names);
    return names;
  } catch (error) {
    // The planner reports a check that does not parse.
    if (error instanceof LakegateError) return [];
    throw error;
  }
}

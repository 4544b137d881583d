/** What a commit that brings no batch does to the table's profiles. */

import { sensitiveColumns } from "../contract/columns.ts";
import type { Contract } from "../contract/contract.ts";
import type { StagedProfiles } from "../monitor/history.ts";
import { assertKeepsSecrets } from "../monitor/plan.ts";
import { countsOf, type Profile } from "../monitor/profile.ts";
import type { Check } from "../plugin/index.ts";
import { assertRunnable, planChecks } from "../validation/plan.ts";
import type { Proposal, Turn } from "./revision.ts";

/** Undefined if they stay as the proposal has them. Throws if the proposal would leave a monitor unable to run. */
export async function reviseProfiles(
  { store, instant, head, session }: Turn,
  { contract, shape: { schema }, state, force }: Proposal,
): Promise<StagedProfiles | undefined> {
  const monitors = monitorsOf(contract);
  const files = { ...head.state, ...state }.profiles ?? [];
  if (monitors.length === 0 && files.length === 0) return undefined;
  const sensitive = sensitiveColumns(contract.sensitive, schema);
  if (!force) {
    const plan = planChecks(monitors, schema);
    assertRunnable(plan);
    for (const monitor of plan.monitors) assertKeepsSecrets(monitor, sensitive);
  }
  if (monitors.length === 0 && monitorsOf(head.contract).length > 0) return { files: [], uploads: [] };

  const purges = instant.operation === "purge";
  const known = instant.operation === "restore" ? [] : (head.contract?.sensitive ?? []);
  if (!purges && contract.sensitive.every((name) => known.includes(name))) return undefined;
  const { History } = await import("../monitor/history.ts");
  // Reading already hides sensitive columns. An aggregate does not say which columns it read.
  return new History(store, files, { schema, sensitive }, session.signal).rewritten(
    instant,
    purges ? onlyCounts : ({ slices }) => ({ slices }),
  );
}

function monitorsOf(contract: Contract | undefined): Check[] {
  return contract?.checks.filter(({ kind }) => kind === "monitor") ?? [];
}

/** A row cannot be taken out of a profile, and any figure but a count may be, or give away, one of its values. */
function onlyCounts({ slices }: Profile): Profile {
  return { slices: slices.slice(0, 1).map((slice) => ({ ...slice, columns: slice.columns.map(countsOf) })) };
}

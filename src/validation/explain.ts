/** How each check will run, and why, in words. */

import type { CheckResult, MonitorCheck, Schema } from "../plugin/index.ts";
import type { Measure } from "./metrics/measure.ts";
import { canReveal, MOST_GROUPS } from "./metrics/measure.ts";
import { type Metrics, uniquenessKey } from "./metrics/measure-table.ts";
import type { Plan, PlannedQuery } from "./plan.ts";

export interface Explanation {
  readonly name: string;
  /** What the next write's report is expected to say. Null for a check that cannot run. */
  readonly evaluation: CheckResult["evaluation"] | null;
  readonly reason: string;
}

/** `stored` is what the last commit left. `isIndexed` says whether repeats in some columns can be found by an index. */
export function explainPlan(
  plan: Plan,
  stored: Metrics,
  isIndexed: (columns: readonly string[]) => boolean,
  sensitive: Schema,
): Explanation[] {
  const all: Explanation[] = [
    ...plan.rows.map(
      ({ name }): Explanation => ({
        name,
        evaluation: "batch",
        reason: "It judges each incoming row, in one pass with the other row checks.",
      }),
    ),
    ...plan.queries.map((check) => ({ name: check.name, ...explainQuery(check, stored, isIndexed, sensitive) })),
    ...plan.monitors.map((check) => ({ name: check.name, ...explainMonitor(check) })),
    ...plan.code.map(
      ({ name }): Explanation => ({
        name,
        evaluation: "scan",
        reason: "It is a custom validator, which reads only what it asks for.",
      }),
    ),
    ...plan.broken.map(({ name, error }) => ({ name, evaluation: null, reason: `It cannot run: ${error.message}` })),
  ];
  return all.sort((a, b) => plan.names.indexOf(a.name) - plan.names.indexOf(b.name));
}

function explainMonitor({ test }: MonitorCheck): Omit<Explanation, "name"> {
  if (!test) return { evaluation: "batch", reason: "It profiles the rows that the write stores." };
  if (test.kind === "anomaly" || "commits" in test.against || "within" in test.against) {
    return { evaluation: "incremental", reason: "It compares the write's profile with stored ones." };
  }
  const often = "view" in test.against ? "for every write" : "once for each writer";
  return { evaluation: "scan", reason: `It reads the rows of its baseline, ${often}.` };
}

function explainQuery(
  { scope, decomposed, whileUnique, expect }: PlannedQuery,
  stored: Metrics,
  isIndexed: (columns: readonly string[]) => boolean,
  sensitive: Schema,
): Omit<Explanation, "name"> {
  const scan = (reason: string): Omit<Explanation, "name"> => ({ evaluation: "scan", reason });
  if (scope === "partitions") return scan("It reads the partitions that the write affects.");
  if (scope !== "table") return { evaluation: "batch", reason: "It reads only the write's own rows." };

  const repeated = whileUnique?.unique.find((columns) => stored[uniquenessKey(columns)] === false);
  const unindexed = whileUnique?.unique.find((columns) => !isIndexed(columns));
  if (repeated) return scan(`The table has repeated values of ${repeated.join(", ")}, so an index cannot answer it.`);
  if (unindexed)
    return scan(`There is no index on ${unindexed.join(", ")}. Store the check in the contract to get one.`);
  const measures = (whileUnique ?? decomposed)?.measures;
  if (!measures) {
    const reuse =
      expect.kind === "unchanged" || expect.kind === "changed" ? " The last commit's answer serves as its before." : "";
    return scan(`It needs the rows themselves, not only counts, sums, extremes or deviations of them.${reuse}`);
  }
  const opaque = measures.find(({ kind }) => kind === "opaque")?.value;
  if (opaque?.kind === "aggregate") {
    const name = opaque.distinct ? `${opaque.name}(distinct)` : opaque.name;
    return scan(`${name} cannot be worked out from a change. It shares one scan with checks like it.`);
  }
  if (measures.some((measure) => canReveal(measure, sensitive) && !(whileUnique && measure.key in stored)))
    return scan("Its states would hold values of a sensitive column, so they are not stored.");
  if (measures.some(({ key }) => stored[key] === null))
    return scan(`It has more than ${MOST_GROUPS} groups, or long ones.`);
  return { evaluation: "incremental", reason: incrementalReason(measures, whileUnique?.unique ?? []) };
}

function incrementalReason(measures: readonly Measure[], unique: Plan["unique"]): string {
  const sentences = [
    measures.length > 0
      ? "It is answered from the last commit's states and the rows that change."
      : "It does not read the rows.",
    ...unique.map((columns) => `Repeats of ${columns.join(", ")} are found through an index.`),
  ];
  if (measures.some(({ kind }) => kind === "min" || kind === "max")) {
    sentences.push("A write that removes the least or greatest value causes a scan.");
  }
  return sentences.join(" ");
}

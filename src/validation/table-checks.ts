import type { CheckResult, JsonValue, PreCommitValidator } from "../plugin/index.ts";
import { answerQueries } from "./answers.ts";
import { runCodeCheck } from "./code-checks.ts";
import type { Metrics } from "./metrics/measure-table.ts";
import type { Plan } from "./plan.ts";
import { runQueryCheck } from "./query-checks.ts";
import { couldNotRun } from "./results.ts";
import type { Judging, Transition } from "./subject.ts";

/** Runs every check that judges the table, however many fail. `stored` describes `transition.before`. */
export async function runTableChecks(
  judging: Judging,
  plan: Plan,
  transition: Transition,
  stored: Metrics,
): Promise<{ results: CheckResult[]; metrics: Metrics }> {
  const { answers, metrics: measured } = await answerQueries(judging, plan.queries, transition, stored);
  const metrics = { ...measured };
  const memory = { stored, remember: (key: string, value: JsonValue) => Object.assign(metrics, { [key]: value }) };
  const results: CheckResult[] = [];
  const run = async (check: () => Promise<CheckResult>): Promise<void> => {
    const started = performance.now();
    const result = await check();
    judging.trace?.judged([result], started);
    results.push(result);
  };
  for (const answer of answers) await run(() => runQueryCheck(judging, answer, transition, memory));
  for (const { name } of plan.code) {
    await run(() => runCodeCheck(judging, judging.code.get(name) as PreCommitValidator, transition));
  }
  results.push(...plan.broken.map(({ name, error }) => couldNotRun(name, "scan", error)));
  return { results, metrics };
}

/** Results in the order in which their checks were given, after any that are not the plan's. */
export function inPlanOrder(plan: Plan, results: readonly CheckResult[]): CheckResult[] {
  const order = new Map(plan.names.map((name, index) => [name, index]));
  return results.toSorted((a, b) => (order.get(a.name) ?? -1) - (order.get(b.name) ?? -1));
}

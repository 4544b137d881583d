/** Runs a custom validator on lazy datasets, under its time limit. */

import { datasetOf } from "../dataset/dataset.ts";
import { LakegateError, messageOf } from "../errors.ts";
import type { CheckResult, Dataset, PreCommitValidator } from "../plugin/index.ts";
import { couldNotRun, resultOf } from "./results.ts";
import type { Judging, Rows, Transition } from "./subject.ts";

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
/** Node fires a timer set for longer than this at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function runCodeCheck(
  { session, instant, settings }: Judging,
  validator: PreCommitValidator,
  transition: Transition,
): Promise<CheckResult> {
  const { name, timeoutMs = DEFAULT_TIMEOUT_MS } = validator;
  const ended = new AbortController();
  const { signal } = ended;
  const tooSlow = new Error(`it passed its time limit of ${timeoutMs} ms. Speed it up, or raise its timeoutMs.`);
  const timer = setTimeout(() => ended.abort(tooSlow), Math.min(timeoutMs, LONGEST_TIMER_MS));
  const cancel = (): void => ended.abort(session.signal?.reason);
  session.signal?.addEventListener("abort", cancel);

  const dataset = ({ relation, count }: Rows): Dataset => datasetOf(relation, { count, signal, restricted: true });
  const { inserted, updated, deleted } = transition.byKey();
  const context = {
    operation: transition.operation,
    inserted: dataset(inserted),
    updated: dataset(updated),
    deleted: dataset(deleted),
    instant,
    settings,
    signal,
  };
  const { before, after, partitionsAffected } = transition;
  const started = performance.now();
  try {
    session.signal?.throwIfAborted();
    const aborted = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    const run = async (): Promise<unknown> =>
      validator.validateRecordsBeforeAndAfter(dataset(before), dataset(after), new Set(partitionsAffected), context);
    const returned = await Promise.race([aborted, run()]);
    // Code that never yields keeps the timer from firing.
    if (performance.now() - started > timeoutMs) throw tooSlow;
    // Whoever returns false means to reject, and must not be let through for not having thrown.
    return resultOf(name, { evaluation: "scan", ...(returned === false && { message: "returned false" }) });
  } catch (error) {
    session.signal?.throwIfAborted();
    if (error === tooSlow || signal.aborted) return couldNotRun(name, "scan", tooSlow);
    if (error instanceof LakegateError) return couldNotRun(name, "scan", error);
    return resultOf(name, { evaluation: "scan", message: messageOf(error) });
  } finally {
    clearTimeout(timer);
    session.signal?.removeEventListener("abort", cancel);
  }
}

/** Changing a table's contract: a commit like any other, in which the added checks judge the stored rows. */

import { isDeepStrictEqual } from "node:util";
import { collectValidators, type Validators } from "../contract/checks.ts";
import { sensitiveColumns } from "../contract/columns.ts";
import { CONTRACT_PROPERTY, type Contract, encodeContract } from "../contract/contract.ts";
import { changeTable, shapeActions } from "../delta/metadata.ts";
import { assertWritable, isGuarded } from "../delta/protocol.ts";
import { withSession } from "../engine/duckdb/session.ts";
import { LakegateError } from "../errors.ts";
import { blocksWrite, type Report, ValidationFailedError } from "../plugin/index.ts";
import { contend } from "../timeline/contention.ts";
import { type Draft, writeDraft } from "../timeline/draft.ts";
import { Instant } from "../timeline/instant.ts";
import { inTurn } from "../timeline/queue.ts";
import type { Head } from "../timeline/timeline.ts";
import { assertRunnable, planChecks } from "../validation/plan.ts";
import { checkStandingRows, judgesState } from "../validation/standing-rows.ts";
import { fileRows } from "../write/file-rows.ts";
import { NO_ROWS, withoutSamples } from "../write/write.ts";
import type { Writer } from "../write/writer.ts";
import { assertContractChange } from "./option-checks.ts";
import type { ContractChange } from "./options.ts";

export async function setContract(writer: Writer, change: ContractChange): Promise<Report> {
  assertContractChange(change);
  const { timeline } = writer;
  const { signal } = change;
  const given = collectValidators(change.validators);
  const instant = new Instant(timeline, "contract");
  try {
    return await inTurn(writer.queue, signal, () =>
      contend(timeline, instant, signal, (head) => tryOn(head, writer, instant, change, given)),
    );
  } finally {
    await instant.end();
  }
}

async function tryOn(
  head: Head,
  writer: Writer,
  instant: Instant,
  change: ContractChange,
  given: Validators,
): Promise<Report | undefined> {
  const { timeline } = writer;
  const { snapshot } = head;
  const terms = await writer.termsAt(head, change.signal);
  const contract = amend(terms.contract, change, given);
  const version = snapshot?.version ?? null;
  const passed: Report = {
    outcome: "passed",
    version,
    instant: instant.id,
    operation: "contract",
    rows: NO_ROWS,
    checks: [],
  };
  const follow = (): void =>
    writer.followContract(new Set(terms.contract.checks.concat(given.checks).map(({ name }) => name)), given.code);

  if (!snapshot) {
    if (writer.dryRun) return passed;
    const draft = terms.draft as Draft;
    await writeDraft(timeline.store, { ...draft, contract, guarded: change.guarded ?? draft.guarded }, change.signal);
    // A first write that read the old draft may have landed meanwhile.
    if ((await timeline.head(change.signal)).snapshot) return undefined;
    follow();
    return passed;
  }

  assertWritable(snapshot);
  sensitiveColumns(contract.sensitive, snapshot.schema);
  const added = contract.checks.filter((check) => !head.contract?.checks.some((old) => isDeepStrictEqual(old, check)));
  assertRunnable(planChecks(added, snapshot.schema));
  const { results, metrics } = await withSession(change.signal, (session) => {
    const judging = writer.judging(session, contract, snapshot.schema, instant.id);
    const plan = planChecks(change.fromNowOn ? [] : added.filter(judgesState), snapshot.schema);
    const code = new Map([...judging.code, ...given.code]);
    return checkStandingRows({ ...judging, code }, plan, fileRows(timeline.store, snapshot));
  });
  if (results.some(blocksWrite)) {
    const rejected: Report = { ...passed, outcome: "rejected", checks: results };
    if (!writer.dryRun) await instant.reject(rejected);
    throw new ValidationFailedError(rejected);
  }
  if (writer.dryRun) return { ...passed, checks: results };

  const guarded = change.guarded ?? isGuarded(snapshot);
  let report: Report = { ...passed, checks: results };
  if (!isDeepStrictEqual(contract, head.contract) || guarded !== isGuarded(snapshot)) {
    const shape = changeTable(snapshot, { configuration: { [CONTRACT_PROPERTY]: encodeContract(contract) }, guarded });
    report = { ...report, outcome: "committed", version: snapshot.version + 1 };
    const record = {
      ...instant.record(),
      report: withoutSamples(report),
      ...(change.fromNowOn && { forced: true as const }),
      state: { ...head.state, metrics: { ...head.state.metrics, ...metrics } },
    };
    if (!(await timeline.publish(head, record, shapeActions(snapshot, shape)))) return undefined;
  }
  follow();
  return report;
}

function amend(contract: Contract, { remove = [], replace, sensitive }: ContractChange, given: Validators): Contract {
  const checks = new Map(contract.checks.map((check) => [check.name, check]));
  for (const name of remove) {
    if (!checks.delete(name)) {
      throw new LakegateError(
        "invalid",
        `The table has no check named "${name}". \`lakegate contract show\` lists them.`,
      );
    }
  }
  if (replace) checks.clear();
  for (const check of given.checks) checks.set(check.name, check);
  return { ...contract, sensitive: sensitive ?? contract.sensitive, checks: [...checks.values()] };
}

/** The report of a project: every result that its checkpoints have stored. */

import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { LakegateError } from "../errors.ts";
import type { SuiteResult } from "../expectations/result.ts";
import { discloser } from "./disclosure.ts";
import { writeSite } from "./folder.ts";
import type { CheckFacts } from "./model.ts";
import { buildSite, type SourceAttempt } from "./site.ts";
import { checksOfSuite } from "./suite-results.ts";

interface RunMeta {
  readonly run_id?: { readonly run_time?: string };
  readonly active_batch_definition?: { readonly data_asset_name?: string };
}

/** `fresh` are the results of a run that may not have been stored. Resolves to the first page's path. */
export async function writeDataDocs(
  project: string,
  fresh: ReadonlyMap<string, SuiteResult>,
  samples: boolean,
): Promise<string> {
  const all = new Map([...(await storedResults(join(project, "uncommitted", "validations"))), ...fresh]);
  const timeOf = ({ meta }: SuiteResult): string => new Date((meta as RunMeta).run_id?.run_time ?? 0).toISOString();
  const oldestFirst = [...all].sort(([, a], [, b]) => timeOf(a).localeCompare(timeOf(b)));
  const suites = new Map<string, CheckFacts[]>();
  const standing = new Map<string, number>();
  const attempts = oldestFirst.map(([id, run], place): SourceAttempt => {
    const checks = checksOfSuite(run);
    const asset = (run.meta as RunMeta).active_batch_definition?.data_asset_name;
    const operation = asset ? `${run.suite_name} on ${asset}` : run.suite_name;
    suites.set(
      run.suite_name,
      checks.map(({ facts }) => facts),
    );
    standing.set(operation, place);
    const outcome = run.success ? "passed" : "failed";
    return { id, time: timeOf(run), outcome, operation, version: null, results: checks.map(({ result }) => result) };
  });
  const files = await buildSite({
    subject: "project",
    name: basename(project),
    facts: [],
    samples,
    attempts,
    standing: [...standing.values()],
    checks: [...suites.values()].flat(),
    columns: [],
    // A suite's result was masked when it was made.
    disclose: discloser({ schema: undefined, sensitive: [], checks: [], samples }),
  });
  return writeSite(join(project, "uncommitted", "data_docs", "local_site"), files);
}

async function storedResults(folder: string): Promise<Map<string, SuiteResult>> {
  const results = new Map<string, SuiteResult>();
  for (const name of existsSync(folder) ? await readdir(folder, { recursive: true }) : []) {
    if (!name.endsWith(".json")) continue;
    const path = join(folder, name);
    try {
      const result = JSON.parse(await readFile(path, "utf8"));
      // GX 0.18 may have left results of its own form here.
      if (typeof result.suite_name === "string") results.set(name.slice(0, -5).replaceAll(sep, "/"), result);
    } catch (cause) {
      throw new LakegateError("corrupt", `Cannot read the stored result ${path}. Delete it.`, { cause });
    }
  }
  return results;
}

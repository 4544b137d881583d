/** The flags that write a verdict to files for a CI system. */

import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import { LakegateError, messageOf } from "../errors.ts";
import type { SuiteResult } from "../expectations.ts";
import type { CheckResult } from "../plugin/index.ts";
import { formatJunit, formatMarkdown } from "./render/ci.ts";
import type { SuiteFlags } from "./suite-flags.ts";

export interface CiFlags extends Pick<SuiteFlags, "blockFrom"> {
  readonly junit?: string;
  readonly markdown?: string;
}

export function addCiFlags(command: Command): void {
  command
    .optionsGroup(command.name() === "write" ? "For CI, with --dry-run:" : "For CI:")
    .option("--junit <file>", "also write the results as JUnit XML")
    .option("--markdown <file>", "also write a summary in Markdown");
}

export function wantsCiFiles({ junit, markdown }: CiFlags): boolean {
  return junit !== undefined || markdown !== undefined;
}

export async function writeCiFiles(
  flags: CiFlags,
  subject: string,
  others: readonly CheckResult[],
  suite?: SuiteResult,
): Promise<void> {
  if (!wantsCiFiles(flags)) return;
  const ofSuite = suite ? (await import("../html/suite-results.ts")).checksOfSuite(suite, flags.blockFrom) : [];
  const checks = [...ofSuite.map(({ result }) => result), ...others];
  for (const [path, format] of [
    [flags.junit, formatJunit],
    [flags.markdown, formatMarkdown],
  ] as const) {
    if (path === undefined) continue;
    try {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, format(subject, checks));
    } catch (cause) {
      throw new LakegateError("system", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
    }
  }
}

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Project } from "../../src/expectations.ts";
import { tempFolder } from "../support/environment.ts";

/** Writes each file, objects as JSON, making its folders. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return folder;
}

export const projectOf = (files) => Project.open(writeFiles(tempFolder(), files));

export const suiteOf = (...expectations) => ({
  expectations: expectations.map(([type, kwargs]) => ({ expectation_type: `expect_${type}`, kwargs })),
});

/** A CSV file of the numbers from 1 to `count`. */
export const numbers = (count) => `n\n${Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("")}`;

export const resultsOf = (outcome) => Object.values(outcome.run_results).map((run) => run.validation_result);

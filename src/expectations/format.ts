/** Results as a few lines for people. */

import { compileExpectation } from "../../validators/expectations/compile.ts";
import { show } from "../../validators/expectations/literals.ts";
import type { Severity } from "../../validators/expectations/model.ts";
import { blocks, type ExpectationResult, type SuiteResult } from "./result.ts";

const LONGEST_LINE = 300;

export function formatResult(result: ExpectationResult | SuiteResult, blockFrom?: Severity): string {
  if (!("results" in result)) return linesOf(result, blockFrom).map(safe).join("\n");
  const { successful_expectations: passed, evaluated_expectations: all } = result.statistics;
  return [
    ...result.results.map((one) => formatResult(one, blockFrom)),
    "",
    safe(`${result.suite_name}: ${passed} of ${all} expectations passed.`),
  ].join("\n");
}

function linesOf(outcome: ExpectationResult, blockFrom: Severity | undefined): string[] {
  const { success, expectation_config: config, result, exception_info: error } = outcome;
  if (error.raised_exception) return [`error   ${config.type}`, `        ${error.exception_message}`];
  const { observed_value: observed, unexpected_count: count, element_count: rows, missing_count: missing = 0 } = result;
  const lists = { unexpected: result.partial_unexpected_list, missing: result.partial_missing_list };
  const details = [
    ...(rows === undefined || count === 0 ? [] : [`${count} of ${Number(rows) - Number(missing)} rows are unexpected`]),
    ...(observed === undefined ? [] : [`observed: ${observed === null ? "no values" : shown(observed)}`]),
    ...Object.entries(lists).flatMap(([label, list]) =>
      Array.isArray(list) && list.length > 0 ? `${label}: ${shown(list)}` : [],
    ),
  ];
  const status = success ? "passed" : blocks(outcome, blockFrom) ? "failed" : "warned";
  return [`${status}  ${sentenceOf(outcome)}`, ...details.map((line) => `        ${line}`)];
}

export function sentenceOf({ expectation_config: config }: ExpectationResult): string {
  try {
    return compileExpectation(config, config.kwargs).sentence;
  } catch {
    // A stored result may be of an expectation that this process has not registered.
    return config.type;
  }
}

function shown(value: unknown): string {
  const isFlat = [value].flat(2).every((item) => typeof item !== "object" || item === null);
  return isFlat ? show(value) : JSON.stringify(value);
}

/** Values come from the data, and must not drive the terminal. */
function safe(line: string): string {
  const cut = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}…` : line;
  return cut.replace(
    /[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

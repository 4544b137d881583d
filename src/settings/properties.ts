/** Java properties. Every text is valid in that format, so the slips that would bend or drop a check are refused. */

import type { PropertyNode } from "properties-file/parser";
import { LakegateError } from "../errors.ts";
import { findOutsideLiterals } from "../sql/index.ts";
import { isQueryKey } from "./validator-keys.ts";

export async function parseProperties(text: string, path: string): Promise<[string, string][]> {
  const { Properties } = await import("properties-file/parser");
  let nodes: PropertyNode[];
  try {
    nodes = new Properties(text).getProperties();
  } catch {
    // The only way to fail. The parser's own message quotes the value, which may be a secret.
    throw new LakegateError("invalid", `${path} has a \\u with no four hex digits after it. Double the backslash.`);
  }
  return nodes.map((node) => {
    const slip = findSlip(node);
    if (slip) throw new LakegateError("invalid", `${path}, line ${node.startingLineNumber}: ${slip}`);
    return [node.key, node.value];
  });
}

function findSlip({ key, value, escapedValue, separatorChar, rawLines }: PropertyNode): string | undefined {
  // spark-defaults.conf and hudi-defaults.conf part a dotted key from its value with spaces alone.
  const hasValue = separatorChar !== undefined || (key.includes(".") && value !== "");
  if (!hasValue || !/^[\p{L}\p{N}_.\-/[\]]+$/u.test(key)) {
    return "this is not key=value. If it continues the line above, end that line with a backslash, with nothing after it.";
  }
  if (rawLines.slice(1).some((line) => /^\s*hoodie\.[\w.]+\s*[=:]/.test(line))) {
    return `a backslash at the end of ${key} joins the next setting to it. Remove the backslash.`;
  }
  if (escapedValue.match(/\\./g)?.some((sequence) => !/\\[\\tnrfu:=#!'" ]/.test(sequence))) {
    const advice = isQueryKey(key) ? "A regular expression in SQL needs four, as in '\\\\\\\\d'." : "Double it.";
    return `${key} has a single backslash, which the properties format drops. ${advice}`;
  }
  if (isQueryKey(key) && commentHidesLines(rawLines)) {
    return `continued lines are joined into one, so a -- comment in ${key} hides all that follows. Use /* */.`;
  }
  return undefined;
}

/** True if some line would start outside a comment had the line breaks been kept, and does not now. */
function commentHidesLines(rawLines: readonly string[]): boolean {
  const lines = rawLines.map((line) => line.replace(/\\(.?)/g, (_, escaped) => (escaped === "n" ? "\n" : escaped)));
  const visibleStarts = (lineBreak: string) => findOutsideLiterals(lines.join(`${lineBreak}\0`), "\0").length;
  return visibleStarts("\n") > visibleStarts("");
}

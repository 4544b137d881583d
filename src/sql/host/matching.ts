/** Java's regex operations, on JavaScript's engine. It backtracks, so whoever calls these sets a time limit. */

import { invalid } from "../errors.ts";
import { assertPortableMatches, parseRegex } from "../regex/parse.ts";
import { toJavaScript } from "../regex/print.ts";
import { parseReplacement } from "../regex/replacement.ts";
import type { Regex } from "../regex/tree.ts";
import { remembered } from "./remembered.ts";

const compiled = remembered((pattern): { regex: Regex; engine: RegExp } => {
  const regex = parseRegex(pattern);
  return { regex, engine: new RegExp(toJavaScript(regex), "gu") };
});

function matches(text: string, pattern: string, groupsUsed: readonly number[] = []): RegExpExecArray[] {
  const { regex, engine } = compiled(pattern);
  if (groupsUsed.some((group) => group < 0 || group > regex.groups))
    throw invalid("A regex has no group of the number asked for.");
  assertPortableMatches(regex, groupsUsed);
  const found: RegExpExecArray[] = [];
  let subject = text;
  engine.lastIndex = 0;
  for (let match = engine.exec(subject); match; match = engine.exec(subject)) {
    found.push(match);
    if (match[0] !== "") continue;
    // After an empty match Java moves on by one UTF-16 unit, even into the middle of a character. So must we, and
    // JavaScript stops there only if the first half is no longer a first half.
    const at = engine.lastIndex++;
    if ((text.codePointAt(at) ?? 0) > 0xffff) subject = `${text.slice(0, at)}\udc00${text.slice(at + 1)}`;
  }
  return found;
}

/** Spark writes half of a character as a question mark. */
function whole(text: string): string {
  return text.replace(/\p{Cs}/gu, "?");
}

function captured(match: RegExpExecArray, group: number): string {
  return (group === 0 ? match[0] : match.groups?.[`g${group}`]) ?? "";
}

/** Where the first match starts, counting characters from 1, or 0. */
export function firstMatch(text: string, pattern: string): number {
  const index = text.search(compiled(pattern).engine);
  return index < 0 ? 0 : [...text.slice(0, index)].length + 1;
}

export function extractAll(text: string, pattern: string, group: number): string[] {
  return matches(text, pattern, [group]).map((match) => whole(captured(match, group)));
}

export function replaceAll(text: string, pattern: string, replacement: string): string {
  const pieces = parseReplacement(replacement, compiled(pattern).regex);
  let [result, end] = ["", 0];
  for (const match of matches(
    text,
    pattern,
    pieces.filter((piece) => typeof piece === "number"),
  )) {
    result +=
      text.slice(end, match.index) +
      pieces.map((piece) => (typeof piece === "number" ? captured(match, piece) : piece)).join("");
    end = match.index + match[0].length;
  }
  return whole(result + text.slice(end));
}

export function split(text: string, pattern: string, limit: number): string[] {
  const parts: string[] = [];
  let end = 0;
  for (const { index, 0: separator } of matches(text, pattern)) {
    if (parts.length === limit - 1) break;
    if (separator === "" && index === 0) continue;
    // The empty pattern is Spark's own case: it gives each whole character, and nothing after the last.
    if (pattern === "" && (index === text.length || (text.codePointAt(index - 1) ?? 0) > 0xffff)) continue;
    parts.push(text.slice(end, index));
    end = index + separator.length;
  }
  return [...parts, text.slice(end)].map(whole);
}

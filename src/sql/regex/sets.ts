/** Java's character classes. */

import { ANY_CHARACTER, type CharacterSet, LAST_CODE_POINT, type Range, type RegexNode, setOf } from "./tree.ts";

/** Ranges from text that holds the first and the last character of each, in rising order. */
function ranges(bounds: string): Range[] {
  return Array.from({ length: bounds.length / 2 }, (_, index) => [
    bounds.charCodeAt(2 * index),
    bounds.charCodeAt(2 * index + 1),
  ]);
}

export const LINE_BREAKS = ranges("\n\n\r\r\x85\x85\u2028\u2029");

const SHORTHANDS = new Map([
  ["d", "09"],
  ["w", "09AZ__az"],
  ["s", "\t\r  "],
  ["h", "\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000"],
  ["v", "\n\r\x85\x85\u2028\u2029"],
]);

const POSIX = new Map(
  Object.entries({
    Lower: "az",
    Upper: "AZ",
    ASCII: "\0\x7f",
    Alpha: "AZaz",
    Digit: "09",
    Alnum: "09AZaz",
    Punct: "!/:@[`{~",
    Graph: "!~",
    Print: " ~",
    Blank: "\t\t  ",
    Cntrl: "\0\x1f\x7f\x7f",
    XDigit: "09AFaf",
    Space: "\t\r  ",
  }),
);

const SCRIPTS =
  "Arabic Armenian Bengali Cyrillic Devanagari Georgian Greek Han Hangul Hebrew Hiragana Katakana Latin Tamil Thai".split(
    " ",
  );
const NAMED = new Map([
  ["Alphabetic", "Alphabetic"],
  ["Letter", "L"],
  ["Digit", "Nd"],
  ["Punctuation", "P"],
  ["Uppercase", "Uppercase"],
  ["Lowercase", "Lowercase"],
  ["White_Space", "White_Space"],
  ...SCRIPTS.map((script) => [script, `Script=${script}`] as const),
]);

function listed(bounds: string, negated: boolean): CharacterSet {
  const given = ranges(bounds);
  if (!negated) return setOf(given);
  const gaps = [...given, [LAST_CODE_POINT + 1]].map(
    ([first = 0], index): Range => [(given[index - 1]?.[1] ?? -1) + 1, first - 1],
  );
  return setOf(gaps.filter(([first, last]) => first <= last));
}

/** `\d`, `\D` and their like. */
export function shorthand(letter: string): CharacterSet | undefined {
  const bounds = SHORTHANDS.get(letter.toLowerCase());
  return bounds === undefined ? undefined : listed(bounds, letter !== letter.toLowerCase());
}

/** `\p{name}`, if it is one that we know. */
export function property(name: string, negated: boolean): CharacterSet | undefined {
  const bounds = POSIX.get(name);
  if (bounds) return listed(bounds, negated);
  const category = /^(?:Is|gc=)?(L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cfo])$/.exec(name)?.[1];
  const known = category ?? NAMED.get(/^(?:Is|sc=|script=)(.*)$/.exec(name)?.[1] ?? "");
  return known ? { ...setOf([]), properties: [`\\${negated ? "P" : "p"}{${known}}`] } : undefined;
}

/** A range, with the other case of its ASCII letters if asked: Java folds no others by default. */
export function rangeSet(first: number, last: number, ignoreCase: boolean): CharacterSet {
  const shifted = (from: number, by: number): Range => [Math.max(first, from) + by, Math.min(last, from + 25) + by];
  return setOf(
    [[first, last] as const, ...(ignoreCase ? [shifted(65, 32), shifted(97, -32)] : [])].filter(
      ([low, high]) => low <= high,
    ),
  );
}

/** One character that passes every test. */
export function intersection(members: readonly RegexNode[], operator: "=" | "!" = "="): RegexNode {
  return {
    kind: "sequence",
    parts: [...members.map((body) => ({ kind: "look", operator, body }) as const), ANY_CHARACTER],
  };
}

export function union(members: readonly RegexNode[]): RegexNode {
  if (!members.every((each): each is CharacterSet => each.kind === "set" && !each.negated)) {
    return intersection([{ kind: "choice", parts: members }]);
  }
  return { ...setOf(members.flatMap((each) => each.ranges)), properties: members.flatMap((each) => each.properties) };
}

export function complement(node: RegexNode): RegexNode {
  return node.kind === "set" ? { ...node, negated: !node.negated } : intersection([node], "!");
}

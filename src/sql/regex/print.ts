/** A parsed regex in the syntax of RE2, and of JavaScript. */

import { type Anchor, childrenOf, type Regex, type RegexNode, someNode } from "./tree.ts";

const RE2_MOST_REPEATS = 1000;
const BREAK = "[\\n\\r\\x85\\u2028\\u2029]";
const NOT_WITHIN_CRLF = "(?!(?<=\\r)\\n)";
// Java 17 counts any letter or digit, and the marks that follow one, as part of a word.
const AFTER_WORD = "(?<=_|[\\p{L}\\p{Nd}]\\p{Mn}*)";
const BEFORE_WORD = "(?=[\\p{L}\\p{Nd}_]|(?<=[\\p{L}\\p{Nd}]\\p{Mn}*)\\p{Mn})";
const BOUNDARY = `${AFTER_WORD}(?!${BEFORE_WORD})|(?!${AFTER_WORD})${BEFORE_WORD}`;

interface Dialect {
  readonly anchors: Partial<Record<Anchor, string>>;
  character(hex: string): string;
  group(number: number): string;
}

const JAVASCRIPT: Dialect = {
  anchors: {
    start: "^",
    end: "$",
    "last line": `(?:${NOT_WITHIN_CRLF}(?=(?:\\r\\n|${BREAK})?$))`,
    "line start": `(?:(?<=^|${BREAK})${NOT_WITHIN_CRLF}(?!$))`,
    "line end": `(?:${NOT_WITHIN_CRLF}(?=${BREAK}|$))`,
    boundary: `(?:${BOUNDARY})`,
    "no boundary": `(?!${BOUNDARY})`,
  },
  character: (hex) => `\\u{${hex}}`,
  group: (number) => `(?<g${number}>`,
};

const RE2: Dialect = {
  anchors: { start: "^", end: "\\z", "last line": "\\z", boundary: "\\b", "no boundary": "\\B" },
  character: (hex) => `\\x{${hex}}`,
  group: () => "(",
};

/** For use with the `u` flag. Group 1 is named `g1`, and so on. */
export function toJavaScript({ root }: Regex): string {
  return print(root, JAVASCRIPT);
}

export interface Re2Form {
  readonly pattern: string;
  /** An RE2 pattern that finds the texts on which `pattern` may not do what Java would. */
  readonly except: string | undefined;
}

/** Undefined if RE2 cannot express the regex. */
export function toRe2({ root }: Regex): Re2Form | undefined {
  if (someNode(root, beyondRe2) || repeats(root) > RE2_MOST_REPEATS) return undefined;
  const has = (...anchors: Anchor[]) => someNode(root, (node) => node.kind === "anchor" && anchors.includes(node.at));
  const except = [
    has("last line") && "[\\n\\r\\x{85}\\x{2028}\\x{2029}]$",
    has("boundary", "no boundary") && "[^\\x00-\\x7f]",
  ];
  return {
    pattern: print(root, RE2).replaceAll("{Script=", "{"),
    except: except.filter(Boolean).join("|") || undefined,
  };
}

function beyondRe2(node: RegexNode): boolean {
  if (node.kind === "anchor") return !RE2.anchors[node.at];
  if (node.kind === "set") return node.properties.some((name) => !/\{(\w\w?|Script=\w+)\}/.test(name));
  return node.kind === "look" || node.kind === "atomic" || node.kind === "reference";
}

/** RE2 writes counted repeats out, and a Unicode property is large even once. */
function repeats(node: RegexNode): number {
  const inner = Math.max(node.kind === "set" && node.properties.length > 0 ? 4 : 1, ...childrenOf(node).map(repeats));
  return node.kind === "repeat" ? inner * Math.max(Number.isFinite(node.most) ? node.most : node.least, 1) : inner;
}

function print(root: RegexNode, dialect: Dialect): string {
  let atomics = 0;
  const character = (code: number) =>
    /\w/.test(String.fromCodePoint(code)) ? String.fromCodePoint(code) : dialect.character(code.toString(16));
  const write = (node: RegexNode): string => {
    switch (node.kind) {
      case "set": {
        const members = node.ranges.map(([first, last]) =>
          first === last ? character(first) : `${character(first)}-${character(last)}`,
        );
        return `[${node.negated ? "^" : ""}${members.join("")}${node.properties.join("")}]`;
      }
      case "sequence":
        return node.parts.map(write).join("");
      case "choice":
        return `(?:${node.parts.map(write).join("|")})`;
      case "group":
        return `${dialect.group(node.number)}${write(node.body)})`;
      case "repeat":
        return `(?:${write(node.body)}){${node.least},${Number.isFinite(node.most) ? node.most : ""}}${node.lazy ? "?" : ""}`;
      case "look":
        return `(?${node.operator}${write(node.body)})`;
      case "atomic": {
        // A lookahead is never entered again, so matching what it captured gives nothing back.
        const name = `a${atomics++}`;
        return `(?=(?<${name}>${write(node.body)}))\\k<${name}>`;
      }
      case "reference":
        return `\\k<g${node.number}>`;
      case "anchor":
        return dialect.anchors[node.at] ?? "";
    }
  };
  return write(root);
}

/** LIKE and the regex functions. RE2 runs whatever it can be trusted with, and JavaScript the rest. */

import { constant } from "../../functions/signature.ts";
import { parseRegex } from "../../regex/parse.ts";
import { toRe2 } from "../../regex/print.ts";
import { parseReplacement } from "../../regex/replacement.ts";
import { canBeEmpty, certainGroups, type Regex, type RegexNode, someNode } from "../../regex/tree.ts";
import { BOOLEAN, INTEGER } from "../../types.ts";
import { as, chosen, type Forms, fill, host, hostList, type Site } from "../template.ts";
import { quoteText } from "../text.ts";

const RE2_LAST_GROUP = 9;

/** A regex for RE2 can stand in a template, because its quotes and dollar signs are written as codes. */
function guarded(except: string | undefined, exact: string, quick: string): string {
  return except ? `CASE WHEN regexp_matches($0, '${except}') THEN ${exact} ELSE ${quick} END` : quick;
}

/** `native` gives the arguments that follow the text and the regex, or nothing if RE2 will not do for this call. */
function matching(
  exact: string,
  name: string,
  native: (regex: Regex, third: ReturnType<typeof constant>) => string[] | undefined,
): (site: Site) => string {
  return ({ node, args }) => {
    const pattern = constant(node.args[1]);
    const regex = typeof pattern === "string" ? parseRegex(pattern) : undefined;
    const [form, rest] = regex ? [toRe2(regex), native(regex, constant(node.args[2]))] : [];
    if (!form || !rest) return fill(exact, ...args);
    return fill(guarded(form.except, exact, `${name}(${["$0", `'${form.pattern}'`, ...rest].join(", ")})`), ...args);
  };
}

const groupOf = (group: ReturnType<typeof constant>) =>
  typeof group === "bigint" && group <= RE2_LAST_GROUP ? [String(group)] : undefined;

function rewriting(regex: Regex, replacement: ReturnType<typeof constant>): string[] | undefined {
  if (typeof replacement !== "string" || canBeEmpty(regex.root) || regex.groups > RE2_LAST_GROUP) return undefined;
  const pieces = parseReplacement(replacement, regex).map((piece) =>
    typeof piece === "number" ? `\\${piece}` : piece.replaceAll("\\", "\\\\"),
  );
  return [quoteText(pieces.join("")).replaceAll("$", "' || chr(36) || '"), "'g'"];
}

const RLIKE_ON_HOST = as(host("rlike", "$0", "$1"), BOOLEAN);
const rlike = matching(RLIKE_ON_HOST, "regexp_matches", () => []);

/** `^(?=a)(?!b)c`, the usual way to demand several things of one text, is as many plain matches. */
function byLookaheads({ node, args }: Site): string | undefined {
  const pattern = constant(node.args[1]);
  const regex = typeof pattern === "string" ? parseRegex(pattern) : undefined;
  const [start, ...parts] = regex?.root.kind === "sequence" ? regex.root.parts : [];
  if (!regex || start?.kind !== "anchor" || start.at !== "start" || parts[0]?.kind !== "look") return undefined;
  const demands: { negated: boolean; parts: RegexNode[] }[] = [];
  for (
    let part: RegexNode = parts[0];
    part.kind === "look" && !part.operator.startsWith("<");
    part = parts[0] ?? start
  ) {
    demands.push({ negated: part.operator === "!", parts: [part.body] });
    parts.shift();
  }
  const tests: string[] = [];
  const exceptions = new Set<string>();
  for (const demand of [...demands, { negated: false, parts }]) {
    const form = toRe2({ ...regex, root: { kind: "sequence", parts: [start, ...demand.parts] } });
    if (!form) return undefined;
    tests.push(`${demand.negated ? "NOT " : ""}regexp_matches($0, '${form.pattern}')`);
    if (form.except) exceptions.add(form.except);
  }
  return fill(guarded([...exceptions].join("|"), RLIKE_ON_HOST, `(${tests.join(" AND ")})`), ...args);
}

export const PATTERNS: Forms = {
  like: chosen(({ node }) => {
    const [pattern, escaper] = [constant(node.args[1]), String(constant(node.args[2]))];
    const onHost = as(host("like", "$0", "$1", "$2"), BOOLEAN);
    if (typeof pattern !== "string") return `CASE WHEN contains($1, $2) THEN ${onHost} ELSE $0 LIKE $1 END`;
    if (!pattern.includes(escaper)) return "($0 LIKE $1)";
    return /[!#-$&-^]/.test(escaper) ? "($0 LIKE $1 ESCAPE $2)" : onHost;
  }),
  rlike: (site) => byLookaheads(site) ?? rlike(site),
  regexp_extract: matching(host("regexp_extract", "$0", "$1", "$2"), "regexp_extract", (_, group) => groupOf(group)),
  regexp_extract_all: matching(
    hostList("regexp_extract_all", "$0", "$1", "$2"),
    "regexp_extract_all",
    ({ root }, group) =>
      canBeEmpty(root) || (group !== 0n && !certainGroups(root).includes(Number(group))) ? undefined : groupOf(group),
  ),
  regexp_replace: matching(host("regexp_replace", "$0", "$1", "$2"), "regexp_replace", rewriting),
  regexp_instr: as(host("regexp_instr", "$0", "$1"), INTEGER),
  // DuckDB starts afresh after each separator, so an anchor would match again there.
  split: matching(hostList("split", "$0", "$1", "$2"), "string_split_regex", ({ root }, limit) =>
    typeof limit === "bigint" && limit <= 0 && !canBeEmpty(root) && !someNode(root, ({ kind }) => kind === "anchor")
      ? []
      : undefined,
  ),
};

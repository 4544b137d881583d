/** A Java regex with its flags worked in, so that each node has one meaning. */

export type Range = readonly [first: number, last: number];

export type RegexNode =
  | CharacterSet
  | { readonly kind: "sequence" | "choice"; readonly parts: readonly RegexNode[] }
  | { readonly kind: "group"; readonly number: number; readonly body: RegexNode }
  | {
      readonly kind: "repeat";
      readonly least: number;
      readonly most: number;
      readonly lazy: boolean;
      readonly body: RegexNode;
    }
  | { readonly kind: "look"; readonly operator: "=" | "!" | "<=" | "<!"; readonly body: RegexNode }
  | { readonly kind: "atomic"; readonly body: RegexNode }
  | { readonly kind: "reference"; readonly number: number }
  | { readonly kind: "anchor"; readonly at: Anchor };

/** `last line` is Java's plain `$`: the end, or just before a line break that ends the text. */
export type Anchor = "start" | "end" | "last line" | "line start" | "line end" | "boundary" | "no boundary";

export interface CharacterSet {
  readonly kind: "set";
  readonly negated: boolean;
  readonly ranges: readonly Range[];
  /** Unicode properties as JavaScript writes them, such as `\p{Lu}`. */
  readonly properties: readonly string[];
}

export interface Regex {
  readonly root: RegexNode;
  readonly groups: number;
  readonly names: ReadonlyMap<string, number>;
}

export const LAST_CODE_POINT = 0x10ffff;

export function setOf(ranges: readonly Range[], negated = false): CharacterSet {
  return { kind: "set", negated, ranges, properties: [] };
}

export const ANY_CHARACTER = setOf([[0, LAST_CODE_POINT]]);

export function childrenOf(node: RegexNode): readonly RegexNode[] {
  return "parts" in node ? node.parts : "body" in node ? [node.body] : [];
}

export function someNode(node: RegexNode, test: (node: RegexNode) => boolean): boolean {
  return test(node) || childrenOf(node).some((child) => someNode(child, test));
}

export function canBeEmpty(node: RegexNode): boolean {
  if (node.kind === "set") return false;
  if (node.kind === "choice") return node.parts.some(canBeEmpty);
  return node.kind === "look" || (node.kind === "repeat" && node.least === 0) || childrenOf(node).every(canBeEmpty);
}

/** The groups that have matched whenever the node has. */
export function certainGroups(node: RegexNode): number[] {
  const optional =
    node.kind === "choice" ||
    (node.kind === "repeat" && node.least === 0) ||
    (node.kind === "look" && node.operator.endsWith("!"));
  return optional ? [] : [...(node.kind === "group" ? [node.number] : []), ...childrenOf(node).flatMap(certainGroups)];
}

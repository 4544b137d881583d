/** What the parser gives: the shape of the text, with no names resolved. */

import type { DataType } from "../../schema/types.ts";
import type { Direction, Frame, JoinType, Literal, Subquery } from "../tree.ts";

export type Term =
  | Literal
  | { readonly kind: "name"; readonly parts: readonly string[] }
  | { readonly kind: "star"; readonly qualifier: readonly string[]; readonly except: readonly string[] }
  | { readonly kind: "member"; readonly base: Term; readonly name: string }
  | { readonly kind: "alias"; readonly term: Term; readonly names: readonly string[] }
  | { readonly kind: "cast"; readonly operand: Term; readonly type: DataType; readonly tried: boolean }
  | { readonly kind: "lambda"; readonly parameters: readonly string[]; readonly body: Term }
  | {
      readonly kind: "subquery";
      readonly form: Subquery["form"];
      readonly args: readonly Term[];
      readonly query: Query;
    }
  | IntervalTerm
  | CallTerm;

export interface IntervalTerm {
  readonly kind: "interval";
  readonly unit: "months" | "days" | "microseconds";
  readonly amount: bigint;
}

/** A function or an operator. */
export interface CallTerm {
  readonly kind: "call";
  readonly name: string;
  readonly args: readonly Term[];
  readonly distinct?: boolean | undefined;
  readonly ignoreNulls?: boolean | undefined;
  readonly filter?: Term | undefined;
  /** A window, or the name of one. */
  readonly over?: WindowSpec | string | undefined;
}

export interface WindowSpec {
  readonly partitionBy: readonly Term[];
  readonly orderBy: readonly SortKey[];
  readonly frame: Frame | undefined;
}

export interface SortKey extends Direction {
  readonly term: Term;
}

export interface Query {
  readonly definitions: readonly { readonly alias: Alias; readonly query: Query }[];
  readonly body: Body;
  readonly orderBy: readonly SortKey[];
  readonly limit: bigint | undefined;
  readonly offset: bigint | undefined;
}

export type Body =
  | Select
  | { readonly kind: "nested"; readonly query: Query }
  | { readonly kind: "values"; readonly rows: readonly (readonly Term[])[] }
  | {
      readonly kind: "set";
      readonly operator: "union" | "except" | "intersect";
      readonly all: boolean;
      readonly inputs: readonly Body[];
    };

export interface Select {
  readonly kind: "select";
  readonly distinct: boolean;
  /** `text` names an item that has no better name. */
  readonly items: readonly { readonly term: Term; readonly text: string }[];
  readonly from: Source | undefined;
  readonly where: Term | undefined;
  readonly groupBy: readonly Term[] | "all" | undefined;
  readonly having: Term | undefined;
  readonly windows: ReadonlyMap<string, WindowSpec>;
  /** Positions among the tokens: of SELECT, and just past the items, the FROM clause and the WHERE clause. */
  readonly marks: { readonly start: number; readonly items: number; readonly from: number; readonly where: number };
}

export interface Alias {
  readonly name: string;
  readonly columns: readonly string[];
}

export type Source =
  | {
      readonly kind: "table";
      readonly name: string;
      /** The name, cut at the dots that are outside backquotes. */
      readonly parts: readonly string[];
      readonly alias: Alias | undefined;
    }
  | { readonly kind: "derived"; readonly body: Body; readonly alias: Alias | undefined }
  | {
      readonly kind: "lateral";
      readonly input: Source | undefined;
      readonly generator: CallTerm;
      readonly outer: boolean;
      readonly alias: Alias;
    }
  | {
      readonly kind: "join";
      readonly type: JoinType;
      readonly left: Source;
      readonly right: Source;
      readonly on: Term | undefined;
      readonly using: readonly string[] | "natural" | undefined;
    };

export function apply(name: string, ...args: Term[]): CallTerm {
  return { kind: "call", name, args };
}

/** Arrays, maps and structs. */

import { nth } from "../../errors.ts";
import { elementOf } from "../../functions/arrays.ts";
import { constant } from "../../functions/signature.ts";
import { INTEGER } from "../../types.ts";
import { packStruct, sortable } from "../nested.ts";
import { as, chosen, type Form, type Forms, fill, raise, type Site, strict } from "../template.ts";
import { joinList } from "../to-text.ts";
import { extremeElement } from "./logic.ts";

const LONGEST_SEQUENCE = 10_000_000;

const has = (list: string, element: string) => `list_position(${list}, ${element}) IS NOT NULL`;
const hasNull = (list: string) => `list_count(${list}) < len(${list})`;
/** Keeps the first of each, and one NULL. */
const distinct = (list: string) => fill("list_filter($0, lambda e, i: list_position($0, e) = i)", list);
const keyOf = ({ typeOf }: Site) => sortable("e", elementOf({ type: typeOf(0) }));

function sorted(site: Site, order: string, nulls: string): string {
  return `list_select($0, list_grade_up(list_transform($0, lambda e: ${keyOf(site)}), '${order}', 'NULLS ${nulls}'))`;
}

/** The SQL of a lambda over a list's elements, which Spark numbers from 0. */
function overElements({ args, body, variable }: Site, name: string): string {
  const [element, index] = [variable(), variable()];
  return `${name}(${args[0]}, lambda ${element}, ${index}: ${body(1, element, as(`${index} - 1`, INTEGER))})`;
}

function overEntries(name: string, build: (entry: string, body: string) => string): Form {
  return ({ args, body, variable }) => {
    const entry = variable();
    return `map_from_entries(${name}(map_entries(${args[0]}), lambda ${entry}: ${build(entry, body(1, `${entry}.key`, `${entry}.value`))}))`;
  };
}

/** One result that settles it wins over NULL, which wins over the others. */
function quantifier(settling: boolean): Form {
  const template = `CASE WHEN list_contains($0, ${settling}) THEN ${settling} WHEN NOT ${hasNull("$0")} THEN ${!settling} END`;
  return (site) => fill(template, overElements(site, "list_transform"));
}

export const COLLECTIONS: Forms = {
  struct: ({ node: { type }, args }) => (type.kind === "struct" ? packStruct(type, args) : ""),
  array: ({ node, args }) => (args.length > 0 ? `list_value(${args.join(", ")})` : as("[]", node.type)),
  get: "list_extract($0, CASE WHEN $1 >= 0 THEN CAST($1 AS BIGINT) + 1 END)",
  element_at: `CASE WHEN $1 = 0 AND $0 IS NOT NULL THEN ${raise("element_at counts from 1, and was given 0.")} ELSE list_extract($0, $1) END`,
  size: chosen(({ typeOf }) =>
    as(`coalesce(${typeOf(0).kind === "map" ? "CAST(cardinality($0) AS BIGINT)" : "len($0)"}, -1)`, INTEGER),
  ),
  array_size: as("len($0)", INTEGER),
  array_contains: strict(2, `CASE WHEN ${has("$0", "$1")} THEN true WHEN NOT ${hasNull("$0")} THEN false END`),
  array_position: strict(2, "CAST(coalesce(list_position($0, $1), 0) AS BIGINT)"),
  array_remove: strict(2, "list_filter($0, lambda e: e IS DISTINCT FROM $1)"),
  array_append: strict(1, "list_concat($0, [$1])"),
  array_prepend: strict(1, "list_concat([$1], $0)"),
  arrays_overlap: strict(
    2,
    `CASE WHEN list_has_any($0, $1) THEN true WHEN len($0) = 0 OR len($1) = 0 OR NOT (${hasNull("$0")} OR ${hasNull("$1")}) THEN false END`,
  ),
  array_union: strict(2, distinct("list_concat($0, $1)")),
  array_intersect: strict(2, `list_filter($0, lambda e, i: list_position($0, e) = i AND ${has("$1", "e")})`),
  array_except: strict(2, `list_filter($0, lambda e, i: list_position($0, e) = i AND NOT ${has("$1", "e")})`),
  array_distinct: distinct("$0"),
  array_compact: "list_filter($0, lambda e: e IS NOT NULL)",
  array_min: chosen((site) => extremeElement(false, keyOf(site))),
  array_max: chosen((site) => extremeElement(true, keyOf(site))),
  sort_array: chosen((site) =>
    constant(site.node.args[1]) ? sorted(site, "ASC", "FIRST") : sorted(site, "DESC", "LAST"),
  ),
  array_sort: chosen((site) => sorted(site, "ASC", "LAST")),
  array_join: chosen(({ args }) =>
    args.length === 2
      ? joinList("$0", "$1")
      : strict(3, "concat_ws($1, list_transform($0, lambda e: coalesce(e, $2)))"),
  ),
  array_repeat: "list_transform(range($1), lambda e: $0)",
  slice: strict(
    3,
    `CASE WHEN $1 = 0 OR $2 < 0 THEN ${raise("slice needs a start other than 0, and a length of at least 0.")} WHEN $1 < -len($0) THEN $0[1:0]
      ELSE $0[$1:][1:$2] END`,
  ),
  flatten: `CASE WHEN NOT ${hasNull("$0")} THEN flatten($0) END`,
  sequence: chosen(({ node, args }) => {
    const step = args.length === 3 ? "$2" : "CASE WHEN $0 <= $1 THEN 1 ELSE -1 END";
    const span = "(CAST($1 AS HUGEINT) - $0)";
    const wrong = raise(
      `sequence needs a step that leads from its start to its end in at most ${LONGEST_SEQUENCE} steps.`,
    );
    const series = `CASE WHEN $0 = $1 THEN [$0] WHEN sign(${span}) <> sign(${step}) OR ${span} // ${step} > ${LONGEST_SEQUENCE} THEN ${wrong} ELSE generate_series($0, $1, ${step}) END`;
    return as(strict(args.length, series), node.type);
  }),
  "map value": "map_extract_value($0, $1)",
  map_from_arrays: "map($0, $1)",
  map_from_entries: `CASE WHEN NOT ${hasNull("$0")} THEN map_from_entries($0) END`,
  map_keys: "map_keys($0)",
  map_values: "map_values($0)",
  map_entries: "map_entries($0)",
  map_concat: chosen(({ args }) =>
    strict(args.length, `map_from_entries(list_concat(${args.map((_, index) => `map_entries($${index})`)}))`),
  ),
  map_filter: overEntries("list_filter", (_, body) => body),
  transform_keys: overEntries("list_transform", (entry, body) => `row(${body}, ${entry}.value)`),
  transform_values: overEntries("list_transform", (entry, body) => `row(${entry}.key, ${body})`),
  transform: (site) => overElements(site, "list_transform"),
  filter: (site) => overElements(site, "list_filter"),
  exists: quantifier(true),
  forall: quantifier(false),
  aggregate: ({ node, args, body, variable, typeOf }) => {
    // DuckDB wants the running value and the elements to have one type, so each is a struct that can hold both.
    const [element, sofar, next] = [variable(), variable(), variable()];
    const pair = (total: string, item: string) => `struct_pack(total := ${total}, item := ${item})`;
    const noItem = as("NULL", elementOf({ type: typeOf(0) }));
    const items = `list_transform(${args[0]}, lambda ${element}: ${pair(as("NULL", node.type), element)})`;
    const merged = pair(body(2, `${sofar}.total`, `${next}.item`), noItem);
    return `(list_reduce(${items}, lambda ${sofar}, ${next}: ${merged}, ${pair(nth(args, 1), noItem)})).total`;
  },
  zip_with: ({ args, body, variable }) => {
    const pair = variable();
    return `list_transform(${fill(strict(2, "list_zip($0, $1)"), ...args)}, lambda ${pair}: ${body(2, `${pair}[1]`, `${pair}[2]`)})`;
  },
};

import { isNested } from "../../../schema/types.ts";
import { nth } from "../../errors.ts";
import { contains } from "../../tree.ts";
import { sortable } from "../nested.ts";
import { type Form, type Forms, fill } from "../template.ts";

const ordering: Form = ({ node, args, typeOf }) =>
  `(${args.map((arg) => sortable(arg, typeOf(0))).join(` ${node.name} `)})`;

const extreme: Form = ({ node, args }) => {
  if (!isNested(node.type)) return `${node.name}(${args.join(", ")})`;
  return fill(extremeElement(node.name === "greatest", sortable("e", node.type)), `[${args.join(", ")}]`);
};

/** A template for the element of the list `$0` whose key, in terms of `e`, is the largest or the smallest. */
export function extremeElement(largest: boolean, key: string): string {
  return `$0[list_grade_up(list_transform($0, lambda e: ${key}), '${largest ? "DESC" : "ASC"}', 'NULLS LAST')[1]]`;
}

export const LOGIC: Forms = {
  and: ({ args }) => `(${args.join(" AND ")})`,
  or: ({ args }) => `(${args.join(" OR ")})`,
  not: "(NOT $0)",
  "=": "($0 = $1)",
  "!=": "($0 <> $1)",
  "<=>": "($0 IS NOT DISTINCT FROM $1)",
  "<": ordering,
  "<=": ordering,
  ">": ordering,
  ">=": ordering,
  in: ({ args: [value, ...list] }) => `(${value} IN (${list.join(", ")}))`,
  isnull: "($0 IS NULL)",
  isnotnull: "($0 IS NOT NULL)",
  case: ({ args }) => {
    const clauses = args.map(
      (arg, index) => `${index === args.length - 1 ? "ELSE" : index % 2 === 0 ? "WHEN" : "THEN"} ${arg}`,
    );
    return `(CASE ${clauses.join(" ")} END)`;
  },
  coalesce: ({ args }) => `coalesce(${args.join(", ")})`,
  greatest: extreme,
  least: extreme,
  let: ({ node, args, body, variable }) => {
    // DuckDB allows no sub-query inside a lambda.
    if (contains(nth(node.args, 1), ({ kind }) => kind === "subquery")) return body(1, nth(args, 0));
    const name = variable();
    return `invoke(lambda ${name}: ${body(1, name)}, ${args[0]})`;
  },
};

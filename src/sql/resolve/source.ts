/** The FROM clause: tables, sub-queries, joins and lateral views. */

import { quotedPath } from "../../schema/ddl.ts";
import { sameName } from "../../schema/types.ts";
import { invalid, nearNames, unsupported } from "../errors.ts";
import { applyFunction } from "../functions/index.ts";
import type { Alias, Source } from "../parse/syntax.ts";
import { type Column, type Expression, type JoinType, literal, type Plan } from "../tree.ts";
import { BOOLEAN } from "../types.ts";
import { condition, resolveRowwise } from "./expression.ts";
import { generate, isGenerator } from "./generator.ts";
import { renamed, resolveBody } from "./query.ts";
import { type Compilation, type Entry, type Item, missingColumn, only, type Rows, type Surroundings } from "./scope.ts";

const ALWAYS = literal(true, BOOLEAN);

export function resolveSource(source: Source | undefined, around: Surroundings): Rows {
  switch (source?.kind) {
    case undefined:
      return { plan: { kind: "values", rows: [[]], columns: [] }, entries: [] };
    case "table":
      return named(around, table(source, around), source.alias ?? { name: source.parts.at(-1) ?? "", columns: [] });
    case "derived":
      return named(around, resolveBody(source.body, around), source.alias);
    case "join":
      return resolveJoin(source, around);
    case "lateral": {
      const { generator, outer, alias } = source;
      const { plan, entries } = resolveSource(source.input, around);
      const { name } = generator;
      if (!isGenerator(generator)) throw unsupported(`LATERAL VIEW ${name}`);
      const generated = generate(plan, generator, outer, alias.columns, { ...around, entries });
      const added = extended(around.compilation, generated.plan, generated.items);
      return {
        plan: added.plan,
        entries: [...entries, ...added.columns.map((column) => ({ column, qualifier: alias.name }))],
      };
    }
  }
}

function table({ name, parts }: Source & { kind: "table" }, { compilation, defined }: Surroundings): Plan {
  const definition = parts.length > 1 ? -1 : (defined.get(name.toLowerCase()) ?? -1);
  const columns = compilation.definitions[definition]?.columns;
  if (columns) return renamed(compilation, { kind: "defined", definition, columns }, undefined);
  const views = Object.entries(compilation.views);
  const quoted = quotedPath(parts);
  const view =
    views.find(([key]) => key === quoted) ??
    views.find(([key]) => key === name) ??
    views.find(([key]) => sameName(key, name));
  if (!view)
    throw invalid(
      `There is no table ${name}.${nearNames(name, [...Object.keys(compilation.views), ...defined.keys()])}`,
    );
  return {
    kind: "view",
    name: view[0],
    columns: view[1].map((column) => compilation.column(column.name, column.type)),
  };
}

function named({ compilation }: Surroundings, rows: Plan, alias: Alias | undefined): Rows {
  const plan = alias?.columns.length ? renamed(compilation, rows, alias) : rows;
  return { plan, entries: plan.columns.map((column) => ({ column, qualifier: alias?.name })) };
}

/** The plan with more columns after its own, and those new columns. */
function extended(compilation: Compilation, input: Plan, items: readonly Item[]): { plan: Plan; columns: Column[] } {
  const columns = items.map(({ name, expression }) => compilation.column(name, expression.type));
  const expressions = [...input.columns, ...items.map(({ expression }) => expression)];
  return { plan: { kind: "project", input, expressions, columns: [...input.columns, ...columns] }, columns };
}

function resolveJoin({ type, on, using, ...sides }: Source & { kind: "join" }, around: Surroundings): Rows {
  const [left, right] = [resolveSource(sides.left, around), resolveSource(sides.right, around)];
  if (using) return joinUsing(type, left, right, using, around.compilation);
  const scope = { ...around, entries: [...left.entries, ...right.entries] };
  return join(type, left, right, on ? condition(resolveRowwise(on, scope, "ON"), "ON") : ALWAYS);
}

function join(type: JoinType, left: Rows, right: Rows, test: Expression): Rows {
  const kept = type === "semi" || type === "anti" ? [left] : [left, right];
  const columns = kept.flatMap(({ plan }) => plan.columns);
  return {
    plan: { kind: "join", type, left: left.plan, right: right.plan, condition: test, columns },
    entries: kept.flatMap(({ entries }) => entries),
  };
}

function joinUsing(
  type: JoinType,
  left: Rows,
  right: Rows,
  using: readonly string[] | "natural",
  compilation: Compilation,
): Rows {
  const visible = ({ entries }: Rows) => entries.filter(({ hidden }) => !hidden);
  const find = (side: Rows, name: string) => {
    const column = only(visible(side), name);
    if (!column) throw missingColumn([name], side.entries);
    return column;
  };
  const names =
    using === "natural"
      ? visible(left)
          .map(({ column }) => column.name)
          .filter((name) => only(visible(right), name))
      : using;
  const pairs = names.map((name) => [find(left, name), find(right, name)] as const);
  const joined = join(
    type,
    left,
    right,
    pairs.length > 0 ? applyFunction("and", ...pairs.map((pair) => applyFunction("=", ...pair))) : ALWAYS,
  );
  const merged = pairs.map(([ours, theirs]) => ({
    name: ours.name,
    expression: type === "full" ? applyFunction("coalesce", ours, theirs) : type === "right" ? theirs : ours,
  }));
  const { plan, columns } = extended(compilation, joined.plan, merged);
  const paired = new Set(pairs.flat());
  const others = joined.entries.map((entry): Entry => (paired.has(entry.column) ? { ...entry, hidden: true } : entry));
  return { plan, entries: [...columns.map((column) => ({ column, qualifier: undefined })), ...others] };
}

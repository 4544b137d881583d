/** A typed query as one DuckDB SELECT statement. */

import { orderClause } from "../clauses.ts";
import { nth } from "../errors.ts";
import { type Column, contains, type Expression, type JoinType, type Plan, type TypedQuery } from "../tree.ts";
import { emitCondition, emitExpression, type Surroundings } from "./expression.ts";
import { sortable } from "./nested.ts";
import { as } from "./template.ts";
import { quoteName } from "./text.ts";

const JOINS: Record<JoinType, string> = {
  inner: "JOIN",
  left: "LEFT JOIN",
  right: "RIGHT JOIN",
  full: "FULL JOIN",
  semi: "SEMI JOIN",
  anti: "ANTI JOIN",
};

/** The clauses of a SELECT that is still being put together. Each step adds to it, unless it must come after one. */
interface Block {
  readonly from: string;
  readonly joined?: boolean;
  readonly where?: string;
  readonly groupBy?: string;
  readonly distinct?: boolean;
  readonly orderBy?: string;
  readonly limit?: string;
  /** Some column is an expression of the select list, which no other clause can refer to. */
  readonly computes?: boolean;
}

/** `sources` has a SELECT statement for each view that the query reads. */
export function emitDuckDb(query: TypedQuery, sources: Readonly<Record<string, string>>): string {
  const emitter = new PlanEmitter(sources);
  const definitions = [...query.definitions].map(
    ([number, plan]) => `${definitionName(number)} AS (${emitter.subquery(plan)})`,
  );
  const select = emitter.select(
    query.plan,
    query.schema.map(({ name }) => quoteName(name)),
  );
  return definitions.length > 0 ? `WITH ${definitions.join(", ")} ${select}` : select;
}

const definitionName = (number: number) => `lakegate_with_${number}`;
const aliasOf = ({ id }: Column) => `c${id}`;
const hasWindow = (expression: Expression) => contains(expression, ({ kind }) => kind === "window");

/** Every column is written with its table's alias, so no name of the user's can be mistaken for one of ours. */
class PlanEmitter implements Surroundings {
  readonly #sources: Readonly<Record<string, string>>;
  readonly #columns = new Map<number, string>();
  #names = 0;

  constructor(sources: Readonly<Record<string, string>>) {
    this.#sources = sources;
  }

  column(id: number): string {
    const sql = this.#columns.get(id);
    if (sql === undefined) throw new RangeError(`Column ${id} is used before it is made.`);
    return sql;
  }

  fresh(prefix: string): string {
    return `${prefix}${this.#names++}`;
  }

  subquery(plan: Plan): string {
    return this.select(plan, plan.columns.map(aliasOf));
  }

  select(plan: Plan, aliases: readonly string[]): string {
    return this.#write(this.#block(plan), plan.columns, aliases);
  }

  #write(block: Block, columns: readonly Column[], aliases: readonly string[]): string {
    const items = columns.map(({ id }, index) => `${this.column(id)} AS ${aliases[index]}`).join(", ") || "1";
    const { distinct, from, where, groupBy, orderBy, limit } = block;
    const clauses = [
      "SELECT",
      distinct && "DISTINCT",
      items,
      from && `FROM ${from}`,
      where && `WHERE ${where}`,
      groupBy,
      orderBy,
      limit,
    ];
    return clauses.filter(Boolean).join(" ");
  }

  /** A new block that reads a relation whose columns have the given names. */
  #reading(relation: string, columns: readonly Column[], nameOf = aliasOf): Block {
    const alias = this.fresh("_t");
    for (const column of columns) this.#columns.set(column.id, `${alias}.${nameOf(column)}`);
    return { from: `${relation} AS ${alias}` };
  }

  /** The plan as a block with no select list of its own, and none of the given clauses. */
  #open(plan: Plan, ...barred: (keyof Block)[]): Block {
    const block = this.#block(plan);
    const isOpen = block.from && !block.computes && !block.distinct && !barred.some((clause) => block[clause]);
    return isOpen ? block : this.#close(block, plan.columns);
  }

  /** A new block that reads this one as a sub-query. */
  #close(block: Block, columns: readonly Column[]): Block {
    return this.#reading(`(${this.#write(block, columns, columns.map(aliasOf))})`, columns);
  }

  #define(columns: readonly Column[], expressions: readonly Expression[]): void {
    const sqls = expressions.map((expression) => {
      const sql = emitExpression(expression, this);
      // DuckDB forgets the type of a call that it can tell is always NULL.
      return expression.args.length > 0 ? as(sql, expression.type) : sql;
    });
    for (const [index, { id }] of columns.entries()) this.#columns.set(id, nth(sqls, index));
  }

  #block(plan: Plan): Block {
    switch (plan.kind) {
      case "view":
        return this.#reading(`(${this.#sources[plan.name]})`, plan.columns, ({ name }) => quoteName(name));
      case "defined":
        return this.#reading(definitionName(plan.definition), plan.columns);
      case "values": {
        if (plan.columns.length === 0)
          return { from: plan.rows.length === 1 ? "" : `range(${plan.rows.length}) AS ${this.fresh("_t")}` };
        const rows = plan.rows.map((row) => `(${row.map((cell) => emitExpression(cell, this)).join(", ")})`);
        return {
          from: `${this.#reading(`(VALUES ${rows.join(", ")})`, plan.columns).from}(${plan.columns.map(aliasOf).join(", ")})`,
        };
      }
      case "filter": {
        const block = this.#open(plan.input, "limit");
        return { ...block, where: [block.where, emitCondition(plan.condition, this)].filter(Boolean).join(" AND ") };
      }
      case "project":
        return this.#project(plan);
      case "aggregate": {
        const block = this.#open(plan.input, "orderBy", "limit");
        this.#define(plan.columns, [...plan.groups, ...plan.aggregates]);
        const groupBy = `GROUP BY ${plan.groups.map((_, index) => index + 1).join(", ") || "()"}`;
        return this.#close({ ...block, groupBy }, plan.columns);
      }
      case "join": {
        const left = this.#open(plan.left, "where", "orderBy", "limit");
        const right = this.#open(plan.right, "where", "orderBy", "limit", "joined");
        return {
          from: `${left.from} ${JOINS[plan.type]} ${right.from} ON ${emitCondition(plan.condition, this)}`,
          joined: true,
        };
      }
      case "explode":
        return this.#explode(plan);
      case "set": {
        const aliases = plan.columns.map(aliasOf);
        const inputs = plan.inputs.map((input) => `(${this.select(input, aliases)})`);
        return this.#reading(
          `(${inputs.join(` ${plan.operator.toUpperCase()}${plan.all ? " ALL" : ""} `)})`,
          plan.columns,
        );
      }
      case "distinct": {
        const block = this.#block(plan.input);
        return { ...(block.orderBy || block.limit ? this.#close(block, plan.columns) : block), distinct: true };
      }
      case "sort": {
        const block = this.#open(plan.input, "limit");
        const keys = plan.keys.map((key) => sortable(emitExpression(key, this), key.type));
        return { ...block, orderBy: orderClause(keys, plan.order) };
      }
      case "limit": {
        const block = this.#block(plan.input);
        const limit = `LIMIT ${plan.count ?? "ALL"} OFFSET ${plan.offset}`;
        return { ...(block.limit ? this.#close(block, plan.columns) : block), limit };
      }
    }
  }

  #project({ input, columns, expressions }: Plan & { kind: "project" }): Block {
    const computes = expressions.some(({ kind }) => kind !== "column");
    const bare = input.kind === "values" && input.columns.length === 0;
    const block = bare
      ? this.#block(input)
      : expressions.some(hasWindow)
        ? this.#open(input, "orderBy", "limit")
        : this.#open(input);
    this.#define(columns, expressions);
    return { ...block, computes };
  }

  #explode({ input, array, outer, columns }: Plan & { kind: "explode" }): Block {
    const block = this.#open(input, "limit");
    const list = emitExpression(array, this);
    const pairs = `list_transform(${list}, lambda e, i: struct_pack(position := CAST(i - 1 AS INTEGER), element := e))`;
    const pair = nth(columns, columns.length - 1);
    this.#columns.set(pair.id, `unnest(${outer ? `coalesce(nullif(${pairs}, []), [NULL])` : pairs})`);
    const passed = [...columns.slice(0, -2), pair];
    const result = this.#close(block, passed);
    const unnested = this.column(pair.id);
    this.#columns.set(nth(columns, columns.length - 2).id, `(${unnested}).position`);
    this.#columns.set(pair.id, `(${unnested}).element`);
    return { ...result, computes: true };
  }
}

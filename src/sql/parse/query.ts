import { invalid, unsupported } from "../errors.ts";
import type { JoinType } from "../tree.ts";
import type { Cursor } from "./cursor.ts";
import { expression } from "./expression.ts";
import { names, primary } from "./primary.ts";
import type { Alias, Body, Query, Select, Source, Term, WindowSpec } from "./syntax.ts";
import { sortKeys, windowSpec } from "./window.ts";

const REFUSED_CLAUSES = ["pivot", "unpivot", "tablesample", "qualify", "cluster", "distribute", "sort"];
/** Words that end an item or a table, and so are not its alias. */
const CLAUSE_WORDS = new Set([
  ...REFUSED_CLAUSES,
  ..."from where group having window order limit offset union except minus intersect lateral".split(" "),
  ..."join inner cross left right full semi anti natural on using select".split(" "),
]);

/** The whole text as one query. */
export function statement(cursor: Cursor): Query {
  if (!cursor.sees("(") && !cursor.sees("values") && !seesQuery(cursor)) {
    cursor.fail("SELECT or WITH (this SQL can only read)");
  }
  const parsed = query(cursor);
  let ended = false;
  while (cursor.accept(";")) ended = true;
  if (ended && cursor.peek().kind !== "end") throw invalid("The SQL holds a second statement. Give one SELECT.");
  cursor.expectEnd("query");
  return parsed;
}

export function seesQuery(cursor: Cursor, ahead = 0): boolean {
  const { key } = cursor.peek(ahead);
  return key === "select" || key === "with";
}

export function query(cursor: Cursor): Query {
  return cursor.nested(() => {
    const outerNames = cursor.definedTables.length;
    if (cursor.sees("with", "recursive")) throw unsupported("WITH RECURSIVE");
    const definitions = cursor.accept("with") ? cursor.list(() => definition(cursor)) : [];
    const body = setOperations(cursor, ["union", "except", "minus"], () =>
      setOperations(cursor, ["intersect"], () => queryPrimary(cursor)),
    );
    const orderBy = sortKeys(cursor);
    const limit = cursor.accept("limit") && !cursor.accept("all") ? cursor.wholeNumber() : undefined;
    const offset = cursor.accept("offset") ? cursor.wholeNumber() : undefined;
    const refused = cursor.acceptAny(...REFUSED_CLAUSES);
    if (refused) throw unsupported(`the ${refused.toUpperCase()} clause`);
    cursor.definedTables.length = outerNames;
    return { definitions, body, orderBy, limit, offset };
  });
}

function definition(cursor: Cursor): Query["definitions"][number] {
  const alias = { name: cursor.name(), columns: cursor.sees("(") ? names(cursor) : [] };
  cursor.accept("as");
  const defined = cursor.parenthesized(() => query(cursor));
  cursor.definedTables.push(alias.name.toLowerCase());
  return { alias, query: defined };
}

function setOperations(
  cursor: Cursor,
  keywords: ("union" | "except" | "minus" | "intersect")[],
  operand: () => Body,
): Body {
  let left = operand();
  for (let keyword = cursor.acceptAny(...keywords); keyword; keyword = cursor.acceptAny(...keywords)) {
    const operator = keyword === "minus" ? "except" : keyword;
    const all = cursor.acceptAny("all", "distinct") === "all";
    if (left.kind === "set" && left.operator === "union" && operator === "union" && left.all && all) {
      left = { ...left, inputs: [...left.inputs, operand()] };
    } else {
      cursor.deepen();
      left = { kind: "set", operator, all, inputs: [left, operand()] };
    }
  }
  return left;
}

function queryPrimary(cursor: Cursor): Body {
  if (cursor.sees("(")) return { kind: "nested", query: cursor.parenthesized(() => query(cursor)) };
  if (!cursor.accept("values")) return cursor.nested(() => select(cursor));
  const cells = (row: Term) => (row.kind === "call" && row.name === "struct" ? row.args : [row]);
  return { kind: "values", rows: cursor.list(() => cells(expression(cursor))) };
}

function select(cursor: Cursor): Select {
  const start = cursor.index;
  cursor.expect("select");
  const distinct = cursor.acceptAny("distinct", "all") === "distinct";
  const items = cursor.list(() => selectItem(cursor));
  const afterItems = cursor.index;
  const from = cursor.accept("from") ? fromClause(cursor) : undefined;
  const afterFrom = cursor.index;
  const where = cursor.accept("where") ? expression(cursor) : undefined;
  const marks = { start, items: afterItems, from: afterFrom, where: cursor.index };
  const groupBy = cursor.accept("group", "by") ? groups(cursor) : undefined;
  const having = cursor.accept("having") ? expression(cursor) : undefined;
  const windows = new Map(cursor.accept("window") ? cursor.list(() => namedWindow(cursor)) : []);
  return { kind: "select", distinct, items, from, where, groupBy, having, windows, marks };
}

function selectItem(cursor: Cursor): Select["items"][number] {
  const start = cursor.index;
  const term = expression(cursor);
  const text = cursor.spell(start);
  if (!seesAlias(cursor)) return { term, text };
  return { term: { kind: "alias", term, names: cursor.sees("(") ? names(cursor) : [cursor.name()] }, text };
}

function seesAlias(cursor: Cursor): boolean {
  return cursor.accept("as") || (cursor.seesName() && !CLAUSE_WORDS.has(cursor.peek().key));
}

function groups(cursor: Cursor): Term[] | "all" {
  if (cursor.accept("all")) return "all";
  const refuseSets = () => {
    if (
      cursor.sees("rollup", "(") ||
      cursor.sees("cube", "(") ||
      cursor.sees("grouping", "sets") ||
      cursor.sees("with")
    ) {
      throw unsupported("ROLLUP, CUBE or GROUPING SETS", "Join the groupings with UNION ALL.");
    }
  };
  refuseSets();
  const terms = cursor.list(() => expression(cursor));
  refuseSets();
  return terms;
}

function namedWindow(cursor: Cursor): [string, WindowSpec] {
  const name = cursor.name().toLowerCase();
  cursor.expect("as");
  return [name, windowSpec(cursor)];
}

function fromClause(cursor: Cursor): Source {
  let source = joins(cursor);
  while (cursor.accept(",")) {
    cursor.deepen();
    // Spark reads `a, b JOIN c` as `(a, b) JOIN c`.
    source = joins(cursor, {
      kind: "join",
      type: "inner",
      left: source,
      right: table(cursor),
      on: undefined,
      using: undefined,
    });
  }
  while (cursor.accept("lateral", "view")) {
    cursor.deepen();
    const outer = cursor.accept("outer");
    const generator = primary(cursor);
    if (generator.kind !== "call") return cursor.fail("a call such as explode(…) before this");
    const name = cursor.sees("as") ? "" : cursor.name();
    const columns = seesAlias(cursor) ? cursor.list(() => cursor.name()) : [];
    source = { kind: "lateral", input: source, generator, outer, alias: { name, columns } };
  }
  return source;
}

function joins(cursor: Cursor, first = table(cursor)): Source {
  let left = first;
  for (;;) {
    const natural = cursor.accept("natural");
    const type = joinType(cursor);
    if (!type) return natural ? cursor.fail("JOIN") : left;
    cursor.deepen();
    const right = table(cursor);
    const on = !natural && cursor.accept("on") ? expression(cursor) : undefined;
    const using = natural ? "natural" : !on && cursor.accept("using") ? names(cursor) : undefined;
    left = { kind: "join", type, left, right, on, using };
  }
}

function joinType(cursor: Cursor): JoinType | undefined {
  const side = cursor.acceptAny("inner", "cross", "left", "right", "full");
  const filtering = side === undefined || side === "left" ? cursor.acceptAny("semi", "anti") : undefined;
  if (!side && !filtering) return cursor.accept("join") ? "inner" : undefined;
  cursor.accept("outer");
  cursor.expect("join");
  return filtering ?? (side === "cross" ? "inner" : side);
}

function table(cursor: Cursor): Source {
  if (cursor.sees("lateral")) throw unsupported("LATERAL in a join", "Use LATERAL VIEW, or a correlated sub-query.");
  const opensQuery = seesQuery(cursor, 1) || cursor.peek(1).key === "(" || cursor.peek(1).key === "values";
  if (cursor.sees("values") || (cursor.sees("(") && opensQuery)) {
    return { kind: "derived", body: queryPrimary(cursor), alias: tableAlias(cursor) };
  }
  if (cursor.sees("(")) return cursor.nested(() => cursor.parenthesized(() => joins(cursor)));
  if (cursor.peek().kind === "string")
    throw unsupported("reading a file by its path", "SQL reads only the tables it is given.");
  if (CLAUSE_WORDS.has(cursor.peek().key) && cursor.peek(1).kind === "word" && !CLAUSE_WORDS.has(cursor.peek(1).key)) {
    cursor.fail("a table");
  }
  const from = cursor.index;
  const parts = [cursor.name()];
  while (cursor.accept(".")) parts.push(cursor.name());
  const name = parts.join(".");
  if (cursor.sees("(")) throw unsupported(`the table function ${name}`, "SQL reads only the tables it is given.");
  if (cursor.sees("version", "as", "of") || cursor.sees("timestamp", "as", "of")) {
    throw unsupported("AS OF", "Open the version that you want as a dataset.");
  }
  const to = cursor.index;
  const alias = tableAlias(cursor);
  if (parts.length > 1 || !cursor.definedTables.includes(name.toLowerCase())) {
    cursor.freeTables.push({ name, parts, from, to, aliased: alias !== undefined });
  }
  return { kind: "table", name, parts, alias };
}

function tableAlias(cursor: Cursor): Alias | undefined {
  return seesAlias(cursor) ? { name: cursor.name(), columns: cursor.sees("(") ? names(cursor) : [] } : undefined;
}

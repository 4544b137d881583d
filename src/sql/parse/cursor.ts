import { invalid } from "../errors.ts";
import { spell } from "../text.ts";
import { position, type Token, tokenize } from "./lexer.ts";

export const MAX_DEPTH = 200;

/** A place among the tokens of one text, and what the parser has noticed so far. */
export class Cursor {
  readonly tokens: readonly Token[];
  /** Tables that no enclosing WITH defines, each with the positions of its name among the tokens. */
  readonly freeTables: { name: string; parts: string[]; from: number; to: number; aliased: boolean }[] = [];
  /** In lower case, the names that enclosing WITH clauses define. */
  readonly definedTables: string[] = [];
  index = 0;
  readonly #text: string;
  readonly #end: Token;
  #depth = 0;

  constructor(text: string) {
    this.#text = text;
    this.tokens = tokenize(text);
    this.#end = { kind: "end", value: "", key: "", start: text.length, end: text.length };
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.#end;
  }

  next(): Token {
    return this.tokens[this.index++] ?? this.#end;
  }

  /** Whether these keywords or symbols come next, in this order. */
  sees(...keys: string[]): boolean {
    return keys.every((key, ahead) => this.peek(ahead).key === key);
  }

  accept(...keys: string[]): boolean {
    const seen = this.sees(...keys);
    if (seen) this.index += keys.length;
    return seen;
  }

  /** Takes whichever one of these comes next. */
  acceptAny<Key extends string>(...keys: Key[]): Key | undefined {
    return keys.find((key) => this.accept(key));
  }

  expect(...keys: string[]): void {
    for (const key of keys) if (!this.accept(key)) this.fail(/\w/.test(key) ? key.toUpperCase() : `"${key}"`);
  }

  expectEnd(what: string): void {
    if (this.peek().kind !== "end") this.fail(`the end of the ${what}`);
  }

  seesName(ahead = 0): boolean {
    const { kind } = this.peek(ahead);
    return kind === "word" || kind === "quoted";
  }

  name(): string {
    return this.seesName() ? this.next().value : this.fail("a name");
  }

  string(): string {
    return this.peek().kind === "string" ? this.next().value : this.fail("a quoted string");
  }

  wholeNumber(): bigint {
    const { kind, value } = this.peek();
    if (kind !== "number" || !/^\d{1,18}$/.test(value)) this.fail("a whole number");
    return BigInt(this.next().value);
  }

  list<T>(item: () => T): T[] {
    const items = [item()];
    while (this.accept(",")) items.push(item());
    return items;
  }

  parenthesized<T>(inner: () => T): T {
    this.expect("(");
    const result = inner();
    this.expect(")");
    return result;
  }

  /** Parses something one level further in. Levels added by `deepen` meanwhile end with it. */
  nested<T>(inner: () => T): T {
    const depth = this.#depth;
    this.deepen();
    const result = inner();
    this.#depth = depth;
    return result;
  }

  /** Counts a level. Each link of a chain such as `a + b + c` is one, because the tree grows as deep. */
  deepen(): void {
    if (++this.#depth > MAX_DEPTH) throw invalid(`The SQL nests more than ${MAX_DEPTH} levels deep. Simplify it.`);
  }

  /** The tokens between two positions, on one line. */
  spell(from: number, to = this.index): string {
    return spell(this.#text, this.tokens.slice(from, to));
  }

  fail(expected: string): never {
    const { kind, start, end } = this.peek();
    const found = kind === "end" ? "the text ends" : `found ${this.#text.slice(start, Math.min(end, start + 40))}`;
    throw invalid(`The SQL has a syntax error at ${position(this.#text, start)}: expected ${expected}, but ${found}.`);
  }
}

import { invalid } from "../errors.ts";

/** Stands for the table or dataset that a query is about. */
export const TABLE_NAME = "<TABLE_NAME>";
export const MAX_LENGTH = 1_000_000;

export interface Token {
  readonly kind: "word" | "quoted" | "string" | "number" | "symbol" | "end";
  /** Without quotes or escapes. */
  readonly value: string;
  /** How the grammar knows it: a word in lower case or a symbol. Empty for the other kinds. */
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

const SPACE = /\s+/y;
const LINE_COMMENT = /--(?:\\\n|[^\r\n])*/y;
const PLACEHOLDER = /<TABLE_NAME>/iy;
const NUMBER = /(?:\d+\.\d*|\.\d+|\d+)(?:e[+-]?\d+)?(?:bd|[lsydf])?(?![\p{L}\p{N}_])/iuy;
const WORD = /[\p{L}\p{N}_]+/uy;
const SYMBOL = /<=>|<>|<=|>=|!=|==|\|\||->|=>|::|[-+*/%=<>!~&|^(),.[\]:;]/y;
const ESCAPED: Record<string, string> = {
  0: "\0",
  b: "\b",
  n: "\n",
  r: "\r",
  t: "\t",
  Z: "\x1a",
  "%": "\\%",
  _: "\\_",
};

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Where the comment that starts here ends: `at` if none does, and -1 if it is never closed. */
export function commentEnd(text: string, at: number): number {
  if (text.startsWith("--", at)) return at + (matchAt(LINE_COMMENT, text, at)?.length ?? 0);
  if (!text.startsWith("/*", at)) return at;
  for (let index = at + 2, depth = 1; index < text.length; index++) {
    const step = text.startsWith("/*", index) ? 1 : text.startsWith("*/", index) ? -1 : 0;
    if (step === 0) continue;
    depth += step;
    index++;
    if (depth === 0) return index + 1;
  }
  return -1;
}

/** Where the string or backquoted name that starts here ends: `at` if none does, and -1 if it is never closed. */
export function quotedEnd(text: string, at: number): number {
  const first = text.charAt(at);
  if ((first === "r" || first === "R") && /['"]/.test(text.charAt(at + 1)) && !/\w/.test(text.charAt(at - 1))) {
    return text.indexOf(text.charAt(at + 1), at + 2) + 1 || -1;
  }
  if (first !== "'" && first !== '"' && first !== "`") return at;
  for (let index = at + 1; index < text.length; index++) {
    if (text[index] === "\\" && first !== "`") index++;
    else if (text[index] === first && text[++index] !== first) return index;
  }
  return -1;
}

function unquote(quoted: string): string {
  const quote = quoted.charAt(0);
  if (quote === "r" || quote === "R") return quoted.slice(2, -1);
  const body = quoted.slice(1, -1);
  if (quote === "`") return body.replaceAll("``", "`");
  return body.replace(/\\(u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[01][0-7]{2}|.)|''|""/gs, (whole, code) => {
    if (code === undefined) return whole.startsWith(quote) ? quote : whole;
    if (code.length === 1) return ESCAPED[code] ?? code;
    return String.fromCodePoint(code.length === 3 ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16));
  });
}

/** Says where in the text something is, for a message. */
export function position(text: string, at: number): string {
  const lines = text.slice(0, at).split("\n");
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** The tokens of the text, without comments. The last is of kind `end`. */
export function tokenize(text: string): Token[] {
  if (text.length > MAX_LENGTH) {
    throw invalid(`The SQL is ${text.length} characters long, and the limit is ${MAX_LENGTH}. Shorten it.`);
  }
  const tokens: Token[] = [];
  let at = 0;
  while (at < text.length) {
    const skipped = commentEnd(text, at + (matchAt(SPACE, text, at)?.length ?? 0));
    if (skipped < 0) throw invalid(`The SQL comment after ${position(text, at)} is never closed. Add */.`);
    if (skipped > at) {
      at = skipped;
      continue;
    }
    const token = readToken(text, at);
    tokens.push(token);
    at = token.end;
  }
  tokens.push({ kind: "end", value: "", key: "", start: at, end: at });
  return tokens;
}

function readToken(text: string, start: number): Token {
  const end = quotedEnd(text, start);
  if (end < 0) throw invalid(`The SQL has a quote at ${position(text, start)} that is never closed.`);
  if (end > start) {
    return {
      kind: text[start] === "`" ? "quoted" : "string",
      value: unquote(text.slice(start, end)),
      key: "",
      start,
      end,
    };
  }
  const token = (kind: Token["kind"], value: string, key = ""): Token => {
    return { kind, value, key, start, end: start + value.length };
  };
  if (matchAt(PLACEHOLDER, text, start)) return token("quoted", TABLE_NAME);
  const number = matchAt(NUMBER, text, start);
  if (number) return token("number", number);
  const word = matchAt(WORD, text, start);
  if (word) return token("word", word, word.toLowerCase());
  const symbol = matchAt(SYMBOL, text, start);
  if (symbol) return token("symbol", symbol, symbol);
  throw invalid(`The SQL has an unexpected ${JSON.stringify(text.charAt(start))} at ${position(text, start)}.`);
}

/** JSON as Spark reads it: single quotes are allowed, numbers keep their digits, and what follows a value is ignored. */

import type { DataType } from "../../schema/types.ts";
import { fitsInteger } from "../types.ts";
import { type JsonStep, parseJsonPath } from "./json-path.ts";
import { javaDouble } from "./numbers.ts";

type Json =
  | { readonly kind: "string" | "number" | "boolean" | "null"; readonly text: string }
  | { readonly kind: "array"; readonly items: readonly Json[] }
  | { readonly kind: "object"; readonly members: readonly (readonly [string, Json])[] };

const MAX_DEPTH = 1000;
const TOKEN =
  /[ \t\r\n]*("[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![^ \t\r\n,\]}])|(?:true|false|null|NaN|[+-]?Infinity|[+-]INF)\b|[[\]{},:])/sy;
const ESCAPED: Record<string, string> = {
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  '"': '"',
  "'": "'",
  "/": "/",
  "\\": "\\",
};

/** One instance, because making a stack trace for every bad row is slow. */
const MALFORMED = new SyntaxError("The JSON is malformed.");

function malformed(): never {
  throw MALFORMED;
}

function unquote(token: string): string {
  if (!/^["']/.test(token)) malformed();
  return token.slice(1, -1).replace(/\\(?:u([\da-fA-F]{4})|(.))/gs, (_, hex, letter) => {
    return hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPED[letter] ?? malformed());
  });
}

/** `from_json` alone takes NaN and infinities without quotes, and alone refuses a raw control character in a string. */
function parse(text: string, typed = false): Json | undefined {
  TOKEN.lastIndex = 0;
  const next = () => TOKEN.exec(text)?.[1] ?? malformed();
  const listUntil = <T>(closer: string, item: (token: string) => T): T[] => {
    const items: T[] = [];
    for (let token = next(); token !== closer; token = next()) {
      items.push(item(items.length === 0 ? token : token === "," ? next() : malformed()));
    }
    return items;
  };
  const value = (token: string, depth: number): Json => {
    if (depth > MAX_DEPTH || "]},:".includes(token)) malformed();
    if (token === "[") {
      const items = listUntil("]", (first) => value(first, depth + 1));
      return { kind: "array", items };
    }
    if (token === "{") {
      const members = listUntil(
        "}",
        (name) => [unquote(name), next() === ":" ? value(next(), depth + 1) : malformed()] as const,
      );
      return { kind: "object", members };
    }
    if (typed && /[^ -\uffff]/.test(token)) malformed();
    if (/^["']/.test(token)) return { kind: "string", text: unquote(token) };
    if (/[IN]/.test(token)) return typed ? { kind: "string", text: token.replace("INF", "Infinity") } : malformed();
    return { kind: token === "null" ? "null" : /\d/.test(token) ? "number" : "boolean", text: token };
  };
  try {
    return value(next(), 0);
  } catch (error) {
    if (error === MALFORMED) return undefined;
    throw error;
  }
}

export function quoteJson(text: string): string {
  return JSON.stringify(text).replace(/\\(?:u(....)|.)/g, (whole, hex) => (hex ? `\\u${hex.toUpperCase()}` : whole));
}

function write(json: Json): string {
  if (json.kind === "array") return `[${json.items.map(write)}]`;
  if (json.kind === "object") return `{${json.members.map(([name, member]) => `${quoteJson(name)}:${write(member)}`)}}`;
  if (json.kind !== "number") return json.kind === "string" ? quoteJson(json.text) : json.text;
  return /[.eE]/.test(json.text)
    ? javaDouble(Number(json.text)).replace(/^-?Infinity/, '"$&"')
    : String(BigInt(json.text));
}

/** What the steps lead to, written out. A string at the end of a plain path loses its quotes. */
function follow(json: Json, [step, ...rest]: readonly JsonStep[], quoted: boolean): string | undefined {
  if (step === undefined) return json.kind === "string" && !quoted ? json.text : write(json);
  if (typeof step === "string") {
    const members =
      json.kind === "object" ? json.members.filter(([name, { kind }]) => name === step && kind !== "null") : [];
    return members.map(([, member]) => follow(member, rest, quoted)).find((found) => found !== undefined);
  }
  if (json.kind !== "array") return undefined;
  if (step !== null) {
    const item = json.items[step];
    return item && follow(item, rest, quoted || rest[0] === null);
  }
  const found = json.items.flatMap((item) => follow(item, rest, true) ?? []);
  return found.length > 1 || (quoted && found.length > 0) ? `[${found}]` : found[0];
}

export function getJsonObject(text: string, path: string): string | null {
  const [json, steps] = [parse(text), parseJsonPath(path)];
  return (json && steps && follow(json, steps, false)) ?? null;
}

export function jsonArrayLength(text: string): number | null {
  const json = parse(text);
  return json?.kind === "array" ? json.items.length : null;
}

export function jsonObjectKeys(text: string): string[] | null {
  const json = parse(text);
  return json?.kind === "object" ? json.members.map(([name]) => name) : null;
}

/** `from_json`, as JSON that has exactly the type's shape, in which a map is a list of its entries. */
export function conformJson(text: string, type: DataType): string | null {
  if (text.trim() === "") return null;
  const json = parse(text, true);
  const wrapped = json?.kind === "object" && type.kind === "array" && type.element.kind === "struct";
  const conformed = json && conform(wrapped ? { kind: "array", items: [json] } : json, type);
  return conformed === undefined || conformed === "null" ? (type.kind === "struct" ? "{}" : null) : conformed;
}

/** Undefined where the value does not suit the type. That empties the nearest struct field. */
function conform(json: Json, type: DataType): string | undefined {
  const all = (parts: (string | undefined)[]) => (parts.includes(undefined) ? undefined : `[${parts}]`);
  if (json.kind === "null") return "null";
  if (type.kind === "string") return JSON.stringify(json.kind === "string" ? json.text : write(json));
  if (json.kind === "array")
    return type.kind === "array" ? all(json.items.map((item) => conform(item, type.element))) : undefined;
  if (json.kind === "object") {
    if (type.kind === "map") {
      const entries = json.members.map(([key, member]) => [JSON.stringify(key), conform(member, type.value)]);
      return all(entries.map(([key, value]) => value && `{"key":${key},"value":${value}}`));
    }
    if (type.kind !== "struct") return undefined;
    const fields = type.fields.map(({ name, type: inner }) => {
      const values = json.members.flatMap(([key, member]) => (key === name ? (conform(member, inner) ?? []) : []));
      return `${JSON.stringify(name)}:${values.at(-1) ?? "null"}`;
    });
    return `{${fields}}`;
  }
  if (json.kind === "boolean") return type.kind === "boolean" ? json.text : undefined;
  if (json.kind === "string")
    return type.kind === "double" && /^(NaN|[+-]?Infinity|[+-]INF)$/.test(json.text) ? `"${json.text}"` : undefined;
  if (type.kind === "double") return `"${json.text}"`;
  return /^-?\d+$/.test(json.text) && type.kind !== "boolean" && fitsInteger(BigInt(json.text), type)
    ? json.text
    : undefined;
}

import { nth, unsupported } from "../errors.ts";
import { call, type Expression, literal } from "../tree.ts";
import { arrayOf, BINARY, INTEGER, STRING } from "../types.ts";
import { castTo, unify } from "./coercion.ts";
import { accept, constant, type Declarations, type Resolver, signed, taking } from "./signature.ts";

const isBinary = ({ type }: Expression) => type.kind === "binary";

/** For functions that in Spark work on the bytes of a binary, where we have only the form for text. */
function onText(signature: string): Resolver {
  return (args, name) => {
    if (args.some(isBinary)) throw unsupported(`${name} of binary`, "Cast it to a string, or use hex.");
    return signed(signature)(args, name);
  };
}

const measure = taking("any", (name, value) =>
  call(name, isBinary(value) ? [value] : accept(name, [value], "string"), INTEGER),
);

/** These take the characters to remove first, and the text last. */
const trimming = onText("string string? -> string");

function padding(args: readonly Expression[], name: string): Expression {
  return onText("string int string -> string")(args.length === 2 ? [...args, literal(" ", STRING)] : args, name);
}

function concat(args: readonly Expression[], name: string): Expression {
  if (args.length === 0) return literal("", STRING);
  if (args.every(isBinary)) return call(name, args, BINARY);
  if (args.every(({ type }) => type.kind === "array")) {
    const arrays = unify(name, args);
    return call(name, arrays, nth(arrays, 0).type);
  }
  return call(name, accept(name, args, "string*"), STRING);
}

export const STRINGS: Declarations = {
  "length, len, char_length, character_length": measure,
  octet_length: measure,
  bit_length: measure,
  "lower, lcase": "string -> string",
  "upper, ucase": "string -> string",
  initcap: "string -> string",
  trim: trimming,
  ltrim: trimming,
  rtrim: trimming,
  btrim: (args) => trimming(args.toReversed(), "trim"),
  "substring, substr": onText("string int int? -> string"),
  left: onText("string int -> string"),
  right: "string int -> string",
  substring_index: "string string int -> string",
  split_part: "string string int -> string",
  overlay: onText("string string int int=-1 -> string"),
  "concat, ||": concat,
  concat_ws: taking("string any*", (name, separator, ...parts) => {
    const texts = parts.map((part) =>
      part.type.kind === "array" ? castTo(part, arrayOf(STRING)) : nth(accept(name, [part], "string"), 0),
    );
    return call(name, [separator, ...texts], STRING);
  }),
  lpad: padding,
  rpad: padding,
  repeat: "string int -> string",
  space: taking("int", (_, count) => call("repeat", [literal(" ", STRING), count], STRING)),
  reverse: (args, name) => signed(args[0]?.type.kind === "array" ? "array -> same" : "string -> string")(args, name),
  replace: taking("string string string?", (name, text, from, to = literal("", STRING)) =>
    call(name, [text, from, to], STRING),
  ),
  translate: "string string string -> string",
  contains: "string string -> boolean",
  startswith: "string string -> boolean",
  endswith: "string string -> boolean",
  instr: "string string -> int",
  "locate, position": "string string int=1 -> int",
  find_in_set: "string string -> int",
  elt: onText("int string string* -> string"),
  ascii: "string -> int",
  "chr, char": "bigint -> string",
  levenshtein: "string string -> int",
  soundex: "string -> string",
  luhn_check: "string -> boolean",
  format_number: taking("numeric any", (name, value, places) => {
    if (places.type.kind === "string")
      throw unsupported("format_number with a pattern", "Give a number of decimal places.");
    return call(
      name,
      [value.type.kind === "float" ? castTo(value, { kind: "double" }) : value, ...accept(name, [places], "int")],
      STRING,
    );
  }),
  hex: taking("any", (name, value) => {
    const numeric = !["string", "binary", "boolean", "date", "timestamp", "timestamp_ntz"].includes(value.type.kind);
    return call(name, accept(name, [value], numeric ? "bigint" : isBinary(value) ? "binary" : "string"), STRING);
  }),
  unhex: "string -> binary",
  base64: "binary -> string",
  unbase64: "string -> binary",
  md5: "binary -> string",
  "sha1, sha": "binary -> string",
  sha2: taking("binary int!", (name, value, bits) => {
    if (constant(bits) !== 256n && constant(bits) !== 0n) throw unsupported("sha2 of any length but 256");
    return call(name, [value], STRING);
  }),
  uuid: { resolve: "-> string", varies: true },
};

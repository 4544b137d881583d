import { constant } from "../../functions/signature.ts";
import { INTEGER, STRING } from "../../types.ts";
import { as, chosen, type Forms, fill, host, raise, strict } from "../template.ts";

const int = (sql: string) => as(sql, INTEGER);

/** DuckDB maps one character to one. These are the ones for which Java does something else. */
const SPECIAL_CASES =
  "[\\x{df}\\x{130}\\x{149}\\x{1f0}\\x{390}\\x{3a3}\\x{3b0}\\x{587}\\x{1e96}-\\x{1e9a}\\x{1f50}-\\x{1fff}\\x{fb00}-\\x{fb17}]";
const recased = (name: "lower" | "upper") =>
  `CASE WHEN strlen($0) > length($0) AND regexp_matches($0, '${SPECIAL_CASES}') THEN ${host(name, "$0")} ELSE ${name}($0) END`;

const trimming = chosen(({ node, args }) => (args.length === 1 ? `${node.name}($0, ' ')` : `${node.name}($1, $0)`));
const bytes = (times: number) =>
  chosen(({ typeOf }) => int(`${typeOf(0).kind === "binary" ? "octet_length" : "strlen"}($0) * ${times}`));
const padding = chosen(({ node }) =>
  strict(3, `CASE WHEN $2 = '' THEN left($0, greatest($1, 0)) ELSE ${node.name}($0, $1, $2) END`),
);

/** Position 0 is the same as 1, and a start before the text uses up some of the length. */
function substring(text: string, position: string, length: string): string {
  const start = `CASE WHEN ${position} > 0 THEN ${position} - 1 WHEN ${position} < 0 THEN length(${text}) + ${position} ELSE 0 END`;
  return `substring(${text}, greatest(${start}, 0) + 1, greatest(CAST(${length} AS BIGINT) + least(${start}, 0), 0))`;
}

const TO_THE_END = "2147483647";

export const STRINGS: Forms = {
  length: chosen(({ typeOf }) => int(typeOf(0).kind === "binary" ? "octet_length($0)" : "length($0)")),
  octet_length: bytes(1),
  bit_length: bytes(8),
  lower: recased("lower"),
  upper: recased("upper"),
  initcap: host("initcap", "$0"),
  trim: trimming,
  ltrim: trimming,
  rtrim: trimming,
  substring: chosen(({ node, args }) => {
    const isForward = node.args.slice(1).every((arg) => Number(constant(arg)) > 0);
    if (isForward) return args.length === 2 ? "substring($0, $1)" : "substring($0, $1, $2)";
    return strict(args.length, substring("$0", "$1", args.length === 2 ? TO_THE_END : "$2"));
  }),
  left: "left($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)",
  right: "right($0, CASE WHEN $1 < 0 THEN 0 ELSE $1 END)",
  substring_index: host("substring_index", "$0", "$1", "$2"),
  split_part: strict(
    3,
    `CASE WHEN $2 = 0 THEN ${raise("split_part counts from 1, and was given 0.")}
      ELSE coalesce((CASE WHEN $1 = '' THEN [$0] ELSE string_split($0, $1) END)[$2], '') END`,
  ),
  overlay: strict(
    4,
    `${substring("$0", "1", "$2 - 1")} || $1 || ${substring("$0", "($2 + CASE WHEN $3 < 0 THEN length($1) ELSE $3 END)", TO_THE_END)}`,
  ),
  concat: ({ node, args }) => {
    if (node.type.kind !== "array") return `(${args.join(" || ")})`;
    return fill(strict(args.length, `list_concat(${args.map((_, index) => `$${index}`)})`), ...args);
  },
  concat_ws: ({ args }) => `concat_ws(${args.join(", ")}${args.length === 1 ? ", NULL" : ""})`,
  lpad: padding,
  rpad: padding,
  repeat: "repeat($0, $1)",
  // DuckDB's own keeps a letter and its accents together.
  reverse: chosen(({ node }) =>
    node.type.kind === "array" ? "$0[:-:-1]" : strict(1, "concat_ws('', string_split($0, '')[:-:-1])"),
  ),
  replace: "replace($0, $1, $2)",
  translate: "translate($0, $1, $2)",
  contains: "contains($0, $1)",
  startswith: "starts_with($0, $1)",
  endswith: "ends_with($0, $1)",
  instr: int("instr($0, $1)"),
  locate:
    int(`CASE WHEN $2 IS NULL THEN 0 WHEN $0 IS NULL OR $1 IS NULL THEN NULL WHEN $2 < 1 THEN 0 WHEN $0 = '' THEN 1
    ELSE coalesce(nullif(instr(substring($1, $2), $0), 0) + $2 - 1, 0) END`),
  find_in_set: strict(2, "coalesce(list_position(string_split($1, ','), $0), 0)"),
  elt: ({ args: [index, ...texts] }) =>
    fill("$0[CASE WHEN $1 > 0 THEN $1 END]", `list_value(${texts.join(", ")})`, index ?? ""),
  ascii: "CASE WHEN $0 = '' THEN 0 ELSE unicode($0) END",
  chr: `CASE WHEN $0 < 0 THEN '' ELSE chr(${int("$0 % 256")}) END`,
  levenshtein: int(
    `CASE WHEN strlen($0 || $1) = length($0 || $1) THEN levenshtein($0, $1) ELSE ${int(host("levenshtein", "$0", "$1"))} END`,
  ),
  soundex: host("soundex", "$0"),
  luhn_check: `CASE WHEN NOT regexp_full_match($0, '\\d+') THEN false ELSE list_sum(list_transform(string_split(reverse($0), ''),
    lambda e, i: CASE WHEN i % 2 = 1 THEN ${int("e")} ELSE ${int("e")} * 2 % 10 + ${int("e")} // 5 END)) % 10 = 0 END`,
  format_number: chosen(({ typeOf }) => host("format_number", "$0", "$1", String(typeOf(0).kind === "double"))),
  hex: "hex($0)",
  unhex: "CASE WHEN regexp_full_match($0, '[0-9a-fA-F]*') THEN unhex(repeat('0', strlen($0) % 2) || $0) END",
  base64: "regexp_replace(regexp_replace(base64($0), '.{76}', '\\0' || chr(13) || chr(10), 'g'), '\\s+$', '')",
  unbase64: "from_base64(regexp_replace($0, '\\s', '', 'g'))",
  md5: "md5($0)",
  sha1: "sha1($0)",
  sha2: "sha256($0)",
  uuid: as("uuid()", STRING),
};

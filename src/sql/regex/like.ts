import { invalid } from "../errors.ts";

/** A LIKE pattern as a Java regex for the whole text. Spark lets only `_`, `%` and the escape itself be escaped. */
export function likeToRegex(pattern: string, escaper: string): string {
  const characters = [...pattern];
  let regex = "";
  for (let index = 0; index < characters.length; index++) {
    const escaped = characters[index] === escaper;
    const character = characters[escaped ? ++index : index] ?? "";
    if (escaped && !["_", "%", escaper].includes(character)) {
      throw invalid("In a LIKE pattern, the escape character must come before _, % or itself.");
    }
    regex += (!escaped && { _: ".", "%": ".*" }[character]) || `\\x{${character.codePointAt(0)?.toString(16)}}`;
  }
  return `(?s)\\A${regex}\\z`;
}

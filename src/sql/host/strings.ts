import { editDistance } from "../errors.ts";

/** For A to Z. Zero parts two like codes, and 7 does not. */
const SOUNDEX_CODES = "01230127022455012623017202";

/** Letters whose form at the start of a word is not their capital. */
const TITLE_CASES = ["ǅ", "ǈ", "ǋ", "ǲ"];

export function soundex(text: string): string {
  if (!/^[a-z]/i.test(text)) return text;
  const codes = [...text].map((letter) =>
    /[a-z]/i.test(letter) ? SOUNDEX_CODES[letter.toUpperCase().charCodeAt(0) - 65] : "0",
  );
  const merged = `${codes[0]}${codes.slice(1).join("").replaceAll("7", "")}`.replace(/(.)\1+/g, "$1");
  return `${text.charAt(0).toUpperCase()}${merged.slice(1).replaceAll("0", "")}`.padEnd(4, "0").slice(0, 4);
}

export function initcap(text: string): string {
  return text.replace(/([^ ])[^ ]*/gu, (word, first) => {
    const [capital = "", ...rest] =
      TITLE_CASES.find((title) => title.toLowerCase() === first.toLowerCase()) ??
      (/\p{Script=Georgian}/u.test(first) ? first : first.toUpperCase());
    return capital + rest.join("").toLowerCase() + word.toLowerCase().slice(first.toLowerCase().length);
  });
}

/** Counts characters, where the engine's own counts bytes. */
export function levenshtein(from: string, to: string): number {
  return editDistance([...from], [...to]);
}

/** Spark lets occurrences of the delimiter overlap. */
export function substringIndex(text: string, delimiter: string, count: number): string {
  if (delimiter === "" || count === 0) return "";
  const places: number[] = [];
  for (let at = text.indexOf(delimiter); at >= 0; at = text.indexOf(delimiter, at + 1)) places.push(at);
  const place = places.at(count > 0 ? count - 1 : count);
  return place === undefined ? text : count > 0 ? text.slice(0, place) : text.slice(place + delimiter.length);
}

import { invalid } from "../errors.ts";
import type { Regex } from "./tree.ts";

/** A Java replacement string as pieces of plain text and numbers of groups. */
export function parseReplacement(replacement: string, { groups, names }: Regex): (string | number)[] {
  return [...replacement.matchAll(/\\(.)|\$(\d+)|\$\{(\w+)\}|([^\\$]+)|./gs)].flatMap(
    ([, escaped, digits = "", name, plain]) => {
      const text = escaped ?? plain;
      if (text !== undefined) return [text];
      // Java takes a further digit only while there is such a group.
      let length = 1;
      while (length < digits.length && Number(digits.slice(0, length + 1)) <= groups) length++;
      const group = name ? names.get(name) : Number.parseInt(digits.slice(0, length), 10);
      if (group === undefined || !(group <= groups)) {
        throw invalid(
          "A replacement refers to a group that the regex lacks, or ends in \\. For a plain $, write \\\\$.",
        );
      }
      return [group, digits.slice(length)];
    },
  );
}

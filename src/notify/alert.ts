/** An alert, before it takes the shape that one service wants. */

import type { Trigger } from "./options.ts";

export interface Alert {
  /** The same in each try, so that a receiver can tell a repeat. */
  readonly id: string;
  readonly trigger: Trigger;
  /** What it is about, such as a table's location. */
  readonly source: string;
  /** The title and the lines are plain text, and hold whatever users have put in names. */
  readonly title: string;
  readonly lines: readonly string[];
  /** The same facts as JSON, for a webhook. */
  readonly facts: object;
}

const LONGEST_LINE = 400;
/** Line breaks, other controls, and the marks that reorder text. Any of them lets a name forge a line of its own. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Cs}]+/gu;

/** At most `most` UTF-16 units, and never half of a character. */
export function oneLine(text: string, most = LONGEST_LINE): string {
  const line = text.replace(UNSAFE, " ");
  return line.length <= most ? line : `${line.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…`;
}

/** As many whole lines as fit in `budget`, and then a count of the rest. `cost` is a line's size as it will be sent. */
export function fitLines(lines: readonly string[], budget: number, cost: (line: string) => number): string[] {
  const rest = (kept: number): string => `… and ${lines.length - kept} more`;
  const fitted: string[] = [];
  let left = budget - cost(rest(0));
  for (const line of lines) {
    const shown = oneLine(line);
    left -= cost(shown);
    if (left < 0) return [...fitted, rest(fitted.length)];
    fitted.push(shown);
  }
  return fitted;
}

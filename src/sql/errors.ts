import { LakegateError } from "../errors.ts";

/** Starts the text of an error that emitted SQL raises while it runs. The rest is a message for the user. */
export const RAISED_PREFIX = "lakegate: ";

/** SQL that Spark would refuse too. */
export function invalid(message: string): LakegateError {
  return new LakegateError("invalid", message);
}

/** SQL that Spark runs, but whose answer we cannot promise to match. */
export function unsupported(construct: string, instead?: string): LakegateError {
  return new LakegateError(
    "unsupported",
    `Lakegate's SQL does not support ${construct}.${instead ? ` ${instead}` : ""}`,
  );
}

/** A sentence that offers the known names nearest to a mistaken one, or nothing if none is within `reach` edits. */
export function nearNames(mistaken: string, known: Iterable<string>, reach = Number.POSITIVE_INFINITY): string {
  const nearest = [...new Set(known)]
    .map((name) => ({
      name,
      edits: editDistance(mistaken.slice(0, 64).toLowerCase(), name.slice(0, 64).toLowerCase()),
    }))
    .filter(({ edits }) => edits <= reach)
    .sort((left, right) => left.edits - right.edits)
    .slice(0, 5);
  return nearest.length > 0 ? ` The nearest names are: ${nearest.map(({ name }) => name).join(", ")}.` : "";
}

export function editDistance(from: ArrayLike<string>, to: ArrayLike<string>): number {
  let costs = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let row = 0; row < from.length; row++) {
    const next = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (costs[column] ?? 0) + (from[row] === to[column] ? 0 : 1);
      next.push(Math.min(replaced, (costs[column + 1] ?? 0) + 1, (next[column] ?? 0) + 1));
    }
    costs = next;
  }
  return costs[to.length] ?? 0;
}

/** The item at a position that an earlier step has already made sure of. */
export function nth<T>(items: readonly T[], index: number): T {
  const item = items[index];
  if (item === undefined) throw new RangeError(`There is no item ${index} among ${items.length}.`);
  return item;
}

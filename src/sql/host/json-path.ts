import { unsupported } from "../errors.ts";

/** A field's name, a position in an array, or null for every element. */
export type JsonStep = string | number | null;

/** The steps of a path such as `$.items[0].name`, or undefined for one that Spark answers with NULL. */
export function parseJsonPath(path: string): JsonStep[] | undefined {
  if (/^\s|[$.[\]]\s|\[\d+\s/.test(path))
    throw unsupported("a JSON path with spaces between its steps", "Remove them.");
  const matches = [...path.slice(1).matchAll(/\.([^.[]+)|\['([^']+)'\]|\[(\d+)\]|\[\*\]/gy)];
  if (`$${matches.map(([whole]) => whole).join("")}` !== path) return undefined;
  const steps = matches.map(([, dotted, quoted, index]) => dotted ?? quoted ?? (index ? Number(index) : null));
  if (steps.includes("*") || steps.filter((step) => step === null).length > 1) {
    throw unsupported("a JSON path with .* or with more than one [*]", "Use from_json.");
  }
  return steps;
}

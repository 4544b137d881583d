/** What every rule takes. JavaScript callers have no compiler, so each option is checked here. */

import { type Labelled, LakegateError, type Scope, type Threshold } from "../../src/plugin/index.ts";

export interface RuleOptions {
  readonly tag?: string | undefined;
  readonly description?: string | undefined;
  /** Filters alerts. The default is `medium`. */
  readonly priority?: Labelled["priority"] | undefined;
}

/** A number of rows, or a share of those tested, such as `"2%"`. */
export type Limit = number | `${number}%`;

export const RULE_OPTIONS = ["tag", "description", "priority"] as const;
export const PRIORITIES = ["low", "medium", "high"] as const;
export const SCOPES: readonly Scope[] = ["accepted", "input", "table", "partitions", "batch"];

export function invalid(message: string): LakegateError {
  return new LakegateError("invalid", message);
}

/** Puts `place` before the message of any mistake that the work finds. */
export function within<Result>(place: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    if (!(cause instanceof LakegateError)) throw cause;
    throw new LakegateError(cause.kind, `${place}: ${cause.message}`, { cause });
  }
}

export function inRule<Result>(name: string, work: () => Result): Result {
  return within(`The rule "${requireText("A rule's name", name)}"`, work);
}

export function assertKnownOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw invalid("The options must be an object.");
  const [stranger] = Object.entries(options).find(([key, value]) => !known.includes(key) && value !== undefined) ?? [];
  if (stranger !== undefined)
    throw invalid(`"${stranger}" is not an option here. The options are ${known.join(", ")}.`);
}

export function requireText(what: string, value: unknown): string {
  if (typeof value === "string" && value.trim() !== "") return value;
  throw invalid(`${what} must be text that is not empty.`);
}

export function oneOf<Choice extends string>(what: string, value: unknown, choices: readonly Choice[]): Choice {
  const choice = choices.find((candidate) => candidate === value);
  if (choice === undefined) throw invalid(`${what} must be one of ${choices.join(", ")}, not "${String(value)}".`);
  return choice;
}

export function labelled(name: string, { tag, description, priority }: RuleOptions): Labelled {
  return {
    name,
    ...(tag !== undefined && { tag: requireText("tag", tag) }),
    ...(description !== undefined && { description: requireText("description", description) }),
    ...(priority !== undefined && { priority: oneOf("priority", priority, PRIORITIES) }),
  };
}

export function thresholdOf(what: string, limit: Limit): Threshold {
  if (typeof limit === "number" && Number.isSafeInteger(limit) && limit >= 0) return { rows: limit };
  const [, percent] = /^(\d*\.?\d+) ?%$/.exec(String(limit)) ?? [];
  // Moving the point gives the nearest double to the share, which dividing by 100 does not always.
  if (Number(percent) <= 100) return { share: Number(`${percent}e-2`) };
  throw invalid(`${what} must be a whole number of rows, or a share from "0%" to "100%", not ${String(limit)}.`);
}

/** What a scenario finds, and the file in which it is kept. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, type Lab, type Settings } from "./lab.ts";

export const RESULTS_PATH = join(CACHE, "results.json");

export type Row = Readonly<Record<string, string | number>>;

export interface Target {
  readonly what: string;
  readonly bound: "at least" | "at most";
  readonly limit: number;
  /** Missing if a peer was. */
  readonly value?: number | undefined;
  readonly met: boolean;
}

export interface Point {
  readonly system: string;
  readonly tableRows: number;
  readonly ms: number;
}

export interface Findings {
  readonly title: string;
  readonly rows: readonly Row[];
  readonly targets: readonly Target[];
  /** For the plot of commit time against table size. */
  readonly points?: readonly Point[];
}

export type Scenario = (lab: Lab) => Promise<Findings>;

export interface Result extends Findings {
  readonly machine: string;
  readonly date: string;
  readonly settings: Settings;
  /** The targets are set for the default sizes. */
  readonly fullSize: boolean;
}

export type Results = Record<string, Result>;

export function atLeast(what: string, limit: number, value: number | undefined): Target {
  return { what, bound: "at least", limit, value, met: value !== undefined && value >= limit };
}

export function atMost(what: string, limit: number, value: number): Target {
  return { what, bound: "at most", limit, value, met: value <= limit };
}

export const readResults = (path: string): Results => JSON.parse(readFileSync(path, "utf8"));

/** Replaces one scenario's result, so that long scenarios can be run apart. */
export function saveResult(path: string, name: string, result: Result): void {
  const results = { ...(existsSync(path) ? readResults(path) : {}), [name]: result };
  writeFileSync(path, `${JSON.stringify(results, undefined, 2)}\n`);
}

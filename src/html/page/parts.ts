/** The pieces that several pages show. */

import type { Attempt, CheckSummary, Outcome, Result, Sentence, Status } from "../model.ts";
import { type Child, el } from "./dom.ts";
import { capital, count, percent, titleOf } from "./words.ts";

export interface Page {
  readonly title: string;
  readonly body: Child;
}

export type Tone = "good" | "warn" | "bad" | "plain";

export const TONES: Readonly<Record<Status | Outcome, Tone>> = {
  passed: "good",
  committed: "good",
  warned: "warn",
  unchecked: "warn",
  failed: "bad",
  error: "bad",
  rejected: "bad",
  inflight: "plain",
  "rolled-back": "plain",
};

export function pill(state: Status | Outcome): HTMLElement {
  return el(`span.pill.${TONES[state]}`, capital(state.replace("-", " ")));
}

export function tags(names: readonly (string | undefined)[]): Child {
  return names.map((name) => name && el("span.tag", name));
}

export function link(section: string, name: string, ...content: Child[]): HTMLElement {
  return el("a", { href: `#/${section}/${segment(name)}` }, content.length > 0 ? content : name);
}

/** Half a surrogate pair cannot go in a URL. */
export function segment(name: string): string {
  return encodeURIComponent(name.replace(/\p{Cs}/gu, "\ufffd"));
}

export function attemptLink(attempt: Attempt): HTMLElement {
  return link("timeline", attempt.id, titleOf(attempt));
}

/** An expectation's name is its type, and its sentence reads better. */
export function checkLink({ name, group, sentence: words }: CheckSummary): HTMLElement {
  return link("checks", name, group && words ? words.join("") : name);
}

export function heading(title: string, ...beside: Child[]): HTMLElement {
  return el("div.heading", el("h1", { tabindex: "-1" }, title), beside);
}

export function card(title: string, ...content: Child[]): HTMLElement {
  return el("section.card", el("h2", title), content);
}

export function note(...content: Child[]): HTMLElement {
  return el("p.muted", content);
}

export function sentence(parts: Sentence = []): Child {
  return parts.map((part, place) => (place % 2 === 1 ? el("code", part) : part));
}

export function tiles(figures: readonly (readonly [label: string, value: string, remark?: Child])[]): HTMLElement {
  const tile = ([label, value, remark]: (typeof figures)[number]): HTMLElement =>
    el("div.tile", el("dt", label), el("dd.value", value), remark && el("dd.muted", remark));
  return el("dl.tiles", figures.map(tile));
}

export function failedRowsOf({ failedRows, testedRows }: Result): string | undefined {
  if (typeof failedRows !== "number") return undefined;
  return count(failedRows) + (testedRows ? ` of ${count(testedRows)} (${percent(failedRows / testedRows)})` : "");
}

export function strip({ recent }: CheckSummary): Child {
  const label = `${recent.filter((status) => status === "passed").length} of the last ${recent.length} passed`;
  const marks = recent.map((status) => el(`i.${TONES[status]}`));
  return recent.length > 0 && el("span.strip", { role: "img", "aria-label": label, title: label }, marks);
}

export interface Column<Item> {
  readonly label: string;
  /** `number` goes to the right, and `wide` is left out on a phone. */
  readonly style?: string;
  cell(item: Item): Child;
}

export function table<Item>(label: string, columns: readonly Column<Item>[], items: readonly Item[]): HTMLElement {
  const styled = (tag: string, { style }: Column<Item>): string => (style ? `${tag}.${style}` : tag);
  const head = columns.map((column) => el(styled("th", column), { scope: "col" }, column.label));
  const cells = (item: Item): Child => columns.map((column) => el(styled("td", column), column.cell(item)));
  const rows = items.map((item) => el("tr", cells(item)));
  // It may scroll sideways, which a keyboard can do only to what has focus.
  const scroller = { tabindex: "0", role: "group", "aria-label": label };
  return el("div.scroll", scroller, el("table", el("thead", el("tr", head)), el("tbody", rows)));
}

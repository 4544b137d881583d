/** A list of any length, with search, a failed-only filter and pages. Its state is in the address, so Back returns to it. */

import { button, type Child, el, fill } from "./dom.ts";
import { note } from "./parts.ts";
import { count } from "./words.ts";

interface List<Item> {
  /** In the plural. */
  readonly noun: string;
  readonly items: readonly Item[];
  text(item: Item): string;
  failed?(item: Item): boolean;
  show(items: readonly Item[]): Child;
}

const PAGE_SIZE = 50;

export function list<Item>({ noun, items, text, failed, show }: List<Item>): Child {
  if (items.length === 0) return note(`There are no ${noun} yet.`);
  const [route = "", query] = location.hash.split("?");
  const state = new URLSearchParams(query);
  const search = el("input", { type: "search", placeholder: `Search ${noun}`, "aria-label": `Search ${noun}` });
  const only = el("input", { type: "checkbox" });
  const [searchBox, onlyBox] = [search, only] as [HTMLInputElement, HTMLInputElement];
  searchBox.value = state.get("q") ?? "";
  onlyBox.checked = state.has("failed");
  let page = Math.max(0, Number.parseInt(state.get("page") ?? "", 10) - 1 || 0);
  let texts: string[] | undefined;

  const turn = (by: number): void => {
    update(page + by);
    controls.scrollIntoView({ block: "nearest" });
  };
  const [previous, next] = [button("Previous", () => turn(-1)), button("Next", () => turn(1))];
  const [body, status, pager] = [el("div"), el("span.muted", { role: "status" }), el("div.pager", previous, next)];
  const controls = el("div.controls", search, failed && el("label", only, "Failed or warned only"), status);

  function draw(): void {
    const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length > 0) texts ??= items.map((item) => text(item).toLowerCase());
    const found = items.filter(
      (item, place) => (!onlyBox.checked || failed?.(item)) && words.every((word) => texts?.[place]?.includes(word)),
    );
    const last = Math.max(0, Math.ceil(found.length / PAGE_SIZE) - 1);
    page = Math.max(0, Math.min(page, last));
    const shown = found.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    const range =
      last > 0 ? `${count(page * PAGE_SIZE + 1)}–${count(page * PAGE_SIZE + shown.length)}` : count(shown.length);
    fill(status, `${range} of ${count(last > 0 ? found.length : items.length)}`);
    fill(body, shown.length > 0 ? show(shown) : note(`No ${noun} match.`));
    pager.hidden = last === 0;
    previous.setAttribute("aria-disabled", String(page === 0));
    next.setAttribute("aria-disabled", String(page === last));
  }

  function update(wanted: number): void {
    page = wanted;
    draw();
    const kept = new URLSearchParams({
      ...(searchBox.value && { q: searchBox.value }),
      ...(onlyBox.checked && { failed: "1" }),
      ...(page > 0 && { page: String(page + 1) }),
    });
    history.replaceState(null, "", kept.size > 0 ? `${route}?${kept}` : route);
  }

  controls.addEventListener("input", () => update(0));
  draw();
  return [controls, body, pager];
}

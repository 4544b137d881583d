/** The page is built from nodes and never from markup, so no value can be anything but text. */

export type Child = Node | string | false | null | undefined | readonly Child[];

/** `el("a.pill.bad", { href }, "Rejected")` */
export function el(selector: string, first?: Child | Readonly<Record<string, string>>, ...rest: Child[]): HTMLElement {
  const [tag = "div", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  if (first?.constructor !== Object) return fill(element, first as Child, rest);
  for (const [name, value] of Object.entries(first)) element.setAttribute(name, value);
  return fill(element, rest);
}

export function fill(element: HTMLElement, ...children: Child[]): HTMLElement {
  const nodes = (children as unknown[]).flat(Number.POSITIVE_INFINITY).filter(Boolean) as (Node | string)[];
  element.replaceChildren(...nodes);
  return element;
}

export function button(label: string, action: () => void): HTMLElement {
  const element = el("button", { type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

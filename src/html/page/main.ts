/** The frame around every page, and which page an address shows. */

import type { Index } from "../model.ts";
import { checkPage, checksPage, contractPage } from "./checks.ts";
import { columnPage, columnsPage } from "./columns.ts";
import { loadFile } from "./data.ts";
import { button, el, fill } from "./dom.ts";
import { overviewPage } from "./overview.ts";
import { heading, note, type Page, segment } from "./parts.ts";
import { attemptPage, timelinePage } from "./timeline.ts";
import { moment } from "./words.ts";

const { dataset } = document.documentElement;
const nav = el("nav", { "aria-label": "Sections" });
const main = el("main");
const footer = el("footer.muted");
const subjectName = el("strong");
let index: Index;
let visits = 0;

function pageAt(section: string, wanted: string | undefined): Page | Promise<Page> | undefined {
  const named = ({ name }: { name: string }): boolean => segment(name) === wanted;
  if (section === "") return overviewPage(index);
  if (section === "contract") return contractPage(index);
  if (section === "timeline") {
    if (!wanted) return timelinePage(index);
    const attempt = index.attempts.find(({ id }) => named({ name: id }));
    return attempt && attemptPage(index, attempt);
  }
  if (section === "checks") {
    const check = index.checks.find(named);
    return wanted ? check && checkPage(index, check) : checksPage(index);
  }
  if (section !== "columns") return undefined;
  const column = index.columns.find(named);
  return wanted ? column && columnPage(index, column) : columnsPage(index);
}

function apology(title: string, advice: string): Page {
  return { title, body: [heading(title), note(advice)] };
}

function outOfDate(error: unknown): Page {
  return apology("Part of the report could not be loaded", `It may have been rebuilt since: reload the page. ${error}`);
}

async function show(): Promise<void> {
  const visit = ++visits;
  const [, section = "", wanted] = location.hash.replace(/\?.*/, "").split("/");
  const page =
    (await Promise.resolve(pageAt(section, wanted)).catch(outOfDate)) ??
    apology("There is no such page", "What it showed may have left the table's history.");
  if (visit !== visits) return;
  const isTable = index.subject === "table";
  const sections = Object.entries({
    "": "Overview",
    timeline: "Timeline",
    checks: "Checks",
    ...(isTable && { columns: "Columns" }),
    contract: isTable ? "Contract" : "Suites",
  });
  const tab = ([name, label]: [string, string]): HTMLElement =>
    el("a", { href: `#/${name}`, ...(name === section && { "aria-current": "page" }) }, label);
  document.title = `${page.title} · ${index.name}`;
  fill(subjectName, index.name);
  fill(nav, sections.map(tab));
  fill(main, page.body);
  fill(
    footer,
    `${"live" in dataset ? "Live. Updated" : "Made"} by Lakegate on ${moment(index.builtAt)}. Times are in UTC.`,
  );
}

function switchTheme(): void {
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}

async function showBuild(path: string): Promise<void> {
  index = await loadFile<Index>(path);
  await show();
}

/** A new build waits while someone is typing, so that the search box is not replaced under them. */
function follow(): void {
  let newest = dataset.index;
  const catchUp = (): void => {
    if (!newest || newest === dataset.index || document.activeElement?.matches("[type=search]")) return;
    dataset.index = newest;
    // A build that has already gone is followed by the news of the next.
    showBuild(newest).catch(() => {});
  };
  new EventSource("builds").addEventListener("message", ({ data }) => {
    newest = data;
    catchUp();
  });
  setInterval(catchUp, 1000);
}

const brand = el("div.brand", el("span.logo"), subjectName, el("span.muted", "Data quality"));
fill(document.body, el("header.top", el("div", brand, nav, button("Light / dark", switchTheme))), main, footer);
showBuild(dataset.index ?? "").then(
  () => {
    addEventListener("hashchange", async () => {
      await show();
      scrollTo(0, 0);
      main.querySelector("h1")?.focus({ preventScroll: true });
    });
    if ("live" in dataset) follow();
  },
  (error) => fill(main, outOfDate(error).body),
);

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { projectRoot } from "../support/environment.ts";
import { manual, pagesIn, read, run } from "./support.ts";

const prose = (page) => read(page).replace(/^```[\s\S]*?^```/gm, "");

const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, "")
      .replaceAll(" ", "-"),
  );

const links = (page) =>
  [
    ...prose(page)
      .replace(/`[^`\n]*`/g, "code")
      .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g),
  ].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  }));

it("has no link to a missing file or heading", () => {
  const all = [...manual, "ARCHITECTURE.md", ...pagesIn("spec")].flatMap(links);
  const isBroken = ({ target, anchor }) =>
    !existsSync(join(projectRoot, target)) || (anchor !== undefined && !anchors(target).includes(anchor));
  expect(all.length).toBeGreaterThan(50);
  expect(all.filter(isBroken)).toEqual([]);
});

it("links every page of the manual from the README", () => {
  const linked = links("README.md").map(({ target }) => target);
  expect(pagesIn("docs").filter((page) => !linked.includes(page))).toEqual([]);
});

it("lists every command", async () => {
  const help = await run(process.execPath, ["dist/src/cli/main.js", "--help"], { cwd: projectRoot });
  const commands = [...help.slice(help.indexOf("Commands:"), help.indexOf("Examples:")).matchAll(/^ {2}(\w+)/gm)];
  const listed = [...prose("docs/cli.md").matchAll(/^\| `lakegate (\w+)/gm)];
  const names = (matches) => new Set(matches.map(([, name]) => name).filter((name) => name !== "help"));
  expect(names(listed)).toEqual(names(commands));
});

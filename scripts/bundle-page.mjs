// The report's script and stylesheet, which are copied into every site. The script carries its libraries' licences.

import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = `${process.argv[2] ?? "dist"}/html`;
const { metafile } = await build({
  entryPoints: ["main.ts", "style.css"].map((name) => ({ in: `src/html/page/${name}`, out: "page" })),
  outdir,
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  metafile: true,
  logLevel: "warning",
});

const bundled = Object.keys(
  metafile.outputs[Object.keys(metafile.outputs).find((path) => path.endsWith(".js"))].inputs,
);
const packages = new Set(bundled.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...packages].map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace(/^.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${licence}`, "utf8")}`;
});
appendFileSync(`${outdir}/page.js`, `/*\n${notices.join("\n").replaceAll("*/", "* /")}*/\n`);

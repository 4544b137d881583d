// Node spends more time finding and loading several hundred modules than a small write takes, so each entry point is
// bundled. They share their chunks, and so their classes.

import { copyFileSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import "./bundle-page.mjs";

const { bin, exports, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const outdir = process.argv[2] ?? "dist";
const entries = [...Object.values(bin), ...Object.values(exports).flatMap((entry) => entry.default ?? [])];
// A thin wrapper of some 250 files around the native bindings, which stay outside.
const INLINED = "@duckdb/node-api";

await build({
  entryPoints: entries.map((path) => path.replace(/^(\.\/)?dist\/(.*)\.js$/, "$2.ts")),
  outbase: ".",
  outdir,
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => name !== INLINED),
  // The inlined package is CommonJS, and needs a `require` for what it does not bring along.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module";\nconst require = requireFrom(import.meta.url);',
  },
  logLevel: "warning",
});
copyFileSync(`node_modules/${INLINED}/LICENSE`, `${outdir}/chunks/LICENSE.duckdb`);

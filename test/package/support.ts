import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { projectRoot } from "../support/environment.ts";

export const read = (path) => readFileSync(join(projectRoot, path), "utf8");

export const manifest = JSON.parse(read("package.json"));

/** Each as users import it, and with its source file. */
export const entryPoints = Object.entries(manifest.exports).flatMap(([path, { default: built }]) =>
  built ? { name: `lakegate${path.slice(1)}`, source: built.replace(/^\.\/dist\/(.*)\.js$/, "$1.ts") } : [],
);

export const pagesIn = (folder) =>
  readdirSync(join(projectRoot, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

export const manual = ["README.md", ...pagesIn("docs")];

/** Resolves to standard output. A failure shows both outputs, since the compiler writes its errors to the first. */
export async function run(program, args, options) {
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** Compiles a user's strict project, which sees only the package's built declarations. */
export function compile(folder, include, options) {
  const compilerOptions = {
    target: "es2023",
    lib: ["es2023"],
    module: "nodenext",
    strict: true,
    types: ["node"],
    ...options,
  };
  writeFiles(folder, { "tsconfig.json": { compilerOptions, include } });
  return run(process.execPath, [join(projectRoot, "node_modules/typescript/bin/tsc")], { cwd: folder });
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { projectRoot, tempFolder } from "../support/environment.ts";

export const NO_NULL_NAMES = "select count(*) from <TABLE_NAME> where name is null#0";
export const example = (name) => join(projectRoot, "examples", name);

/** A folder that holds the given files, and the built CLI running in it. */
export function workspace(files = {}) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const start = (args, nodeFlags = []) =>
    spawn(process.execPath, [...nodeFlags, join(projectRoot, "dist/src/cli/main.js"), ...args], {
      cwd: folder,
      env: { ...process.env, TERM: "xterm" },
    });
  const run = (...args) => finished(start(args));
  const json = async (...args) => {
    const { status, stdout } = await run(...args, "--json");
    return { status, body: JSON.parse(stdout) };
  };
  return { folder, start, run, json };
}

export async function finished(child) {
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

/** Puts a site in a folder, and leaves alone whatever else is there. */

import { randomUUID } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { LakegateError, messageOf } from "../errors.ts";
import { ASSET_FOLDER, FIRST_PAGE, SIGNATURE, type SiteFiles } from "./files.ts";

/** Resolves to the first page's path. */
export async function writeSite(output: string, files: SiteFiles): Promise<string> {
  const folder = resolve(output);
  const assets = join(folder, ASSET_FOLDER);
  const inTheWay = (path: string): LakegateError =>
    new LakegateError("invalid", `${path} is not part of a report, and is in the way. Choose another folder.`);
  if (existsSync(join(folder, "_delta_log"))) {
    throw new LakegateError("invalid", `${folder} is a table. Give the report a folder of its own.`);
  }
  try {
    if (existsSync(folder) && !existsSync(`${folder}/.`)) throw inTheWay(folder);
    if (lstatSync(assets, { throwIfNoEntry: false })?.isDirectory() === false) throw inTheWay(assets);
    for (const name of files.keys())
      if ((await ownerOf(join(folder, name))) === "other") throw inTheWay(join(folder, name));

    await mkdir(assets, { recursive: true });
    for (const [name, text] of files) {
      const draft = join(assets, `${randomUUID()}.part`);
      await writeFile(draft, text);
      await rename(draft, join(folder, name));
    }
    // An earlier build may hold rows that have since been purged or masked.
    for (const name of await readdir(assets)) {
      const path = join(assets, name);
      if (!files.has(`${ASSET_FOLDER}/${name}`) && (await ownerOf(path)) === "report") await rm(path, { force: true });
    }
  } catch (cause) {
    if (cause instanceof LakegateError) throw cause;
    throw new LakegateError("system", `Cannot write the report to ${folder}: ${messageOf(cause)}`, { cause });
  }
  return join(folder, FIRST_PAGE);
}

async function ownerOf(path: string): Promise<"none" | "report" | "other"> {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return "none";
  if (!entry.isFile()) return "other";
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(2 * SIGNATURE.length));
    return buffer.includes(SIGNATURE) ? "report" : "other";
  } finally {
    await file.close();
  }
}

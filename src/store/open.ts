import { fileURLToPath } from "node:url";
import { LakegateError, messageOf } from "../errors.ts";
import { LocalStore } from "./local.ts";
import type { Store } from "./store.ts";

/** The store at a path or a `file:` URL. Opening one reads and writes nothing. */
export async function openStore(location: string | Store): Promise<Store> {
  if (typeof location !== "string") return location;
  if (location === "" || location.includes("\0")) {
    throw new LakegateError("invalid", "The table's location is empty or malformed. Give a folder.");
  }
  if (/^file:/i.test(location)) return new LocalStore(pathOf(location));
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1]?.toLowerCase();
  if (scheme === undefined) return new LocalStore(location);
  throw new LakegateError("unsupported", `Tables at ${scheme}:// locations are not supported. Give a folder.`);
}

function pathOf(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    throw new LakegateError("invalid", `The file: URL does not name a local folder: ${messageOf(error)}.`);
  }
}

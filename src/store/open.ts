import { fileURLToPath } from "node:url";
import { LakegateError, messageOf } from "../errors.ts";
import { LocalStore } from "./local.ts";
import type { S3Options } from "./s3/options.ts";
import type { Store } from "./store.ts";

export interface StoreOptions {
  readonly s3?: S3Options | undefined;
}

export function isS3(location: string): boolean {
  return /^s3a?:\/\//i.test(location);
}

/** The store at a path, a `file:` URL or an `s3://` URL. Opening one reads and writes nothing. */
export async function openStore(location: string | Store, { s3 }: StoreOptions = {}): Promise<Store> {
  if (typeof location !== "string") return location;
  if (location === "" || location.includes("\0")) {
    throw new LakegateError("invalid", "The table's location is empty or malformed. Give a folder.");
  }
  if (/^file:/i.test(location)) return new LocalStore(pathOf(location));
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1]?.toLowerCase();
  if (scheme === undefined) return new LocalStore(location);
  if (isS3(location)) return new (await import("./s3/store.ts")).S3Store(location, s3);
  throw new LakegateError(
    "unsupported",
    `Tables and files at ${scheme}:// are not supported. Give a folder or an s3:// URL.`,
  );
}

function pathOf(url: string): string {
  try {
    return fileURLToPath(url);
  } catch (error) {
    throw new LakegateError("invalid", `The file: URL does not name a local folder: ${messageOf(error)}.`);
  }
}

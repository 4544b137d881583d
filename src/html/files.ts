/** A site as files. Each but the first page is named after its content, so an open page never mixes two builds. */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Index, Ref } from "./model.ts";

/** Text by path. The first page comes last, once all that it needs is there. */
export type SiteFiles = ReadonlyMap<string, string>;

export const FIRST_PAGE = "index.html";
export const ASSET_FOLDER = "lakegate-report";
/** Near the start of every file. Only a file that has it is ever replaced or deleted. */
export const SIGNATURE = "Written by lakegate report, which replaces this file.";

const SHARD_LENGTH = 256 * 1024;
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; base-uri 'none'; form-action 'none'";
const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E%3Crect width='24' height='24' rx='6' fill='%230b6bcb'/%3E%3Cpath d='m6 12.5 4 4 8-9' fill='none' stroke='white' stroke-width='2.5'/%3E%3C/svg%3E";

export class SiteWriter {
  readonly #files = new Map<string, string>();
  readonly #shards: string[] = [];
  #pending: string[] = [];
  #pendingLength = 0;

  /** Stores a value that the page loads only when it shows it. */
  put<Value>(value: Value): Ref<Value> {
    const json = JSON.stringify(value);
    const ref = [this.#shards.length, this.#pending.push(json) - 1] as const;
    this.#pendingLength += json.length;
    if (this.#pendingLength >= SHARD_LENGTH) this.#endShard();
    return ref;
  }

  /** A live page listens to its server for the next build. Any other may connect to nothing. */
  finish(index: Omit<Index, "shards">, live: boolean): SiteFiles {
    this.#endShard();
    const data = this.#addData(JSON.stringify({ ...index, shards: this.#shards }));
    const [style, script] = ["css", "js"].map((kind) => this.#add(kind, builtAsset(`page.${kind}`)));
    const page = `<!doctype html>
<!-- ${SIGNATURE} -->
<html lang="en" data-index="${data}"${live ? " data-live" : ""}>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}${live ? "; connect-src 'self'" : ""}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Data quality</title>
<link rel="icon" href="${ICON}">
<link rel="stylesheet" href="${style}">
<script defer src="${script}"></script>
</head>
<body><noscript>This report needs JavaScript, and no network.</noscript></body>
</html>
`;
    return this.#files.set(FIRST_PAGE, page);
  }

  #endShard(): void {
    this.#shards.push(this.#addData(`[${this.#pending.join(",")}]`));
    this.#pending = [];
    this.#pendingLength = 0;
  }

  /** A page opened from disk cannot fetch, but can load a script. The data in it is one string, and never code. */
  #addData(json: string): string {
    return this.#add("js", `document.currentScript.json=${JSON.stringify(json)};\n`);
  }

  #add(extension: string, text: string): string {
    const path = `${ASSET_FOLDER}/${createHash("sha256").update(text).digest("hex").slice(0, 20)}.${extension}`;
    this.#files.set(path, `/* ${SIGNATURE} */\n${text}`);
    return path;
  }
}

function builtAsset(name: string): string {
  const root = dirname(createRequire(import.meta.url).resolve("lakegate/package.json"));
  return readFileSync(join(root, "dist/html", name), "utf8");
}

import { randomUUID } from "node:crypto";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LakegateError } from "../errors.ts";
import { mapConcurrently } from "./concurrency.ts";
import { DISK_CONCURRENCY, onDisk } from "./disk.ts";
import { byPath, checkPath, checkSiblingName, folderPrefix } from "./paths.ts";
import { scratchFolder } from "./process-folder.ts";
import type {
  ByteRange,
  CallOptions,
  GetOptions,
  ListOptions,
  LocalFiles,
  LocalizeOptions,
  SizedPath,
  Store,
  StoredFile,
  Upload,
} from "./store.ts";

/** A table that lasts as long as this object. Engines read copies of its files from a private temporary folder. */
export class MemoryStore implements Store {
  #id: string = randomUUID();
  #name = "table";
  /** This store and its siblings, by name. */
  #family = new Map<string, MemoryStore>([[this.#name, this]]);
  readonly #files = new Map<string, { readonly bytes: Uint8Array; readonly modified: number }>();
  readonly #now: () => number;

  /** `now` gives the modification times of files. */
  constructor(now: () => number = Date.now) {
    this.#now = now;
  }

  get location(): string {
    return `memory://${this.#id}/${this.#name}`;
  }

  sibling(name: string): MemoryStore {
    let store = this.#family.get(checkSiblingName(name));
    if (!store) {
      store = new MemoryStore(this.#now);
      store.#id = this.#id;
      store.#name = name;
      store.#family = this.#family.set(name, store);
    }
    return store;
  }

  async get(path: string, { range, signal }: GetOptions = {}): Promise<Uint8Array | undefined> {
    signal?.throwIfAborted();
    return this.#files.get(checkPath(path))?.bytes.slice(range?.start, range?.end);
  }

  async readRanges(
    { path }: SizedPath,
    ranges: readonly ByteRange[],
    { signal }: CallOptions = {},
  ): Promise<Uint8Array | undefined> {
    signal?.throwIfAborted();
    const bytes = this.#files.get(checkPath(path))?.bytes;
    if (!bytes || ranges.some(({ end }) => end > bytes.length)) return undefined;
    return Buffer.concat(ranges.map(({ start, end }) => bytes.subarray(start, end)));
  }

  async put(path: string, bytes: Uint8Array, { signal }: CallOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    this.#set(path, bytes);
  }

  async putIfAbsent(path: string, bytes: Uint8Array, { signal }: CallOptions = {}): Promise<boolean> {
    signal?.throwIfAborted();
    if (this.#files.has(path)) return false;
    this.#set(path, bytes);
    return true;
  }

  async list(folder: string, { startAfter = "", recursive, signal }: ListOptions = {}): Promise<StoredFile[]> {
    signal?.throwIfAborted();
    const prefix = folderPrefix(folder);
    return [...this.#files]
      .filter(
        ([path]) => path.startsWith(prefix) && path > startAfter && (recursive || !path.includes("/", prefix.length)),
      )
      .map(([path, { bytes, modified }]) => ({ path, size: bytes.length, modified }))
      .sort(byPath);
  }

  async delete(paths: readonly string[], { signal }: CallOptions = {}): Promise<void> {
    signal?.throwIfAborted();
    for (const path of paths.map(checkPath)) this.#files.delete(path);
  }

  async stagingRoot(): Promise<string> {
    return join(scratchFolder(), this.#id);
  }

  async upload(files: readonly Upload[], { signal }: CallOptions = {}): Promise<void> {
    for (const { localPath, path } of files) {
      signal?.throwIfAborted();
      this.#set(path, await onDisk(`read ${localPath}`, () => readFile(localPath)));
    }
  }

  async localize(files: readonly SizedPath[], { signal }: LocalizeOptions = {}): Promise<LocalFiles> {
    signal?.throwIfAborted();
    const folder = join(scratchFolder(), randomUUID());
    const copies = files.map(({ path }, index) => {
      const file = this.#files.get(checkPath(path));
      if (!file) throw new LakegateError("corrupt", `The data file ${path} is missing from ${this.location}.`);
      return { localPath: join(folder, `${index}.parquet`), bytes: file.bytes };
    });
    await onDisk(`copy files to ${folder}`, async () => {
      await mkdir(folder, { recursive: true });
      await mapConcurrently(copies, DISK_CONCURRENCY, ({ localPath, bytes }) => writeFile(localPath, bytes));
    });
    return {
      paths: copies.map(({ localPath }) => localPath),
      release: () => rm(folder, { recursive: true, force: true }),
    };
  }

  #set(path: string, bytes: Uint8Array): void {
    this.#files.set(checkPath(path), { bytes: new Uint8Array(bytes), modified: this.#now() });
  }
}

import { randomUUID } from "node:crypto";
import { mkdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { LakegateError } from "../../errors.ts";
import { mapConcurrently } from "../concurrency.ts";
import { onDisk } from "../disk.ts";
import { byPath, checkPath, checkSiblingName, folderPrefix, OWN_FOLDER } from "../paths.ts";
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
} from "../store.ts";
import { S3Bucket } from "./bucket.ts";
import { Cache } from "./cache.ts";
import { downloadColumns, type RemoteFile } from "./download.ts";
import type { S3Options } from "./options.ts";
import { type Probe, probeAtomicCreate } from "./probe.ts";
import { readRanges } from "./read-ranges.ts";
import type { SparseFile } from "./sparse-file.ts";

const UPLOADS_AT_ONCE = 16;
const DOWNLOADS_AT_ONCE = 16;
const PROBE_FOLDER = `${OWN_FOLDER}/probes/`;

/** A table under a prefix of an S3 bucket. Engines read its files from a local cache, which is never the only copy. */
export class S3Store implements Store {
  readonly location: string;
  readonly #bucket: S3Bucket;
  readonly #prefix: string;
  readonly #cache: Cache;
  readonly #options: S3Options;
  #probe: Probe | undefined;

  /** As in other S3 tools, what follows the bucket in `s3://bucket/prefix` is taken as it is, with no decoding. */
  constructor(url: string, options: S3Options = {}) {
    const [, bucket, folder = ""] = /^s3a?:\/\/([\w.-]+)(?:\/(.*?)\/*)?$/is.exec(url) ?? [];
    if (bucket === undefined) {
      // Not quoted, since what is wrong with it is often that it holds a key.
      throw new LakegateError("invalid", "An S3 location is s3://bucket/folder, with no credentials or port in it.");
    }
    this.#options = options;
    this.#prefix = folderPrefix(folder);
    this.#bucket = new S3Bucket(bucket, options);
    this.#cache = new Cache(options.cache);
    this.location = `s3://${bucket}/${this.#prefix}`.slice(0, -1);
  }

  sibling(name: string): Store {
    if (this.#prefix === "") {
      throw new LakegateError(
        "invalid",
        `${this.location} is a whole bucket, so nothing can lie beside it. Give errorTable and statsTable locations.`,
      );
    }
    return new S3Store(this.location.replace(/[^/]*$/, "") + checkSiblingName(name), this.#options);
  }

  async get(path: string, options: GetOptions = {}): Promise<Uint8Array | undefined> {
    return this.#bucket.get(this.#key(path), options);
  }

  /** Copies a file that may since have been replaced, so the cache is no use for it. */
  async download(path: string, localPath: string, options: CallOptions = {}): Promise<void> {
    return this.#bucket.download(this.#key(path), localPath, options);
  }

  async readRanges(
    file: SizedPath,
    ranges: readonly ByteRange[],
    { signal }: CallOptions = {},
  ): Promise<Uint8Array | undefined> {
    if (ranges.some(({ end }) => end > file.size)) return undefined;
    let bytes: Uint8Array | undefined;
    try {
      const local = await this.#copy([file], signal, async (remote, copy) => {
        bytes = await readRanges(remote, copy, ranges, this.#cache.hasRoomFor(file.size));
      });
      await local.release();
      return bytes;
    } catch (error) {
      if (error instanceof LakegateError && error.kind === "corrupt") return undefined;
      throw error;
    }
  }

  async put(path: string, bytes: Uint8Array, options: CallOptions = {}): Promise<void> {
    return this.#bucket.put(this.#key(path), bytes, options);
  }

  async putIfAbsent(path: string, bytes: Uint8Array, options: CallOptions = {}): Promise<boolean> {
    const key = this.#key(path);
    options.signal?.throwIfAborted();
    const isFirst = !this.#probe;
    const probe = this.expectCommit();
    const tidied = probe.tidy(options.signal);
    try {
      await probe.verdict(options.signal);
      return await this.#bucket.putIfAbsent(key, bytes, options);
    } finally {
      if (isFirst) await tidied;
    }
  }

  /** Starts to test the store's conditional puts, unless that is done. Whoever starts it waits for its `tidy`. */
  expectCommit(): Probe {
    if (this.#probe) return this.#probe;
    this.#probe = probeAtomicCreate(this.#bucket, this.#prefix + PROBE_FOLDER);
    this.#probe.verdict().catch((error: unknown) => {
      // A store that failed the race stays refused: it might pass the next by luck. An outage decides nothing.
      if (!(error instanceof LakegateError && error.kind === "unsupported")) this.#probe = undefined;
    });
    return this.#probe;
  }

  async list(folder: string, options: ListOptions = {}): Promise<StoredFile[]> {
    const prefix = this.#prefix + folderPrefix(folder);
    const after = this.#prefix + (options.startAfter ?? "");
    // Some stores refuse a starting point outside the prefix.
    const within = after.length > prefix.length && after.startsWith(prefix);
    const endBefore = options.endBefore && this.#prefix + options.endBefore;
    const files = await this.#bucket.list(prefix, { ...options, endBefore, startAfter: within ? after : undefined });
    return files
      .filter(({ path }) => path > after)
      .map((file) => ({ ...file, path: file.path.slice(this.#prefix.length) }))
      .sort(byPath);
  }

  async delete(paths: readonly string[], options: CallOptions = {}): Promise<void> {
    const keys = paths.map((path) => this.#key(path));
    await this.#bucket.delete(keys, options);
    const objects = await mapConcurrently(keys, 1, (key) => this.#cacheName(key, options));
    await this.#withCache(() => this.#cache.forget(objects));
  }

  stagingRoot(): Promise<string> {
    return this.#withCache(async (own) => own);
  }

  async upload(files: readonly Upload[], options: CallOptions = {}): Promise<void> {
    const root = `${this.location}/`;
    const isStored = ({ localPath }: Upload): boolean => localPath.startsWith(root);
    await mapConcurrently(files.filter(isStored), UPLOADS_AT_ONCE, ({ localPath, path }) =>
      this.#bucket.copy(this.#key(localPath.slice(root.length)), this.#key(path), options),
    );
    const uploads = files
      .filter((file) => !isStored(file))
      .map(({ localPath, path }) => ({ localPath, key: this.#key(path) }));
    const sent = await mapConcurrently(uploads, UPLOADS_AT_ONCE, async ({ localPath, key }) => {
      const { size } = await onDisk(`read ${localPath}`, () => stat(localPath));
      await this.#bucket.upload(key, localPath, size, options);
      return { localPath, key, size };
    });
    await this.#withCache(async () => {
      const copies = await mapConcurrently(sent, UPLOADS_AT_ONCE, async ({ localPath, key, size }) =>
        this.#cache.adopt(await this.#cacheName(key, options), size, localPath),
      );
      await this.#cache.settle(copies);
    }).catch(() => {
      // The files are stored. Without a cached copy the next read is only slower.
    });
  }

  localize(files: readonly SizedPath[], { columns, signal }: LocalizeOptions = {}): Promise<LocalFiles> {
    return this.#copy(files, signal, (remote, copy) => downloadColumns(remote, copy, columns));
  }

  /** Cached copies of files, each filled as far as `download` takes it. */
  async #copy(
    files: readonly SizedPath[],
    signal: AbortSignal | undefined,
    download: (remote: RemoteFile, copy: SparseFile) => Promise<void>,
  ): Promise<LocalFiles> {
    signal?.throwIfAborted();
    const wanted = files.map(({ path, size }, index) => ({ key: this.#key(path), size, name: `${index}.parquet` }));
    return this.#withCache(async (own) => {
      const folder = join(own, randomUUID());
      const release = (): Promise<void> => rm(folder, { recursive: true, force: true });
      const copies: SparseFile[] = [];
      try {
        await mkdir(folder);
        await mapConcurrently(wanted, DOWNLOADS_AT_ONCE, async ({ key, size, name }) => {
          const copy = await this.#cache.pin(await this.#cacheName(key, { signal }), size, join(folder, name));
          copies.push(copy);
          const url = `s3://${this.#bucket.name}/${key}`;
          const remote: RemoteFile = {
            url,
            read: (range) => this.#bucket.get(key, { range, signal }),
            readAll: (ranges) => this.#bucket.getRanges(key, ranges, { signal }),
          };
          await download(remote, copy);
        }).finally(() => this.#cache.settle(copies));
      } catch (error) {
        await release();
        throw error;
      }
      return { paths: wanted.map(({ name }) => join(folder, name)), release };
    });
  }

  #key(path: string): string {
    return this.#prefix + checkPath(path);
  }

  /** Two stores can have buckets of one name. */
  async #cacheName(key: string, options: CallOptions): Promise<string> {
    return `${await this.#bucket.host(key, options)}/${this.#bucket.name}/${key}`;
  }

  #withCache<Result>(work: (ownFolder: string) => Promise<Result>): Promise<Result> {
    return onDisk(`use the cache ${this.#cache.root}`, async () => work(await this.#cache.prepare()));
  }
}

/** A table's stored profiles: a file for each recent commit, and one for each window of earlier ones. */

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { LRUCache } from "lru-cache";
import { pacer } from "../engine/pace.ts";
import { LakegateError } from "../errors.ts";
import type { Baseline } from "../plugin/index.ts";
import type { Store, Upload } from "../store/store.ts";
import type { Instant } from "../timeline/instant.ts";
import { PROFILE_FOLDER } from "../timeline/paths.ts";
import { decodeDocument, encodeDocument, type ProfileFile } from "../timeline/record.ts";
import { durationOf } from "./plan.ts";
import { type Lens, mergeProfiles, type Profile, seenThrough } from "./profile.ts";
import { MOST_FILES, pairToMerge } from "./windows.ts";

const MOST_BYTES = 256 * 2 ** 20;

/** Files never change, and their names are never used twice. */
const caches = new WeakMap<Store, LRUCache<string, Profile>>();

export interface StagedProfiles {
  readonly files: readonly ProfileFile[];
  readonly uploads: readonly Upload[];
}

export class History {
  readonly files: readonly ProfileFile[];
  readonly #store: Store;
  readonly #lens: Lens;
  readonly #signal: AbortSignal | undefined;
  readonly #cache: LRUCache<string, Profile>;

  constructor(store: Store, files: readonly ProfileFile[], lens: Lens, signal: AbortSignal | undefined) {
    this.files = files;
    this.#store = store;
    this.#lens = lens;
    this.#signal = signal;
    this.#cache = caches.get(store) ?? new LRUCache({ maxSize: 16 * 2 ** 20 });
    caches.set(store, this.#cache);
  }

  async read({ path }: ProfileFile): Promise<Profile> {
    return seenThrough(this.#lens, this.#cache.get(path) ?? (await this.#load(path)));
  }

  /** Undefined if there are no files. */
  async merged(files: readonly ProfileFile[]): Promise<Profile | undefined> {
    const pause = pacer();
    let merged: Profile | undefined;
    for (const profile of await Promise.all(files.map((file) => this.read(file)))) {
      await pause();
      merged = merged ? mergeProfiles(merged, profile) : profile;
    }
    return merged;
  }

  /** The files with one more commit's, and with two old ones merged if that makes too many. */
  async adding(instant: Instant, profile: Profile, version: number, time: number): Promise<StagedProfiles> {
    const uploads = [await this.#stage(instant, profile)];
    const added: ProfileFile = {
      path: (uploads[0] as Upload).path,
      commits: 1,
      versions: [version, version],
      times: [time, time],
    };
    const files = [...this.files, added];
    if (files.length > MOST_FILES) {
      const index = pairToMerge(files, time);
      const [first, second] = files.slice(index) as [ProfileFile, ProfileFile];
      const upload = await this.#stage(instant, (await this.merged([first, second])) as Profile);
      uploads.push(upload);
      files.splice(index, 2, { path: upload.path, ...spanning([first, second]) });
    }
    return { files, uploads };
  }

  /** New files that hold only what `keep` leaves of each. One that is damaged is left out. */
  async rewritten(instant: Instant, keep: (profile: Profile) => Profile): Promise<StagedProfiles> {
    const [files, uploads]: [ProfileFile[], Upload[]] = [[], []];
    for (const file of this.files) {
      try {
        const upload = await this.#stage(instant, keep(await this.read(file)));
        uploads.push(upload);
        files.push({ ...file, path: upload.path });
      } catch (error) {
        if (!(error instanceof LakegateError && error.kind === "corrupt")) throw error;
      }
    }
    return { files, uploads };
  }

  async #load(path: string): Promise<Profile> {
    const damaged = (): never => {
      throw new LakegateError(
        "corrupt",
        `The profile ${path} is missing or damaged. Restore it from a backup, or start the profiles afresh: remove the table's monitors from its contract, then add them again.`,
      );
    };
    const packed = (await this.#store.get(path, { signal: this.#signal })) ?? damaged();
    const bytes = await promisify(gunzip)(packed, { maxOutputLength: MOST_BYTES }).catch(damaged);
    const { slices, aggregates } = decodeDocument<Profile>(bytes, path);
    this.#cache.set(path, { slices, aggregates }, { size: bytes.length });
    return { slices, aggregates };
  }

  async #stage(instant: Instant, profile: Profile): Promise<Upload> {
    const { id, folder } = await instant.newFiles();
    const upload = { path: `${PROFILE_FOLDER}/${id}.json.gz`, localPath: join(folder, `${id}.json.gz`) };
    const bytes = encodeDocument(profile);
    await writeFile(upload.localPath, await promisify(gzip)(bytes, { level: 1 }));
    this.#cache.set(upload.path, profile, { size: bytes.length });
    return upload;
  }
}

/** What some neighbouring files cover together. */
export function spanning(files: readonly ProfileFile[]): Omit<ProfileFile, "path"> {
  const ends = (part: "versions" | "times"): [number, number] => {
    const all = files.flatMap((file) => file[part]);
    return [Math.min(...all), Math.max(...all)];
  };
  return {
    commits: files.reduce((sum, { commits }) => sum + commits, 0),
    versions: ends("versions"),
    times: ends("times"),
  };
}

export type Trailing = Extract<Baseline, { commits: number } | { within: string }>;

export function isTrailing(baseline: Baseline): baseline is Trailing {
  return "commits" in baseline || "within" in baseline;
}

/** The newest of these files that cover the baseline, as of `now`. A rolled-up window counts whole. */
export function trailing(files: readonly ProfileFile[], baseline: Trailing, now: number): readonly ProfileFile[] {
  if ("within" in baseline) return files.filter(({ times: [, end] }) => end >= now - durationOf(baseline));
  let start = files.length;
  for (let commits = 0; start > 0 && commits < baseline.commits; ) commits += (files[--start] as ProfileFile).commits;
  return files.slice(start);
}

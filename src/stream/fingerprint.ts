/** What a stream remembers of a file, in one mark: 32 bits for its bytes, above 21 for its size and time. */

import { crc32 } from "node:zlib";
import type { Store, StoredFile } from "../store/store.ts";

const STAMPS = 2 ** 21;
const CHUNK_BYTES = 8 * 1024 ** 2;

export async function fingerprintOf(store: Store, file: StoredFile, signal: AbortSignal): Promise<number> {
  let checksum = 0;
  for (let start = 0; start < file.size; start += CHUNK_BYTES) {
    const range = { start, end: Math.min(start + CHUNK_BYTES, file.size) };
    checksum = crc32((await store.get(file.path, { range, signal })) ?? "", checksum);
  }
  return checksum * STAMPS + stampOf(file);
}

/** Tells from a listing alone that a file need not be looked at again. */
export function isUntouched(file: StoredFile, fingerprint: number | undefined): boolean {
  return fingerprint !== undefined && fingerprint % STAMPS === stampOf(file);
}

export function hasSameContent(one: number, other: number): boolean {
  return Math.floor(one / STAMPS) === Math.floor(other / STAMPS);
}

function stampOf({ size, modified }: StoredFile): number {
  return crc32(`${size} ${Math.floor(modified)}`) % STAMPS;
}

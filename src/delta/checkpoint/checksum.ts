/**
 * Our checkpoints carry a CRC-32 of all their other bytes, as the footer's last key. Parquet's decoder believes every
 * length that it reads, so the sum is found and tested without it.
 */

import { crc32 } from "node:zlib";

export const BLANK_CHECKSUM = { key: "lakegate.crc32", value: "00000000" };

const DIGITS = BLANK_CHECKSUM.value.length;
/** The key, and the two bytes with which Thrift starts a value of that length. */
const LEAD = Buffer.from(`${BLANK_CHECKSUM.key}\x18\x08`);
/** Only the writer's name and the footer's length follow. */
const TAIL_BYTES = 256;

/** Fills in the blank checksum. */
export function seal(file: Uint8Array): Uint8Array {
  const at = digitsAt(file);
  if (at !== undefined) file.set(checksumOf(file, at), at);
  return file;
}

/** Undefined for a file with no checksum, such as another engine's. */
export function passesChecksum(file: Uint8Array): boolean | undefined {
  const at = digitsAt(file);
  return at === undefined ? undefined : checksumOf(file, at).equals(file.subarray(at, at + DIGITS));
}

function digitsAt(file: Uint8Array): number | undefined {
  const tail = Buffer.from(file.subarray(-TAIL_BYTES));
  const found = tail.lastIndexOf(LEAD);
  return found < 0 ? undefined : file.length - tail.length + found + LEAD.length;
}

function checksumOf(file: Uint8Array, at: number): Buffer {
  const sum = crc32(file.subarray(at + DIGITS), crc32(file.subarray(0, at)));
  return Buffer.from(sum.toString(16).padStart(DIGITS, "0"));
}

/** How deletion vectors are laid out in bytes and named. The bitmap inside one is opaque here. */

import { crc32 } from "node:zlib";
import { LakegateError } from "../errors.ts";

/** The first byte of a file of vectors. */
export const FILE_HEADER: Uint8Array = Uint8Array.of(1);
/** In a file, each vector has its size before it and its checksum after it. */
export const FRAME_BYTES = 8;

const MAGIC = 1681511377;
/** The magic number, the count of 32-bit buckets, and the first bucket's key. */
const PREAMBLE_BYTES = 16;
const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const Z85_UUID_LENGTH = 20;

/** A portable 32-bit roaring bitmap as it is stored in a file. */
export function frameBitmap(bitmap: Uint8Array): Buffer {
  const size = PREAMBLE_BYTES + bitmap.length;
  const frame = Buffer.alloc(size + FRAME_BYTES);
  frame.writeUInt32BE(size, 0);
  frame.writeUInt32LE(MAGIC, 4);
  frame.writeBigUInt64LE(1n, 8);
  frame.set(bitmap, 4 + PREAMBLE_BYTES);
  frame.writeUInt32BE(crc32(frame.subarray(4, 4 + size)), 4 + size);
  return frame;
}

/** The vector inside a frame, once its size and checksum are seen to be right. */
export function unframe(bytes: Uint8Array, size: number, dataFile: string): Buffer {
  const frame = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (frame.length !== size + FRAME_BYTES || frame.readUInt32BE(0) !== size) {
    throw damagedVector(dataFile, "it is not the size that the log gives");
  }
  const vector = frame.subarray(4, 4 + size);
  if (crc32(vector) !== frame.readUInt32BE(4 + size)) throw damagedVector(dataFile, "its checksum is wrong");
  return vector;
}

/** The portable roaring bitmap in a vector, or undefined if the vector has none. */
export function bitmapIn(vector: Buffer, dataFile: string): Uint8Array | undefined {
  if (vector.length < 12 || vector.readUInt32LE(0) !== MAGIC) throw damagedVector(dataFile, "its format is unknown");
  const buckets = vector.readBigUInt64LE(4);
  if (buckets === 0n) return undefined;
  if (vector.length <= PREAMBLE_BYTES) throw damagedVector(dataFile, "it is cut short");
  if (buckets > 1n || vector.readUInt32LE(12) !== 0) throw tooManyRows(dataFile);
  return vector.subarray(PREAMBLE_BYTES);
}

/** What the log holds for the file of vectors with this UUID. */
export function encodeVectorName(uuid: string): string {
  const bytes = Buffer.from(uuid.replaceAll("-", ""), "hex");
  let text = "";
  for (let start = 0; start < bytes.length; start += 4) {
    const word = bytes.readUInt32BE(start);
    for (let unit = 85 ** 4; unit >= 1; unit /= 85) text += Z85[Math.floor(word / unit) % 85];
  }
  return text;
}

/** The path that an encoded name stands for: an optional folder, then a UUID. */
export function decodeVectorName(name: string, dataFile: string): string {
  const folder = name.slice(0, -Z85_UUID_LENGTH);
  const hex = decodeZ85(name.slice(-Z85_UUID_LENGTH), dataFile).toString("hex");
  const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  return `${folder && `${folder}/`}deletion_vector_${uuid}.bin`;
}

export function decodeZ85(text: string, dataFile: string): Buffer {
  const bytes = Buffer.alloc(Math.ceil(text.length / 5) * 4);
  for (let start = 0; start < text.length; start += 5) {
    const digits = Array.from(text.slice(start, start + 5), (character) => Z85.indexOf(character));
    const word = digits.reduce((sum, digit) => sum * 85 + digit, 0);
    if (digits.length < 5 || digits.includes(-1) || word >= 2 ** 32) {
      throw damagedVector(dataFile, "its entry in the log is not Z85 text");
    }
    bytes.writeUInt32BE(word, (start / 5) * 4);
  }
  return bytes;
}

export function damagedVector(dataFile: string, problem: string, cause?: unknown): LakegateError {
  return new LakegateError(
    "corrupt",
    `The deletion vector of ${dataFile} cannot be read: ${problem}. Restore it from a backup.`,
    { cause },
  );
}

export function tooManyRows(dataFile: string): LakegateError {
  return new LakegateError(
    "unsupported",
    `${dataFile} has deleted rows past its first two billion. Rewrite it as smaller files with the engine that wrote it.`,
  );
}

/**
 * An instant is a UUID v7 whose last twelve bits are zero. Its files are named after UUIDs that differ from it only in
 * those bits, so a file's name says which attempt made it, even where Delta dictates the rest of the name.
 */

import { v7 } from "uuid";
import type { Clock } from "./clock.ts";

const SERIAL_DIGITS = 3;

export function newInstant(clock: Clock): string {
  return fileId(v7({ msecs: Math.floor(clock.now()), random: clock.randomBytes(16) }), 0);
}

export function fileId(instant: string, serial: number): string {
  return instant.slice(0, -SERIAL_DIGITS) + serial.toString(16).padStart(SERIAL_DIGITS, "0");
}

/** When the attempt began, in milliseconds since 1970. */
export function instantTime(instant: string): number {
  return Number.parseInt(instant.slice(0, 8) + instant.slice(9, 13), 16);
}

/** An id that sorts after every instant begun by a time, and before every later one. */
export function lastInstantAt(time: number): string {
  const digits = Math.max(0, Math.floor(time)).toString(16).padStart(12, "0");
  return `${digits.slice(0, 8)}-${digits.slice(8)}-7fff-bfff-fffffffff000`;
}

/** The instant whose file id is in a name. */
export function instantIn(name: string): string | undefined {
  const id = /[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[\da-f]{4}-[\da-f]{12}/.exec(name)?.[0];
  return id && fileId(id, 0);
}

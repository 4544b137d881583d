/** The least and greatest of some values, in the plain encoding and without a length. */

import { compareBytes, compareItems } from "../engine/bytes.ts";
import { viewOf } from "../engine/column.ts";
import type { DataType } from "../schema/types.ts";
import type { PlainRun } from "./values.ts";

export interface Bounds {
  readonly min: Buffer;
  readonly max: Buffer;
}

/** Undefined if there is no value, or one is NaN. They share the run's memory. */
export function boundsOf(run: PlainRun, { kind }: DataType): Bounds | undefined {
  const { view, start, end, width } = run;
  if (start === end) return undefined;
  const places =
    width === 0 ? amongItems(run) : kind === "float" || kind === "double" ? amongFloats(run) : amongIntegers(run);
  const valueAt = (at: number): Buffer =>
    Buffer.from(view.buffer, view.byteOffset + at + (width ? 0 : 4), width || view.getInt32(at, true));
  return places && { min: valueAt(places[0]), max: valueAt(places[1]) };
}

/** The value of a bound that is not text or binary. A decimal is unscaled. */
export function numberOf(bound: Buffer, { kind }: DataType): number | bigint {
  if (kind === "float") return bound.readFloatLE();
  if (kind === "double") return bound.readDoubleLE();
  if (bound.length === 4) return bound.readInt32LE();
  return bound.length === 8 ? bound.readBigInt64LE() : (bound.readBigInt64BE() << 64n) | viewOf(bound).getBigUint64(8);
}

type Places = readonly [least: number, greatest: number];

function amongItems({ view, start, end }: PlainRun): Places {
  let [least, greatest] = [start, start];
  let [low, high] = [leadOf(view, start), leadOf(view, start)];
  for (let at = start; at < end; at += 4 + view.getInt32(at, true)) {
    const lead = leadOf(view, at);
    if (lead <= low && compareItems(view, at, view, least) < 0) {
      least = at;
      low = lead;
    } else if (lead >= high && compareItems(view, greatest, view, at) < 0) {
      greatest = at;
      high = lead;
    }
  }
  return [least, greatest];
}

/** An item's first eight bytes, rounded. It never falls as items rise, and so settles most comparisons. */
function leadOf(view: DataView, at: number): number {
  const length = view.getInt32(at, true);
  if (length >= 8) return view.getUint32(at + 4) * 2 ** 32 + view.getUint32(at + 8);
  let [upper, lower] = [0, 0];
  for (let byte = 0; byte < length; byte++) {
    if (byte < 4) upper |= view.getUint8(at + 4 + byte) << (24 - 8 * byte);
    else lower |= view.getUint8(at + 4 + byte) << (56 - 8 * byte);
  }
  return (upper >>> 0) * 2 ** 32 + (lower >>> 0);
}

function amongFloats({ view, start, end, width }: PlainRun): Places | undefined {
  let [least, greatest] = [start, start];
  let [min, max] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (let at = start; at < end; at += width) {
    const value = width === 8 ? view.getFloat64(at, true) : view.getFloat32(at, true);
    if (Number.isNaN(value)) return undefined;
    if (value < min) {
      min = value;
      least = at;
    }
    if (value > max) {
      max = value;
      greatest = at;
    }
  }
  return [least, greatest];
}

function amongIntegers({ view, start, end, width }: PlainRun): Places {
  let [least, greatest] = [start, start];
  for (let at = start; at < end; at += width) {
    if (isIntegerBelow(view, at, least, width)) least = at;
    else if (isIntegerBelow(view, greatest, at, width)) greatest = at;
  }
  return [least, greatest];
}

/** Word by word, because a bigint for each value is many times slower. */
function isIntegerBelow(view: DataView, left: number, right: number, width: number): boolean {
  const isLittleEndian = width < 16;
  const top = width === 8 ? 4 : 0;
  const leftTop = view.getInt32(left + top, isLittleEndian);
  const rightTop = view.getInt32(right + top, isLittleEndian);
  if (leftTop !== rightTop || width === 4) return leftTop < rightTop;
  return width === 8
    ? view.getUint32(left, true) < view.getUint32(right, true)
    : compareBytes(view, left + 4, view, right + 4, 12) < 0;
}

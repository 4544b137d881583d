import type { ByteRange } from "../store.ts";

/** The same bytes as ranges in order, joining those that are at most `gap` apart. */
export function merge(ranges: readonly ByteRange[], gap = 0): ByteRange[] {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of ranges.toSorted((left, right) => left.start - right.start)) {
    if (end <= start) continue;
    const last = merged.at(-1);
    if (last && start - last.end <= gap) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** The bytes of `ranges` that are not in `holes`, in order. */
export function subtract(ranges: readonly ByteRange[], holes: readonly ByteRange[]): ByteRange[] {
  const cuts = merge(holes).values();
  let cut = cuts.next().value;
  const pieces: ByteRange[] = [];
  for (let { start, end } of merge(ranges)) {
    for (; cut && cut.start < end; cut = cuts.next().value) {
      if (cut.start > start) pieces.push({ start, end: cut.start });
      start = Math.max(start, cut.end);
      // A hole that reaches past this range may cut into the next.
      if (cut.end > end) break;
    }
    if (start < end) pieces.push({ start, end });
  }
  return pieces;
}

export function split({ start, end }: ByteRange, longest: number): ByteRange[] {
  return Array.from({ length: Math.ceil((end - start) / longest) }, (_, index) => ({
    start: start + index * longest,
    end: Math.min(end, start + (index + 1) * longest),
  }));
}

/** Bytes `start` up to, not including, `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** The same bytes as ranges in order, joining those that are at most `gap` apart. */
export function merge(ranges: readonly Range[], gap = 0): Range[] {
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
export function subtract(ranges: readonly Range[], holes: readonly Range[]): Range[] {
  const cuts = merge(holes);
  return merge(ranges).flatMap(({ start, end }) => {
    const pieces: Range[] = [];
    let from = start;
    for (const cut of cuts) {
      if (cut.end <= from || cut.start >= end) continue;
      if (cut.start > from) pieces.push({ start: from, end: cut.start });
      from = cut.end;
    }
    return from < end ? [...pieces, { start: from, end }] : pieces;
  });
}

export function split({ start, end }: Range, longest: number): Range[] {
  return Array.from({ length: Math.ceil((end - start) / longest) }, (_, index) => ({
    start: start + index * longest,
    end: Math.min(end, start + (index + 1) * longest),
  }));
}

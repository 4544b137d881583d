export function formatCount(count: number): string {
  // Intl would do this too, but takes longer to load than a small write takes to run.
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function countOf(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}

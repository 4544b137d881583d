const KEPT = 200;

/** Keeps the recent results of a function that is asked the same thing for row after row. */
export function remembered<T extends object>(compute: (key: string) => T): (key: string) => T {
  const results = new Map<string, T>();
  return (key) => {
    const result = results.get(key) ?? compute(key);
    if (results.size >= KEPT) results.clear();
    results.set(key, result);
    return result;
  };
}

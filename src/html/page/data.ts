import type { Index, Ref } from "../model.ts";

const loaded = new Map<string, Promise<unknown>>();

export function loadFile<Value>(path: string): Promise<Value> {
  const loading =
    loaded.get(path) ??
    new Promise<string>((resolve, reject) => {
      const script: HTMLScriptElement & { json?: string } = document.createElement("script");
      script.addEventListener("load", () => resolve(script.json ?? ""));
      script.addEventListener("error", () => reject(new Error(`${path} is missing.`)));
      script.src = path;
      document.head.append(script);
    }).then(JSON.parse);
  loaded.set(path, loading);
  return loading as Promise<Value>;
}

export async function load<Value>({ shards }: Index, [shard, place]: Ref<Value>): Promise<Value> {
  return (await loadFile<Value[]>(shards[shard] as string))[place] as Value;
}

/** An item that the index refers to by its place. */
export function at<Item>(items: readonly Item[], place: number): Item {
  return items[place] as Item;
}

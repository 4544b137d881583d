import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { iterableSource } from "../../src/stream/index.ts";
import { errorsOf } from "../side/support.ts";
import { rowsOf } from "../support/tables.ts";

export const replayed = (items, name = "test") => iterableSource(items, { name, replays: true });
export const idsOf = async (table) => (await rowsOf(table)).map(({ id }) => Number(id));
export const withIds = (...ids) => ids.map((id) => ({ id }));

/** A source of `[key, value]` pairs, one to a delivery. */
export function keyedMessages(pairs) {
  const bytes = (text) => text && Buffer.from(text);
  return {
    name: "pairs",
    async *read({ position }) {
      for (const [offset, [key, value]] of [...pairs.entries()].slice(position.get("next") ?? 0)) {
        const messages = [{ offset, key: bytes(key), value: bytes(value) }];
        yield { messages, origin: "pairs", position: { next: offset + 1 } };
      }
    },
  };
}

/** Each unreadable message's position and bytes. */
export async function unreadableIn(table) {
  const held = (await errorsOf(table)).filter((row) => row.meta_lakegate_status === "unreadable");
  return held.map((row) => [row.meta_stream_position, Buffer.from(row.meta_stream_value ?? "", "base64")]);
}

/** Puts a file in a folder whole, as a careful producer does. */
export function drop(folder, name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, ".arriving"), content);
  renameSync(join(folder, ".arriving"), join(folder, name));
}

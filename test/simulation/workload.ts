/** What the processes do, each with the effect that it must have on the rows if it commits. */

import { byId } from "./audit.ts";

const KEYS = 10;

export const ROLES = {
  writer: ["upsert", "upsert", "upsert", "insert", "insert", "delete", "overwrite"],
  keeper: ["compact", "compact", "clean", "clean", "clean", "checkpoint", "savepoint", "restore"],
  reader: ["read", "read", "travel"],
};

export function chooseOperation({ dice, audit, sides }, role, batch) {
  const below = (limit) => dice.below(limit, batch);
  const verb = sides && role === "keeper" && below(2) ? "replay" : dice.pick(ROLES[role], batch);
  const ids = [...new Set(Array.from({ length: 1 + below(4) }, () => (below(30) ? below(KEYS) : -1)))];
  const given = ids.map((id) => ({ id, p: below(sides && id >= 0 ? 3 : 2), batch }));
  const [rows, held] = [given.filter(({ p }) => p < 2), given.filter(({ p }) => p === 2)];
  const without = (gone) => (stored) => stored.filter(({ id }) => !gone.includes(id));
  const others = without(rows.map(({ id }) => id));
  const version = dice.pick(audit.retained(), batch).snapshot.version;
  const newest = () => audit.versions.length - 1;
  const keyed = below(2) === 0;
  const options = keyed ? { idempotencyKey: batch } : {};
  const write = (input, effect) => ({
    keyed,
    effect,
    held: input === given ? held : [],
    run: (table) => table[verb](input, options),
  });
  const scan = async (dataset) => byId(await (await dataset).toArray());

  const details = {
    upsert: () => write(given, (stored) => [...others(stored), ...rows]),
    insert: () => write(given, (stored) => [...stored, ...rows]),
    overwrite: () => write(given, () => rows),
    delete: () => write(`id in (${ids})`, without(ids)),
    // Its effect is read from the error table's marks, once the run is over.
    replay: () => ({ run: (table) => table.replay({ fix: "p = 0" }) }),
    restore: () => ({ version, effect: (_, history) => history[version], run: (table) => table.restore({ version }) }),
    savepoint: () => ({
      version,
      async run(table) {
        const [saved] = await table.savepoints();
        return saved ? table.removeSavepoint(saved.name) : table.addSavepoint(batch, { version });
      },
    }),
    read: () => ({
      async run(table) {
        this.version = newest();
        this.read = { from: this.version, rows: await scan(table.snapshot()), to: newest() };
      },
    }),
    travel: () => ({
      version,
      async run(table) {
        this.read = { from: version, rows: await scan(table.snapshot({ version })), to: version };
      },
    }),
  }[verb]?.() ?? { run: (table) => table[verb]() };
  return { verb, batch, ...details };
}

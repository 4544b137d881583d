/** What the processes do, each with the effect that it must have on the rows if it commits. */

import { byId } from "./audit.ts";

const KEYS = 10;

export const ROLES = {
  writer: ["upsert", "upsert", "upsert", "insert", "insert", "delete", "overwrite"],
  keeper: ["compact", "compact", "clean", "clean", "clean", "checkpoint", "savepoint", "restore"],
  reader: ["read", "read", "travel"],
};

export function chooseOperation({ dice, audit }, role, batch) {
  const below = (limit) => dice.below(limit, batch);
  const verb = dice.pick(ROLES[role], batch);
  const ids = [...new Set(Array.from({ length: 1 + below(4) }, () => (below(30) ? below(KEYS) : -1)))];
  const rows = ids.map((id) => ({ id, p: below(2), batch }));
  const others = (stored) => stored.filter(({ id }) => !ids.includes(id));
  const version = dice.pick(audit.retained(), batch).snapshot.version;
  const newest = () => audit.versions.length - 1;
  const keyed = below(2) === 0;
  const options = keyed ? { idempotencyKey: batch } : {};
  const write = (input, effect) => ({ keyed, effect, run: (table) => table[verb](input, options) });
  const scan = async (dataset) => byId(await (await dataset).toArray());

  const details = {
    upsert: () => write(rows, (stored) => [...others(stored), ...rows]),
    insert: () => write(rows, (stored) => [...stored, ...rows]),
    overwrite: () => write(rows, () => rows),
    delete: () => write(`id in (${ids})`, others),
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

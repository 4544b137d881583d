/** What a keyed, ordered table should hold, worked out one row at a time with plain maps. */

const keyOf = (row, keyScope) => JSON.stringify([row.id, row.sub, keyScope === "partition" ? row.p : ""]);
const stored = ({ id, sub, ts, p, v }) => ({ id, sub, ts, p, v });
/** Stable, so ties stay in input order. */
const oldestFirst = (rows) => rows.toSorted((a, b) => a.ts - b.ts);

export function emptyModel(keyScope) {
  return { keyScope, rows: new Map(), tombstones: new Map() };
}

/** The model after a write, or undefined if the write is refused whatever the checks say. */
export function applyToModel(model, write) {
  const next = { ...model, rows: new Map(model.rows), tombstones: new Map(model.tombstones) };
  return operations[write.operation](next, write) === "refused" ? undefined : next;
}

export function modelRows(model) {
  const order = (row) => `${row.id}${row.sub}${row.p ?? ""}`;
  return [...model.rows.values()].sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

function byKey(model, rows) {
  const groups = new Map();
  for (const row of oldestFirst(rows)) {
    const key = keyOf(row, model.keyScope);
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  return groups;
}

function floorOf(model, key) {
  return model.rows.get(key)?.ts ?? model.tombstones.get(key) ?? Number.NEGATIVE_INFINITY;
}

function settle(model, key, row, deletedAt) {
  if (row) return model.rows.set(key, row);
  model.rows.delete(key);
  return model.tombstones.set(key, Math.max(deletedAt, model.tombstones.get(key) ?? deletedAt));
}

const operations = {
  upsert(model, { rows, options }) {
    for (const [key, versions] of byKey(model, rows)) {
      const fresh = versions.filter(({ ts }) => ts >= floorOf(model, key));
      let current = model.rows.get(key);
      for (const row of fresh) {
        if (row._hoodie_is_deleted) current = undefined;
        else if (options.partial === true)
          current = { ...stored(row), p: row.p ?? current?.p ?? null, v: row.v ?? current?.v ?? null };
        else if (options.partial && current) current = { ...current, ts: row.ts, v: row.v };
        else current = stored(row);
      }
      if (fresh.length > 0) settle(model, key, current, fresh.at(-1).ts);
    }
  },

  insert(model, { rows, options }) {
    for (const [key, versions] of byKey(model, rows)) {
      const winner = versions.at(-1);
      const wins = !model.rows.has(key) && winner.ts >= floorOf(model, key);
      if (options.onDuplicate !== "skip" && (model.rows.has(key) || (wins && versions.length > 1))) return "refused";
      if (wins) model.rows.set(key, stored(winner));
    }
    return "done";
  },

  overwrite(model, { rows, options }) {
    const winners = [...byKey(model, rows)].map(([key, versions]) => [key, versions.at(-1)]);
    const partitions = new Set(winners.filter(([, row]) => !row._hoodie_is_deleted).map(([, row]) => row.p));
    if (options.replace === "table") model.tombstones.clear();
    for (const [key, row] of model.rows)
      if (options.replace === "table" || partitions.has(row.p)) model.rows.delete(key);
    for (const [key, row] of winners) settle(model, key, row._hoodie_is_deleted ? undefined : stored(row), row.ts);
  },

  delete(model, { rows, above }) {
    for (const row of rows ?? []) model.rows.delete(keyOf(row, model.keyScope));
    for (const [key, { v }] of model.rows) if (above !== undefined && v !== null && v > above) model.rows.delete(key);
  },
};

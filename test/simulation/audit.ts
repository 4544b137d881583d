/** What must be true of a run. It reads the stored files itself, and takes nobody's word for what they hold. */

import { isDeepStrictEqual } from "node:util";
import { parquetReadObjects } from "hyparquet";
import { decodeCommit } from "../../src/delta/actions.ts";
import { deletionVectorPath, readDeletedRows } from "../../src/delta/deletion-vector.ts";
import { applyCommit } from "../../src/delta/snapshot.ts";
import { recordIn } from "../../src/timeline/record.ts";

export const MOST_ROWS = 6;

export const byId = (rows) => rows.map(({ id, p, batch }) => ({ id, p, batch })).sort((a, b) => a.id - b.id);

export class Audit {
  violations = [];
  /** The first commit to land under each version. A later one took a number that pruning had freed. */
  versions = [];
  operations = [];
  /** The effect that the marks in the error table claim for each replay, by its version. */
  replays = new Map();
  #archive;
  #parsed = new Map();

  /** `archive` is a store from which nothing is deleted. */
  constructor(archive) {
    this.#archive = archive;
  }

  fail(message) {
    if (!this.violations.includes(message)) this.violations.push(message);
  }

  landed(version, bytes, operation) {
    if (version < this.versions.length) return;
    if (version > this.versions.length) this.fail(`version ${version} leaves a gap`);
    const actions = decodeCommit(bytes);
    const snapshot = applyCommit(this.versions.at(-1)?.snapshot, version, actions);
    this.versions.push({ snapshot, record: recordIn(actions), operation });
  }

  /** The versions that the table has not given up. */
  retained() {
    const { retainedFrom = 0, savepoints = [] } = this.versions.at(-1)?.record.state ?? {};
    const isSaved = (version) => savepoints.some((savepoint) => savepoint.version === version);
    return this.versions.filter((_, version) => version >= retainedFrom || isSaved(version));
  }

  filesOf({ snapshot }) {
    return snapshot.files.flatMap((file) => [file.path, deletionVectorPath(file, "") ?? []].flat());
  }

  checkRetained(paths) {
    for (const kept of this.retained()) {
      for (const path of this.filesOf(kept)) {
        if (!paths.has(path)) this.fail(`retained version ${kept.snapshot.version} has lost ${path}`);
      }
    }
  }

  async finish() {
    const history = [];
    for (const [version, { snapshot, record, operation }] of this.versions.entries()) {
      const rows = await this.#rowsOf(snapshot);
      if (rows.length > MOST_ROWS || rows.some(({ id }) => id < 0)) this.fail(`version ${version} breaks the contract`);
      const before = history.at(-1) ?? [];
      const effect = this.replays.get(version) ?? (record.operation === operation?.verb ? operation.effect : undefined);
      const expected = effect?.(before, history);
      if (!isDeepStrictEqual(rows, byId(expected ?? before))) {
        this.fail(`version ${version} is not the one before it with ${record.operation} ${operation?.name} applied`);
      }
      history.push(rows);
    }
    for (const operation of this.operations) this.#checkOutcome(operation, history);
  }

  /** The commits that a version's rows come from. A restore takes back the ones it skips, and their keys with them. */
  #lineageOf(version) {
    if (version < 0) return [];
    const { record, operation } = this.versions[version];
    return [version, ...this.#lineageOf(record.operation === "restore" ? operation.version : version - 1)];
  }

  #checkOutcome(operation, history) {
    const { name, verb, batch, outcome, report, read } = operation;
    const made = (test) =>
      this.versions.flatMap((each, version) =>
        each.record.operation === verb && each.operation && test(each.operation) ? [version] : [],
      );
    const own = made((other) => other === operation);
    const commits = operation.effect ? made((other) => other.batch === batch) : [];
    if (commits.some((version) => this.#lineageOf(version - 1).some((earlier) => commits.includes(earlier)))) {
      this.fail(`${batch} was doubled`);
    }
    if (outcome === "committed" && !own.includes(report.version)) this.fail(`${name} was acknowledged and lost`);
    if (outcome === "duplicate" && !made((other) => other.batch === batch).includes(report.version)) {
      this.fail(`${name} was taken for a duplicate of nothing`);
    }
    const denied = operation.effect && !["committed", "unknown-outcome", undefined].includes(outcome);
    if (denied && own.length > 0) this.fail(`${name} ended as ${outcome}, yet is visible`);
    if (read && !history.slice(read.from, read.to + 1).some((rows) => isDeepStrictEqual(rows, read.rows))) {
      this.fail(`${name} read rows that are not those of versions ${read.from} to ${read.to}`);
    }
  }

  async #rowsOf({ files }) {
    const rows = [];
    for (const file of files) {
      if (!this.#parsed.has(file.path)) {
        const { buffer } = await this.#archive.get(file.path);
        this.#parsed.set(file.path, await parquetReadObjects({ file: buffer }));
      }
      const deleted = await readDeletedRows(this.#archive, file);
      rows.push(...this.#parsed.get(file.path).filter((_, position) => !deleted.includes(position)));
    }
    return byId(rows);
  }
}

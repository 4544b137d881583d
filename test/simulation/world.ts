/** One run: writers, a reader and upkeep on one table, under faults that follow from a seed. */

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MemoryStore, singleResult, Table } from "../../src/index.ts";
import { openWriter } from "../../src/table/open.ts";
import { instantIn } from "../../src/timeline/ids.ts";
import { setProperties } from "../upkeep/aging-table.ts";
import { Audit, MOST_ROWS } from "./audit.ts";
import { INJECTED, Process } from "./process.ts";
import { Dice, Scheduler } from "./scheduler.ts";
import { auditSides, DROP_RULE } from "./sides.ts";
import { chooseOperation } from "./workload.ts";

const MINUTE = 60_000;
const CAST = [
  ["writer", 3],
  ["writer", 3],
  ["writer", 3],
  ["keeper", 4],
  ["keeper", 2],
  ["reader", 2],
];

/** Resolves to the violations, a trace of the run, and a count of each kind of thing that happened. */
export async function simulate(seed, { sides = false } = {}) {
  const world = new World(seed, sides);
  try {
    await world.run();
    // A copy, since the dead still take notes as they are reaped.
    return structuredClone({ violations: world.audit.violations, trace: world.trace, counts: world.counts });
  } finally {
    await world.scheduler.reap();
    await Promise.all(world.localized.map((files) => files.release()));
    rmSync(world.folder, { recursive: true, force: true });
  }
}

class World {
  scheduler = new Scheduler();
  store = new MemoryStore(() => this.scheduler.now);
  archive = new MemoryStore();
  audit = new Audit(this.archive);
  folder = mkdtempSync(join(tmpdir(), "lakegate-simulation-"));
  faultsPerThousand = 0;
  localized = [];
  rejections = new Set();
  trace = [];
  counts = {};

  /** With `sides`, a rule drops some rows, the table keeps error and statistics tables, and keepers replay. */
  constructor(seed, sides) {
    this.sides = sides;
    this.dice = new Dice(seed);
  }

  note(line, kind) {
    this.trace.push(`${new Date(this.scheduler.now).toISOString()} ${line}`);
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  async run() {
    const { dice, scheduler } = this;
    await this.#alone("founder", (process) => this.#create(process));
    this.faultsPerThousand = dice.pick([2, 6, 12], "faults");
    // Some runs are all contention. In others time passes, so that cleaning has work.
    this.pauses = dice.pick([[0], [0, 0, 0, 2 * MINUTE], [0, 0, 15 * MINUTE, 70 * MINUTE]], "pauses");
    await scheduler.run(() => {
      for (const [index, [role, steps]] of CAST.entries())
        this.#spawn({ role, id: `${role}${index}`, steps, lives: 0 });
    });
    this.faultsPerThousand = 0;
    await this.#alone("successor", (process) => this.#recover(process));
    if (this.sides) await auditSides(this);
    await this.audit.finish();
  }

  /** A call as the store itself takes it. */
  async apply(method, given, operation, side) {
    const { audit } = this;
    const store = side ? this.store.sibling(side) : this.store;
    if (method === "upload") {
      const files = given[0].map(({ path, localPath }) => [path, readFileSync(localPath)]);
      await Promise.all(files.flatMap((file) => [store.put(...file), this.archive.put(...file)]));
      return;
    }
    const result = await store[method](...given);
    if (method === "localize") this.localized.push(result);
    if (side) return result;
    if (method.startsWith("put") && given[0].endsWith(".rejected.json")) this.rejections.add(instantIn(given[0]));
    const version = method === "putIfAbsent" && /(\d{20})\.json$/.exec(given[0])?.[1];
    if (version) {
      const kind = !result ? "lost race" : version < audit.versions.length ? "freed version" : "commit";
      this.note(`${kind} ${Number(version)} by ${operation?.name}`, kind);
      if (result) audit.landed(Number(version), given[1], operation);
      if (result && audit.versions.at(-1).record.rollsBack) this.note("rolled back", "rollback");
    }
    if (method === "delete" && given[0].some((path) => /\d{20}/.test(path))) this.note("pruned", "pruning");
    if (version || method === "delete") audit.checkRetained(new Set(await this.#paths()));
    return result;
  }

  async #create({ store, clock }) {
    const { dice } = this;
    await Table.create(store, {
      name: "simulated",
      schema: "id int, p int, batch string",
      key: "id",
      partitionBy: dice.pick([[], [], ["p"]], "partitions"),
      tableType: dice.pick(["merge-on-read", "merge-on-read", "copy-on-write"], "type"),
      validators: [
        singleResult(`select count(*) <= ${MOST_ROWS} from <TABLE_NAME>#true`),
        singleResult("select count(*) from <TABLE_NAME> where id < 0#0"),
        ...(this.sides ? [DROP_RULE] : []),
      ],
      ...(this.sides && { errorTable: "errors", statsTable: "stats" }),
      clock,
    });
    const retention = dice.pick(["interval 0 seconds", "interval 0 seconds", "interval 20 minutes"], "retention");
    await setProperties(await openWriter(store, { clock }, "open"), {
      "delta.deletedFileRetentionDuration": retention,
      "delta.logRetentionDuration": retention,
      "delta.checkpointInterval": "4",
    });
  }

  /** A process that dies is followed by another, which goes on with its work. */
  #spawn(job) {
    const process = new Process(this, `${job.id}.${job.lives++}`, () => this.#spawn(job));
    this.scheduler.start(process, async () => {
      let table = null;
      while (job.steps > 0 || job.resend) {
        await process.clock.sleep(this.dice.pick(this.pauses, process.name));
        const plan = job.resend ?? chooseOperation(this, job.role, `${job.id}-${job.steps--}`);
        const operation = { ...plan, name: `${plan.verb} ${plan.batch} in ${process.name}` };
        // A batch with a key is sent a second time, unless the first certainly ended.
        job.resend = plan.keyed && !job.resend ? plan : undefined;
        await this.#perform(process, operation, async () => {
          const onError = (error) => this.#judge({ ...operation, effect: undefined }, error);
          table ??= await Table.open(process.store, { clock: process.clock, upkeep: { onError } });
          return operation.run(table);
        });
        if (["committed", "rejected"].includes(operation.outcome)) job.resend = undefined;
      }
    });
  }

  async #perform(process, operation, work) {
    process.operation = operation;
    this.audit.operations.push(operation);
    try {
      operation.report = await work();
      operation.outcome = operation.report?.outcome ?? "done";
    } catch (error) {
      operation.outcome = error.kind;
      operation.report = error.report;
      this.#judge(operation, error);
    }
    this.note(`${operation.name}: ${operation.outcome}`, operation.outcome);
  }

  /** A failure needs a reason: a rule, a fault, a rival, or a version that was given up. */
  #judge(operation, error) {
    const { name, verb, version, suffered } = operation;
    const givenUp = version !== undefined && !this.audit.retained().includes(this.audit.versions[version]);
    const excused = {
      rejected: suffered || error.report?.checks.every(({ status }) => status !== "error"),
      system: error.message.includes(INJECTED),
      conflict: true,
      "unknown-outcome": true,
      "not-found": givenUp || verb === "savepoint",
      corrupt: givenUp && ["read", "travel"].includes(verb),
    }[error.kind];
    if (!excused) this.audit.fail(`${name} failed with ${error.kind}: ${error.stack}`);
  }

  /** With no repair by hand the table takes a write, is sound, and cleans down to what it needs. */
  async #recover(process) {
    const { store, clock } = process;
    const table = await Table.open(store, { clock, upkeep: false });
    const rows = [{ id: 0, p: 0, batch: "last" }];
    const effect = (stored) => [...stored.filter(({ id }) => id !== 0), ...rows];
    const last = { name: "the last write", verb: "upsert", batch: "last", effect };
    await this.#perform(process, last, () => table.upsert(rows));
    if (!["committed", "rejected"].includes(last.outcome)) this.audit.fail(`the last write ended as ${last.outcome}`);

    for (const { state, version, instant } of await table.timeline()) {
      const real = state !== "completed" || this.audit.versions[version].record.instant === instant;
      if (!real) this.audit.fail(`the timeline shows ${instant}, which never committed`);
    }

    await clock.sleep(60 * MINUTE);
    await table.clean();
    // The cleaning may have settled the version that a dead writer's parcel was waiting for.
    if (this.sides) await table.replay({ where: "false" });
    for (const { message } of (await table.verify()).problems) this.audit.fail(`verify: ${message}`);
    const needed = new Set(this.audit.retained().flatMap((kept) => this.audit.filesOf(kept)));
    for (const path of await this.#paths()) {
      if (/^(?!_delta_log)|inflight|outbox/.test(path) && !needed.has(path))
        this.audit.fail(`${path} was never cleaned`);
    }
  }

  #alone(name, work) {
    const process = new Process(this, name);
    const run = () => work(process).catch((error) => this.audit.fail(`${name} failed: ${error.stack}`));
    return this.scheduler.run(() => this.scheduler.start(process, run));
  }

  async #paths() {
    return (await this.store.list("", { recursive: true })).map(({ path }) => path);
  }
}

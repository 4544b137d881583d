/** SIM_SEEDS=200 runs seeds 1 to 200, and SIM_SEEDS=57-57 replays one. A failure prints the run's trace. */

import { afterAll, afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { configureEngine } from "../../src/index.ts";
import { SideTable } from "../../src/side/side-table.ts";
import { Timeline } from "../../src/timeline/timeline.ts";
import { simulate } from "./world.ts";

const [last, first = 1] = (process.env.SIM_SEEDS ?? "6").split("-").map(Number).reverse();
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index);

// The scheduler cannot see a module loading, so time would move on while a lazy import held up one branch of a process.
import.meta.glob("../../src/{delta,keys,side,upkeep,write}/**/*.ts", { eager: true });

configureEngine({ threads: 1 });
afterEach(() => vi.restoreAllMocks());

const warnings = [];
process.on("warning", ({ message }) => warnings.push(message));
afterAll(() => expect(warnings.filter((message) => message.includes("on garbage collection"))).toEqual([]));

describe("writers, readers and upkeep under faults", () => {
  const totals = {};
  afterAll(() => process.env.SIM_SEEDS && console.log(`Seeds ${first} to ${last}:`, JSON.stringify(totals)));

  it.each(seeds)("keep every promise with seed %i", async (seed) => {
    const { violations, trace, counts } = await simulate(seed);
    for (const [kind, count] of Object.entries(counts)) totals[kind] = (totals[kind] ?? 0) + count;
    expect(violations, trace.join("\n")).toEqual([]);
  });
});

describe("the same with side tables and replays", () => {
  // Deliveries that began in one simulated moment would draw their instants in an order that real time decides.
  beforeEach(() => {
    const { write } = SideTable.prototype;
    vi.spyOn(SideTable.prototype, "write").mockImplementation(async function (...given) {
      await this.writer.timeline.clock.sleep(this.layout.role.length);
      return write.apply(this, given);
    });
  });

  it("replay from their seed", async () => {
    const run = async () => (await simulate(first, { sides: true })).trace;
    expect(await run()).toEqual(await run());
  }, 180_000);

  // A run takes several times as long, so one seed in five is run.
  it.each(seeds.filter((_, index) => index % 5 === 0))(
    "account for each row and attempt once with seed %i",
    async (seed) => {
      const { violations, trace } = await simulate(seed, { sides: true });
      expect(violations, trace.join("\n")).toEqual([]);
    },
    180_000,
  );
});

describe("the simulation", () => {
  it("replays from its seed", async () => {
    const { trace } = await simulate(first);
    expect(trace.length).toBeGreaterThan(20);
    expect((await simulate(first)).trace).toEqual(trace);
  });

  it("catches a writer that loses a race and publishes without checking again", async () => {
    const { publish } = Timeline.prototype;
    vi.spyOn(Timeline.prototype, "publish").mockImplementation(async function (base, record, changes) {
      const won = await publish.call(this, base, record, changes);
      return won ?? (record.report ? this.publish(await this.head(), record, changes) : undefined);
    });
    const violations = [];
    for (let seed = 1; seed <= 20 && !violations.join().includes("breaks the contract"); seed++) {
      violations.push(...(await simulate(seed)).violations);
    }
    expect(violations).toContainEqual(expect.stringMatching(/^version \d+ breaks the contract$/));
  });
});

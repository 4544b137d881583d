import { expect, it } from "vitest";
import { seeded, times } from "../support/samples.ts";
import { workspace } from "./support.ts";

it("stores drift and anomaly checks, enforces them, and lists the metrics", async () => {
  const { normal } = seeded(1);
  const prices = (first, unit) =>
    ["id,price", ...times(300, (index) => `${first + index},${(normal(50, 10) * unit).toFixed(2)}`)].join("\n");
  const { run, json } = workspace({ "a.csv": prices(1, 1), "b.csv": prices(301, 1), "cents.csv": prices(601, 100) });
  expect((await run("write", "sales", "a.csv", "--key", "id", "--drift", "--against", "5 commits")).status).toBe(0);
  const { stdout } = await run("contract", "set", "sales", "--anomaly", "count#-50%", "--on-drift", "warn");
  expect(stdout).toContain("must not drift from the last 5 commits");
  expect(stdout).toContain("count must be at most 50% below the last commit's (else warn)");

  const { status, body } = await json("write", "sales", "cents.csv");
  expect([status, JSON.stringify(body)]).toEqual([1, expect.stringContaining("ks_test of price is 1")]);
  expect((await run("write", "sales", "b.csv")).status).toBe(0);

  const sql = "select max(count) as n, max(max) < 100 as dollars from <TABLE_NAME> where column_name = 'price'";
  expect((await run("metrics", "profiles", "sales", sql, "--window", "all", "--format", "csv")).stdout).toMatch(
    /^600,true$/m,
  );
  expect((await run("metrics", "drift", "sales", "--against", "version:0")).stdout).toMatch(/price/);
  expect((await run("metrics", "drift", "sales", "--against", "soon")).status).toBe(2);
}, 120_000);

import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { expectOrDrop, expectOrFail, loadRules, Table, expect as warnUnless } from "../../src/index.ts";
import { tempFolder } from "../support/environment.ts";
import { rejection, validator } from "../support/tables.ts";
import { hook, SECRET, watched } from "./support.ts";

const people = (...ids) => ids.map((id) => ({ id, name: "Private" }));

/** One webhook for each policy. `heard` closes the table, and gives what each was sent. */
async function withPolicies(policies, validators, more = {}) {
  const hooks = await Promise.all(policies.map(() => hook()));
  const alerts = policies.map((policy, index) => ({ type: "webhook", url: hooks[index].url, ...policy }));
  const { table, errors } = await watched(alerts, validators, more);
  const heard = async (pick = ({ trigger }) => trigger) => {
    await table.close();
    expect(errors).toEqual([]);
    return hooks.map(({ bodies }) => bodies().map(pick));
  };
  return { table, heard };
}

describe("triggers", () => {
  it("raise one alert for a write's end, filtered by priority", async () => {
    const { table, heard } = await withPolicies(
      [{}, { on: ["start", "completion"] }, { on: ["completion", "warning"] }, { minPriority: "high" }],
      [
        warnUnless("small", "id < 10", { priority: "low" }),
        expectOrFail("positive", "id > 0"),
        expectOrFail("not 13", "id != 13", { priority: "high" }),
      ],
    );
    for (const id of [1, 10, 0, 13]) await table.upsert(people(id)).catch(() => {});
    await table.setContract({ retention: "9 days" });
    expect(await heard()).toEqual([
      ["warning", "rejection", "rejection"],
      ["start", "completion", "start", "completion", "start", "start"],
      ["completion", "warning"],
      ["rejection"],
    ]);
  });

  it("include a share of dropped rows that reaches the writer's threshold", async () => {
    const policies = [25, 26, 0].map((dropPercent) => ({ on: ["drop"], dropPercent }));
    const { table, heard } = await withPolicies(policies, [expectOrDrop("positive", "id > 0")]);
    await table.upsert(people(0, 1, 2, 3));
    await table.upsert(people(4));
    expect(await heard(({ rows }) => rows.dropped)).toEqual([[1], [], [1]]);
  });

  it("include a rule's own threshold, whatever its action", async () => {
    const rule = { product_id: "p", table_name: "people", rule_type: "row_dq", error_drop_threshold: 50 };
    const rules = await loadRules([
      { ...rule, rule: "positive", expectation: "id > 0", enable_error_drop_alert: true },
      { ...rule, rule: "silent", expectation: "id < 100", action_if_failed: "drop" },
    ]);
    const { table, heard } = await withPolicies([{ on: ["drop"] }], rules);
    for (const ids of [[0, 1, 2], [100], [0, 1]]) await table.upsert(people(...ids));
    expect(await heard(({ rows, checks }) => [rows.input, checks[0].name])).toEqual([[[2, "positive"]]]);
  });

  it("keep values out of messages and samples, unless asked", async () => {
    const tattler = validator("tattler", () => {
      throw new Error("Private is wrong");
    });
    const { table, heard } = await withPolicies([{}, { samples: true }], [expectOrFail("positive", "id > 0"), tattler]);
    await rejection(table.upsert(people(0)));
    const broken = { [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(new Error("Private broke")) }) };
    await expect(table.upsert(broken)).rejects.toThrow();
    await expect(table.upsert([{ id: "Private" }])).rejects.toThrow();
    const [plain, full] = await heard((body) => body);
    expect(plain.map(({ trigger }) => trigger)).toEqual(["rejection", "failure", "failure"]);
    expect(JSON.stringify(plain)).not.toContain("Private");
    expect(full[0].checks).toMatchObject([{ sample: [{ name: "Private" }] }, { message: "Private is wrong" }]);
    expect(full[1].error.message).toContain("Private broke");
  });

  it("leave out a cancelled write and a dry run", async () => {
    const real = await withPolicies([{}], []);
    await expect(real.table.upsert(people(1), { signal: AbortSignal.abort() })).rejects.toThrow();
    const dry = await withPolicies([{}], [expectOrFail("positive", "id > 0")], { dryRun: true });
    await rejection(dry.table.upsert(people(0)));
    expect([await real.heard(), await dry.heard()]).toEqual([[[]], [[]]]);
  });
});

it("refuses faulty options before it makes a table, and quotes none of their values", async () => {
  const { url } = await hook();
  const mail = { type: "email", host: "127.0.0.1", from: "a@example.test", to: "b@example.test" };
  for (const [alert, message] of [
    [{ type: SECRET }, /type must be one of/],
    [null, /type must be one of/],
    [{ type: "slack" }, /set url, or token and channel/],
    [{ type: "teams", url: SECRET }, /url must be an http or https URL/],
    [{ type: "zoom", url, token: `${SECRET}\n` }, /token must be ASCII/],
    [{ type: "webhook", url, on: ["fail"] }, /on must be a list of some of/],
    [{ type: "webhook", url, priority: "high" }, /no option "priority"/],
    [{ type: "webhook", url, on: ["start"], dropPercent: 5 }, /would never apply/],
    [{ ...mail, tls: "none", password: SECRET }, /only over TLS/],
  ]) {
    const location = join(tempFolder(), "t");
    const error = await Table.create(location, { alerts: [alert] }).catch((caught) => caught);
    expect(error).toMatchObject({ kind: "invalid", message: expect.stringMatching(message) });
    expect(error.message).not.toContain(SECRET);
    expect(existsSync(location)).toBe(false);
  }
});

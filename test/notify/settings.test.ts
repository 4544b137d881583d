import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { resolveOptions } from "../../src/index.ts";
import { NO_NULL_NAMES, workspace } from "../cli/support.ts";
import { hook, mailServer, SECRET } from "./support.ts";

const prefixed = (prefix) => (settings) =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [prefix + key, value]));
const [ours, theirs] = ["lakegate.alerts.", "spark.expectations.notifications."].map(prefixed);
const variable = (name) => `\${${name}}`;
const resolve = (settings) => resolveOptions({ settings, onNotice: expect.unreachable });

afterEach(() => vi.unstubAllEnvs());

describe("settings", () => {
  it("give channels a shared policy, take secrets from the environment, and are hidden from validators", async () => {
    const { url } = await hook();
    vi.stubEnv("PAGER", SECRET);
    const options = await resolve({
      "hoodie.table.name": "t",
      ...ours({
        on: "rejection, drop",
        "drop.percent": "2.5",
        "slack.url": url,
        "slack.samples": true,
        "pagerduty.url": url,
        "pagerduty.routing.key": variable("PAGER"),
        "pagerduty.min.priority": "HIGH",
      }),
    });
    const shared = { url, on: ["rejection", "drop"], dropPercent: 2.5 };
    expect(options.alerts).toEqual([
      { type: "slack", ...shared, samples: true },
      { type: "pagerduty", ...shared, routingKey: SECRET, minPriority: "high" },
    ]);
    expect(options.settings).toEqual({ "hoodie.table.name": "t" });
  });

  it("of Spark Expectations map onto the same options", async () => {
    const { url } = await hook();
    const { alerts, settings } = await resolve(
      theirs({
        "email.enabled": "True",
        "email.smtp.host": "127.0.0.1",
        "email.from": "a@example.test",
        "email.to.other.mail.com": "b@example.test",
        "email.smtp.server.auth": true,
        "email.smtp.password": SECRET,
        "slack.enabled": false,
        "slack.webhook.url": url,
        "slack.min.priority": "high",
        "pagerduty.enabled": true,
        "pagerduty.integration.key": SECRET,
        "pagerduty.webhook.url": url,
        "on.start": true,
        "on.rules.action.if.failed.set.ignore": true,
        "on.error.drop.exceeds.threshold.breach": true,
        "error.drop.threshold": 15,
      }),
    );
    const shared = { minPriority: { warning: "high" }, dropPercent: 15 };
    const urgent = ["failure", "rejection", "drop"];
    const mail = { host: "127.0.0.1", port: 25, from: "a@example.test", to: "b@example.test", user: "a@example.test" };
    expect(alerts).toEqual([
      { type: "email", ...shared, ...mail, password: SECRET, on: [...urgent, "warning", "completion", "start"] },
      { type: "pagerduty", ...shared, url, routingKey: SECRET, on: urgent },
    ]);
    expect(settings).toEqual({});
  });

  it.each([
    [ours({ "slack.ulr": SECRET }), /nearest is lakegate.alerts.slack.url/],
    [ours({ "teams.url": SECRET }), /lakegate.alerts.teams.url must be an http/],
    [ours({ "teams.url": variable("NOT_SET_ANYWHERE") }), /needs the environment variable NOT_SET_ANYWHERE/],
    [ours({ on: "start" }), /but no channel is/],
    [theirs({ "zoom.enabled": true, "zoom.token": SECRET }), /notifications.zoom.webhook.url must be set/],
  ])("are refused: %j", async (settings, message) => {
    const error = await resolve(settings).catch((caught) => caught);
    expect(error.message).toMatch(message);
    expect(error.message).not.toContain(SECRET);
  });
});

describe("the command line", () => {
  it("sends a rejection before it exits, warns of an alert that failed, and stores no secret", async () => {
    const [slack, teams, { mails, options }] = await Promise.all([hook(200), hook(404), mailServer()]);
    const { type: _, ...email } = options;
    const { folder, run } = workspace({
      "bad.csv": "id,name\n1,\n",
      "alerts.json": JSON.stringify({ lakegate: { alerts: { email, slack: { url: slack.url } } } }),
    });
    const flags = ["--check", NO_NULL_NAMES, "--config", "alerts.json"];
    const done = await run("write", "t", "bad.csv", ...flags, "--conf", `lakegate.alerts.teams.url=${teams.url}`);
    expect(done.stderr).toContain("warning: A rejection alert by Teams was not delivered: the server answered 404.");
    expect(done.status).toBe(1);
    expect(slack.bodies()[0].text).toMatch(/^t: insert was rejected\n/);
    expect(mails).toMatchObject([{ subject: "t: insert was rejected", secure: true }]);

    const paths = readdirSync(join(folder, "t"), { recursive: true }).map((name) => join(folder, "t", name));
    const stored = paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "latin1"));
    expect(stored.length).toBeGreaterThan(0);
    expect([done.stdout, done.stderr, ...stored].join()).not.toContain(SECRET);
  });

  it("alerts on a stream's batches", async () => {
    const { url, bodies } = await hook();
    const { folder, run } = workspace({
      "alerts.properties": `lakegate.alerts.webhook.url=${url}\nlakegate.alerts.on=completion`,
    });
    mkdirSync(join(folder, "in"));
    writeFileSync(join(folder, "in/a.jsonl"), '{"id":1}\n{"id":2}\n');
    const done = await run("stream", "t", "--from", "in", "--once", "--config", "alerts.properties");
    expect(done).toMatchObject({ status: 0 });
    expect(bodies()[0]).toMatchObject({ trigger: "completion", outcome: "committed", rows: { inserted: 2 } });
  });
});

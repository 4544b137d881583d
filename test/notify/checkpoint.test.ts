import { afterEach, expect, it, vi } from "vitest";
import { projectOf, suiteOf } from "../project/support.ts";
import { hook, mailServer, SECRET } from "./support.ts";

async function runWith(actions, allowed = ["Ada"]) {
  const project = await projectOf({
    "lakegate.yml": "datasources: { files: { location: data, assets: { people: { path: people.csv } } } }",
    "data/people.csv": "name\nAda\nPrivate\n",
    "expectations/names.json": suiteOf(["column_values_to_be_in_set", { column: "name", value_set: allowed }]),
    "checkpoints/nightly.yml": {
      name: "nightly",
      expectation_suite_name: "names",
      batch_request: { datasource_name: "files", data_asset_name: "people" },
      action_list: Object.entries(actions).map(([class_name, settings]) => ({ action: { class_name, ...settings } })),
    },
  });
  const outcome = await project.runCheckpoint("nightly");
  expect(JSON.stringify(outcome)).not.toContain(SECRET);
  return Object.values(Object.values(outcome.run_results)[0].actions_results);
}

afterEach(() => vi.unstubAllEnvs());

it("sends a failed checkpoint by each action, and goes on past one that is not delivered", async () => {
  const [slack, teams, pagerDuty, api, zoom] = await Promise.all([200, 403, 202, 200, 200].map((a) => hook(a)));
  const { mails, options } = await mailServer({ authOptional: true });
  vi.stubEnv("SLACK", slack.url);
  const acted = await runWith({
    MicrosoftTeamsNotificationAction: { microsoft_teams_webhook: teams.url, renderer: { class_name: "Any" } },
    SlackNotificationAction: { slack_webhook: `\${SLACK}`, notify_on: "critical", notify_with: null },
    EmailAction: {
      smtp_address: options.host,
      smtp_port: options.port,
      sender_login: options.from,
      receiver_emails: options.to,
    },
    PagerdutyAlertAction: { api_key: SECRET, routing_key: SECRET, url: pagerDuty.url },
    APINotificationAction: { url: api.url },
    zoom: { zoom_webhook: zoom.url, zoom_token: SECRET },
  });
  expect(acted.map(({ notification }) => notification)).toEqual(["failed", ...Array(5).fill("sent")]);
  expect(acted[0].error).toMatch(/answered 403/);
  expect(slack.bodies()[0].text).toContain("Failed (critical, bad rows: 1): expect_column_values_to_be_in_set(name)");
  expect(mails).toMatchObject([{ subject: "Checkpoint nightly failed: names" }]);
  expect(pagerDuty.bodies()).toMatchObject([{ payload: { severity: "critical" } }]);
  expect(api.bodies()).toMatchObject([
    { test_suite_name: "names", data_asset_name: "people", validation_results: [{ success: false }] },
  ]);
  expect(JSON.stringify([slack, mails, pagerDuty, zoom])).not.toContain("Private");
});

it("follows notify_on, which for PagerDuty is failure", async () => {
  const { url, requests } = await hook();
  const actions = {
    SlackNotificationAction: { slack_webhook: url, notify_on: "success" },
    PagerdutyAlertAction: { routing_key: SECRET, url },
  };
  const acted = await runWith(actions, ["Ada", "Private"]);
  expect(acted.map(({ notification }) => notification)).toEqual(["sent", "not needed"]);
  expect(requests).toHaveLength(1);
});

it("refuses faulty settings before anything is sent", async () => {
  const { url, requests } = await hook();
  const first = { APINotificationAction: { url } };
  await expect(runWith({ ...first, slack: { slack_webhook: SECRET } })).rejects.toThrow(
    /slack_webhook must be an http/,
  );
  await expect(runWith({ ...first, slack: { slack_webhook: url, notify_on: "fail" } })).rejects.toThrow(/notify_on/);
  expect(requests).toEqual([]);
});

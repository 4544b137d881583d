import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { expectOrFail } from "../../src/index.ts";
import { fitLines } from "../../src/notify/alert.ts";
import { deliver } from "../../src/notify/channel.ts";
import { Queue } from "../../src/notify/queue.ts";
import { Repeats } from "../../src/notify/repeats.ts";
import { channelOf } from "../../src/notify/services.ts";
import { rejection } from "../support/tables.ts";
import { hook, MARKUP, mailServer, SECRET, watched } from "./support.ts";

const ALERT = { id: "1", trigger: "rejection", source: "/t", title: "t", lines: ["a"], facts: {} };
const ON_ONE_LINE = MARKUP.replace("\r\n", " ");
/** Resolves to the reason, if the alert is not delivered. */
const send = (options, alert = ALERT, timeoutMs = 20_000) =>
  deliver(channelOf(options), alert, timeoutMs, new AbortController().signal).catch((error) => error.message);

describe("a rule name full of markup", () => {
  it("arrives as text by every channel, with no row's value", async () => {
    const [slack, teams, zoom, pagerDuty, webhook] = await Promise.all([200, 202, 200, 202, 202].map((a) => hook(a)));
    const { mails, options } = await mailServer();
    const alerts = [
      options,
      { type: "slack", url: slack.url },
      { type: "teams", url: teams.url },
      { type: "zoom", url: zoom.url, token: SECRET },
      { type: "pagerduty", url: pagerDuty.url, routingKey: SECRET },
      { type: "webhook", url: webhook.url, token: SECRET },
    ];
    const { table, errors } = await watched(alerts, [expectOrFail(MARKUP, "id > 0")], {
      name: "a\nCc: e@example.test",
    });
    await rejection(table.upsert([{ id: 0, name: "Private" }]));
    await table.close();
    expect(errors).toEqual([]);

    const line = `Failed (medium priority, action fail, bad rows: 1 of 1 (100%)): ${ON_ONE_LINE}`;
    const [mail] = mails;
    expect(mail).toMatchObject({ secure: true, user: "gate@example.test" });
    expect(mail.raw).toMatch(/^Content-Type: text\/plain/m);
    expect(mail.recipients).toEqual(["a@example.test", "b@example.test"]);
    expect(mail.subject).toBe("a Cc: e@example.test: upsert was rejected");
    expect(mail.text.split(/\r?\n/)).toContain(line);

    expect(slack.bodies()).toMatchObject([{ mrkdwn: false }]);
    expect(slack.bodies()[0].text).toContain("&lt;!channel&gt; &lt;b&gt;*x*&lt;/b&gt; [a](b) &amp;amp;");

    const [{ contentType, content }] = teams.bodies()[0].attachments;
    expect([contentType, content.type]).toEqual(["application/vnd.microsoft.card.adaptive", "AdaptiveCard"]);
    const inlines = [{ type: "TextRun", text: line.replace("{{", "{\u200b{") }];
    expect(content.body.at(-1)).toEqual({ type: "RichTextBlock", inlines });

    expect(zoom.requests).toMatchObject([{ path: `/hooks/${SECRET}?format=full`, headers: { authorization: SECRET } }]);
    expect(zoom.bodies()[0].content.body[0].text).toContain(line.replaceAll("<", "<\u200b"));

    expect(pagerDuty.bodies()).toMatchObject([
      { routing_key: SECRET, event_action: "trigger", payload: { severity: "error", summary: mail.subject } },
    ]);
    expect(pagerDuty.bodies()[0].payload.custom_details.details).toContain(line);

    expect(webhook.requests[0].headers.authorization).toBe(`Bearer ${SECRET}`);
    expect(webhook.bodies()).toMatchObject([{ trigger: "rejection", checks: [{ name: MARKUP, failedRows: 1 }] }]);
    expect(JSON.stringify([mails, slack, teams, zoom, pagerDuty, webhook])).not.toContain("Private");
  });
});

describe("size", () => {
  const long = '&<"😀'.repeat(900);
  const huge = { ...ALERT, source: long, title: long, lines: Array(2000).fill(long) };

  it("stays within each service's limit, and counts what was cut", async () => {
    const { url, requests } = await hook();
    await send({ type: "slack", url }, huge);
    await send({ type: "teams", url }, huge);
    await send({ type: "zoom", url, token: "t" }, huge);
    await send({ type: "pagerduty", url, routingKey: "k" }, huge);
    const [slack, teams, zoom, pagerDuty] = requests;
    expect(slack.body.text.length).toBeLessThan(4000);
    expect(teams.raw.length * 2).toBeLessThan(28_000);
    expect(zoom.body.content.body[0].text.length).toBeLessThan(4000);
    expect(Buffer.byteLength(pagerDuty.raw)).toBeLessThan(512_000);
    expect(pagerDuty.body.payload.summary.length).toBeLessThanOrEqual(1024);
    expect(pagerDuty.body.dedup_key.length).toBeLessThanOrEqual(255);
    for (const { raw } of requests) expect(raw).toMatch(/… and \d+ more/);
  });

  it("keeps a mail's lines within 998 bytes", async () => {
    const { mails, options } = await mailServer();
    await send(options, huge);
    expect(mails[0].raw.split("\r\n").filter((line) => Buffer.byteLength(line) > 998)).toEqual([]);
  });

  it("fits any text to its budget, in whole characters and lines", () => {
    const texts = fc.array(fc.string({ unit: "binary", maxLength: 500, size: "max" }));
    const property = fc.property(texts, fc.integer({ min: 20, max: 2000 }), (lines, budget) => {
      const fitted = fitLines(lines, budget, (line) => line.length);
      expect(fitted.join("").length).toBeLessThanOrEqual(budget);
      expect(fitted.join("")).not.toMatch(/[\p{Cs}\p{Cc}]/u);
    });
    fc.assert(property, { seed: 7 });
  });
});

describe("a webhook", () => {
  it("waits as long as a 429 asks, and tries again after a 500", async () => {
    const { url, requests } = await hook([429, { "retry-after": "1" }], 500, 202);
    expect(await send({ type: "webhook", url })).toBeUndefined();
    expect(requests).toHaveLength(3);
    expect(requests[1].at - requests[0].at).toBeGreaterThan(990);
  });

  it.each([
    [500, 4, "the server answered 500, after 4 tries"],
    [400, 1, "the server answered 400"],
    [[307, { location: "/elsewhere" }], 1, "the server answered 307"],
    [[429, { "retry-after": "3600" }], 1, "the server answered 429 and asked for a pause of 3600 s"],
  ])("gives up on %j without naming its address", async (answer, tries, reason) => {
    const { url, requests } = await hook(answer);
    expect(await send({ type: "webhook", url })).toBe(`A rejection alert by webhook was not delivered: ${reason}.`);
    expect(requests).toHaveLength(tries);
  });

  it("is tried again after it hangs", async () => {
    const { url, requests } = await hook("hang", 202);
    expect(await send({ type: "webhook", url }, ALERT, 700)).toBeUndefined();
    expect(requests.length).toBeGreaterThan(1);
  });

  it("finds a refusal inside a 200", async () => {
    const teams = await hook([200, {}, "Microsoft Teams endpoint returned HTTP error 429"], [200, {}, "1"]);
    expect(await send({ type: "teams", url: teams.url })).toBeUndefined();
    expect(teams.requests).toHaveLength(2);
    const slack = await hook([200, {}, '{"ok":false,"error":"channel_not_found"}'], [200, {}, '{"ok":true}']);
    const bot = { type: "slack", url: slack.url, token: SECRET, channel: "#data" };
    expect(await send(bot)).toMatch(/Slack answered channel_not_found/);
    expect(await send(bot)).toBeUndefined();
    expect(slack.requests[1]).toMatchObject({
      body: { channel: "#data" },
      headers: { authorization: `Bearer ${SECRET}` },
    });
  });

  it("that hangs holds up no commit, and close only for its time limit", async () => {
    const { url, requests } = await hook("hang");
    const patient = await watched([{ type: "webhook", url, on: ["start", "completion"], timeoutMs: 3000 }]);
    await patient.table.upsert([{ id: 1 }]);
    await vi.waitFor(() => expect(requests.length).toBeGreaterThan(0));
    expect((await patient.table.upsert([{ id: 2 }])).outcome).toBe("committed");
    expect(patient.errors).toEqual([]);
    const closing = performance.now();
    await patient.table.close();
    expect(performance.now() - closing).toBeLessThan(6000);
    expect(patient.errors).toHaveLength(4);
    expect(patient.errors[0]).toMatch(/no answer in time/);
    expect(patient.errors[3]).toMatch(/closed before its turn/);
  });
});

describe("mail", () => {
  it("goes over implicit TLS, or in the clear on request", async () => {
    const secure = await mailServer({ secure: true });
    expect(await send({ ...secure.options, tls: "implicit", user: "me", subject: "DQ" })).toBeUndefined();
    expect(secure.mails).toMatchObject([{ secure: true, user: "me", subject: "DQ: t" }]);
    const open = await mailServer({ authOptional: true });
    expect(await send({ ...open.options, tls: "none", password: undefined })).toBeUndefined();
    expect(open.mails).toMatchObject([{ secure: false }]);
  });

  it("is tried again after a 4xx reply", async () => {
    let tries = 0;
    const busy = Object.assign(new Error("busy"), { responseCode: 451 });
    const { mails, options } = await mailServer({ onMailFrom: (_, __, done) => done(++tries < 2 ? busy : null) });
    expect(await send(options)).toBeUndefined();
    expect([tries, mails.length]).toEqual([2, 1]);
  });

  it.each([
    [{}, { password: "wrong-one" }, /: the server answered 535 to the login\.$/],
    [{}, { ca: undefined }, /certificate is not trusted\.$/],
    [{ disabledCommands: ["STARTTLS"], allowInsecureAuth: true }, {}, /answered 500 to STARTTLS\.$/],
  ])("is refused for good by %j with %j", async (server, slip, reason) => {
    const { mails, options } = await mailServer(server);
    expect(await send({ ...options, ...slip })).toMatch(reason);
    expect(mails).toEqual([]);
  });

  it("tells of a recipient that was refused", async () => {
    const onRcptTo = ({ address }, _, done) => done(address.startsWith("b@") ? new Error("no") : null);
    const { mails, options } = await mailServer({ onRcptTo });
    expect(await send(options)).toMatch(/refused 1 of the recipients/);
    expect(mails).toMatchObject([{ recipients: ["a@example.test"] }]);
  });

  it.each(["starttls", "implicit"])("lets go of a server that hangs, under %s", async (tls) => {
    const server = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const { options } = await mailServer();
    const stop = new AbortController();
    const sending = deliver(channelOf({ ...options, tls, port: server.address().port }), ALERT, 20_000, stop.signal);
    const [socket] = await once(server, "connection");
    await new Promise((resolve) => setTimeout(resolve, 100));
    const closed = once(socket.resume(), "close");
    const stopped = performance.now();
    stop.abort();
    await expect(sending).rejects.toThrow(/no answer in time/);
    await closed;
    expect(performance.now() - stopped).toBeLessThan(5000);
  });
});

describe("a flood", () => {
  it("fills no more than the queue, and the least urgent alerts give way", async () => {
    const [sent, errors] = [[], []];
    const channel = { name: "test", spacingMs: 0, send: async ({ trigger }) => void sent.push(trigger) };
    const queue = new Queue(channel, 20_000, ({ message }) => errors.push(message));
    for (let index = 0; index < 150; index++) queue.add({ ...ALERT, trigger: index < 10 ? "rejection" : "completion" });
    await queue.close();
    expect(sent).toEqual([...Array(10).fill("rejection"), ...Array(90).fill("completion")]);
    expect(errors).toEqual(Array(50).fill("A completion alert by test was not delivered: 100 others were waiting."));
  });

  it("is paced to the service's rate", async () => {
    const { url, requests } = await hook();
    const queue = new Queue(channelOf({ type: "teams", url }), 20_000, expect.unreachable);
    for (const alert of [ALERT, ALERT]) queue.add(alert);
    await queue.close();
    expect(requests[1].at - requests[0].at).toBeGreaterThan(240);
  });

  it("of like alerts is sent as one for each period", () => {
    vi.useFakeTimers();
    onTestFinished(() => vi.useRealTimers());
    const sent = [];
    const repeats = new Repeats(1000, ({ id, facts }) => sent.push([id, facts.count]));
    const raise = (...ids) => ids.map((id) => repeats.add({ ...ALERT, id, likeness: id[0] }));
    raise("a1", "a2", "b1", "a3");
    vi.advanceTimersByTime(1000);
    raise("a4", "b2");
    repeats.flush();
    const once = (id) => [id, undefined];
    expect(sent).toEqual([once("a1"), once("b1"), ["a3", 2], once("b2"), once("a4")]);
  });
});

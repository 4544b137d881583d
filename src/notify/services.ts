/** Each service's payload and limits. In every one, a name stays text: it cannot format, link by a label or mention. */

import { createHash } from "node:crypto";
import { type Alert, fitLines, oneLine } from "./alert.ts";
import type { Channel, Refusal } from "./channel.ts";
import { email } from "./email.ts";
import type {
  ChannelOptions,
  PagerDutyOptions,
  SlackOptions,
  TeamsOptions,
  Trigger,
  WebhookOptions,
  ZoomOptions,
} from "./options.ts";
import { type Post, post, refusalOf } from "./post.ts";

const SLACK_API = "https://slack.com/api/chat.postMessage";
const PAGERDUTY_API = "https://events.pagerduty.com/v2/enqueue";
/** Slack splits a message past 4,000 characters, and Zoom is held to the same. */
const CHAT_CHARACTERS = 3900;
/** Teams takes about 28 KB, counted in UTF-16, which is at most twice the size of UTF-8. */
const TEAMS_BYTES = 12_000;
const PAGERDUTY_CHARACTERS = 50_000;
const ZERO_WIDTH_SPACE = "\u200b";

const SEVERITY: Record<Trigger, PagerDutyOptions["severity"]> = {
  failure: "error",
  rejection: "error",
  drop: "warning",
  warning: "warning",
  completion: "info",
  start: "info",
};

export function channelOf(options: ChannelOptions): Channel {
  const overHttp = (name: string, spacingMs: number, shape: (alert: Alert) => Post): Channel => ({
    name,
    spacingMs,
    send: (alert, signal) => post(shape(alert), signal),
  });
  switch (options.type) {
    case "email":
      return email(options);
    case "slack":
      return overHttp("Slack", 1000, (alert) => slack(options, alert));
    case "teams":
      return overHttp("Teams", 250, (alert) => teams(options, alert));
    case "zoom":
      return overHttp("Zoom", 250, (alert) => zoom(options, alert));
    case "pagerduty":
      return overHttp("PagerDuty", 500, (alert) => pagerDuty(options, alert));
    case "webhook":
      return overHttp("webhook", 0, (alert) => webhook(options, alert));
  }
}

function slack({ url = SLACK_API, token, channel }: SlackOptions, { title, lines }: Alert): Post {
  const escaped = (text: string): string =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const text = fitLines([title, ...lines], CHAT_CHARACTERS, (line) => escaped(line).length + 1).join("\n");
  const body = { channel, text: escaped(text), mrkdwn: false, unfurl_links: false, unfurl_media: false };
  if (!token) return { url, body };
  const refusalIn = (answer: string): Refusal | undefined => {
    if (/"ok"\s*:\s*true/.test(answer)) return undefined;
    const [, code = "an error"] = /"error"\s*:\s*"([a-z_]{1,40})"/.exec(answer) ?? [];
    return { reason: `Slack answered ${code}`, mayPass: /rate_?limited|internal_error|unavailable/.test(code) };
  };
  return { url, body, authorization: `Bearer ${token}`, refusalIn };
}

function teams({ url }: TeamsOptions, { title, lines }: Alert): Post {
  // A TextBlock is read as Markdown and a TextRun is not, but both expand {{DATE(…)}}.
  const block = (line: string, index = 0): object => ({
    type: "RichTextBlock",
    inlines: [
      {
        type: "TextRun",
        text: line.replace(/\{(?=\{)/g, `{${ZERO_WIDTH_SPACE}`),
        ...(index === 0 && { weight: "Bolder" }),
      },
    ],
  });
  const cost = (line: string): number => Buffer.byteLength(JSON.stringify(block(line)));
  const body = fitLines([title, ...lines], TEAMS_BYTES, cost).map(block);
  const content = { type: "AdaptiveCard", version: "1.4", body };
  return {
    url,
    body: { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] },
    // The older connectors answer 200 whatever happened.
    refusalIn: (answer) => refusalOf(Number(/HTTP error (\d{3})/.exec(answer)?.[1] ?? 200)),
  };
}

function zoom({ url, token }: ZoomOptions, { title, lines }: Alert): Post {
  const address = new URL(url);
  address.searchParams.set("format", "full");
  // Zoom has no escape for its mentions and links, which start with an angle bracket.
  const inert = (text: string): string => text.replaceAll("<", `<${ZERO_WIDTH_SPACE}`);
  const [head, ...rest] = fitLines([title, ...lines], CHAT_CHARACTERS, (line) => inert(line).length + 1).map(inert);
  const content = { head: { text: head }, body: [{ type: "message", text: rest.join("\n") }] };
  return { url: address, authorization: token, body: { is_markdown_support: false, content } };
}

function pagerDuty({ url = PAGERDUTY_API, routingKey, severity }: PagerDutyOptions, alert: Alert): Post {
  const { trigger, source, title, lines } = alert;
  const payload = {
    summary: oneLine(title),
    source: oneLine(source, 255),
    severity: severity ?? SEVERITY[trigger],
    class: trigger,
    custom_details: { details: fitLines(lines, PAGERDUTY_CHARACTERS, (line) => line.length + 1) },
  };
  // One incident for each table and trigger, so that an open warning cannot swallow a rejection.
  const dedup_key = `lakegate-${trigger}-${createHash("sha256").update(source).digest("hex")}`;
  return { url, body: { routing_key: routingKey, event_action: "trigger", dedup_key, client: "Lakegate", payload } };
}

function webhook({ url, token }: WebhookOptions, { facts }: Alert): Post {
  return { url, authorization: token && `Bearer ${token}`, body: facts };
}

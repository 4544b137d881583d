/** `lakegate.alerts.*`, and Spark Expectations' notification settings. */

import { LakegateError } from "../errors.ts";
import { CHANNEL_FIELDS, checkedAlert, type Field, POLICY_FIELDS } from "../notify/option-checks.ts";
import type { AlertOptions, Priority, Trigger } from "../notify/options.ts";
import type { Setting, Settings } from "./settings.ts";

const OWN = "lakegate.alerts.";
const THEIRS = "spark.expectations.notifications.";

type Type = AlertOptions["type"];
type Given = Record<string, Setting<unknown>>;

/** Our options, by the ends of Spark Expectations' keys. */
const THEIR_KEYS: Partial<Record<Type, Readonly<Record<string, string>>>> = {
  email: {
    host: "email.smtp.host",
    port: "email.smtp.port",
    from: "email.from",
    to: "email.to.other.mail.com",
    subject: "email.subject",
    user: "smtp.user.name",
    password: "email.smtp.password",
  },
  slack: { url: "slack.webhook.url" },
  teams: { url: "teams.webhook.url" },
  zoom: { url: "zoom.webhook.url", token: "zoom.token" },
  pagerduty: { routingKey: "pagerduty.integration.key", url: "pagerduty.webhook.url" },
};

/** These hold addresses and secrets, so custom validators are not shown them. */
export function isAlertKey(key: string): boolean {
  return /^(lakegate\.alert|spark\.expectations\.notif)/i.test(key);
}

/** Reads the keys now, and gives the function that checks them, for once misspelt keys have been reported. */
export function alertOptions(settings: Settings): () => AlertOptions[] {
  if (!settings.unreadKeys().some(isAlertKey)) return () => [];
  const shared = read(settings, POLICY_FIELDS, (option) => ownKey(option));
  const channels = (Object.keys(CHANNEL_FIELDS) as Type[]).flatMap((type) => {
    const own = read(settings, { ...CHANNEL_FIELDS[type], ...POLICY_FIELDS }, (option) => ownKey(option, type));
    const theirs = theirChannel(settings, type);
    return theirs || Object.keys(own).length > 0 ? { type, theirs, given: { ...theirs, ...shared, ...own } } : [];
  });

  return () => {
    const [unused] = Object.values(shared);
    if (unused && channels.length === 0) {
      throw new LakegateError("invalid", `${unused.key} is set, but no channel is. Add one, such as ${OWN}slack.url.`);
    }
    return channels.map(({ type, theirs, given }) => {
      const options = Object.fromEntries(Object.entries(given).map(([option, { value }]) => [option, value]));
      const spell = (option: string): string => {
        const theirKey = theirs && THEIR_KEYS[type]?.[option];
        return given[option]?.key ?? (theirKey ? THEIRS + theirKey : ownKey(option, type));
      };
      return checkedAlert({ type, ...options }, spell);
    });
  };
}

/** `minPriority` is `lakegate.alerts.min.priority`. */
function ownKey(option: string, type?: Type): string {
  return OWN + (type ? `${type}.` : "") + option.replace(/[A-Z]/g, (letter) => `.${letter.toLowerCase()}`);
}

function read(settings: Settings, fields: Record<string, Field>, keyOf: (option: string) => string | undefined): Given {
  const given: Given = {};
  for (const [option, { parse = String }] of Object.entries(fields)) {
    const setting = settings.text(keyOf(option) ?? []);
    if (setting) given[option] = { key: setting.key, value: parse(fromEnvironment(setting)) };
  }
  return given;
}

/** Keeps a secret out of the settings file and the list of processes. */
function fromEnvironment({ key, value }: Setting<string>): string {
  const [, name] = /^\$\{(\w+)\}$/.exec(value) ?? [];
  const found = name === undefined ? value : process.env[name];
  if (found) return found;
  throw new LakegateError("invalid", `${key} needs the environment variable ${name}, which is not set.`);
}

/** Undefined unless the channel is enabled. */
function theirChannel(settings: Settings, type: Type): Given | undefined {
  const keys = THEIR_KEYS[type];
  if (!keys) return undefined;
  const flag = (key: string): boolean | undefined => settings.flag(THEIRS + key)?.value;
  const logsIn = flag("email.smtp.server.auth");
  const policy = theirPolicy(settings, type);
  if (!flag(`${type}.enabled`)) {
    for (const key of Object.values(keys)) settings.text(THEIRS + key);
    return undefined;
  }
  const { user, password, ...given } = read(
    settings,
    CHANNEL_FIELDS[type],
    (name) => keys[name] && THEIRS + keys[name],
  );
  if (type !== "email") return { ...policy, ...given };
  const port = { key: THEIRS + keys.port, value: 25 };
  // A login with no password must be refused, and it is the user that says a login is meant.
  const login = logsIn ? { user: user ?? given.from, password } : {};
  const set = Object.entries(login).filter(([, setting]) => setting);
  return { ...policy, port, ...given, ...Object.fromEntries(set) };
}

function theirPolicy(settings: Settings, type: Type): Given {
  const flag = (key: string): boolean | undefined => settings.flag(`${THEIRS}on.${key}`)?.value;
  const priorityKey = `${THEIRS}slack.min.priority`;
  const warning = settings.choice<Priority>(priorityKey, { low: "low", medium: "medium", high: "high" })?.value;
  const thresholdKey = `${THEIRS}error.drop.threshold`;
  const threshold = { key: thresholdKey, value: Number(settings.text(thresholdKey)?.value ?? 100) };
  // Every broken rule is a warning, so the rules that this one adds are there already.
  flag("rules.action.if.failed.set.ignore");
  const [start = false, completion = true, fail = true] = ["start", "completion", "fail"].map(flag);
  const routine = type !== "pagerduty";
  const wanted: Record<Trigger, boolean> = {
    failure: fail,
    rejection: fail,
    drop: true,
    warning: routine,
    completion: routine && completion,
    start: routine && start,
  };
  return {
    on: { key: `${THEIRS}on`, value: Object.keys(wanted).filter((trigger) => wanted[trigger as Trigger]) },
    ...(warning && { minPriority: { key: priorityKey, value: { warning } } }),
    ...(flag("error.drop.exceeds.threshold.breach") && { dropPercent: threshold }),
  };
}

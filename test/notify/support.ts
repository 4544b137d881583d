import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { onTestFinished, TestRunner } from "vitest";
import { MemoryStore, Table } from "../../src/index.ts";
import { tempFolder } from "../support/environment.ts";
import { serve } from "../support/loopback.ts";

export const SECRET = "s3cr3t-t0ken";
export const MARKUP = "<!channel> <b>*x*</b> [a](b) &amp; {{DATE(1)}}\r\nBcc: eve@example.test";

/** A webhook that gives each answer in turn, and the last from then on. An answer is "hang" or [status, headers, body]. */
export async function hook(...answers) {
  const requests = [];
  const origin = await serve(async (request, response) => {
    const raw = await text(request);
    const answer = answers[Math.min(requests.length, answers.length - 1)] ?? 202;
    requests.push({ path: request.url, headers: request.headers, raw, body: JSON.parse(raw), at: performance.now() });
    if (answer === "hang") return;
    const [status, headers, body = `about ${request.url}`] = [answer].flat();
    response.writeHead(status, headers).end(body);
  });
  return { url: `${origin}/hooks/${SECRET}`, requests, bodies: () => requests.map(({ body }) => body) };
}

let pair: { key: string; cert: string };
function certificate() {
  if (pair) return pair;
  const [key, cert] = ["key", "cert"].map((name) => join(tempFolder(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test";
  const rest = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert];
  const { error } = spawnSync("openssl", [...request.split(" "), ...rest], { stdio: "ignore" });
  if (error?.code === "ENOENT" && !process.env.CI) {
    TestRunner.getCurrentTest().context.skip("openssl is missing: the mail server needs it for a certificate");
  }
  if (error) throw error;
  pair = { key: readFileSync(key, "utf8"), cert: readFileSync(cert, "utf8") };
  return pair;
}

/** An SMTP server on loopback, whose one password is SECRET. `options` holds the alert options that reach it. */
export async function mailServer(settings = {}) {
  const mails = [];
  const server = new SMTPServer({
    ...certificate(),
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth: ({ username, password }, _, done) =>
      password === SECRET ? done(null, { user: username }) : done(new Error(`${password} is wrong`)),
    async onData(stream, { user, secure, envelope }, done) {
      const raw = await buffer(stream);
      const recipients = envelope.rcptTo.map(({ address }) => address);
      mails.push({ ...(await PostalMime.parse(raw)), raw: String(raw), user, secure, recipients });
      done();
    },
    ...settings,
  }).on("error", () => {});
  const listener = server.listen(0, "127.0.0.1");
  await once(listener, "listening");
  onTestFinished(() => server.close());
  const address = { host: "127.0.0.1", port: listener.address().port, ca: pair.cert };
  const people = { from: "gate@example.test", to: "a@example.test, b@example.test" };
  return { mails, options: { type: "email", ...address, ...people, password: SECRET } };
}

/** A table in memory, and the messages of its `error` events. */
export async function watched(alerts, validators = [], more = {}) {
  const errors = [];
  const on = { error: ({ error }) => errors.push(error.message) };
  const options = { name: "people", schema: "id bigint, name string", key: "id", statsTable: false, errorTable: false };
  return { table: await Table.create(new MemoryStore(), { ...options, validators, alerts, on, ...more }), errors };
}

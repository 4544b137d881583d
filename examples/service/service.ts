// An HTTP service that upserts what is posted to it.
//
//   npx tsx examples/service/service.ts lake/people 8080
//   curl -i localhost:8080/people -d '[{"id": 1, "name": "Ada", "age": 36}]'
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expectOrDrop, expectOrFail, LakegateError, type Row, Table, ValidationFailedError } from "lakegate";

const [location = "lake/people", port = "8080"] = process.argv.slice(2);
const { SLACK_WEBHOOK } = process.env;
const MOST_BYTES = 10_000_000;
const GRACE_MS = 20_000;

const table = await Table.openOrCreate(location, {
  schema: "id bigint not null, name string, age int",
  key: "id",
  validators: [expectOrFail("has_name", "name is not null"), expectOrDrop("age_plausible", "age between 0 and 120")],
  alerts: SLACK_WEBHOOK ? [{ type: "slack", url: SLACK_WEBHOOK }] : [],
});
table.on("committed", ({ report, durationMs }) => console.log(`version ${report.version}, ${durationMs.toFixed()} ms`));
table.on("failed", ({ error }) => console.error(error));
table.on("error", ({ error }) => console.error(error));

async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
  if (request.method !== "POST" || request.url !== "/people") return [404, { error: "POST rows to /people." }];
  const length = Number(request.headers["content-length"]);
  if (!(length <= MOST_BYTES)) return [length ? 413 : 411, { error: `Give a length of at most ${MOST_BYTES} bytes.` }];
  const rows = await json(request).catch(() => undefined);
  if (!Array.isArray(rows)) return [400, { error: "The body must be a JSON array of rows." }];
  try {
    // With this header, a client that retries cannot write its batch twice.
    const idempotencyKey = request.headers["idempotency-key"]?.toString();
    return [200, await table.upsert(rows as Row[], { idempotencyKey })];
  } catch (error) {
    if (error instanceof ValidationFailedError) return [422, error.report];
    if (error instanceof LakegateError && error.kind === "invalid") return [400, { error: error.message }];
    return [503, { error: "The write was not confirmed. Send it again." }];
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  // While shutting down, a connection that was kept alive would hold the server open.
  response.writeHead(status, { "content-type": "application/json", ...(!server.listening && { connection: "close" }) });
  response.end(JSON.stringify(body));
});
const stopped = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
await once(server.listen(Number(port), "127.0.0.1"), "listening");
console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);

// Take no new requests, answer those in hand, and then let the table finish its writes and alerts.
await stopped;
const closed = once(server.close(), "close");
console.log("stopping");
setTimeout(() => server.closeAllConnections(), GRACE_MS).unref();
await closed;
await table.close();

import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";

/** An HTTP server on loopback that lasts for the current test. Resolves to its URL. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A proxy in front of a loopback server. It records each request in `requests` as `{ method, url, headers, sent,
 * received }`, the last two in bytes, and delays each by `latency` milliseconds. `fault(request)` may answer with
 *
 * - `"drop-request"`: the server never sees it;
 * - `"drop-response"`: the server does the work, and the client is cut off;
 * - `"cut-body"` or `"stall-body"`: half of the response arrives;
 * - `{ status, code }`: an S3 error, in place of the server's answer.
 */
export async function startProxy(target) {
  const proxy = {
    endpoint: "",
    requests: [],
    latency: 0,
    fault: (_request) => undefined,
    bytesReceived: () => proxy.requests.reduce((total, { received }) => total + received, 0),
  };

  async function relay(incoming, outgoing) {
    const { method, url, headers } = incoming;
    const body = await buffer(incoming);
    const record = { method, url, headers, sent: body.length, received: 0 };
    proxy.requests.push(record);
    const fault = proxy.fault(record);
    if (proxy.latency > 0) await sleep(proxy.latency);
    if (fault === "drop-request") return outgoing.destroy();
    if (fault?.status) return sendError(outgoing, fault.status, fault.code);

    const [answer] = await once(forward(target, { method, path: url, headers, agent: false }).end(body), "response");
    const content = await buffer(answer);
    if (fault === "drop-response") return outgoing.destroy();
    record.received = content.length;
    outgoing.writeHead(answer.statusCode, answer.headers);
    if (fault === undefined) return outgoing.end(content);
    return outgoing.write(content.subarray(0, content.length / 2), () => fault === "cut-body" && outgoing.destroy());
  }

  proxy.endpoint = await serve((incoming, outgoing) => relay(incoming, outgoing).catch(() => outgoing.destroy()));
  return proxy;
}

export function sendError(response, status, code, extra = "") {
  response.writeHead(status, { "content-type": "application/xml" });
  response.end(`<Error><Code>${code}</Code><Message>Refused by the test</Message>${extra}</Error>`);
}

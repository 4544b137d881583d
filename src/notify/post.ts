/** One HTTP POST of JSON. A redirect is not followed, so a token goes only where it was meant to. */

import { once } from "node:events";
import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import type { Refusal } from "./channel.ts";

export interface Post {
  readonly url: string | URL;
  readonly authorization?: string | undefined;
  readonly body: unknown;
  /** For a service that puts a refusal in the body of a success. */
  readonly refusalIn?: (answer: string) => Refusal | undefined;
}

const LONGEST_ANSWER = 65_536;

export async function post(
  { url, authorization, body, refusalIn }: Post,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const address = new URL(url);
  const headers = { "content-type": "application/json; charset=utf-8", ...(authorization && { authorization }) };
  const request = (address.protocol === "https:" ? https : http)(address, { method: "POST", headers, signal });
  // An error that comes after the response has begun shows in the response too.
  request.on("error", () => {});
  const [response] = (await once(request.end(JSON.stringify(body)), "response")) as [IncomingMessage];
  try {
    const { statusCode = 0, headers } = response;
    return refusalOf(statusCode, headers["retry-after"]) ?? refusalIn?.(await beginningOf(response));
  } finally {
    response.destroy();
  }
}

export function refusalOf(status: number, retryAfter = ""): Refusal | undefined {
  if (status >= 200 && status < 300) return undefined;
  const mayPass = status === 408 || status === 429 || status >= 500;
  const waitMs = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
  const asked = waitMs > 0 ? ` and asked for a pause of ${Math.ceil(waitMs / 1000)} s` : "";
  return { reason: `the server answered ${status}${asked}`, mayPass, waitMs };
}

async function beginningOf(response: IncomingMessage): Promise<string> {
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) {
    text += chunk;
    if (text.length >= LONGEST_ANSWER) break;
  }
  return text;
}

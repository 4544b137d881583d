/** Alerts as plain-text mail, over SMTP. */

import { once } from "node:events";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { LakegateError } from "../errors.ts";
import { type Alert, fitLines, oneLine } from "./alert.ts";
import type { Channel, Refusal } from "./channel.ts";
import type { EmailOptions } from "./options.ts";

const MOST_CHARACTERS = 200_000;

export function email(options: EmailOptions): Channel {
  try {
    // It is loaded for the first mail, which is too late to learn that it is missing.
    createRequire(import.meta.url).resolve("nodemailer");
  } catch (cause) {
    const message = "Alerts by email need the package nodemailer. Install it beside Lakegate: npm install nodemailer";
    throw new LakegateError("unsupported", message, { cause });
  }
  return { name: "email", spacingMs: 0, send: (alert, signal) => send(options, alert, signal) };
}

async function send(options: EmailOptions, alert: Alert, signal: AbortSignal): Promise<Refusal | undefined> {
  const { createTransport } = await import("nodemailer");
  const { host, ca, from, to, subject, password, user = from } = options;
  const { tls = options.port === 465 ? "implicit" : "starttls", port = tls === "implicit" ? 465 : 587 } = options;
  // The socket is ours, since nodemailer has no way to stop a message that is under way.
  const connection = connect({ host, port, signal }).on("error", () => {});
  try {
    await once(connection, "connect");
    const transport = createTransport({
      connection,
      host,
      port,
      secure: tls === "implicit",
      requireTLS: tls === "starttls",
      ignoreTLS: tls === "none",
      tls: { ca },
      ...(password && { auth: { user, pass: password }, forceAuth: true }),
    });
    const { rejected } = await transport.sendMail({
      from,
      to,
      messageId: `<${alert.id}@lakegate.invalid>`,
      headers: { "Auto-Submitted": "auto-generated" },
      subject: oneLine(subject ? `${subject}: ${alert.title}` : alert.title, 200),
      text: fitLines([alert.title, "", ...alert.lines], MOST_CHARACTERS, (line) => line.length + 1).join("\n"),
    });
    if (rejected.length === 0) return undefined;
    return { reason: `the server refused ${rejected.length} of the recipients, and took the others`, mayPass: false };
  } catch (error) {
    const refusal = signal.aborted ? undefined : refusalIn(error as SmtpError);
    if (refusal) return refusal;
    throw error;
  } finally {
    connection.destroy();
  }
}

interface SmtpError extends NodeJS.ErrnoException {
  readonly responseCode?: number;
}

function refusalIn({ code, responseCode, message }: SmtpError): Refusal | undefined {
  if (responseCode) {
    const to = { EAUTH: "the login", ETLS: "STARTTLS", EENVELOPE: "the addresses" }[code as string] ?? "the mail";
    return { reason: `the server answered ${responseCode} to ${to}`, mayPass: responseCode < 500 };
  }
  // nodemailer overwrites the code that would say this.
  if (/certificate/i.test(message)) return { reason: "the server's certificate is not trusted", mayPass: false };
  return undefined;
}

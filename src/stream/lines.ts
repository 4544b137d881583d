import { MAX_ROW_LENGTH } from "../dataset/files/text.ts";
import { LakegateError } from "../errors.ts";
import type { Message } from "./source.ts";

const NEWLINE = 0x0a;
const BYTE_ORDER_MARK = Buffer.from("\ufeff");
/** A longer row is only held. This bounds the memory for input that has no line ends at all. */
const LONGEST_LINE = 4 * MAX_ROW_LENGTH;

/** The lines that are not blank, at most `most` at a time. Offsets count all lines, from `first`. */
export async function* linesOf(
  chunks: AsyncIterable<Buffer | string>,
  { origin, first, most }: { readonly origin: string; readonly first: number; readonly most: number },
): AsyncGenerator<Message[]> {
  let offset = first;
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  let messages: Message[] = [];
  const add = (line: Buffer): void => {
    const isMarked = offset === first && line.subarray(0, 3).equals(BYTE_ORDER_MARK);
    const value = isMarked ? line.subarray(3) : line;
    if (!value.every(isSpace)) messages.push({ offset, value });
    offset++;
  };

  for await (const given of chunks) {
    const chunk = typeof given === "string" ? Buffer.from(given) : given;
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const rest = chunk.subarray(start, end);
      add(unfinishedBytes > 0 ? Buffer.concat([...unfinished, rest]) : rest);
      if (start === 0) [unfinished, unfinishedBytes] = [[], 0];
      start = end + 1;
      if (messages.length < most) continue;
      yield messages;
      messages = [];
    }
    unfinished.push(chunk.subarray(start));
    unfinishedBytes += chunk.length - start;
    if (messages.length > 0) yield messages;
    messages = [];
    if (unfinishedBytes > LONGEST_LINE) {
      throw new LakegateError(
        "invalid",
        `Line ${offset} of ${origin} is longer than ${LONGEST_LINE} bytes. Give one JSON object to a line.`,
      );
    }
  }
  add(Buffer.concat(unfinished));
  if (messages.length > 0) yield messages;
}

function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === 0x0d || byte === 0x09;
}

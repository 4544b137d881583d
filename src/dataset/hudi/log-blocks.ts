/** The framing of a log file, and which of its blocks count. */

import { COMPACT, damaged, unsupported } from "./errors.ts";
import type { HudiTimeline } from "./timeline.ts";

const MAGIC = "#HUDI#";
const BLOCK_TYPES = ["rollback", "delete", "corrupt", "avro", "hfile", "parquet", "change data"];
const HEADER = { instant: 0, target: 1, schema: 2, compacted: 4, partial: 7 };

export interface LogBlock {
  readonly path: string;
  readonly type: string;
  readonly header: ReadonlyMap<number, string>;
  /** Absent if the block is torn, as a writer that died leaves it. */
  readonly content: Buffer | undefined;
}

export interface DataBlock {
  readonly path: string;
  readonly type: "delete" | "avro" | "parquet";
  readonly schema: string;
  readonly content: Buffer;
}

/** Big-endian fields, one after another. Reading past the end throws a RangeError. */
export class Fields {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get left(): number {
    return this.#rest.length;
  }

  bytes(length: number): Buffer {
    if (length > this.left) throw new RangeError("A field is cut short.");
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  int(): number {
    return this.bytes(4).readUInt32BE();
  }

  long(): number {
    return Number(this.bytes(8).readBigUInt64BE());
  }

  texts(): Map<number, string> {
    const texts = new Map<number, string>();
    for (let count = this.int(); count > 0; count--) texts.set(this.int(), this.bytes(this.int()).toString());
    return texts;
  }
}

export function* parseLog(path: string, bytes: Buffer): Generator<LogBlock> {
  for (let start = 0; start < bytes.length; ) {
    const fields = new Fields(bytes.subarray(start));
    let block: LogBlock;
    let length: number;
    try {
      if (fields.bytes(MAGIC.length).toString("latin1") !== MAGIC) throw new RangeError("No block starts here.");
      length = MAGIC.length + fields.long();
      const [version, type] = [fields.int(), fields.int()];
      const name = version === 1 ? (BLOCK_TYPES[type] ?? `type ${type}`) : `version ${version}`;
      block = { path, type: name, header: fields.texts(), content: undefined };
    } catch (error) {
      // With no header, nothing says whether the block was committed.
      throw damaged(path, `has no readable block at byte ${start}`, error);
    }
    const content = contentOf(fields, length);
    const end = bytes.length - fields.left;
    const whole = content !== undefined && end - start === length + 8;
    yield whole ? { ...block, content } : block;
    start = whole ? end : bytes.indexOf(MAGIC, start + 1, "latin1");
    if (start < 0) return;
  }
}

/** A block ends with a footer and its own length again. */
function contentOf(fields: Fields, length: number): Buffer | undefined {
  try {
    const content = fields.bytes(fields.long());
    fields.texts();
    return fields.long() === length ? content : undefined;
  } catch {
    return undefined;
  }
}

/** Of all the blocks in one slice's logs, those to apply, in order. */
export function committedBlocks(
  paths: readonly string[],
  blocks: readonly LogBlock[],
  { commits, isCommitted }: HudiTimeline,
): DataBlock[] {
  const instantOf = ({ path, header }: LogBlock): string => {
    const instant = header.get(HEADER.instant) ?? "";
    if (!/^\d+$/.test(instant)) throw damaged(path, "has a block with no instant");
    return instant;
  };
  let kept: LogBlock[] = [];
  for (const block of blocks) {
    if (block.type === "rollback") kept = kept.filter((old) => instantOf(old) !== block.header.get(HEADER.target));
    else if (isCommitted(instantOf(block))) kept.push(block);
  }
  for (const { instant, paths: written } of commits.values()) {
    const isEmpty = (path: string) => !kept.some((block) => block.path === path && instantOf(block) === instant);
    const lacking = paths.find((path) => written.has(path) && isEmpty(path));
    if (lacking) throw damaged(lacking, `lacks the block of commit ${instant}`);
  }
  return kept.flatMap((block): DataBlock[] => {
    const { path, type, header, content } = block;
    if (!content) {
      // A task that died and was retried wrote to a file that the commit does not name.
      if (commits.get(instantOf(block))?.paths.has(path) === false) return [];
      throw damaged(path, `has a torn block of commit ${instantOf(block)}`);
    }
    if (type === "change data") return [];
    if (type !== "delete" && type !== "avro" && type !== "parquet") throw unsupported(`${type} log blocks`, COMPACT);
    if (header.get(HEADER.partial) === "true") throw unsupported("log blocks of partial updates", COMPACT);
    if (header.has(HEADER.compacted)) throw unsupported("blocks made by log compaction", COMPACT);
    return [{ path, type, schema: header.get(HEADER.schema) ?? "", content }];
  });
}

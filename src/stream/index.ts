export { type FolderOptions, folderSource } from "./folder.ts";
export { type Items, type IterableOptions, iterableSource, type Resumption } from "./iterable.ts";
export type { KafkaSasl } from "./kafka/connection.ts";
export { type KafkaOptions, kafkaSource } from "./kafka/source.ts";
export type { BatchResult, StreamOptions, StreamResult } from "./options.ts";
export type { Delivery, Message, Position, SourceContext, StreamSource } from "./source.ts";
export { stream } from "./stream.ts";
export { type TableSourceOptions, tableSource } from "./table.ts";
export type { Transform } from "./transform.ts";

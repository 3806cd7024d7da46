import type { Logger } from "pino";
import type { Config } from "../schemas/config/index.js";
import type { Store } from "../signal-store/store.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import type { SessionQueue } from "./queue.js";

export interface Engines {
  config: Config;
  store: Store;
  warehouse: Warehouse;
  log: Logger;
  now(): number;
}

/** What every worker needs. */
export interface Pipeline extends Engines {
  queue: SessionQueue;
}

/** Embedded mode's log of changed sessions, which is a Kafka topic in a cluster. */
import type { Warehouse } from "./warehouse.js";

/** As the table is partitioned. */
const OFFSETS_PER_PARTITION = 10_000;

export interface LoggedChanges {
  offset: number;
  changes: string;
}

export const logChanges = (warehouse: Warehouse, { offset, changes }: LoggedChanges): Promise<void> =>
  warehouse.insertRaw("changes", [`${offset}\t${changes}`]);

export function readChanges(warehouse: Warehouse, fromOffset: number, limit: number): Promise<LoggedChanges[]> {
  return warehouse.select(`SELECT * FROM changes WHERE \`offset\` >= ${fromOffset} ORDER BY \`offset\` LIMIT ${limit}`);
}

/** Drops what has been passed on the way from one offset to another. */
export async function trimChanges(warehouse: Warehouse, fromOffset: number, toOffset: number): Promise<void> {
  const partitionOf = (offset: number): number => Math.floor(offset / OFFSETS_PER_PARTITION);
  for (let partition = partitionOf(fromOffset); partition < partitionOf(toOffset); partition++) {
    await warehouse.command(`ALTER TABLE changes DROP PARTITION ${partition}`);
  }
}

export const clearChanges = (warehouse: Warehouse): Promise<void> => warehouse.command("TRUNCATE TABLE changes");

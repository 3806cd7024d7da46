import { randomBytes } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { openEmbeddedQueue } from "../ingest/embedded-queue.js";
import { createIntake } from "../ingest/intake.js";
import { moveReleasedIndex } from "../ingest/released-index.js";
import { diskProblem, freeBytes } from "../runtime/disk.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import { sqliteDialect, tryLockFile } from "../signal-store/engines/sqlite.js";
import { releaseAllLeases } from "../signal-store/leases.js";
import { migrateStore } from "../signal-store/migrate.js";
import { createStore } from "../signal-store/store.js";
import { openEmbeddedWarehouse } from "../warehouse/embedded.js";
import type { Backend, BackendOptions } from "./backend.js";
import { createCloser } from "./closer.js";
import { judgeSpace } from "./doctor/check.js";
import { upgradeWarehouse } from "./upgrade.js";

function lockFolder(folder: string): { release(): void } {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw new InputError(`Cannot keep data in ${folder} (${messageOf(error)}). Name another folder with --data.`);
  }
  const lock = tryLockFile(join(folder, "lock"));
  if (lock) return lock;
  throw new InputError(`Another server is using the data folder ${folder}. Stop it, or name another with --data.`);
}

/** Made on first start. Losing it changes every pseudonym. */
function storedKey(folder: string): string {
  const file = join(folder, "redaction.key");
  if (!existsSync(file)) {
    writeFileSync(`${file}.new`, randomBytes(32).toString("hex"), { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  return readFileSync(file, "utf8").trim();
}

/** ClickHouse and SQLite in this process, in a folder that it has to itself. */
export async function openEmbeddedBackend({ config, log, now, dataDir }: BackendOptions): Promise<Backend> {
  const folder = resolve(dataDir);
  const closer = createCloser();
  try {
    closer.add(lockFolder(folder).release);
    const space = judgeSpace(freeBytes(folder));
    if (space.status !== "ok") log.warn({ check: "Disk" }, space.text);
    const store = createStore(sqliteDialect(join(folder, "store.sqlite")));
    closer.add(store.close);
    await migrateStore(store);
    await store.transaction(releaseAllLeases);
    const warehouse = await upgradeWarehouse(
      await openEmbeddedWarehouse(join(folder, "warehouse")),
      { store, log },
      closer,
    );
    const engines = { config, store, warehouse, log, now };
    const pipeline = { ...engines, queue: await openEmbeddedQueue(engines) };
    await moveReleasedIndex(pipeline);
    const intake = createIntake(pipeline, { isShared: false });
    return {
      pipeline,
      sink: intake.sink,
      redactionKey: config.redaction.key ?? storedKey(folder),
      async check() {
        const problem = diskProblem(folder) ?? intake.problem();
        if (problem) throw new UnavailableError(problem);
        await warehouse.command("SELECT 1");
      },
      close: closer.close,
    };
  } catch (error) {
    await closer.close();
    throw error;
  }
}

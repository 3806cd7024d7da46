import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { engines, POSTGRES_URL } from "../../../test/support/stores.js";
import { DAY_MS } from "../../schemas/time.js";
import { migrateStore } from "../migrate.js";
import { dropReleasedIndex } from "../released-index.js";
import type { Db, Store } from "../store.js";
import { deniedUntil, FOR_EVER_MS, subjectHash } from "./deny-list.js";
import { dueErasures, finishSweep, startErasure } from "./erasures.js";
import { expireLogs, rememberOwners } from "./expiry.js";
import { deleteSessionData, EXPIRING_TABLES, findKept, LASTING_TABLES, scrubStore } from "./session-data.js";

const START_MS = Date.UTC(2026, 0);

const bytesOnDisk = {
  async sqlite(db: Db) {
    const file = (await sql<{ file: string }>`PRAGMA database_list`.execute(db)).rows[0]?.file;
    return readFileSync(`${file}`, "latin1") + readFileSync(`${file}-wal`, "latin1");
  },
  async postgres(db: Db) {
    await sql`CHECKPOINT`.execute(db);
    const { rows } = await sql<{ bytes: Buffer }>`
      SELECT pg_read_binary_file(pg_relation_filepath(oid)) AS bytes FROM pg_class
      WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')`.execute(db);
    return rows.map(({ bytes }) => bytes.toString("latin1")).join();
  },
};

for (const engine of ["sqlite", "postgres"] as const) {
  describe.skipIf(engine === "postgres" && !POSTGRES_URL)(engine, () => {
    let store: Store;
    let remove: () => Promise<unknown>;

    beforeAll(async () => {
      ({ store, remove } = await engines[engine]());
      await migrateStore(store);
      await store.transaction(dropReleasedIndex);
    });
    afterAll(() => store.close().then(remove));

    /** A session with one case. */
    async function add(name: string) {
      const key = randomUUID();
      await store.db
        .insertInto("cases")
        .values({ signalId: "s", id: key, sessionKey: key, revision: 1, body: `${name}-said` })
        .execute();
      return key;
    }

    test("every table with a session's key is on a list that erasure goes through", async () => {
      const tables = await store.db.introspection.getTables();
      const keyed = tables.filter(({ columns }) => columns.some(({ name }) => name === "sessionKey"));
      expect(keyed.map(({ name }) => name).sort()).toEqual(
        [...EXPIRING_TABLES, ...LASTING_TABLES, "keptSessions"].sort(),
      );
    });

    test("an erased user is in no file, and is denied", async () => {
      const [key] = [await add("erased"), await add("spared")];
      expect(await bytesOnDisk[engine](store.db)).toContain("erased-said");
      const found = { sessionKeys: [key], traceIds: [], refused: [subjectHash("session key", key)] };
      await store.transaction((tx) => startErasure(tx, found, START_MS));
      const due = await dueErasures(store.db, START_MS + DAY_MS);
      expect(await store.transaction((tx) => deleteSessionData(tx, due[0]?.sessionKeys ?? []))).toBe(true);
      await scrubStore(store.db);
      await store.transaction((tx) => finishSweep(tx, due, START_MS + DAY_MS));
      const bytes = await bytesOnDisk[engine](store.db);
      expect([bytes.includes("erased-"), bytes.includes("spared-said")]).toEqual([false, true]);
      expect([...(await deniedUntil(store.db, [subjectHash("session key", key)])).values()]).toEqual([FOR_EVER_MS]);
      expect(await dueErasures(store.db, FOR_EVER_MS)).toEqual([]);
    });

    test("an expired session's case can still be found by its user", async () => {
      const old = await add("old");
      await rememberOwners(store.db, [{ session: old, sessionId: "old-session", userId: "old-user" }]);
      expect(await findKept(store.db, { userIds: ["old-user"], sessionIds: [] })).toEqual([old]);
      expect(await findKept(store.db, { userIds: ["other-user"], sessionIds: [] })).toEqual([]);
    });

    test("old pages and events go, unless the trouble is still open or the event unread", async () => {
      const { db } = store;
      const page = (id: number, dedupKey: string, opens: number) => ({
        id,
        signalId: "s",
        dedupKey,
        opens,
        page: "{}",
        heldUntilMs: 0,
        createdMs: id,
      });
      await db
        .insertInto("pages")
        .values([page(1, "ended", 1), page(2, "ended", 0), page(3, "open", 1)])
        .execute();
      await db
        .insertInto("outbox")
        .values([1, 2].map((id) => ({ id, event: "{}", createdMs: id })))
        .execute();
      await db.insertInto("outboxCursors").values({ consumer: "slow", position: 1 }).execute();
      await store.transaction((tx) => expireLogs(tx, { contentMs: START_MS, verdictsMs: START_MS }));
      expect(await db.selectFrom("pages").select("id").execute()).toEqual([{ id: 3 }]);
      expect(await db.selectFrom("outbox").select("id").execute()).toEqual([{ id: 2 }]);
    });
  });
}

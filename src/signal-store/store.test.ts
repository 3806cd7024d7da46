import { EventEmitter, once } from "node:events";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { signalOf } from "../../test/support/server.js";
import { engines, POSTGRES_URL } from "../../test/support/stores.js";
import { DAY_MS } from "../schemas/time.js";
import { addToCounters, readCounters } from "./counters.js";
import { withLease } from "./leases.js";
import { migrateStore } from "./migrate.js";
import { relayEvents } from "./outbox/outbox.js";
import { listIncidents, openIncident } from "./pages/incidents.js";
import { readDeployments, recordDeployments } from "./releases/deployments.js";
import { applySignal } from "./signals/apply.js";
import { readHistory } from "./signals/history.js";
import { resolveSignal } from "./signals/lifecycle.js";
import { widenSeen } from "./signals/seen.js";
import { getSignal, stateOf } from "./signals/signals.js";
import { nextRevision, type Store } from "./store.js";

for (const [engine, open] of Object.entries(engines)) {
  describe.skipIf(engine === "postgres" && !POSTGRES_URL)(engine, () => {
    const nowMs = Date.now();
    const act = { actor: "tester", nowMs };
    let store: Store;
    let remove: () => Promise<void>;

    beforeEach(async () => {
      ({ store, remove } = await open());
      await Promise.all([migrateStore(store), migrateStore(store)]);
    });
    afterEach(async () => {
      await store.close();
      await remove();
    });

    const apply = (more = {}) => store.transaction((tx) => applySignal(tx, signalOf({ id: "a", ...more }), act));
    const fire = () =>
      store.transaction(async (tx) => openIncident(tx, await getSignal(tx, "a"), { nowMs, reason: "" }));

    async function events(consumer: string) {
      const types: string[] = [];
      await relayEvents(store, consumer, async (event) => void types.push(event.type));
      return types;
    }

    test("a store from a newer release is refused", async () => {
      await store.db.insertInto("migrations").values({ name: "future" }).execute();
      await expect(migrateStore(store)).rejects.toThrow("newer release");
    });

    test("concurrent transactions get distinct revisions", async () => {
      const revisions = await Promise.all(
        Array.from({ length: 20 }, () => store.transaction((tx) => nextRevision(tx, nowMs))),
      );
      expect(new Set(revisions).size).toBe(20);
    });

    test("only a change of scope or detector makes a version, and it closes the open incident", async () => {
      expect(await apply({ detector: { rule: "true" } })).toEqual({ change: "created", detectorVersion: 1 });
      expect(await apply({ detector: { rule: "true" } })).toEqual({ change: "unchanged", detectorVersion: 1 });
      expect(await apply({ detector: { rule: "true" }, name: "B" })).toEqual({ change: "updated", detectorVersion: 1 });
      await fire();
      expect(await apply({ detector: { rule: "true" }, scope: "partial" })).toMatchObject({ detectorVersion: 2 });
      expect(await events("pager")).toEqual(["escalated", "recovered"]);
    });

    test("an example that was cut inside an emoji can be applied again", async () => {
      const examples = [{ session: { output: "a\ud83d" }, match: true }];
      await apply({ examples });
      expect(await apply({ examples })).toMatchObject({ change: "unchanged" });
    });

    test("workers that fire at once open one incident", async () => {
      await apply();
      expect(new Set(await Promise.all([fire(), fire(), fire()])).size).toBe(1);
      expect(stateOf(await getSignal(store.db, "a"), nowMs)).toBe("escalating");
      await store.transaction(async (tx) => resolveSignal(tx, await getSignal(tx, "a"), act));
      expect(await listIncidents(store.db, "a")).toMatchObject([{ closedMs: nowMs }]);
      await fire();
      expect(await events("pager")).toEqual(["escalated", "resolved", "regressed"]);
    });

    test("a transition, its history and its event stand or fall together", async () => {
      await apply();
      const failing = store.transaction(async (tx) => {
        await resolveSignal(tx, await getSignal(tx, "a"), act);
        throw new Error("cut off");
      });
      await expect(failing).rejects.toThrow("cut off");
      expect((await getSignal(store.db, "a")).status).toBe("open");
      expect(await readHistory(store.db, "a")).toHaveLength(1);
      expect(await events("pager")).toEqual([]);
    });

    test("a consumer that fails gets the event again, and holds up no other", async () => {
      await apply();
      await fire();
      await expect(relayEvents(store, "pager", () => Promise.reject(new Error("down")))).rejects.toThrow("down");
      expect(await events("cases")).toEqual(["escalated"]);
      expect(await events("pager")).toEqual(["escalated"]);
      expect(await events("pager")).toEqual([]);
    });

    test("a lease has one holder", async () => {
      const hold = (work: () => Promise<void>) => withLease(store, { name: "x", leaseMs: DAY_MS }, work);
      expect(await hold(async () => expect(await hold(async () => {})).toBe(false))).toBe(true);
      expect(await hold(async () => {})).toBe(true);
    });

    test("text with a NUL or half an emoji is stored whole", async () => {
      await store.transaction((tx) =>
        recordDeployments(tx, [
          { service: "", environment: "", release: "a\0b\ud83dc", firstSeenMs: 5, lastSeenMs: 5 },
        ]),
      );
      expect((await readDeployments(store.db)).map(({ release }) => release)).toEqual([
        expect.stringMatching(/^a.b.c$/),
      ]);
    });

    test("deployments keep their first and last time, and counters add up", async () => {
      const place = { service: "shop", environment: "prod", release: "v1" };
      for (const atMs of [5, 3, 4]) {
        await store.transaction((tx) =>
          recordDeployments(tx, [{ ...place, firstSeenMs: atMs, lastSeenMs: atMs * DAY_MS }]),
        );
        await store.transaction((tx) => addToCounters(tx, new Map([["spans", atMs]]), nowMs));
      }
      expect(await readDeployments(store.db)).toEqual([{ ...place, firstSeenMs: 3, lastSeenMs: 5 * DAY_MS }]);
      expect(await readCounters(store.db, nowMs)).toEqual(new Map([["spans", 12]]));
    });

    test("first and last seen only widen, and belong to their version", async () => {
      await apply();
      for (const atMs of [5, 3, 4])
        await widenSeen(store.db, [{ signalKey: "a", version: 1, firstSeenMs: atMs, lastSeenMs: atMs }]);
      expect(await getSignal(store.db, "a")).toMatchObject({ firstSeenMs: 3, lastSeenMs: 5 });
      await apply({ scope: "partial" });
      expect(await getSignal(store.db, "a")).toMatchObject({ firstSeenMs: null, lastSeenMs: null });
    });

    test.runIf(engine === "postgres")(
      "a transaction that hangs holds up no other, and its event is not skipped",
      async () => {
        await apply();
        await apply({ id: "b" });
        const resolve = (id: string, wait?: () => Promise<void>) =>
          store.transaction(async (tx) => {
            await resolveSignal(tx, await getSignal(tx, id), act);
            await wait?.();
          });
        const gate = new EventEmitter();
        const released = once(gate, "release");
        const hanging = resolve("a", async () => {
          gate.emit("reached");
          await released;
        });
        await once(gate, "reached");
        await resolve("b");
        await widenSeen(store.db, [{ signalKey: "a", version: 1, firstSeenMs: 1, lastSeenMs: 1 }]);
        expect(await nextRevision(store.db, nowMs)).toBeGreaterThan(nowMs * 1000);
        expect(await events("pager")).toEqual(["resolved"]);
        gate.emit("release");
        await hanging;
        expect(await events("pager")).toEqual(["resolved"]);
        expect(await events("pager")).toEqual([]);
      },
    );
  });
}

import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { signalOf } from "../../test/support/server.js";
import { engines, POSTGRES_URL } from "../../test/support/stores.js";
import { DAY_MS } from "../schemas/time.js";
import { recordArrivals } from "./arrivals.js";
import { addToCounters, readCounters } from "./counters.js";
import { withLease } from "./leases.js";
import { migrateStore } from "./migrate.js";
import { relayEvents } from "./outbox/outbox.js";
import { listIncidents, openIncident } from "./pages/incidents.js";
import { readDeployments, recordDeployments } from "./releases/deployments.js";
import { applySignal } from "./signals/apply.js";
import { readHistory } from "./signals/history.js";
import { resolveSignal } from "./signals/lifecycle.js";
import { getSignal, stateOf } from "./signals/signals.js";
import { nextRevision, type Store } from "./store.js";
import { acknowledgeSessions, leaseSessions, readBacklog, releaseSessions } from "./work-queue.js";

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

    describe("the work queue", () => {
      const claims = { sessionClaim: "0s", environmentClaim: null, serviceClaim: null, userClaim: null };
      const trace = { id: "t", sessionKey: null, ...claims, hasRoot: 1, positions: "1", bytes: 1, receivedMs: nowMs };
      const arrive = () =>
        store.transaction((tx) =>
          recordArrivals(tx, [{ trace, activeMs: nowMs }], { nowMs, quietMs: 0, perService: false }),
        );
      const lease = () => store.transaction((tx) => leaseSessions(tx, { nowMs, limit: 10 }));
      const settled = { fingerprint: "", settledRevision: 1, evaluatedActiveMs: nowMs };

      async function queuedAfter({ revision, sessions }: Awaited<ReturnType<typeof lease>>) {
        const settlements = new Map(sessions.map(({ key }) => [key, settled]));
        await store.transaction((tx) => acknowledgeSessions(tx, { revision, settlements, nowMs }));
        return (await readBacklog(store.db, nowMs)).queued;
      }

      beforeEach(arrive);

      test("gives a session to one worker", async () => {
        const leases = await Promise.all([lease(), lease()]);
        expect(leases.map(({ sessions }) => sessions.length).sort()).toEqual([0, 1]);
      });

      test.each([
        ["was touched", arrive],
        ["has a new detector to meet", apply],
      ])("keeps a session that %s since the lease", async (_, change) => {
        const held = await lease();
        await change();
        expect(await queuedAfter(held)).toBe(1);
        expect(await queuedAfter(await lease())).toBe(0);
      });

      test("ignores a worker that has lost its lease", async () => {
        const lost = await lease();
        await releaseSessions(store.db, lost, 0);
        const taken = await lease();
        expect(await queuedAfter(lost)).toBe(1);
        expect(await queuedAfter(taken)).toBe(0);
      });
    });
  });
}

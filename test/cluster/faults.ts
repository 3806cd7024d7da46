/** The ways in which the fault run breaks a cluster. Each mends what it broke before it resolves. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { expect } from "vitest";
import type { Random } from "../../src/demo/random.js";
import { type Cluster, inTurn, type RoleProcess } from "./cluster.js";
import { eventually, type Server } from "./servers/daemon.js";
import { queryPostgres } from "./servers/postgres.js";
import type { Servers } from "./servers/servers.js";

export interface Fault {
  kind: string;
  run(): Promise<void>;
}

const LONGER_THAN_A_LEASE_MS = 32_000;

export function createFaults(cluster: Cluster, servers: Servers, random: Random) {
  const locks = new Map<object, LimitFunction>();

  /** Faults overlap, but never two on one target. */
  function fault(kind: string, target: object, run: (downMs: number) => Promise<unknown>): Fault {
    const lock = locks.get(target) ?? pLimit(1);
    locks.set(target, lock);
    const downMs = random.between(500, 4000);
    return { kind, run: () => lock(async () => void (await run(downMs))) };
  }

  function end(kind: string, target: RoleProcess, signal: NodeJS.Signals) {
    return fault(kind, target, async (downMs) => {
      expect(target.isRunning(), `${target.name} ended by itself`).toBe(true);
      expect(await target.stop(signal), `the exit code of ${target.name}`).toBe(signal === "SIGTERM" ? 0 : null);
      await sleep(downMs);
      // As a supervisor would: a process does not start while a database is away.
      await eventually(`${target.name} to start again`, () => target.start().then(() => true));
    });
  }

  function outage(kind: string, server: Pick<Server, "crash" | "recover">) {
    return fault(kind, server, async (downMs) => {
      await server.crash();
      await sleep(downMs);
      await server.recover();
    });
  }

  const { daemon } = servers.kafka;
  const broker = daemon && { crash: () => daemon.stop(), recover: daemon.start };

  async function leases() {
    const held = `SELECT DISTINCT "leaseRevision" FROM sessions WHERE "leasedUntilMs" > ${Date.now() + 20_000}`;
    return (await queryPostgres(cluster.config.postgres.url, held)).map((row) => row.leaseRevision);
  }

  return {
    /** Freezes a worker at a moment when it holds a lease. Its twin must be the only other worker, and be running. */
    async freezeInLease(worker: RoleProcess, twin: RoleProcess): Promise<Fault> {
      // With the twin away, the lease that appears can only be this worker's.
      await twin.stop("SIGTERM");
      await eventually("a lease to be caught", async () => {
        const before = await leases();
        for (let tries = 0; tries < 100; tries++) {
          worker.signal("SIGSTOP");
          await sleep(10);
          if ((await leases()).some((revision) => !before.includes(revision))) return true;
          worker.signal("SIGCONT");
          await sleep(20);
        }
      });
      await twin.start();
      return fault("pause a detector past its lease", worker, async () => {
        await sleep(LONGER_THAN_A_LEASE_MS);
        worker.signal("SIGCONT");
      });
    },

    freeze: (worker: RoleProcess) =>
      fault("pause an alert worker", worker, async () => {
        worker.signal("SIGSTOP");
        await sleep(LONGER_THAN_A_LEASE_MS);
        worker.signal("SIGCONT");
      }),

    /** One of each brief fault, in a seeded order, on the processes whose turn it is. */
    round(turn: number): Fault[] {
      const targets = Object.entries(cluster.roles).map(([role, all]) => [role, inTurn(all, turn)] as const);
      const faults = [
        ...targets.map(([role, target]) => end(`kill ${role}`, target, "SIGKILL")),
        end("stop a process gracefully", inTurn(targets, turn + 1)[1], "SIGTERM"),
        outage("crash ClickHouse", servers.clickhouse),
        outage("crash PostgreSQL", servers.postgres),
        ...(broker ? [outage("kill the broker", broker)] : []),
      ];
      const places = new Map(faults.map((one) => [one, random.next()]));
      return faults.sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
    },
  };
}

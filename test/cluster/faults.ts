/** The ways in which the fault run breaks a cluster. Each mends what it broke before it resolves. */
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { expect } from "vitest";
import type { Random } from "../../src/demo/random.js";
import { type Cluster, inTurn, type RoleProcess } from "./cluster.js";
import { type Daemon, eventually, type Server } from "./servers/daemon.js";
import { queryPostgres } from "./servers/postgres.js";
import type { Servers } from "./servers/servers.js";

export interface Fault {
  kind: string;
  run(): Promise<void>;
}

const LONGER_THAN_A_LEASE_MS = 32_000;
/** Neither is a multiple of 2 or 3, so that each process and each broker has its turn. */
const [ROUNDS_PER_REBALANCE, ROUNDS_PER_KILL] = [5, 19];
const KAFKA_SESSION_MS = 7000;

export function createFaults(cluster: Cluster, servers: Servers, random: Random) {
  const locks = new Map<object, LimitFunction>();

  /** Faults overlap, but never two on one target. */
  function fault(kind: string, target: object, run: (downMs: number) => Promise<unknown>): Fault {
    const lock = locks.get(target) ?? pLimit(1);
    locks.set(target, lock);
    const downMs = random.between(200, 2000);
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

  function outage(kind: string, server: Pick<Server, "crash" | "recover">, lock: object = server) {
    return fault(kind, lock, async (downMs) => {
      await server.crash();
      await sleep(downMs);
      await server.recover();
    });
  }

  /** The process stands still, and then goes on as if nothing had happened. */
  function stall(kind: string, target: Daemon, lock: object = target, leastMs = 0) {
    return fault(kind, lock, async (downMs) => {
      target.signal("SIGSTOP");
      await sleep(leastMs + downMs);
      target.signal("SIGCONT");
    });
  }

  const { kafka, clickhouse, postgres } = servers;
  // The last detector is there only to come and go.
  const [detectors, spare] = [cluster.roles.detector.slice(0, -1), cluster.roles.detector.at(-1) as RoleProcess];
  const toggle = () =>
    spare.isRunning() ? spare.stop("SIGTERM") : eventually("the spare", () => spare.start().then(() => true));
  const CUT =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'signals' AND datname = current_database()";

  return {
    spare,
    freeze: (worker: RoleProcess) =>
      fault("pause an alert worker", worker, async () => {
        worker.signal("SIGSTOP");
        await sleep(LONGER_THAN_A_LEASE_MS);
        worker.signal("SIGCONT");
      }),

    /**
     * One of each brief fault, in a seeded order, on the processes whose turn it is. A restart takes many seconds of
     * processor time, so only some rounds have the faults that need one.
     */
    round(turn: number): Fault[] {
      const roles = { ...cluster.roles, detector: detectors };
      const targets = Object.entries(roles).map(([role, all]) => [role, inTurn(all, turn)] as const);
      const broker = kafka.daemons && inTurn(kafka.daemons, turn);
      const stalls = [
        ...targets.flatMap(([role, target]) => (role === "api" ? [] : stall(`stall ${role}`, target))),
        fault("cut PostgreSQL's connections", postgres, () => queryPostgres(cluster.config.postgres.url, CUT)),
        ...(clickhouse.daemon ? [stall("stall ClickHouse", clickhouse.daemon, clickhouse)] : []),
        // One broker at a time, which is as many as the topics' replicas allow for.
        ...(broker ? [stall("stall a broker", inTurn(kafka.daemons ?? [], turn + 1), kafka)] : []),
      ];
      const rebalances = [
        fault("a detector joins or leaves", spare, toggle),
        stall("stall a detector out of its partitions", inTurn(detectors, turn + 1), undefined, KAFKA_SESSION_MS),
      ];
      const kills = [
        ...targets.map(([role, target]) => end(`kill ${role}`, target, "SIGKILL")),
        end("stop a process gracefully", inTurn(targets, turn + 1)[1], "SIGTERM"),
        outage("crash ClickHouse", clickhouse),
        outage("crash PostgreSQL", postgres),
        ...(broker ? [outage("kill a broker", { crash: () => broker.stop(), recover: broker.start }, kafka)] : []),
      ];
      const faults = [
        ...stalls,
        ...(turn % ROUNDS_PER_REBALANCE ? [] : rebalances),
        ...(turn % ROUNDS_PER_KILL ? [] : kills),
      ];
      const places = new Map(faults.map((one) => [one, random.next()]));
      return faults.sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
    },
  };
}

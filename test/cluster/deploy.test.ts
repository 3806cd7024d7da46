/** The deployment files, each checked by the program that reads it, where that is installed. */
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { loadConfig } from "../../src/runtime/settings.js";
import { createAccess } from "../../src/server/access.js";
import { isInstalled, ROOT, scratchFolder } from "./servers/daemon.js";

const folder = scratchFolder("deploy");
const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });
const compose = [["docker", "compose"], ["docker-compose"]].find(
  ([program = "", ...args]) => spawnSync(program, [...args, "version"]).status === 0,
);

function expectWorkingSettings(env: Record<string, string | undefined>) {
  const config = loadConfig({ file: join(folder, "deploy/signals.yaml"), env });
  expect(createAccess({ config, host: "0.0.0.0" }).authorize("write", `Bearer ${env.SIGNALS_TOKEN}`)).toBe("admin");
  return config;
}

beforeAll(() => {
  const filter = (path: string) => !path.endsWith(".env");
  for (const name of ["deploy", "docker-compose.yml", ".github"]) {
    cpSync(join(ROOT, name), join(folder, name), { recursive: true, filter });
  }
});

afterAll(() => rmSync(folder, { recursive: true }));

test.runIf(compose)("Compose has no default secrets, and gives each role working settings", () => {
  const [program = "", ...args] = [...(compose ?? []), "config", "--format", "json"];
  expect(spawnSync(program, args, { cwd: folder, encoding: "utf8" }).stderr).toContain("run deploy/make-secrets.sh");
  run("deploy/make-secrets.sh");
  const { services } = JSON.parse(run(program, ...args));
  expect(expectWorkingSettings(services.collector.environment).postgres?.password).toBe("");
  for (const role of ["detector", "alerts", "api"]) {
    const { postgres, clickhouse } = expectWorkingSettings(services[role].environment);
    expect(postgres?.password).toBe(services.postgres.environment.POSTGRES_PASSWORD);
    expect(clickhouse?.password).toBe(services.clickhouse.environment.CLICKHOUSE_PASSWORD);
  }
});

test.runIf(isInstalled("kubectl"))("Kustomize makes four roles that do not run as root", () => {
  run("deploy/make-secrets.sh", "deploy/.env");
  const objects = parseAllDocuments(run("kubectl", "kustomize", "deploy")).map((document) => document.toJS());
  const pods = objects.filter(({ kind }) => kind === "Deployment").map(({ spec }) => spec.template.spec);
  expect(pods.map((pod) => pod.containers[0].args[1]).sort()).toEqual(["alerts", "api", "collector", "detector"]);
  for (const pod of pods) expect(pod.securityContext.runAsNonRoot).toBe(true);
  const addresses = objects.find(({ metadata }) => metadata.name.startsWith("signals-addresses")).data;
  expectWorkingSettings({ ...addresses, ...parseEnv(readFileSync(join(folder, "deploy/.env"), "utf8")) });
});

test("new secrets never replace old ones", () => {
  run("deploy/make-secrets.sh", "twice.env");
  const first = readFileSync(join(folder, "twice.env"), "utf8");
  expect(spawnSync("deploy/make-secrets.sh", ["twice.env"], { cwd: folder }).status).toBe(1);
  expect(readFileSync(join(folder, "twice.env"), "utf8")).toBe(first);
});

test.runIf(isInstalled("promtool"))("the Prometheus rules fire when they should", () => {
  expect(run("promtool", "test", "rules", "deploy/prometheus/rules.test.yaml")).toContain("SUCCESS");
});

test.runIf(isInstalled("actionlint"))("the workflow is valid", () => {
  expect(run("actionlint", ".github/workflows/ci.yml")).toBe("");
});

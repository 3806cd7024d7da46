/** The release and the current code, each as a built package that the tests drive from outside. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * The release's source is kept here, so that a shallow clone or a copy without git runs these tests too. It was made by
 * `git archive --format=tar.gz -9 5fe8fe5 package.json tsconfig.json assets src ':!src/web' ':!*.test.ts' ':!**fixtures**'`.
 */
const ARCHIVE = join(ROOT, "test/upgrade/release-0.1.0.tar.gz");

/** Built on first use. It lies inside the project, so it finds the project's node_modules. */
function releaseFolder() {
  const folder = join(ROOT, ".artifacts", "release-0.1.0");
  if (existsSync(folder)) return folder;
  mkdirSync(join(ROOT, ".artifacts"), { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    execFileSync("tar", ["-xzf", ARCHIVE], { cwd: draft });
    execFileSync(join(ROOT, "node_modules/.bin/tsc"), ["-p", "tsconfig.json", "--noCheck"], { cwd: draft });
    renameSync(draft, folder);
  } catch (error) {
    // Another test file may have finished the same build first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

function versionAt(root: () => string) {
  const path = (name: string) => join(root(), name);

  function launch(args: string[], cwd: string, nodeFlags: string[] = []) {
    const env = { ...process.env, SIGNALS_ACTOR: "tester" };
    const child = spawn(process.execPath, [...nodeFlags, path("dist/cli/main.js"), ...args], { cwd, env });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    return { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
  }

  async function serve(cwd: string, flags: string[] = []) {
    const { child, output, ended } = launch(["serve", "--port", "0", ...flags], cwd);
    const url = await new Promise<string>((resolve, reject) => {
      child.stdout.on("data", () => {
        const found = /listening at (http:\S+?:\d+)/.exec(output.stdout)?.[1];
        if (found) resolve(found);
      });
      ended.then(({ stderr }) => reject(new Error(`The server did not start: ${stderr}`)));
    });
    const stop = () => {
      child.kill();
      return ended;
    };
    return { url, call: callerOf(url), stop };
  }

  return {
    path,
    serve,
    run: (args: string[], cwd: string, nodeFlags?: string[]) => launch(args, cwd, nodeFlags).ended,
    load: (name: string) => import(/* @vite-ignore */ pathToFileURL(path(name)).href),
  };
}

/** Takes a method and a path, such as "GET /api/status", and gives the reply of a request that succeeded. */
export function callerOf(url: string) {
  return async (route: string, input: object | string = {}) => {
    const [method, path] = route.split(" ");
    const body = method === "GET" ? undefined : typeof input === "string" ? input : JSON.stringify(input);
    const headers = { "content-type": "application/json", "x-signals-actor": "tester" };
    const response = await fetch(url + path, { method, headers, body });
    const text = await response.text();
    if (!response.ok) throw new Error(`${route} got ${response.status}: ${text}`);
    // A sum of costs depends in its last digits on the order of the rows.
    return JSON.parse(text, (_, value) => (typeof value === "number" && value % 1 ? +value.toPrecision(9) : value));
  };
}

export const released = versionAt(releaseFolder);
export const current = versionAt(() => ROOT);

export type Version = typeof current;
export type Call = ReturnType<typeof callerOf>;

/** One set of servers for every test file but the fault run, which breaks its own. */
import type { TestProject } from "vitest/node";
import { type Addresses, startServers } from "./servers/servers.js";

declare module "vitest" {
  interface ProvidedContext {
    servers: Addresses;
  }
}

export default async function setup(project: TestProject) {
  const servers = await startServers("shared");
  // Only the plain data can be sent to the test processes.
  project.provide("servers", JSON.parse(JSON.stringify(servers)));
  return servers.close;
}

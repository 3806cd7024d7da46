/** Every command's file is loaded here, so each imports what is heavy only inside its action. */

import type { Command } from "commander";
import { agentCommands } from "./commands/agents.js";
import { alertCommands } from "./commands/alerts.js";
import { changeCommands } from "./commands/changes.js";
import { clusterCommands } from "./commands/cluster.js";
import { detectorCommands } from "./commands/detectors.js";
import { digestCommands } from "./commands/digest.js";
import { discoveryCommands } from "./commands/discovery.js";
import { ingestCommands } from "./commands/ingest.js";
import { lifecycleCommands } from "./commands/lifecycle.js";
import { measureCommands } from "./commands/measures.js";
import { regressionCommands } from "./commands/regression.js";
import { releaseCommands } from "./commands/releases.js";
import { searchCommands } from "./commands/search.js";
import { serveCommands } from "./commands/serve.js";
import { startCommands } from "./commands/start.js";
import { statusCommands } from "./commands/status.js";

export const GROUPS: Record<string, ((program: Command) => void)[]> = {
  "Run:": [startCommands, serveCommands, ingestCommands, statusCommands, clusterCommands],
  "Define signals:": [changeCommands, detectorCommands, discoveryCommands],
  "Measure:": [measureCommands, releaseCommands, searchCommands, digestCommands],
  "Act:": [lifecycleCommands, alertCommands, agentCommands],
  "Test for regressions:": [regressionCommands],
};

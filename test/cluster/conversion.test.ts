import { inject, onTestFinished, test } from "vitest";
import { Config } from "../../src/schemas/config/index.js";
import { openRemoteWarehouse } from "../../src/warehouse/remote.js";
import { expectConversionToSurviveKills } from "../upgrade/conversion.js";
import { clusterConfig } from "./cluster.js";

test("on a server too, the conversion of verdicts survives a kill after any of its writes", async () => {
  const { clickhouse } = Config.parse(await clusterConfig(inject("servers")));
  const warehouse = await openRemoteWarehouse(clickhouse!);
  onTestFinished(warehouse.close);
  await expectConversionToSurviveKills(warehouse);
});

import { rmSync } from "node:fs";
import { onTestFinished, test } from "vitest";
import { openEmbeddedWarehouse } from "../../src/warehouse/embedded.js";
import { tempFolder } from "../support/server.js";
import { expectConversionToSurviveKills } from "./conversion.js";

test("the conversion of verdicts survives a kill after any of its writes", async () => {
  const folder = tempFolder();
  const warehouse = await openEmbeddedWarehouse(folder);
  onTestFinished(() => warehouse.close().then(() => rmSync(folder, { recursive: true })));
  await expectConversionToSurviveKills(warehouse);
});

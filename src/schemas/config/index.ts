import { z } from "zod";
import { Environments } from "../signal.js";
import { Duration, TimeZone } from "../time.js";
import { channelSettings } from "./channels.js";
import { clusterSettings } from "./cluster.js";
import { collectorSettings } from "./collector.js";
import { digestSettings } from "./digest.js";
import { discoverySettings } from "./discovery.js";
import { judgeSettings } from "./judge.js";
import { privacySettings } from "./privacy.js";
import { sessionSettings } from "./sessions.js";
import { ssoSettings } from "./sso.js";

/** `signals.yaml`. Every key is optional. */
export const Config = z.strictObject({
  /** How long a session must be silent before it is evaluated. */
  quietPeriod: Duration.default("2m"),
  /** What else tells two sessions with one id apart, for ids that are constant or live for ever. */
  sessionsPer: z
    .preprocess(
      (value) => (typeof value === "string" ? value.split(",") : value),
      z.array(
        z
          .string()
          .trim()
          .toLowerCase()
          .pipe(z.enum(["service", "user", "day"])),
      ),
    )
    .default([]),
  /** The same as `sessionsPer: [service]`. */
  sessionsPerService: z.boolean().default(false),
  /** The environments that page and regress signals. The default goes by the words in their names. */
  production: Environments.optional(),
  /** The address that links in pages start with. The default is the address that the server listens on. */
  publicUrl: z.url({ protocol: /^https?$/ }).optional(),
  /** Sets the hours and days of each alert's baseline. */
  timeZone: TimeZone.default("UTC"),
  ...collectorSettings,
  ...sessionSettings,
  ...privacySettings,
  ...ssoSettings,
  ...judgeSettings,
  ...discoverySettings,
  ...channelSettings,
  ...digestSettings,
  ...clusterSettings,
});
export type Config = z.infer<typeof Config>;

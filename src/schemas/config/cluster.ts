import { z } from "zod";

export const ROLES = ["collector", "detector", "alerts", "api"] as const;
export type Role = (typeof ROLES)[number];

export const clusterSettings = {
  kafka: z.strictObject({ brokers: z.array(z.string()).min(1) }).optional(),
  clickhouse: z.strictObject({ url: z.url() }).optional(),
  postgres: z.strictObject({ url: z.string() }).optional(),
};

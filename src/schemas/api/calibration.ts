import { z } from "zod";
import { Rate } from "./measures.js";

export const Alignment = z.object({ labels: z.number(), correctedRate: Rate.nullable() });
export type Alignment = z.infer<typeof Alignment>;

export const calibrationRoutes = {};
